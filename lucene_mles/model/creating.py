"""Making a model's directory, or putting a new model in place of the one that is there."""

import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from lucene_mles.errors import InputError, MlesError, ModelError
from lucene_mles.lucene.index.layout import is_unfinished, kept_commits, latest_commit
from lucene_mles.lucene.index.reader import CommitReader
from lucene_mles.lucene.index.writer import CommitWriter
from lucene_mles.model.commit import Commit
from lucene_mles.model.log import TRAIN
from lucene_mles.model.pending import Pending
from lucene_mles.model.predictor import Predictor
from lucene_mles.model.records import read_commit
from lucene_mles.model.store import Store
from lucene_mles.model.versions import require_no_version


def create(path: Path, overwrite: bool, wait: float, build: Callable[[], Commit]) -> Store:
    """A model that is overwritten keeps its log, and stays as an earlier version."""
    require_no_version(path)
    return replace_whole(
        path, wait, lambda: _require_room(path, overwrite), lambda: Pending(build(), (TRAIN,))
    )


def replace_whole(
    path: Path,
    wait: float,
    require: Callable[[], None],
    build: Callable[[], Pending],
    like: Path | None = None,
) -> Store:
    """Claim the directory first, so that a refusal comes before the work and not after it.

    A new model gets the modes of the model `like`.
    """
    require()
    is_new = not path.exists()
    try:
        path.mkdir(
            like.stat().st_mode & 0o777 | 0o700 if like else 0o777, parents=True, exist_ok=True
        )
    except OSError as error:
        raise ModelError(f"{path} could not be created: {error.strerror}.") from error
    with closing(CommitWriter(path, wait=wait, like=like)) as writer, ExitStack() as stack:
        require()  # Another writer may have finished in the meantime.
        try:
            pending, base = build(), None
            with suppress(ModelError):  # There is none, or it is damaged.
                reader = stack.enter_context(closing(CommitReader(path)))
                base = read_commit(reader), reader
            entry = pending.prepare(writer, base)
            writer.commit(erased=() if base else kept_commits(path).keys())
        except BaseException:
            if is_new and latest_commit(path) is None:
                writer.close()
                shutil.rmtree(path, ignore_errors=True)
            raise
        store = Store(path, wait, {entry.version: Predictor(pending.commit, entry.version)})
    store.committed = entry
    return store


def is_free(path: Path) -> bool:
    """Nothing, an empty directory, or what an interrupted training left."""
    return (
        not path.exists()
        or (path.is_dir() and not any(path.iterdir()))
        or (latest_commit(path) is None and is_unfinished(path))
    )


def _require_room(path: Path, overwrite: bool) -> None:
    if is_free(path):
        return
    if latest_commit(path) is None:
        raise InputError(
            f"{path} exists and is not a model, so it is left alone. Choose another path."
        )
    if not overwrite:
        raise InputError(
            f"{path} exists already. Replace it with `overwrite=True`, or add to it with `learn()`."
        )
    try:
        CommitReader(path).close()
    except MlesError as error:
        raise ModelError(
            f"Only a readable model is overwritten; remove this one yourself. {error}"
        ) from error
