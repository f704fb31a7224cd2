"""Corpora with one document per file: a folder per category, or Annif's pairs of files."""

import os
from collections.abc import Iterator
from pathlib import Path

from lucene_mles.core import limits
from lucene_mles.core.documents import Document
from lucene_mles.errors import InputError
from lucene_mles.readers.records import make_document
from lucene_mles.readers.sources import read_text, suffix_of, unpacked_name

_SUBJECT_SUFFIXES = (".tsv", ".key")  # In Annif's order of preference.
_COLLECTION_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".parquet")
_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "_success"}
_NOTES = {"readme", "license", "licence"}


def list_files(folder: Path) -> list[Path]:
    """The files at any depth, in a fixed order, without hidden ones and the folder's README."""

    def fail(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}.")

    files, visited = [], set()
    for parent, folders, names in os.walk(folder, onerror=fail, followlinks=True):
        is_loop = (real := Path(parent).resolve()) in visited
        visited.add(real)
        folders[:] = [] if is_loop else sorted(filter(_is_content, folders))
        files += [] if is_loop else [Path(parent, name) for name in filter(_is_content, names)]
    notes = {path for path in files if path.parent == folder and path.stem.lower() in _NOTES}
    if not (files := sorted(set(files) - notes)):
        raise InputError(f"{folder}: this folder holds no files.")
    return files


def holds_collections(folder: Path, files: list[Path]) -> bool:
    """Whether each file is a corpus of its own, as in Anserini's folders, or one document."""
    subject_files = set(_subject_files(files).values())
    kinds = {
        suffix_of(path) in _COLLECTION_SUFFIXES: path for path in files if path not in subject_files
    }
    if len(kinds) > 1:
        raise InputError(
            f"{folder}: {kinds[True].name} holds many documents and {kinds[False].name} would be "
            "one. Keep the two kinds in separate folders, or name the files to read."
        )
    return True in kinds


def folder_documents(
    folder: Path, files: list[Path], encoding: str, need_labels: bool
) -> Iterator[Document]:
    if subject_files := _subject_files(files):
        return _annif_documents(folder, files, subject_files, encoding, need_labels)
    if need_labels and all(path.parent == folder for path in files):
        raise InputError(
            f"{folder}: no labels. Put the texts in a folder per category, or list the subjects "
            "of each x.txt in x.tsv."
        )
    return _category_documents(folder, files, encoding)


def _category_documents(folder: Path, files: list[Path], encoding: str) -> Iterator[Document]:
    """Copies of a file under one name in several folders are one document with several labels."""
    namesakes: dict[str, list[Path]] = {}
    for path in files:
        namesakes.setdefault(path.name, []).append(path)
    for paths in namesakes.values():
        copies: dict[str, list[Path]] = {}
        for path in paths:
            copies.setdefault(_read(path, encoding), []).append(path.relative_to(folder))
        for text, places in copies.items():
            labels = [_spelled(place.parent) for place in places if place.parent.name]
            yield make_document(_spelled(places[0]), text, labels, str(folder / places[0]))


def _annif_documents(
    folder: Path,
    files: list[Path],
    subject_files: dict[Path, Path],
    encoding: str,
    need_labels: bool,
) -> Iterator[Document]:
    for path in files:
        if suffix_of(path) != ".txt":
            continue
        if need_labels and path not in subject_files:
            raise InputError(
                f"{path}: no {_stem(path).name}.tsv or .key beside it. Add one; it may be empty."
            )
        lines = _read(subject_files[path], encoding).split("\n") if path in subject_files else []
        labels = [line.partition("\t")[0] for line in lines]
        id = _spelled(_stem(path).relative_to(folder))
        yield make_document(id, _read(path, encoding), labels, str(path))


def _subject_files(files: list[Path]) -> dict[Path, Path]:
    """For each x.txt that has one, its x.tsv or x.key."""
    by_name = {(_stem(path), suffix_of(path)): path for path in files}
    return {
        path: by_name[stem, other]
        for (stem, suffix), path in by_name.items()
        for other in reversed(_SUBJECT_SUFFIXES)
        if suffix == ".txt" and (stem, other) in by_name
    }


def _is_content(name: str) -> bool:
    return (
        not name.startswith((".", "~$")) and not name.endswith("~") and name.lower() not in _LITTER
    )


def _stem(path: Path) -> Path:
    return Path(unpacked_name(path)).with_suffix("")


def _spelled(path: Path) -> str:
    """A path as UTF-8, whatever the locale took its bytes for."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def _read(path: Path, encoding: str) -> str:
    return read_text(path, limits.LINE, encoding).strip()
