"""`mles audit` and `mles queue`."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from lucene_mles.cli.parameters import Json, Model, Reading, open_model, with_reading
from lucene_mles.cli.terminal import counted, progress_shown, say, show, show_json

if TYPE_CHECKING:
    from lucene_mles.core.documents import Document

Count = Annotated[int, Option(min=1, metavar="N", help="How many at most.")]
Sheet = Annotated[
    Path | None, Option(metavar="FILE", help="Write a new CSV, TSV or xlsx sheet to check.")
]
NEXT_STEP = 'Mend the labels or put an x under "checked", then give the sheet to `mles learn`.'


def audit(model: Model, count: Count = 50, output: Sheet = None, json: Json = False) -> None:
    """List the examples that are probably labelled wrongly."""
    with open_model(model) as opened:
        suspects = opened.audit(count)
        if output:
            opened.write_sheet(output, suspects)
        names = dict(zip(opened.commit.categories, opened.commit.taxonomy.names, strict=True))

    def named(ids: list[str]) -> str:
        return ", ".join(names[id] for id in ids) or "no category"

    if json:
        show_json(suspects)
    elif not suspects:
        say("Cross-validation disputes no label.")
    for each in () if json or output else suspects:
        show(f"{each.score:.2f}  {each.id}  {each.excerpt}")
        show(f"  {'given':7} {named(each.labels)}\n  {'likely':7} {named(each.likely)}")
        for copy in each.copies:
            show(f"  {'copy':7} {copy.id} has {named(copy.labels)}")
    if output:
        say(f"Wrote {counted(len(suspects), 'example')} to {output}. {NEXT_STEP}")


@with_reading
def queue(
    reading: Reading,
    model: Model,
    pool: Annotated[
        str, Argument(metavar="POOL", help="A corpus, a Lucene index, or - for standard input.")
    ],
    count: Count = 100,
    output: Sheet = None,
    json: Json = False,
) -> None:
    """Choose the documents to label next, as a CSV sheet with the model's guesses."""
    from lucene_mles.readers.tables import table_bytes
    from lucene_mles.tuning import sheets

    if output:
        sheets.require_room(output)
    with open_model(model) as opened:
        with progress_shown() as progress:
            documents = _documents(reading, pool, opened.fields)
            questions = opened.queue(documents, count, progress=progress)
        if output:
            opened.write_sheet(output, questions)
        if json:
            show_json(questions)
        elif not output:
            sheet = table_bytes("-", sheets.sheet_rows(opened.commit, questions))
            if sys.stdout.isatty():
                show("\n".join(sheet.decode("utf-8-sig").splitlines()))
            else:
                sys.stdout.buffer.write(sheet)
                sys.stdout.buffer.flush()
    if not questions:
        say("The pool has no text that is not an example already.")
    elif output or not json:
        say(f"Chose {counted(len(questions), 'document')}. {NEXT_STEP}")


def _documents(reading: Reading, pool: str, fields: tuple[str, ...]) -> Iterable["Document"]:
    if pool == "-" or not any(Path(pool).glob("segments_*")):
        return reading.corpus([pool], need_labels=False, fields=fields)
    from lucene_mles.adapters.lucene import read_texts

    return read_texts(pool, columns=reading.columns_with(fields))
