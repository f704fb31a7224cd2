"""The edits that consult the log: rolling back, setting exported rules, and promoting."""

import copy
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lucene_mles.errors import ConflictError, DamageError, ModelError, NotFoundError
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.model import creating, editing, erasing, log, stale_rules
from lucene_mles.model.differences import Difference, difference
from lucene_mles.model.inputs import RuleSource, rules_of
from lucene_mles.model.log import Entry
from lucene_mles.model.pending import Pending
from lucene_mles.model.records import read_commit
from lucene_mles.model.store import Store
from lucene_mles.model.versions import open_version, require_no_version
from lucene_mles.rules.files import RulesFile, read_rules_file
from lucene_mles.rules.rule_set import RuleSet


class Promotion(NamedTuple):
    """The target's new entry, unless it had that state; and versions erased by a `forget`."""

    entry: Entry | None
    erased: list[str]


def rollback(store: Store, version: str) -> None:
    with store.transaction():  # So that the version cannot go meanwhile.
        with closing(open_version(store.home, version)) as reader:
            model, origin = read_commit(reader), reader.version

        def restore(pending: Pending, _: CommitReader) -> Pending:
            if origin in pending.erased_versions:
                raise NotFoundError(f"Version {origin} holds an example that has been forgotten.")
            return replace(pending, commit=model, origin=origin)

        store.amend(restore, f"roll back to {origin}")


def set_rules(store: Store, rules: RuleSource, force: bool) -> None:
    file = rules if isinstance(rules, RuleSet | RulesFile) else read_rules_file(rules)
    rule_set, origin = rules_of(file)
    action = stale_rules.action_of(file) if isinstance(file, RulesFile) else "set rules"

    def change(pending: Pending, reader: CommitReader) -> Pending:
        model = editing.set_rules(pending.commit, rule_set, origin)
        if isinstance(file, RulesFile) and file.version and not force:
            stale_rules.require_fresh(file, pending, log.read_log(reader))
        return replace(pending, commit=model)

    store.amend(change, action)


def promote(source: Store, target: Path, force: bool) -> Promotion:
    require_no_version(target)
    with source.held() as opened:
        entries, ancestors = log.read_log(opened.reader), opened.reader.versions
        # With a fit of its own it is written whole, whatever the target has been given before.
        model = replace(opened.commit, fit=copy.copy(opened.commit.fit))
    origin = entries[0].version
    known = {*ancestors, *log.versions_in(entries)}
    try:
        store = Store(target, source.wait)
    except ModelError as error:
        if not creating.is_free(target) and not (force and isinstance(error, DamageError)):
            raise
        pending = Pending(model, (log.PROMOTE,), origin=origin)
        with closing(
            creating.replace_whole(target, source.wait, lambda: None, lambda: pending, source.home)
        ) as made:
            return Promotion(made.committed, [])

    def bring(pending: Pending, reader: CommitReader) -> Pending:
        own = log.read_log(reader)
        if origin == reader.version or (origin, (log.PROMOTE,)) == (own[0].origin, own[0].actions):
            return pending
        changes = difference(pending.commit, model)
        if not force and (lacking := _lacking(own, known, changes)):
            raise ConflictError(
                f"{target} has edits that {source.path} lacks:\n{log.listed(lacking)}\nMake them "
                "there too, or undo them with `force=True`, as when restoring a backup."
            )
        pending, seen = replace(pending, commit=model, origin=origin), log.versions_in(own)
        if changes.examples.removed and any(
            log.FORGET in e.actions for e in log.since(entries, seen)
        ):
            return erasing.erasing(pending, changes.examples.removed, reader)
        return pending

    with closing(store):
        erased = store.amend(bring, log.PROMOTE).erased_versions
        return Promotion(store.committed, sorted(erased))


def _lacking(entries: Sequence[Entry], known: set[str], changes: Difference) -> list[Entry]:
    """Those of a target's edits that a source with these `changes` would undo.

    For a source that was trained apart, the edits are those since the target was last replaced.
    """
    is_related, lacking = not known.isdisjoint(log.versions_in(entries)), []
    differing = {kind: set(names) for kind, names in changes.by_kind().items()}
    for entry in log.since(entries, known):
        own, is_unlogged = entry.changes, log.UNLOGGED in entry.actions
        if not (is_related or is_unlogged) and {log.TRAIN, log.PROMOTE} & set(entry.actions):
            break
        if (
            any(differing.get(kind, set()) & set(names) for kind, names in own.by_kind().items())
            or (own.links_added and changes.links_removed)
            or (log.FORGET in entry.actions and changes.examples.added)  # It has no ids to tell by.
            or (is_unlogged and changes)
        ):
            lacking.append(entry)
    return lacking
