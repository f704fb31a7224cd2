"""What the business asks of decisions: at most one category, a least precision, or both.

A precision becomes a threshold per category. All share the lowest one at which the out-of-fold tags
meet the target with an allowance for chance, and one that clearly falls short there gets its own.
"""

from numbers import Real

import msgspec
import numpy as np

from lucene_mles.decision.scut import INSET
from lucene_mles.errors import InputError
from lucene_mles.evidence.method import Scale

ALLOWANCE = 1.28  # Standard errors: chance flatters the sample by more only one time in ten.
CLEARLY_SHORT, NEAR_ENOUGH = 2.0, 1.0  # Likewise. Of many categories, some look short by chance.
CERTAIN = 7.0  # Log-odds: the least threshold where cross-validation finds none that will do.
REVIEW_ODDS, REVIEW_SHARE = 1.5, 0.4  # How far review reaches below the best F1, as logarithms.
ROUNDS = 10
FEWEST_TAGS = 30  # For a category to be judged on its own.


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """With a `precision`, a text whose best guess misses it is for review."""

    single_label: bool = False
    precision: float | None = None

    def __bool__(self) -> bool:
        return self.single_label or self.precision is not None

    def __str__(self) -> str:
        parts = ["at most one category"] * self.single_label
        parts += [f"precision of at least {self.precision}"] * (self.precision is not None)
        return ", ".join(parts) or "none"


NO_POLICY = Policy()


def checked_policy(single_label: bool, precision: float | None) -> Policy:
    if not isinstance(single_label, bool | np.bool_):
        raise InputError(f"`single_label=...` is True or False, not {single_label!r}.")
    if precision is not None and not (isinstance(precision, Real) and 0 < precision < 1):
        raise InputError(
            f"`precision=...` is a share above 0 and below 1, such as 0.95, not {precision!r}."
        )
    return Policy(bool(single_label), None if precision is None else float(precision))


def review_thresholds(levels: np.ndarray, scale: Scale) -> np.ndarray:
    """Below these, a text belongs nowhere. `levels` are the thresholds with the best F1."""
    return levels - np.float32(REVIEW_SHARE if scale == Scale.RELATIVE else REVIEW_ODDS)


def precise_thresholds(
    categories: np.ndarray,
    evidence: np.ndarray,
    truth: np.ndarray,
    floors: np.ndarray,
    policy: Policy,
) -> np.ndarray:
    """From the out-of-fold tags that reach their `floors`. One that a rule includes is at inf.

    What the categories' own thresholds gain is kept as a reserve against drift. With a single
    label it is spent on lowering the shared one, in turns; with several, that broke the promise.
    """
    precision = policy.precision or 0
    order = np.argsort(-evidence, kind="stable")
    categories, evidence, truth = categories[order], evidence[order], truth[order]
    own = floors.astype(np.float32)
    for _ in range(ROUNDS if policy.single_label else 1):
        kept = evidence >= own[categories]
        thresholds = np.maximum(own, _lowest_cut(evidence[kept], truth[kept], precision, ALLOWANCE))
        passed = evidence >= thresholds[categories]
        tags, right = (
            np.bincount(categories[each], minlength=len(own)) for each in (passed, passed & truth)
        )
        is_short = (tags >= FEWEST_TAGS) & (_bound(right, tags, CLEARLY_SHORT) < precision)
        if not is_short.any():
            break
        for category in np.flatnonzero(is_short):
            its = passed & (categories == category)
            own[category] = _lowest_cut(evidence[its], truth[its], precision, -NEAR_ENOUGH)
    return np.maximum(thresholds, own)


def _lowest_cut(
    descending: np.ndarray, truth: np.ndarray, precision: float, allowance: float
) -> np.float32:
    """The last tag that can be kept; or if none can, beyond any that a threshold decides."""
    is_met = _bound(np.cumsum(truth), np.arange(len(truth)) + 1, -allowance) >= precision
    is_last_of_equals = descending > np.append(descending[1:], -np.inf)
    is_open = np.isfinite(descending)
    if len(cuts := descending[is_met & is_last_of_equals & is_open]):
        return cuts[-1]
    return np.float32(np.max(descending[is_open] + INSET, initial=CERTAIN))


def _bound(right: np.ndarray, tags: np.ndarray, errors: float) -> np.ndarray:
    """Wilson's bound on precision, so many standard errors above it, or if negative below."""
    some = np.maximum(tags, 1)
    spread = np.sqrt(right * (some - right) / some + errors**2 / 4)
    return np.where(tags, (right + errors**2 / 2 + errors * spread) / (some + errors**2), 1)
