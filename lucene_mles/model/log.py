"""The log: who made each commit, when, and what it changed. It is stored in the commit itself."""

import getpass
import os
import zlib
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from lucene_mles.lucene.index.layout import damaged
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.model.differences import Difference, Names

TRAIN, LEARN, UNLEARN, FORGET, PROMOTE = "train", "learn", "unlearn", "forget", "promote"
UNLOGGED = "edits before the log began"
ENTRIES_NAMED = 5


class Entry(msgspec.Struct, frozen=True):
    """One commit, made from the version `parent`. `kept` says whether it can still be opened.

    `origin` is the version that a rollback or a promotion brought in.
    """

    version: str
    time: str
    author: str
    actions: tuple[str, ...]
    changes: Difference = Difference()
    parent: str = ""
    origin: str = ""
    kept: bool = False

    def summary(self) -> str:
        parts = self.version, self.time, self.author or "-", ", ".join(self.actions)
        return "  ".join(parts).replace("\n", " ")


def read_log(reader: CommitReader) -> list[Entry]:
    """Newest first. A model from before there was a log has one entry, with no author."""
    if not reader.has_log:
        time = timestamp(reader.file.modified / 1e9 if reader.file else None)
        actions = (TRAIN, UNLOGGED)[: len(reader.versions)]
        return [Entry(reader.version, time, "", actions)]
    try:
        parts = [
            msgspec.msgpack.decode(zlib.decompress(part), type=list[Entry]) for part in reader.log()
        ]
    except (zlib.error, msgspec.DecodeError) as error:
        raise damaged(reader.path, f"its log cannot be read ({error})") from error
    entries, version = {entry.version: entry for part in parts for entry in part}, reader.version
    found = []
    while entry := entries.pop(version, None):
        found.append(entry)
        version = entry.parent
    return found


def versions_in(entries: Sequence[Entry]) -> set[str]:
    """With those that they brought in."""
    return {version for entry in entries for version in (entry.version, entry.origin) if version}


def since(entries: Sequence[Entry], known: set[str]) -> list[Entry]:
    """The entries, newest first, back to a state that is known.

    A rollback is passed over with what it undid, unless it undid something that is known.
    """
    places, found, at = {entry.version: at for at, entry in enumerate(entries)}, [], 0
    while at < len(entries) and (entry := entries[at]).version not in known:
        if PROMOTE in entry.actions and entry.origin in known:
            break
        undone = entries[at + 1 : (back := places.get(entry.origin, at))]
        if back > at and len(entry.actions) == 1 and known.isdisjoint(versions_in(undone)):
            at = back
        else:
            found.append(entry)
            at += 1
    return found


def listed(entries: Sequence[Entry]) -> str:
    """For a message."""
    lines = [f"  {each.summary()}" for each in entries[:ENTRIES_NAMED]]
    more = len(entries) - ENTRIES_NAMED
    return "\n".join(lines + [f"  ... and {more:,} more"] * (more > 0))


def packed(entries: Iterable[Entry]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(list(entries)))


def without_examples(entry: Entry, ids: Collection[str]) -> Entry:
    """It still shows how many examples there were."""
    if not any(id in ids for id in entry.changes.examples):
        return entry
    parts = msgspec.structs.astuple(entry.changes.examples)
    names = Names(*(tuple(sorted("" if id in ids else id for id in part)) for part in parts))
    return replace(entry, changes=replace(entry.changes, examples=names))


def timestamp(seconds: float | None = None) -> str:
    time = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return time.isoformat(timespec="seconds")


def system_user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        return f"user {os.getuid()}"
