"""What to label next: documents in doubt, unlike each other, of categories that lack examples."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from hashlib import blake2b
from typing import NamedTuple

import msgspec
import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Document, Text, batches
from lucene_mles.core.options import Variant, checked_count, checked_options
from lucene_mles.core.parallel import CORES
from lucene_mles.core.progress import Progress
from lucene_mles.core.ragged import Rows
from lucene_mles.decision.hits import HitRows
from lucene_mles.errors import InputError
from lucene_mles.model.commit import Commit
from lucene_mles.model.examples import ExampleReader, Examples
from lucene_mles.model.inputs import Location
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.results import Hit
from lucene_mles.readers.corpus import read_corpus
from lucene_mles.readers.fields import Columns
from lucene_mles.tuning import variety

MOST_QUESTIONS = 5_000
MOST_KEPT, MOST_CHARACTERS_KEPT = 12_000, 50_000_000  # Of a larger pool, a weighted sample.
MOST_EXAMPLES_COMPARED = 10_000
GUESSES = 5
LEAST_DOUBT = 0.001

Pool = Location | Iterable[Text]


class Question(msgspec.Struct, frozen=True):
    """A document to label. `likely` are the labels to propose, and `guesses` the best few.

    `doubt` is about how many mistakes the model expects to make on it.
    """

    id: str
    likely: list[str]
    guesses: list[Hit]
    doubt: float
    contents: str
    title: str | None
    fields: dict[str, str]

    def labelled(self, labels: Iterable[str]) -> Document:
        """The example for `learn`."""
        given = [labels] if isinstance(labels, str) else list(labels)
        return Document(self.id, self.contents, given, self.title, fields=self.fields)


class _Candidate(NamedTuple):
    key: float  # The sample is of those with the lowest.
    document: Document
    doubt: float
    guess: int


def queue(predictor: Predictor, pool: Pool, count: int, progress: Progress) -> list[Question]:
    """Any labels in the pool are ignored, and texts that are examples already are left out."""
    model, count = predictor.commit, checked_count(count)
    if count > MOST_QUESTIONS:
        raise InputError(
            f"`count=...` can be {MOST_QUESTIONS:,} at most. Short rounds teach more, since each "
            "is chosen by a model that has learned the last."
        )
    sample = _sample(predictor, _documents(model, pool), progress)
    if not sample:
        return []
    _, documents, doubts, guesses = zip(*sample, strict=True)
    slots = np.flatnonzero(model.examples.is_document)
    slots = np.random.default_rng(0).permutation(slots)[:MOST_EXAMPLES_COMPARED]
    vectors = _vectors(model, [*documents, *map(model.examples.document, slots.tolist())])
    chosen = variety.choose(
        ragged.span(vectors, 0, len(sample)),
        ragged.span(vectors, len(sample), vectors.size),
        np.array(doubts),
        np.array(guesses),
        np.append(model.sizes, 0),
        count,
    )
    return _questions(predictor, [sample[at] for at in chosen])


def _documents(model: Commit, pool: Pool) -> Iterator[Document]:
    """With ids that `learn` can take: one of another example would replace that example."""
    if isinstance(pool, str | os.PathLike):
        pool = read_corpus(pool, columns=Columns(fields=model.examples.fields))
    examples = model.examples
    slots = np.flatnonzero(examples.is_document).tolist()
    known = {_digest(examples.document(slot)) for slot in slots} | {_digest(Document(""))}
    for each in pool:
        if not isinstance(each, Text):
            raise InputError(f"A pool holds strings or Documents, not {type(each).__name__}.")
        document = Document("", each) if isinstance(each, str) else each
        slot = examples.slots.get(document.id)
        if _digest(document) in known or (slot is not None and not examples.packed_texts[slot]):
            continue
        yield document if document.id and slot is None else replace(document, id=document.hashed_id)


def _digest(document: Document) -> int:
    """Of the text without its spacing, which a sheet does not keep."""
    data = "".join(document.text.split()).encode(errors="replace")
    return int.from_bytes(blake2b(data, digest_size=8).digest())


def _sample(predictor: Predictor, pool: Iterator[Document], progress: Progress) -> list[_Candidate]:
    """Distinct texts, drawn by their doubt and their category's need, in one pass."""
    model, seen = predictor.commit, 0
    needs, belonging = variety.needs(np.append(model.sizes, 0)), _belonging(model)
    kept: dict[int, _Candidate] = {}
    characters, bar = 0, np.inf
    for batch in batches(pool, 4096):
        hits = predictor.classify(batch, checked_options(top=GUESSES), CORES).rows
        doubts, guesses = _doubts(hits, belonging), _best(hits, hits.categories, len(needs) - 1)
        digests = list(map(_digest, batch))
        # The text's own hash is its lot, so that neither order nor repeats change the sample.
        lots = (np.array(digests, float) + 1) / 2.0**64
        keys = -np.log(lots) / (doubts * needs[guesses]) ** 0.5
        for at in np.flatnonzero(keys < bar).tolist():
            if digests[at] not in kept:
                kept[digests[at]] = _Candidate(keys[at], batch[at], doubts[at], guesses[at])
                characters += len(batch[at].text)
        if len(kept) > MOST_KEPT or characters > MOST_CHARACTERS_KEPT:
            for digest in sorted(kept, key=lambda digest: -kept[digest].key)[:-1]:
                bar, dropped, *_ = kept.pop(digest)
                characters -= len(dropped.text)
                if len(kept) <= MOST_KEPT and characters <= MOST_CHARACTERS_KEPT:
                    break
        progress("Scoring", seen := seen + len(batch), None)
    return sorted(kept.values(), key=lambda each: each.key)


def _belonging(model: Commit) -> float:
    """The chance that a text with no likely category has one all the same."""
    is_scored, (indptr, _, log_odds) = model.held_out[Variant("blend")]
    is_lost = is_scored.copy()
    is_lost[ragged.row_numbers(indptr)[log_odds > 0]] = False
    return float(
        ((np.diff(model.examples.labels.indptr)[is_lost] > 0).sum() + 1) / (is_lost.sum() + 1)
    )


def _doubts(hits: HitRows, belonging: float) -> np.ndarray:
    """Each guess may be decided wrongly; and if none is likely, the right one may be unknown."""
    risks = np.minimum(hits.scores, 1 - hits.scores)
    unknown = belonging * (1 - 2 * _best(hits, hits.scores, 0)).clip(0)
    return np.bincount(ragged.row_numbers(hits.indptr), risks, hits.size) + unknown + LEAST_DOUBT


def _best(hits: HitRows, values: np.ndarray, default: int) -> np.ndarray:
    """Of each text's first hit."""
    return np.append(values, default)[np.where(np.diff(hits.indptr), hits.indptr[:-1], -1)]


def _vectors(model: Commit, documents: list[Document]) -> Rows:
    """By a dictionary of their own: the words that the model lacks matter most here."""
    reader = ExampleReader(model.analyzer, Examples(), [])
    reader.read(replace(each, id=str(at), labels=()) for at, each in enumerate(documents))
    return variety.vectors_of(reader.finish().counts)


def _questions(predictor: Predictor, chosen: list[_Candidate]) -> list[Question]:
    documents, questions, ids = [each.document for each in chosen], [], set()
    results = (predictor.classify(documents, checked_options(top=top)) for top in (None, GUESSES))
    for (_, document, doubt, _), assigned, hits in zip(chosen, *results, strict=True):
        ids.add(id := document.hashed_id if document.id in ids else document.id)
        likely = [hit.id for hit in assigned or hits[:1]]
        parts = document.contents, document.title, dict(document.fields)
        questions.append(Question(id, likely, list(hits), float(doubt), *parts))
    return questions
