"""From candidates' evidence to hits: rules' outcomes, thresholds, scores and rank."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lucene_mles.core import ragged
from lucene_mles.core.compiled import kernel
from lucene_mles.core.ragged import Rows
from lucene_mles.evidence.method import Scale

if TYPE_CHECKING:
    from lucene_mles.decision.thresholds import Thresholds

NO_EVIDENCE = -30.0
ASSIGNED, FOR_REVIEW = 1, 2  # Verdicts on a candidate. Any other has 0.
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


class Verdicts(NamedTuple):
    """Each text's hits, best first, and its best guess if that is for review."""

    indptr: np.ndarray
    categories: np.ndarray
    scores: np.ndarray
    verdicts: np.ndarray  # int8

    def hits(self) -> HitRows:
        return HitRows(self.indptr, self.categories, self.scores, self.verdicts == ASSIGNED)

    def for_review(self) -> HitRows:
        return ragged.keep(self.hits(), self.verdicts == FOR_REVIEW)


def apply_rules(candidates: Rows, firings: tuple[np.ndarray, ...], needs_rule: np.ndarray) -> Ruled:
    """`firings` are a matcher's. A category that a rule includes becomes a candidate."""
    return Ruled(*_join(*candidates, *firings, needs_rule))


def decide(
    candidates: Rows,
    firings: tuple[np.ndarray, ...],
    needs_rule: np.ndarray,
    thresholds: "Thresholds",
    scale: Scale,
    top: int | None,
) -> Verdicts:
    """Under the rules, the `top` best candidates (RCut), or else those with a verdict (SCut)."""
    unruled = *candidates, *firings, needs_rule
    return Verdicts(*_decide(unruled, *_terms(thresholds, scale), top or 0))


def judge(ruled: Ruled, thresholds: "Thresholds", scale: Scale) -> tuple[np.ndarray, np.ndarray]:
    """For each entry: the evidence under the rules, and the verdict that `decide` would give."""
    return _judge(*ruled, *_terms(thresholds, scale))


def _terms(own: "Thresholds", scale: Scale) -> tuple[tuple[np.ndarray, ...], bool, bool, int]:
    arrays = own.levels, own.strengths, own.assigning, own.reviewing
    return arrays, own.policy.single_label, own.precise is not None, int(scale)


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
def _judge(
    ends: np.ndarray,
    categories: np.ndarray,
    evidence: np.ndarray,
    log_boosts: np.ndarray,
    included: np.ndarray,
    thresholds: tuple[np.ndarray, ...],
    is_single: bool,
    has_review: bool,
    scale: int,
) -> tuple[np.ndarray, np.ndarray]:
    levels, strengths, assigning, reviewing = thresholds
    boosted, verdicts = np.empty_like(evidence), np.empty(len(evidence), np.int8)
    for entry, category in enumerate(categories):
        boosted[entry] = evidence[entry] + strengths[category] * log_boosts[entry]
        verdicts[entry] = included[entry] or boosted[entry] >= assigning[category]
    for text in range(len(ends) - 1 if is_single or has_review else 0):
        start, stop = ends[text], ends[text + 1]
        if start == stop or (not is_single and verdicts[start:stop].any()):
            continue
        best, best_rank = start, (False, -1.0, 0)
        for entry in range(start, stop):
            category = categories[entry]
            score = to_score(boosted[entry], levels[category], strengths[category] > 0, scale)
            rank = bool(included[entry]), score, -int(category)
            if rank > best_rank:
                best, best_rank = entry, rank
        verdict = verdicts[best]
        if has_review and not verdict and boosted[best] >= reviewing[categories[best]]:
            verdict = FOR_REVIEW
        verdicts[start:stop] = 0
        verdicts[best] = verdict
    return boosted, verdicts


@kernel
def _decide(
    unruled: tuple[np.ndarray, ...],
    thresholds: tuple[np.ndarray, ...],
    is_single: bool,
    has_review: bool,
    scale: int,
    top: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    ends, categories, evidence, log_boosts, included = _join(*unruled)
    boosted, judged = _judge(
        ends, categories, evidence, log_boosts, included, thresholds, is_single, has_review, scale
    )
    levels, strengths = thresholds[:2]
    hit_ends, hits = np.zeros_like(ends), np.empty_like(categories)
    scores, verdicts = np.empty(len(hits), np.float64), np.empty(len(hits), np.int8)
    for text in range(len(ends) - 1):
        start = count = hit_ends[text]
        for entry in range(ends[text], ends[text + 1]):
            category = categories[entry]
            if top or judged[entry]:
                score = to_score(boosted[entry], levels[category], strengths[category] > 0, scale)
                hits[count], verdicts[count] = category, judged[entry]
                scores[count] = max(score, 0.5) if included[entry] else score
                count += 1
        _sort(hits[start:count], scores[start:count], verdicts[start:count])
        hit_ends[text + 1] = min(count, start + top) if top else count
    count = hit_ends[-1]
    return hit_ends, hits[:count], scores[:count], verdicts[:count]


@kernel
def _sort(hits: np.ndarray, scores: np.ndarray, verdicts: np.ndarray) -> None:
    """By score, then category number. Shell sort: most rows hold one hit or a few, some 20,000."""
    gap = len(hits) // 8 + 1
    while gap:
        for entry in range(gap, len(hits)):
            hit, score, verdict, place = hits[entry], scores[entry], verdicts[entry], entry
            while place >= gap and (scores[place - gap], hit) < (score, hits[place - gap]):
                hits[place], scores[place] = hits[place - gap], scores[place - gap]
                verdicts[place] = verdicts[place - gap]
                place -= gap
            hits[place], scores[place], verdicts[place] = hit, score, verdict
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
