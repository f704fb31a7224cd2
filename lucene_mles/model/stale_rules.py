"""Refusing a rules file that would undo what was done since it was exported."""

from pathlib import Path

from lucene_mles.errors import ConflictError
from lucene_mles.model import log
from lucene_mles.model.differences import Names
from lucene_mles.model.log import Entry
from lucene_mles.model.pending import Pending
from lucene_mles.rules.files import RulesFile

NAMES_SHOWN = 20


def action_of(file: RulesFile) -> str:
    """For the log, by which the same file is known when it is set again."""
    name = Path(file.name).resolve() if file.version and file.name != "-" else file.name
    return f"set rules from {name}" + f" (exported from {file.version})" * bool(file.version)


def require_fresh(file: RulesFile, pending: Pending, entries: list[Entry]) -> None:
    """What its author did with this same file does not count. Nor does another model's version."""
    version, own = file.version, (pending.signature, (action_of(file),))
    if version not in log.versions_in(entries):
        return
    later = log.since(entries, {version})
    undone: dict[Entry, list[str]] = {}
    for kind in ("rules", "lists"):
        differing = set(
            Names.between(getattr(pending.commit.rules, kind), getattr(file.rules, kind))
        )
        for entry in later:
            names = differing.intersection(getattr(entry.changes, kind))
            differing -= names  # Only the latest change to each matters.
            if log.TRAIN in entry.actions:  # Rules are exported to be set again after that.
                names -= {*getattr(entry.changes, kind).removed}
            if names and ((entry.author, entry.actions) != own or file.name == "-"):
                undone.setdefault(entry, []).extend(names)
    if undone:
        names_undone = sorted(name for names in undone.values() for name in names)
        shown = ", ".join(names_undone[:NAMES_SHOWN]) + ", ..." * (len(names_undone) > NAMES_SHOWN)
        raise ConflictError(
            f"{file.name} was exported from version {version}, and would undo later changes to the "
            f"rules or lists of {shown}:\n{log.listed(list(undone))}\nExport the rules again and "
            "make your changes there, or undo these with `force=True`. Nothing was changed."
        )
