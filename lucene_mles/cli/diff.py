"""`mles diff`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lucene_mles.cli.history import listed
from lucene_mles.cli.parameters import Json, Method, Reading, Threads, open_model, with_reading
from lucene_mles.cli.terminal import counted, show, show_json, show_table
from lucene_mles.errors import InputError

if TYPE_CHECKING:
    from lucene_mles.evaluation.comparison import Comparison
    from lucene_mles.model.differences import Detail

SHOWN_OF_A_KIND, CATEGORIES_SHOWN, DOCUMENTS_SHOWN = 50, 100, 5
_SIGNS = {"added": "+", "removed": "-", "changed": "~"}


@with_reading
def diff(
    reading: Reading,
    old: Annotated[Path, Argument(metavar="OLD", help="A model, or MODEL@VERSION.")],
    new: Annotated[Path, Argument(metavar="NEW", help="Likewise.")],
    input: Annotated[
        str | None,
        Option(metavar="FILE", help="Documents to tag with both, or - for standard input."),
    ] = None,
    index: Annotated[
        Path | None, Option(metavar="DIR", help="A Lucene index whose documents to tag with both.")
    ] = None,
    method: Method = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Show how two models or versions differ, and which documents they tag differently."""
    from lucene_mles.core.parallel import CORES
    from lucene_mles.model.differences import details

    if input and index:
        raise InputError("Give documents with --input or with --index, not both.")
    with open_model(old) as before, open_model(new) as after:
        comparison = None
        if input:
            fields = tuple(dict.fromkeys(after.fields + before.fields))
            documents = reading.corpus([input], need_labels=False, fields=fields)
            comparison = before.compare(after, documents, method=method, threads=threads or CORES)
        elif index:
            from lucene_mles.adapters.lucene import compare_on_index

            comparison = compare_on_index(
                before, after, index, method=method, columns=reading.columns
            )
        if json:
            show_json(comparison.changed if comparison else details(before.commit, after.commit))
            return
        _show_details(details(before.commit, after.commit))
    if comparison:
        _show_comparison(comparison)


def _show_details(details: Iterator["Detail"]) -> None:
    from itertools import groupby, islice

    kind = None
    for kind, own in groupby(details, lambda each: each.kind):
        show(kind)
        for each in islice(own, SHOWN_OF_A_KIND):
            name = each.id.replace("\n", " ")
            show("\n      ".join([f"  {_SIGNS[each.change]} {name}", *_lines(each)]))
        if more := sum(1 for _ in own):
            show(f"  ... and {more:,} more; --json lists them all.")
    if kind is None:
        show("The categories, rules, examples, links and settings are the same.")


def _lines(detail: "Detail") -> Iterator[str]:
    """Each part that differs."""
    from json import dumps

    for key in detail.before | detail.after:
        old, new = (side.get(key) for side in (detail.before, detail.after))
        if old != new:
            values = [dumps(each, ensure_ascii=False) for each in (old, new)]
            sides = {"added": values[1:], "removed": values[:1]}.get(detail.change, values)
            yield f"{key}: {' -> '.join('none' if each == 'null' else each for each in sides)}"


def _show_comparison(found: "Comparison") -> None:
    show(f"\n{len(found.changed):,} of {counted(found.documents, 'document')} get other tags.")
    has_labels = found.f1_before is not None
    if has_labels:
        show(f"Micro-F1 goes from {found.f1_before:.3f} to {found.f1_after:.3f}.")
    if not (categories := found.categories):
        return
    show()
    header = ["category", "gained", "lost", "F1 before", "F1 after"][: 5 if has_labels else 3]
    shown = categories[:CATEGORIES_SHOWN]
    rows = ([e.id, len(e.gained), len(e.lost), e.f1_before, e.f1_after] for e in shown)
    show_table(header, (row[: len(header)] for row in rows))
    if len(categories) > len(shown):
        show(f"... and {len(categories) - len(shown):,} more.")
    show()
    for each in shown:
        for verb, ids in (("gains", each.gained), ("loses", each.lost)):
            if ids:
                show(f"{each.id} {verb} {listed(ids, DOCUMENTS_SHOWN)}")
    show("--json lists every document.")
