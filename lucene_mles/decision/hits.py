"""From candidates' evidence to hits: rules' outcomes, thresholds, scores and rank."""

from typing import NamedTuple

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.compiled import kernel
from lucene_mles.core.ragged import Rows
from lucene_mles.evidence.method import Scale

NO_EVIDENCE = -30.0
STEEPNESS = 4  # How quickly a boosted share, which has no upper end, nears a score of 1.
_RELATIVE, _PROBABILITY = int(Scale.RELATIVE), int(Scale.PROBABILITY)


class Ruled(NamedTuple):
    """Candidates that no rule vetoes, with what the rules say of them."""

    indptr: np.ndarray
    categories: np.ndarray
    evidence: np.ndarray
    log_boosts: np.ndarray
    included: np.ndarray


class HitRows(NamedTuple):
    """Each text's hits, best first."""

    indptr: np.ndarray
    categories: np.ndarray
    scores: np.ndarray
    assigned: np.ndarray

    @property
    def size(self) -> int:
        return len(self.indptr) - 1


def apply_rules(candidates: Rows, firings: tuple[np.ndarray, ...], needs_rule: np.ndarray) -> Ruled:
    """`firings` are a matcher's. A category that a rule includes becomes a candidate."""
    return Ruled(*_join(*candidates, *firings, needs_rule))


def decide(
    candidates: Rows,
    firings: tuple[np.ndarray, ...],
    needs_rule: np.ndarray,
    thresholds: np.ndarray,
    strengths: np.ndarray,
    scale: Scale,
    top: int | None,
) -> HitRows:
    """Under the rules, the `top` best candidates (RCut), or else the assigned ones (SCut)."""
    return HitRows(
        *_decide((*candidates, *firings, needs_rule), thresholds, strengths, int(scale), top or 0)
    )


@kernel
def rescale(score: float, threshold: float) -> float:
    """Map a threshold, strictly inside (0, 1), to 0.5 without reordering its category."""
    if score <= threshold:
        return 0.5 * score / threshold
    return 1 - 0.5 * (1 - score) / (1 - threshold)


@kernel
def to_score(evidence: float, threshold: float, is_boosted: bool, scale: int) -> float:
    if scale == _RELATIVE:
        if is_boosted and evidence > threshold:
            return 1 - 0.5 * np.exp(STEEPNESS * np.float64(threshold - evidence))
        return min(rescale(np.exp(np.float64(evidence)), np.exp(np.float64(threshold))), 1.0)
    probability = 1 / (1 + np.exp(-np.float64(evidence)))
    if scale == _PROBABILITY:
        return probability
    return rescale(probability, 1 / (1 + np.exp(-np.float64(threshold))))


@kernel
def _join(
    ends: np.ndarray,
    categories: np.ndarray,
    evidence: np.ndarray,
    firing_ends: np.ndarray,
    fired: np.ndarray,
    log_boosts: np.ndarray,
    verdicts: np.ndarray,
    needs_rule: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    room = len(categories) + len(fired)
    kept_ends, kept = np.zeros_like(ends), np.empty(room, np.int32)
    kept_evidence = np.empty(room, np.float32)
    boosts, included = np.zeros(room, np.float32), np.zeros(room, np.bool_)
    firing_of = np.full(len(needs_rule) if len(fired) else 0, -1, np.int32)
    count = 0
    for text in range(len(ends) - 1):
        first, last = firing_ends[text], firing_ends[text + 1]
        for firing in range(first, last):
            firing_of[fired[firing]] = firing
        for entry in range(ends[text], ends[text + 1]):
            category = categories[entry]
            firing = firing_of[category] if first < last else -1
            if firing >= first:
                firing_of[category] = -1
                if verdicts[firing] < 0:
                    continue
                boosts[count], included[count] = log_boosts[firing], verdicts[firing] > 0
            elif needs_rule[category]:
                continue
            kept[count], kept_evidence[count] = category, evidence[entry]
            count += 1
        for firing in range(first, last):
            if verdicts[firing] > 0 and firing_of[fired[firing]] == firing:
                kept[count], kept_evidence[count] = fired[firing], NO_EVIDENCE
                included[count] = True
                count += 1
        kept_ends[text + 1] = count
    return kept_ends, kept[:count], kept_evidence[:count], boosts[:count], included[:count]


@kernel
def boost(
    categories: np.ndarray,
    evidence: np.ndarray,
    log_boosts: np.ndarray,
    included: np.ndarray,
    thresholds: np.ndarray,
    strengths: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For the entries of a `Ruled`: the evidence under the rules, and whether it is assigned."""
    boosted, assigned = np.empty_like(evidence), np.empty_like(included)
    for entry, category in enumerate(categories):
        boosted[entry] = evidence[entry] + strengths[category] * log_boosts[entry]
        assigned[entry] = included[entry] or boosted[entry] >= thresholds[category]
    return boosted, assigned


@kernel
def _decide(
    unruled: tuple[np.ndarray, ...],
    thresholds: np.ndarray,
    strengths: np.ndarray,
    scale: int,
    top: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    ends, categories, evidence, log_boosts, included = _join(*unruled)
    boosted, passes = boost(categories, evidence, log_boosts, included, thresholds, strengths)
    hit_ends, hits = np.zeros_like(ends), np.empty_like(categories)
    scores, assigned = np.empty(len(hits), np.float64), np.empty(len(hits), np.bool_)
    for text in range(len(ends) - 1):
        start = count = hit_ends[text]
        for entry in range(ends[text], ends[text + 1]):
            category = categories[entry]
            if top or passes[entry]:
                score = to_score(
                    boosted[entry], thresholds[category], strengths[category] > 0, scale
                )
                hits[count], assigned[count] = category, passes[entry]
                scores[count] = max(score, 0.5) if included[entry] else score
                count += 1
        _sort(hits[start:count], scores[start:count], assigned[start:count])
        hit_ends[text + 1] = min(count, start + top) if top else count
    count = hit_ends[-1]
    return hit_ends, hits[:count], scores[:count], assigned[:count]


@kernel
def _sort(hits: np.ndarray, scores: np.ndarray, assigned: np.ndarray) -> None:
    """By score, then category number. Shell sort: most rows hold one hit or a few, some 20,000."""
    gap = len(hits) // 8 + 1
    while gap:
        for entry in range(gap, len(hits)):
            hit, score, is_assigned, place = hits[entry], scores[entry], assigned[entry], entry
            while place >= gap and (scores[place - gap], hit) < (score, hits[place - gap]):
                hits[place], scores[place] = hits[place - gap], scores[place - gap]
                assigned[place] = assigned[place - gap]
                place -= gap
            hits[place], scores[place], assigned[place] = hit, score, is_assigned
        gap = gap // 3 + 1 if gap > 1 else 0


def with_ancestors(hits: HitRows, lineages: Rows) -> HitRows:
    """Each hit's ancestors join it, with its score and decision unless theirs are higher."""
    lineages = ragged.take(lineages, hits.categories)
    source = ragged.row_numbers(lineages.indptr)
    texts, scores = ragged.row_numbers(hits.indptr)[source], hits.scores[source]
    pairs = texts.astype(np.int64) << 32 | lineages.indices
    order = np.lexsort((-scores, texts))
    order = order[np.sort(np.unique(pairs[order], return_index=True)[1])]
    assigned = np.isin(pairs[order], pairs[hits.assigned[source]])
    indptr = ragged.offsets(np.bincount(texts[order], minlength=hits.size))
    return HitRows(indptr, lineages.indices[order], scores[order], assigned)
