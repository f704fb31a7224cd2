"""How near a text is in meaning to each category's centroid, and to its nearest examples.

Vectors are first centred, and shrunk in the directions in which a category's own examples vary.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.documents import Text, text_of, well_formed
from lucene_mles.core.packing import unpack
from lucene_mles.core.parallel import in_parallel
from lucene_mles.core.records import Bodies, Record, require, require_floats
from lucene_mles.evidence.encoder.runtime import MOST_CHARACTERS, EncoderId, runtime_of
from lucene_mles.evidence.source import (
    Batch,
    Contributions,
    Feature,
    Kind,
    Measure,
    Source,
    Training,
)
from lucene_mles.lucene.analysis.analyzer import analyzer_for
from lucene_mles.lucene.analysis.config import IndexConfig

NEIGHBOURS, SHARPNESS, RIDGE = 24, 3, 0.1  # Of the regression on a text's nearest examples.
EXAMPLES_SHOWN = 3
SHRINKAGE = 3  # What is added to each direction's variance, in mean variances.
FEW_TO_CENTRE = 20  # With so many examples, half of their mean is taken off.
NAME_CENTRING = 0.6
MOST_GUESSES = 4  # In a centroid, all guesses together weigh less than so many examples.
VECTORS_PER_RECORD = 32
TEXTS_AT_ONCE = 256


class _Space(NamedTuple):
    """A fit's view of the vectors."""

    encoder: EncoderId
    means: np.ndarray  # Of texts, and of names.
    projection: np.ndarray


class Encoder(Source):
    """Its setting is an `EncoderId`, or an earlier `Encoder`, whose vectors are used again."""

    name = "encoder"
    features = tuple(
        feature
        for channel, of in enumerate(("centroid", "nearest"))
        for feature in (
            Feature(of, Measure.SCORE, channel=channel),
            Feature(f"{of} nearly best", Measure.NEARLY_BEST, 0.1, channel=channel),
            Feature(f"{of} best", Measure.BEST, least=-np.inf, channel=channel),
        )
    )
    shortlist_weight = 2
    nearness_weight = 1
    least_telling = 1e-6
    is_costly = True

    def __init__(self, training: Training, vectors: np.ndarray, space: _Space) -> None:
        """`vectors` are by slot, also where `training` is a fold."""
        super().__init__(training.statistics)
        self._training, self._vectors, self._space = training, vectors, space

    @property
    def id(self) -> EncoderId:
        return self._space.encoder

    @property
    def setting(self) -> Self:
        return self

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        if (setting := training.settings.get(cls.name)) is None:
            return None
        encoder, config = (
            setting.id if isinstance(setting, Encoder) else setting,
            training.statistics.config,
        )
        known = {}
        if isinstance(setting, Encoder):
            known = dict(
                zip(
                    _inputs(setting._training.examples.texts, config), setting._vectors, strict=True
                )
            )
        texts = _inputs(training.examples.texts, config)
        new = list(dict.fromkeys(text for text in texts if text not in known))
        parts = [new[at : at + TEXTS_AT_ONCE] for at in range(0, len(new), TEXTS_AT_ONCE)]
        done = 0
        for part, vectors in zip(
            parts, in_parallel(lambda part: _encoded(part, encoder), parts), strict=True
        ):
            known.update(zip(part, vectors, strict=True))
            training.progress("Encoding", done := done + len(part), len(new))
        vectors = np.array([known[text] for text in texts]) if texts else _encoded([], encoder)
        return cls(training, vectors, _space_of(encoder, vectors, training))

    def refitted(self, training: Training) -> Self:
        return type(self)(training, self._vectors, _space_of(self.id, self._vectors, training))

    def updated(self, training: Training, changed: np.ndarray, added: Batch) -> Self:
        new = (
            _encoded(_inputs(added.texts, self.statistics.config), self.id)
            if len(added.texts)
            else None
        )
        vectors = self._vectors.copy() if new is None else np.vstack([self._vectors, new])
        vectors[training.kinds == Kind.GONE] = 0
        return type(self)(training, vectors, self._space)

    def require_ready(self) -> None:
        runtime_of(self.id)

    def vectors(self, batch: Batch) -> np.ndarray:
        if batch.slots is None or batch.slots.max(initial=0) >= len(self._vectors):
            raw = _encoded(_inputs(batch.texts, self.statistics.config), self.id)
        else:
            raw = self._vectors[batch.slots]
        return _projected(raw, self._space.means[0], self._space.projection)

    def scores(self, batch: Batch) -> np.ndarray:
        return self.channels(batch)[0]

    def channels(self, batch: Batch) -> tuple[np.ndarray, ...]:
        (_, labels, examples, centroids), texts = self._examples, self.vectors(batch)
        nearest = np.zeros((len(texts), len(centroids)), np.float32)
        for start in range(0, len(texts) if len(examples) else 0, TEXTS_AT_ONCE):
            at = slice(start, start + TEXTS_AT_ONCE)
            _add_votes(texts[at], examples, labels, nearest[at])
        return texts @ centroids.T, nearest

    def contributions(self, text: Batch, category: int) -> Contributions:
        (slots, labels, examples, centroids), (vector,) = self._examples, self.vectors(text)
        own = ragged.row_numbers(labels.indptr)[labels.indices == category]
        cosines = examples[own] @ vector
        best = np.argsort(-cosines, kind="stable")[:EXAMPLES_SHOWN]
        nearest = dict(zip(slots[own[best]].tolist(), cosines[best].tolist(), strict=True))
        return Contributions(
            {}, {"meaning": float(centroids[category] @ vector) or 1e-9}, examples=nearest
        )

    def records(self, stored: Self | None) -> Iterator[Record]:
        changed = np.arange(len(stored._vectors) if stored else 0, len(self._vectors))
        if stored is None:
            yield Record("space", 0, self._space)
        else:
            before = stored._training.kinds
            is_gone = (self._training.kinds[: len(before)] == Kind.GONE) & (before != Kind.GONE)
            changed = np.append(changed, np.flatnonzero(is_gone))
        for block in np.unique(changed // VECTORS_PER_RECORD).tolist():
            start = block * VECTORS_PER_RECORD
            yield Record("vectors", block, self._vectors[start : start + VECTORS_PER_RECORD])

    @classmethod
    def read(cls, training: Training, bodies: Bodies, before: Self | None) -> Self:
        space = before._space if before else unpack(bodies["space"][0], _Space)
        size, width = training.labels.size, len(space.projection)
        require_floats("encoder means", space.means, 2, width)
        require_floats("encoder weights", space.projection, width, width)
        vectors = np.full((size, width), np.nan, np.float16)
        if before:
            vectors[: len(before._vectors)] = before._vectors
        for block, body in bodies["vectors"].items():
            start = block * VECTORS_PER_RECORD
            vectors[start : start + VECTORS_PER_RECORD] = unpack(body, np.ndarray)
        require(not np.isnan(vectors[:, 0]).any(), "vectors are missing")
        return cls(training, vectors, space)

    def take_over(self, old: Self, is_edit: bool) -> None:
        if "_examples" in vars(old):
            _ = self._examples

    @cached_property
    def _examples(self) -> tuple[np.ndarray, ragged.Rows, np.ndarray, np.ndarray]:
        """Those with a label: their slots, labels and vectors; and each category's centroid."""
        rows, slots, labels = _labelled(self._training)
        means = self._space.means[(self._training.kinds[rows] == Kind.NAME).astype(int)]
        vectors = _projected(self._vectors[slots], means, self._space.projection)
        members = labels.to_csr(self.statistics.categories).astype(np.float32).T
        is_guess = (self._training.kinds[rows] == Kind.GUESS).astype(np.float32)[:, None]
        shares = MOST_GUESSES / (MOST_GUESSES + members @ is_guess)
        guessed = members @ (vectors * is_guess) if is_guess.any() else 0
        sums = members @ vectors - (1 - shares) * guessed
        return slots, labels, vectors, _at_unit_length(sums)


def _inputs(texts: Sequence[Text], config: IndexConfig) -> list[str]:
    """Without markup, and without the lines that repeat another, as a name's do."""
    cleaned = (
        analyzer_for(config).cleaned(text_of(text)).strip()[:MOST_CHARACTERS] for text in texts
    )
    return ["\n".join(dict.fromkeys(well_formed(text).splitlines())) for text in cleaned]


def _encoded(texts: Sequence[str], encoder: EncoderId) -> np.ndarray:
    """A text without a letter or a digit means nothing."""
    runtime = runtime_of(encoder)
    vectors = np.zeros((len(texts), runtime.dimensions), np.float16)
    for vector, text in zip(vectors, texts, strict=True):
        vector[:] = runtime.encode(text) if any(map(str.isalnum, text)) else 0
    return vectors


def _labelled(training: Training) -> tuple[np.ndarray, np.ndarray, ragged.Rows]:
    rows = np.flatnonzero(np.diff(training.labels.indptr))
    assert training.examples.slots is not None
    return rows, training.examples.slots[rows], ragged.take(training.labels, rows)


def _space_of(encoder: EncoderId, stored: np.ndarray, training: Training) -> _Space:
    rows, slots, labels = _labelled(training)
    is_name, vectors = training.kinds[rows] == Kind.NAME, stored[slots].astype(np.float32)
    texts, names = vectors[~is_name], vectors[is_name]
    means = (
        texts.sum(axis=0) / (len(texts) + FEW_TO_CENTRE),
        names.sum(axis=0) / (len(names) + FEW_TO_CENTRE),
    )
    members = labels.to_csr(training.statistics.categories).astype(np.float32)[~is_name]
    centroids = (members.T @ texts) / members.sum(axis=0).clip(1)[:, None]
    deviations = texts - (members @ centroids) / members.sum(axis=1)[:, None]
    variances, directions = np.linalg.eigh((deviations.T @ deviations).astype(np.float64))
    scales = (variances.clip(0) / max(variances.mean(), 1e-3) + SHRINKAGE) ** -0.5
    centring = np.array([means[0], NAME_CENTRING * (means[0] + means[1])], np.float32)
    return _Space(encoder, centring, (directions * scales).astype(np.float32))


def _projected(vectors: np.ndarray, means: np.ndarray, projection: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return _at_unit_length((vectors - means) @ projection) * vectors.any(axis=1, keepdims=True)


def _at_unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)


def _add_votes(
    texts: np.ndarray, examples: np.ndarray, labels: ragged.Rows, votes: np.ndarray
) -> None:
    """Kernel ridge regression on each text's nearest examples. In a plain vote, examples that are
    alike would count many times; and a regression on all would have to be solved after each edit.
    """
    cosines, count = texts @ examples.T, min(NEIGHBOURS, len(examples))
    nearest = np.argpartition(cosines, -count, axis=1)[:, -count:]
    vectors = examples[nearest]
    among = np.exp(SHARPNESS * (vectors @ vectors.transpose(0, 2, 1) - 1)) + RIDGE * np.eye(count)
    towards = np.exp(SHARPNESS * (np.take_along_axis(cosines, nearest, axis=1) - 1))
    towards *= texts.any(axis=1, keepdims=True)
    weights = np.linalg.solve(among, towards[..., None]).ravel()
    voted = ragged.take(labels, nearest.ravel())
    voters = ragged.row_numbers(voted.indptr)
    np.add.at(votes, (voters // count, voted.indices), weights[voters])
