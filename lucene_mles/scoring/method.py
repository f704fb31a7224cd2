"""What all methods share: the path from term counts to candidates, and the one explanation."""

from abc import ABC, abstractmethod
from enum import IntEnum
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from lucene_mles.core.ragged import Rows, span, stack
from lucene_mles.lucene.analysis.terms import TermCounts
from lucene_mles.scoring.postings import Postings
from lucene_mles.scoring.shortlist import Shortlist, choose, gather
from lucene_mles.scoring.statistics import Statistics

DENSE_CELLS = 150_000  # Texts x categories scored at once; the sums stay in the processor's cache.


class Scale(IntEnum):
    """What a method's evidence is the logarithm of. Rules and links add to evidence."""

    RELATIVE = 0  # Its share of the text's best score. Scores put the threshold at 0.5.
    ODDS = 1  # Uncalibrated odds. Scores put the threshold at 0.5.
    PROBABILITY = 2  # Calibrated odds. The score is the probability.


class Contributions(NamedTuple):
    """A raw score taken apart: one amount per term, and named amounts that are no term's."""

    terms: np.ndarray
    amounts: np.ndarray
    others: dict[str, float]


class Scorer(ABC):
    """Term counts to candidates with features, and features to evidence."""

    name: ClassVar[str]
    scale: ClassVar[Scale]
    # Without cross-validation: the threshold on evidence, and the parameters of `finish`.
    default_threshold: ClassVar[float]
    default_parameters: ClassVar[np.ndarray] = np.empty(0, np.float32)
    # How many examples it takes for a category's own SCut to count as much as its peers'.
    shrinkage: ClassVar[float] = 10

    def __init__(self, statistics: Statistics) -> None:
        self.statistics = statistics

    @classmethod
    def fit(cls, held_out: Rows, truth: np.ndarray) -> np.ndarray:
        """The parameters of `finish`, from out-of-fold features and whether each is right."""
        return cls.default_parameters

    @staticmethod
    @abstractmethod
    def finish(features: np.ndarray, parameters: np.ndarray) -> np.ndarray:
        """The evidence for each candidate."""

    @abstractmethod
    def raw_scores(self, counts: TermCounts, parameters: np.ndarray) -> np.ndarray:
        """Texts x categories, before any normalisation, rule or threshold."""

    @abstractmethod
    def contributions(
        self, counts: TermCounts, category: int, parameters: np.ndarray
    ) -> Contributions:
        """For one text. They add up to the category's raw score."""

    def candidates(self, counts: TermCounts, shortlist: Shortlist) -> Rows:
        """Each text's shortlisted categories, with a row of features for each."""
        step = DENSE_CELLS // (len(shortlist.closed) + 1) + 1
        if len(counts.indptr) - 1 <= step:
            return self._block(counts, shortlist)
        blocks = []
        for start in range(0, counts.size, step):
            exceptions = span(shortlist.exceptions, start, start + step)
            block = span(counts, start, start + step)
            blocks.append(self._block(block, shortlist._replace(exceptions=exceptions)))
        return stack(blocks)

    @abstractmethod
    def _block(self, counts: TermCounts, shortlist: Shortlist) -> Rows:
        """`candidates` for few enough texts that all their sums fit in a dense matrix."""


class Method(Scorer):
    """A weighting of the text's terms, a category-by-term matrix, and a finishing function."""

    @abstractmethod
    def query(self, counts: TermCounts) -> Rows:
        """Texts x terms."""

    @abstractmethod
    def matrix(self) -> Rows:
        """Categories x terms."""

    @cached_property
    def postings(self) -> Postings:
        return Postings.invert(self.matrix(), self.statistics.terms)

    def sums(self, counts: TermCounts) -> np.ndarray:
        """Texts x categories."""
        return self.postings.multiply(self.query(counts))

    def raw_scores(self, counts: TermCounts, parameters: np.ndarray) -> np.ndarray:
        return self.sums(counts)

    def contributions(
        self, counts: TermCounts, category: int, parameters: np.ndarray
    ) -> Contributions:
        _, terms, values = self.query(counts)
        return Contributions(terms, values * self.postings.column(terms, category), {})

    def _block(self, counts: TermCounts, shortlist: Shortlist) -> Rows:
        return self._gathered(self.sums(counts), counts, shortlist)

    def _gathered(self, sums: np.ndarray, counts: TermCounts, shortlist: Shortlist) -> Rows:
        (size, closed, exceptions), is_known = shortlist, self.statistics.is_known
        ends, categories = choose(sums, *counts[:2], is_known, size, closed, *exceptions)
        return Rows(ends, categories, gather(sums, ends, categories))
