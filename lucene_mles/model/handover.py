"""Readying a snapshot to take over from another, so that readers do not wait while it warms up."""

from lucene_mles.model.snapshot import Snapshot
from lucene_mles.scoring.method import Method


def hand_over(old: Snapshot, new: Snapshot, *, eagerly: bool) -> None:
    """Keep what `old` has derived and is still true; `eagerly`, derive the rest of it anew."""
    derived = vars(old).copy()
    if new.words is old.words and "counter" in derived:  # Not across a refit.
        _keep_derived(old, new, derived)
    if not eagerly or "counter" not in derived:
        return
    new.counter.count([""])
    for name in derived.keys() & {"names", "closed"}:
        getattr(new, name)
    for name, scorer in new.scorers.items():
        before = old.scorers[name]
        if scorer is before or "postings" not in vars(before):
            continue
        assert isinstance(scorer, Method)
        assert isinstance(before, Method)
        if name == "linear" and new.fit is old.fit:  # In the others, an edit changes every weight.
            weights = old.statistics.weights, new.statistics.weights
            scorer.postings = before.postings.patched(*weights, new.statistics.terms)
        _ = scorer.postings


def _keep_derived(old: Snapshot, new: Snapshot, derived: dict[str, object]) -> None:
    def keep(*names: str) -> None:
        vars(new).update({name: derived[name] for name in names if name in derived})

    same_categories = new.categories == old.categories
    if same_categories and new.vocabulary is old.vocabulary:
        keep("names", "lineages")
    if same_rules := new.rules_in_force == old.rules_in_force:
        keep("_compiled")
    if new.dictionary is old.dictionary and (
        new.counter.dictionary.terms == old.counter.dictionary.terms
    ):
        keep("counter", *["matcher"] * (same_rules and same_categories))
