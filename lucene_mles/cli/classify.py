"""`mles classify`."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from lucene_mles.cli.parameters import (
    Ancestors,
    Engine,
    Json,
    LinkModel,
    LinksFile,
    Method,
    Model,
    Reading,
    Threads,
    Top,
    open_model,
    with_reading,
)
from lucene_mles.cli.terminal import say, show, show_json
from lucene_mles.core.options import checked_options
from lucene_mles.errors import InputError

if TYPE_CHECKING:
    from lucene_mles.categorizer import Categorizer
    from lucene_mles.evidence.links.graph import Links
    from lucene_mles.model.explanation import Explanation
    from lucene_mles.model.results import Hit, Hits

DOCUMENTS_AT_ONCE = 4096
WORDS_SHOWN = 8


@with_reading
def classify(
    reading: Reading,
    model: Model,
    text: Annotated[str | None, Argument(metavar="[TEXT]", help="One text.")] = None,
    input: Annotated[
        str | None, Option(metavar="FILE", help="A corpus, or - for standard input.")
    ] = None,
    id: Annotated[str, Option(metavar="ID", help="The id of TEXT, as --links knows it.")] = "",
    method: Method = None,
    top: Top = None,
    engine: Engine = "compiled",
    links_file: LinksFile = None,
    link_model: LinkModel = None,
    ancestors: Ancestors = False,
    explain: Annotated[
        bool, Option("--explain", help="Show the words, rules and links that counted.")
    ] = False,
    category: Annotated[
        str | None,
        Option(
            "--category", "--why-not", metavar="ID", help="Explain this category, assigned or not."
        ),
    ] = None,
    threads: Threads = None,
    json: Json = False,
) -> None:
    """Categorise one text, or every document of a file."""
    from lucene_mles.core.documents import Document, batches
    from lucene_mles.core.parallel import CORES

    method = checked_options(method, top, engine, link_model).method
    if text == "-" and input is None:
        text, input = None, text
    if text is not None and input is not None:
        raise InputError("Give a text or --input, not both.")
    if text is None and input is None and sys.stdin.isatty():
        raise InputError("Give a text to categorise, or a file with --input.")
    if text is not None and links_file and not id:
        raise InputError("Links refer to ids: give the text's own with --id.")
    links = reading.links(links_file)
    linked_ids: set[str] = set()
    choices: dict[str, Any] = {
        "method": method,
        "top": top,
        "links": links,
        "link_model": link_model,
        "ancestors": ancestors,
    }
    with open_model(model) as opened:
        documents = (
            reading.corpus([input or "-"], need_labels=False, fields=opened.fields)
            if text is None
            else [Document(id or "1", text)]
        )
        for batch in batches(documents, DOCUMENTS_AT_ONCE):
            results = opened.classify_batch(
                batch, engine=engine, threads=threads or CORES, **choices
            )
            reasons = (
                [opened.explain(each, category, **choices) for each in batch]
                if explain or category
                else None
            )
            ids = [document.id for document in batch]
            if json:
                show_json(results.records(ids, reasons))
            else:
                for at, hits in enumerate(results):
                    show_answer(
                        ids[at] if text is None else None, hits, reasons[at] if reasons else []
                    )
            linked_ids.update(links.numbers.keys() & ids if links else ())
        if links:
            report_links(opened, links, linked_ids, method, link_model)


def report_links(
    model: "Categorizer", links: "Links", ids: set[str], method: str, link_model: str | None
) -> None:
    say(f"{links.origin}: {links.count(model.commit.examples.slots, ids)}.")
    gain = model.info().link_models.get(f"{method}+{link_model or 'neighbours'}")
    if gain and not gain.used:
        say(f"Links showed no gain for {method} in cross-validation, so the text alone was used.")


def show_answer(id: str | None, hits: "Hits", reasons: Sequence["Explanation"]) -> None:
    """One text's hits get a line each; a file's documents get a line each."""
    named = [
        f"{hit.score:.3f}  {_name(hit)}" + "  (not assigned)" * (not hit.assigned) for hit in hits
    ]
    if guess := hits.review:
        review = f"{guess.score:.3f}  {_name(guess)}  (for review)"
        named = [review, *(line for hit, line in zip(hits, named, strict=True) if hit != guess)]
    if id is not None:
        show(f"{id}: {';  '.join(named) or 'no category'}")
    elif not reasons:
        show("\n".join(named) or "No category.")
    elif not named:
        show("No category.")
    for reason in reasons:
        show_explanation(reason)


def show_explanation(why: "Explanation") -> None:
    show(f"{_name(why)} is {'assigned' if why.assigned else 'not assigned'}: {why.reason}.")
    raising = [word for word in why.words if word.contribution > 0]
    lowering = [word for word in reversed(why.words) if word.contribution < 0]
    for heading, words in (("for", raising), ("against", lowering)):
        parts = [f"{word.text} {word.contribution:+.3g}" for word in words[:WORDS_SHOWN]]
        if rest := words[WORDS_SHOWN:]:
            parts.append(f"{len(rest)} more {sum(word.contribution for word in rest):+.3g}")
        if parts:
            show(f"  {heading:8} {', '.join(parts)}")
    others = "".join(f", {name} {amount:+.3g}" for name, amount in why.others.items())
    total = sum(word.contribution for word in why.words)
    show(f"  {'raw':8} {why.raw:.3g} by {why.method}: words {total:+.3g}{others}")
    for finding in why.rules:
        factor = f" (in all x{why.boost:.2f})" * (finding.effect in ("boost", "lower"))
        show(f"  {'rule':8} {finding.key} {finding.term}: {finding.effect}{factor}")
    for example in why.examples:
        show(f"  {'like':8} {example.id} {example.similarity:.2f}: {example.excerpt[:70]}")
    for neighbour in why.neighbours:
        relation = "from" if neighbour.direction == "in" else "to"
        show(
            f"  {'link':8} {relation} {neighbour.id} {neighbour.pull:+.3g}"
            + " (has this category)" * neighbour.has_category
        )


def _name(hit: "Hit | Explanation") -> str:
    return hit.id if hit.label == hit.id else f"{hit.label} [{hit.id}]"
