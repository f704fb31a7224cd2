"""The default method: the sources' evidence combined into a calibrated probability.

One logistic model serves all categories. It has a second set of coefficients that takes over as a
text gets shorter, because a five-word query scores quite unlike a document.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lucene_mles.core.logistic import fit_logistic, log_loss
from lucene_mles.core.ragged import Rows
from lucene_mles.decision import blend_kernels as kernels
from lucene_mles.decision.blend_kernels import NEARNESS, SHORTNESS, STRANGENESS
from lucene_mles.evidence.method import Calibration, FittedMethod, Scale, Thresholding
from lucene_mles.evidence.shortlist import Shortlist
from lucene_mles.evidence.source import Batch, Contributions, Measure, Source

HALF_RARE = 20  # The size of a category that is half rare and half common.
PULL = 1.0
ON_TOPIC_SHARE = 0.97  # Of right answers, those whose texts do not count as strange.
FEWEST_ON_TOPIC = 100
MOST_RIVALS = 50  # The most categories behind `TYPICAL`. The prior falls no further beyond it.
KINDS = "documents", "queries"
USUAL = "most strangeness", "usual nearness"  # Of texts that are on topic.

# The coefficients that fitting starts from, by `Blend.family`; any other starts at 0.
# `python -m benchmarks.typical` fits them.
TYPICAL: dict[str, Calibration] = json.loads(Path(__file__).with_name("typical.json").read_bytes())


class Column(NamedTuple):
    """A feature that the blend weighs. `part` is its source's name, or its own in explanations."""

    name: str
    part: str
    least: float = -np.inf
    fixed: float | None = None


class Blend(FittedMethod):
    """Its calibration has each column and each of `USUAL` for each kind, as "queries: rarity"."""

    name = "blend"
    thresholding = Thresholding(Scale.PROBABILITY, float(np.log(0.35 / 0.65)), 50)

    def __init__(self, sources: Sequence[Source], prefix: str = "") -> None:
        self._sources, self._statistics = sources, sources[0].statistics
        self.columns: list[Column] = []
        # A costly source knows a near copy too, so beside it no other is forced to count.
        most = 0 if any(each.is_costly for each in sources) else np.inf
        for source in sources:
            for name, measure, _, least, by_rarity, fixed, _ in source.features:
                is_rivals = measure in (Measure.BEST, Measure.BEST_SATURATED)
                part = "rival categories" if is_rivals else source.name
                leasts = least if isinstance(least, tuple) else (least, least)
                for of, bound in zip(
                    (", rare", ", common") if by_rarity else [""], leasts, strict=False
                ):
                    self.columns.append(
                        Column(f"{source.name} {name}{of}", part, min(bound, most), fixed)
                    )
        self.columns += [Column(name, "prior") for name in ("rarity", "rivals", "constant")]
        names = [*(column.name for column in self.columns), *USUAL]
        self._table = [[f"{prefix}{kind}: {name}" for name in names] for kind in KINDS]
        self._fixed = {
            f"{prefix}{kind}: {each.name}": each.fixed
            for kind in KINDS
            for each in self.columns
            if each.fixed
        }
        self.calibrated_names = {name for row in self._table for name in row} - self._fixed.keys()
        self._prefix = prefix
        self.rests_on_guesses = False  # With no example to cross-validate.
        self._latest: tuple[Calibration, np.ndarray] | None = None

    def calibrate(self, held_out: Rows, truth: np.ndarray) -> Calibration:
        design, prior, least = self.regression(held_out.values)
        fitted = fit_logistic(design, truth, prior, PULL, least)
        calibration = dict(zip(self.names, fitted.tolist(), strict=True))
        is_query = held_out.values[:, SHORTNESS] >= 0.5
        for kind, is_such in zip(KINDS, (~is_query, is_query), strict=True):
            right, usual = held_out.values[truth & is_such], (1.0, 1.0)
            if len(right) >= FEWEST_ON_TOPIC:
                most = float(np.quantile(right[:, STRANGENESS], ON_TOPIC_SHARE))
                usual = most, max(float(np.median(right[:, NEARNESS])), 1e-6)
            calibration |= {
                f"{self._prefix}{kind}: {name}": each
                for name, each in zip(USUAL, usual, strict=True)
            }
        return calibration

    def gain(self, source: str, held_out: Rows, truth: np.ndarray) -> float:
        """The share of the log loss that the source's features take off."""
        design, prior, least = self.regression(held_out.values)
        others = np.tile([not column.name.startswith(f"{source} ") for column in self.columns], 2)
        with_it, without = (
            log_loss(
                design[:, at] @ fit_logistic(design[:, at], truth, prior[at], PULL, least[at]),
                truth,
            )
            for at in (others | True, others)
        )
        return 1 - with_it / max(without, 1e-9)

    @property
    def family(self) -> str:
        """Models of one family weigh their evidence alike."""
        names = [each.name for each in self._sources if each.is_optional or each.is_costly]
        if self._statistics.sizes.max(initial=0) < 2:
            names.append("names alone")
        elif self.rests_on_guesses:
            names.append("guesses")
        return " + ".join(["terms", *names])

    @cached_property
    def typical(self) -> Calibration:
        """Without cross-validation."""
        known = TYPICAL.get(self.family, TYPICAL["terms"])
        usual = {name: 1.0 for row in self._table for name in row[-len(USUAL) :]}
        return {name: known.get(name.removeprefix(self._prefix), 0) for name in self.names} | usual

    @property
    def names(self) -> list[str]:
        """Of the coefficients."""
        return [name for row in self._table for name in row[: -len(USUAL)]]

    def regression(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The design matrix, and the coefficients' starting values and lower bounds."""
        weighed, shortness = features[:, : len(self.columns)], features[:, [SHORTNESS]]
        least = np.tile([column.least for column in self.columns], 2)
        prior = np.maximum([self.typical[name] for name in self.names], least)
        return np.hstack([weighed * (1 - shortness), weighed * shortness]), prior, least

    def evidence(self, features: np.ndarray, calibration: Calibration) -> np.ndarray:
        return kernels.log_odds(np.ascontiguousarray(features.T), self._coefficients(calibration))

    def raw_scores(self, batch: Batch, calibration: Calibration) -> np.ndarray:
        size = self._statistics.categories
        every = Shortlist.exactly(np.arange(size), batch.counts.size, size)
        return self.evidence(self.candidates(batch, every).values, calibration).reshape(-1, size)

    def explain(self, text: Batch, category: int, calibration: Calibration) -> Contributions:
        """Each source's part of the log-odds is shared out as its own score is."""
        only = Shortlist.exactly(np.array([category]), 1, self._statistics.categories)
        (features,), (long, short) = (
            self.candidates(text, only).values,
            self._coefficients(calibration),
        )
        mixed = long + features[SHORTNESS] * (short - long)
        others: dict[str, float] = defaultdict(float)
        for column, value, weight in zip(
            self.columns, features.tolist(), mixed.tolist(), strict=False
        ):
            others[column.part] += value * weight
        terms: dict[str, float] = defaultdict(float)
        spans: dict[str, list[tuple[int, int]]] = {}
        examples: dict[int, float] = {}
        for source in self._sources:
            own, part = source.contributions(text, category), others.pop(source.name, 0)
            shares, spans, examples = own[:2], {**spans, **own.spans}, {**examples, **own.examples}
            scale = part / (sum(sum(each.values()) for each in shares) or 1)
            for totals, amounts in zip((terms, others), shares, strict=True):
                for name, amount in amounts.items():
                    totals[name] += scale * amount
        if lost := kernels.off_topic(features[STRANGENESS], features[NEARNESS], *mixed[-2:]):
            others["off topic"] = -lost
        return Contributions(dict(terms), dict(others), spans, examples)

    def _coefficients(self, calibration: Calibration) -> np.ndarray:
        """Kinds x (columns, then `USUAL`)."""
        latest = self._latest
        if latest is None or latest[0] is not calibration:
            known = calibration | self._fixed
            table = [[known[name] for name in row] for row in self._table]
            latest = self._latest = calibration, np.array(table, np.float32)
        return latest[1]

    def _candidates(self, batch: Batch, shortlist: Shortlist) -> Rows:
        scores = tuple([each for source in self._sources for each in source.channels(batch)])
        size, needs_rule, exceptions = shortlist
        ends, categories, features = kernels.candidates(
            scores, *batch.counts[:3], *self._arrays, size, needs_rule, *exceptions
        )
        return Rows(ends, categories, features.T)

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        statistics, sizes = self._statistics, self._statistics.sizes
        rivals = np.log(np.clip(np.count_nonzero(sizes), 1, MOST_RIVALS))
        priors = np.column_stack(np.broadcast_arrays(HALF_RARE / (HALF_RARE + sizes), rivals, 1))
        roles: list[tuple[float, float, float]] = []
        recipes = []
        for source in self._sources:
            recipes += [
                (len(roles) + each.channel, each.measure, each.constant, each.by_rarity)
                for each in source.features
            ]
            role = source.shortlist_weight, source.nearness_weight, source.least_telling
            roles += [role] * (max(each.channel for each in source.features) + 1)
        tables = roles, recipes, priors, statistics.idf / statistics.idf[-1]
        return *(np.array(each, np.float32) for each in tables), statistics.is_known
