"""`mles train --dry-run`: how the input was understood."""

from collections import Counter
from collections.abc import Iterable
from textwrap import shorten

from lucene_mles.cli.terminal import counted, show, show_table
from lucene_mles.core.documents import Document
from lucene_mles.core.vocabulary import Vocabulary
from lucene_mles.readers.categories import Categories
from lucene_mles.readers.corpus import Corpus, Part
from lucene_mles.readers.tables import listed

ROWS_SHOWN = 5
LABELS_SHOWN = 30


def show_vocabulary(name: str, vocabulary: Vocabulary, language: str) -> None:
    concepts = list(vocabulary.concepts.values())
    tops = sum(not concept.broader for concept in concepts)
    show(f"{name}: {counted(len(concepts), 'concept')}, {tops:,} without a parent\n")
    rows = (
        [concept.id, concept.name(language), "; ".join(concept.broader)]
        for concept in concepts[:ROWS_SHOWN]
    )
    show_table(["id", "name", "parents"], rows)
    show()


def show_corpus(
    corpus: Corpus, documents: Iterable[object], vocabulary: Vocabulary, language: str
) -> None:
    """Labels that look misread are shown first, and then refused as training would refuse them."""
    categories, first, empty = Categories(vocabulary), list[Document](), 0
    for document in categories.applied(documents, check=False, columns=corpus.columns):
        for each in getattr(document, "documents", [document]):  # An index may give batches.
            first += [each] * (len(first) < ROWS_SHOWN)
            empty += not each.text.strip()
    for part in corpus.parts[:ROWS_SHOWN]:
        _show_part(part)
    _show_rest(len(corpus.parts) - ROWS_SHOWN, "file")
    show()
    rows = ([each.id, _listed(each.labels), _start(each.text)] for each in first)
    show_table(["id", "labels", "text"], rows)
    tally = categories.tally
    show(
        f"\n{counted(tally.sizes.total(), 'example')}: {tally.sizes[0]:,} without a label, "
        f"{tally.sizes.total() - tally.sizes[0] - tally.sizes[1]:,} with several, "
        f"{empty:,} without text\n"
    )
    _show_labels(tally.counts, vocabulary, language)
    categories.check(corpus.columns)


def _show_part(part: Part) -> None:
    show(f"{part.name}: {part.format}")
    if fields := part.dataset and part.dataset.fields:
        show(f"  text    {listed(fields.text_names)}")
        show(f"  labels  {listed(fields.labels) if fields.labels else 'none in the first record'}")
        show(f"  id      {listed([fields.id]) if fields.id else 'a hash of the text'}")


def _show_labels(counts: Counter[str], vocabulary: Vocabulary, language: str) -> None:
    concepts, commonest = vocabulary.concepts, counts.most_common(LABELS_SHOWN)
    rows: list[list[object]] = [[label, count] for label, count in commonest]
    for row, (label, _) in zip(rows, commonest, strict=True) if concepts else ():
        row.append(concepts[label].name(language) if label in concepts else None)
    show_table(["label", "examples", *["concept"] * bool(concepts)], rows)
    _show_rest(len(counts) - LABELS_SHOWN, "label")
    if concepts and (unknown := [label for label in counts if label not in concepts]):
        show(f"\nThe vocabulary lacks {counted(len(unknown), 'label')}: {listed(unknown)}.")


def _show_rest(count: int, noun: str) -> None:
    if count > 0:
        show(f"... and {counted(count, f'more {noun}')}")


def _listed(labels: Iterable[str]) -> str:
    return shorten(" ".join(f'"{label}"' for label in labels), 60, placeholder=" ...")


def _start(text: str) -> str:
    words = " ".join(text[:200].split())
    return words[:60] + "..." * (len(words) > 60)
