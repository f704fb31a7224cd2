"""The commits in a model's directory: what each is made of, and which earlier ones are kept.

An earlier commit shares its segments with later ones. Its `segments_N` file is kept under another
name, so that no Lucene reader falls back on it unasked.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lucene_mles import jvm
from lucene_mles.core.limits import Limit
from lucene_mles.errors import DamageError
from lucene_mles.jvm import JavaObject
from lucene_mles.lucene.index import layout
from lucene_mles.lucene.index.layout import lucene

MOST_KEPT = 50
# What the directory may grow to: a multiple of the model's own size, or else so many bytes. Going
# back past anything but corrections is worth more, and a refit or a rollback shares no segment.
ROOM = 1.75, 0
ROOM_PAST_OTHER_EDITS = 4.0, 100_000_000
KEPT = Limit("MLES_KEEP_VERSIONS", -1, "earlier versions")

_MOST_REMEMBERED = 1024
_remembered: dict[bytes, "StoredCommit"] = {}


class StoredCommit(NamedTuple):
    version: str
    files: frozenset[str]  # Those of its segments.
    is_correction: bool
    size: int  # Without what edits have left in its segments; 0 if that is not known.


def segment_infos(directory: JavaObject, name: str) -> JavaObject:
    """Lucene's own way to the newest commit fails on a stray `segments.csv`. Needs `exclusive`."""
    generation, infos = int(name.rpartition("_")[2], 36), lucene("index.SegmentInfos")
    data = lucene("store.BufferedChecksumIndexInput")(
        directory.openInput(name, lucene("store.IOContext").READONCE)
    )
    try:
        return infos.readCommit(directory, data, generation)
    finally:
        data.close()


def stored_commit(file: Path) -> StoredCommit:
    content = file.read_bytes()
    if (found := _remembered.get(content)) is None:
        with layout.reading(file.parent), jvm.exclusive():
            directory = lucene("store.FSDirectory").open(jvm.java_path(file.parent))
            infos = segment_infos(directory, file.name)
            user_data, names = infos.getUserData(), infos.files(False).toString()
            found = StoredCommit(
                layout.format_and_versions(file.parent, user_data)[1][0],
                frozenset(re.findall(r"[^][, ]+", names)),
                user_data.get(layout.EDIT_KEY) == layout.CORRECTION,
                int(user_data.get(layout.SIZE_KEY) or 0),
            )
        if len(_remembered) >= _MOST_REMEMBERED:
            _remembered.clear()
        _remembered[content] = found
    return found


def readable(files: Sequence[Path]) -> dict[Path, StoredCommit]:
    found = {}
    for file in files:
        with suppress(DamageError):
            found[file] = stored_commit(file)
    return found


def worth_keeping(commits: Sequence[StoredCommit], sizes: dict[str, int]) -> int:
    """How many of the commits that follow the first, which is the newest. One, at the least."""
    if KEPT.value >= 0:
        return KEPT.value
    files = set(commits[0].files)
    count, total = 1, sum(sizes.get(name, 0) for name in files)
    own = commits[0].size or total
    for place, commit in enumerate(commits[1 : MOST_KEPT + 1], 1):
        total += sum(sizes.get(name, 0) for name in commit.files - files)
        files |= commit.files
        is_among_corrections = commit.is_correction and commits[place - 1].is_correction
        times, least = ROOM if is_among_corrections else ROOM_PAST_OTHER_EDITS
        if total <= max(times * own, least):
            count = place
    return count
