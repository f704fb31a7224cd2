"""Readying a snapshot to take over from another, so that readers do not wait while it warms up."""

from lucene_mles.model.snapshot import Snapshot
from lucene_mles.scoring.method import Method


def hand_over(old: Snapshot, new: Snapshot, *, eagerly: bool) -> None:
    """Keep what `old` has derived and is still true; `eagerly`, derive the rest of it anew."""
    derived, kept = vars(old).copy(), []
    if new.config == old.config:
        if new.categories == old.categories and new.vocabulary is old.vocabulary:
            kept += ["names", "lineages"]
        if "_compiled" in derived and new.rules_in_force == old.rules_in_force:
            kept += ["_compiled"]
            if new.dictionary is old.dictionary and new.words is old.words:
                kept += ["counter", "matcher"] if new.categories == old.categories else ["counter"]
    vars(new).update({name: derived[name] for name in kept if name in derived})
    if not eagerly or "counter" not in derived:
        return
    new.counter.count([""])
    for name in derived.keys() & {"names", "closed"}:
        getattr(new, name)
    for name, scorer in new.scorers.items():
        if isinstance(scorer, Method) and "postings" in vars(old.scorers[name]):
            _ = scorer.postings
