"""A method turns texts into candidates with evidence: the blend, or one source on its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from collections.abc import Set as AbstractSet
from enum import IntEnum
from functools import cached_property
from typing import ClassVar, NamedTuple, Self

import numpy as np

from lucene_mles.core.inverted import Inverted
from lucene_mles.core.ragged import Rows, span, stack
from lucene_mles.evidence.shortlist import Shortlist, choose, gather, knows_any
from lucene_mles.evidence.source import Batch, Contributions, Source
from lucene_mles.lucene.analysis.terms import TermCounts

DENSE_CELLS = 500_000  # Texts x categories scored at once; their sums stay in the cache.
# Among many categories, it gains more that texts share the fetching of their terms' weights.
SHARING_TEXTS, MOST_CELLS = 128, 3_000_000

Calibration = dict[str, float]  # What cross-validation chose for a method, by name.


class Scale(IntEnum):
    """What a method's evidence is the logarithm of. Rules and links add to evidence."""

    RELATIVE = 0  # Its share of the text's best score. Scores put the threshold at 0.5.
    ODDS = 1  # Uncalibrated odds. Scores put the threshold at 0.5.
    PROBABILITY = 2  # Calibrated odds. The score is the probability.


class Thresholding(NamedTuple):
    """How one kind of evidence is thresholded."""

    scale: Scale
    default: float  # The threshold without cross-validation.
    shrinkage: float = 10  # The examples it takes for a category's SCut to count as its peers'.


class Method(ABC):
    name: ClassVar[str]
    thresholding: ClassVar[Thresholding]
    calibrated_names: AbstractSet[str] = frozenset()

    @abstractmethod
    def weigh(self, batch: Batch, shortlist: Shortlist, calibration: Calibration) -> Rows:
        """Each text's shortlisted categories, with the evidence for each."""

    @abstractmethod
    def raw_scores(self, batch: Batch, calibration: Calibration) -> np.ndarray:
        """Texts x categories, before any normalisation, rule or threshold."""

    @abstractmethod
    def explain(self, text: Batch, category: int, calibration: Calibration) -> Contributions:
        """For one text. They add up to the category's raw score."""


class FittedMethod(Method):
    """One that describes candidates by features, which cross-validation teaches it to weigh."""

    def calibrate(self, held_out: Rows, truth: np.ndarray) -> Calibration:
        """From out-of-fold candidates, of which there may be none, and whether each is right."""
        return {}

    @abstractmethod
    def evidence(self, features: np.ndarray, calibration: Calibration) -> np.ndarray:
        """For each candidate."""

    def weigh(self, batch: Batch, shortlist: Shortlist, calibration: Calibration) -> Rows:
        def weighed(batch: Batch, shortlist: Shortlist) -> Rows:
            ends, categories, features = self._candidates(batch, shortlist)
            return Rows(ends, categories, self.evidence(features, calibration))

        return _in_blocks(weighed, batch, shortlist)

    def candidates(self, batch: Batch, shortlist: Shortlist) -> Rows:
        """Each text's shortlisted categories, with a row of features for each."""
        return _in_blocks(self._candidates, batch, shortlist)

    @abstractmethod
    def _candidates(self, batch: Batch, shortlist: Shortlist) -> Rows:
        """For few enough texts that all their scores fit in a dense matrix."""


class TermMethod(Source, FittedMethod):
    """A weighting of the text's terms times a category-by-term matrix: a source and a method."""

    @abstractmethod
    def query(self, counts: TermCounts) -> Rows:
        """Texts x terms."""

    @abstractmethod
    def matrix(self) -> Rows:
        """Categories x terms."""

    @cached_property
    def postings(self) -> Inverted:
        return Inverted.of(self.matrix(), self.statistics.terms)

    def scores(self, batch: Batch) -> np.ndarray:
        return self.postings.multiply(self.query(batch.counts))

    def contributions(self, text: Batch, category: int) -> Contributions:
        return self._shares(self.query(text.counts), category)

    def raw_scores(self, batch: Batch, calibration: Calibration) -> np.ndarray:
        return self.scores(batch)

    def explain(self, text: Batch, category: int, calibration: Calibration) -> Contributions:
        return self.contributions(text, category)

    def take_over(self, old: Self, is_edit: bool) -> None:
        if "postings" in vars(old):
            _ = self.postings

    def _shares(self, query: Rows, category: int) -> Contributions:
        amounts = query.values * self.postings.column(query.indices, category)
        return Contributions(self.statistics.by_term(query.indices, amounts), {})

    def _candidates(self, batch: Batch, shortlist: Shortlist) -> Rows:
        return self._shortlisted(self.scores(batch), batch.counts, shortlist)

    def _shortlisted(self, scores: np.ndarray, counts: TermCounts, shortlist: Shortlist) -> Rows:
        """The features are a candidate's score, and its text's best."""
        (size, needs_rule, exceptions), is_known = shortlist, self.statistics.is_known
        has_evidence = knows_any(*counts[:2], is_known)
        ends, categories = choose(scores, has_evidence, size, needs_rule, *exceptions)
        return Rows(ends, categories, gather(scores, ends, categories))


def _in_blocks(
    work: Callable[[Batch, Shortlist], Rows], batch: Batch, shortlist: Shortlist
) -> Rows:
    cells = len(shortlist.needs_rule) + 4 * shortlist.size + 1
    step = max(DENSE_CELLS // cells, min(SHARING_TEXTS, MOST_CELLS // cells)) + 1
    if len(batch.counts.indptr) - 1 <= step:
        return work(batch, shortlist)
    blocks = []
    for start in range(0, batch.counts.size, step):
        own = shortlist._replace(exceptions=span(shortlist.exceptions, start, start + step))
        blocks.append(work(batch.span(start, start + step), own))
    return stack(blocks)
