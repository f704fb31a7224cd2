"""Naming a model's versions, and finding those that are kept."""

import os
from contextlib import closing, suppress
from pathlib import Path

from msgspec.structs import replace

from lucene_mles.errors import InputError, ModelError, NotFoundError
from lucene_mles.lucene.index import commits, layout
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.model.log import Entry, read_log

SHORTEST_PREFIX = 4


def split_version(name: str | os.PathLike[str]) -> tuple[Path, str | None]:
    """`MODEL@VERSION` as its parts. A directory whose own name has an @ is left whole."""
    path = Path(name)
    model, at, version = path.name.rpartition("@")
    if at and not path.exists() and layout.file_names(path.parent / model):
        return path.parent / model, version
    return path, None


def require_no_version(path: Path) -> None:
    """A new model may be called `news@2027`, but not after a version of `news`."""
    model, version = split_version(path)
    if version is not None:
        with suppress(ModelError, NotFoundError), closing(open_version(model, version)):
            raise InputError(f"{path} names a version, which can only be read. Write to {model}.")


def open_version(path: Path, version: str | None) -> CommitReader:
    """Of the version that begins so; or without one, of the newest."""
    if version is None:
        return CommitReader(path)
    wanted = version.strip().lower() if len(version.strip()) >= SHORTEST_PREFIX else "?"
    kept = layout.kept_commits(path)
    if wanted in kept:  # This needs nothing of the newest commit, which may be damaged.
        return CommitReader(path, kept[wanted])
    with closing(CommitReader(path)) as newest:
        found = [entry.version for entry in read_log(newest) if entry.version.startswith(wanted)]
    if len(found) != 1:
        problem = "several versions that begin" if found else "no version"
        raise NotFoundError(f'{path} has {problem} "{version}". `log()` lists its versions.')
    if (reader := CommitReader(path)).version == found[0]:
        return reader
    reader.close()
    if (file := layout.kept_commits(path).get(found[0])) is None:
        raise NotFoundError(
            f"Version {found[0]} of {path} is no longer kept: it made room for later ones, or held "
            "an example that has been forgotten. `log()` shows which are kept."
        )
    return CommitReader(path, file)


def log_of(reader: CommitReader) -> list[Entry]:
    kept = {reader.version, *layout.kept_commits(reader.home)}
    return [replace(entry, kept=entry.version in kept) for entry in read_log(reader)]


def files_of(path: Path, version: str) -> dict[str, Path]:
    """By the names that they must have in a copy. Raises `FileNotFoundError` if it has gone."""
    file = layout.kept_commits(path).get(version) or layout.latest_commit(path)
    if file is None or (stored := commits.stored_commit(file)).version != version:
        raise FileNotFoundError(path)
    names = {name: path / name for name in sorted(stored.files)}
    return names | {file.name.rpartition(".")[2]: file}


def require_one_commit(path: Path) -> None:
    """Lucene reads the commit with the highest number, whichever was put there last."""
    newest, *others = layout.commit_files(path) or [path]
    for other in others:
        with suppress(FileNotFoundError):  # A writer has just removed it.
            if other.stat().st_ctime_ns > newest.stat().st_ctime_ns:
                raise ModelError(
                    f"An older commit, {other.name}, was copied into {path}, but {newest.name} is "
                    "still in force. To restore a backup, use `promote(force=True)`."
                )
