"""Getting a model from the driver to the Python workers, with no shared file system."""

import atexit
import shutil
import tempfile
import threading
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from zipfile import ZipFile

from pyspark import SparkFiles
from pyspark.sql import SparkSession

from lucene_mles.categorizer import Categorizer
from lucene_mles.errors import InputError, ModelError

COPY_ATTEMPTS = 5
MODELS_PER_WORKER = 4

_lock = threading.Lock()


def ship(model: Categorizer, session: SparkSession) -> str:
    """Hand the current commit to Spark, unless it has it, and return its name there.

    Spark fetches and unpacks an archive once per executor, also for those that join later.
    """
    if type(session).__module__.startswith("pyspark.sql.connect"):
        raise InputError("Spark Connect cannot ship a model. Run this with spark-submit.")
    context = session.sparkContext
    with _lock:
        archive = _archive(model)
        if not any(known.endswith(archive.name) for known in context.listArchives):
            context.addArchive(archive.as_uri())
    return archive.name


@lru_cache(MODELS_PER_WORKER)
def shipped_model(name: str) -> Categorizer:
    """On a worker, which keeps the model open from one task to the next."""
    return Categorizer.open(SparkFiles.get(name))


def _archive(model: Categorizer) -> Path:
    """One whole commit. A writer may replace it during the copy, which then begins again."""
    for _ in range(COPY_ATTEMPTS):
        version = model.version
        archive = _outbox() / f"lucene-mles-{version}.zip"
        if archive.exists():
            return archive
        draft = archive.with_suffix(".draft")
        with suppress(FileNotFoundError):
            with ZipFile(draft, "w", strict_timestamps=False) as files:
                for name, file in model.files().items():
                    files.write(file, name)
            if model.version == version:
                return draft.replace(archive)
        draft.unlink()
    raise ModelError(
        f"{model.path} could not be copied for Spark: it is gone, or keeps changing. "
        "Open it again, or pause its edits."
    )


@cache
def _outbox() -> Path:
    """The driver serves archives from here for as long as it runs."""
    folder = tempfile.mkdtemp(prefix="mles-spark-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)
