"""What the benchmarks share: corpora, trained models, clocks, and figures with their targets."""

import os
import random
import resource
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing import get_context
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lucene_mles import Document, read_corpus
from lucene_mles.core.options import METHODS

if TYPE_CHECKING:
    from lucene_mles import Categorizer

DATA = Path(os.environ.get("MLES_DATA", "../shared/data"))
ENCODER = "Xenova/all-MiniLM-L6-v2"
TUNING = "-tuning"
RESULTS = Path(__file__).parent / "results"


class Figure(NamedTuple):
    """A measurement, with the bound that it must meet if it has one."""

    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def is_missed(self) -> bool:
        too_low = self.at_least is not None and self.value < self.at_least
        return too_low or (self.at_most is not None and self.value > self.at_most)


def corpus_file(corpus: str, split: str) -> Path:
    return DATA / corpus / f"{split}.jsonl.gz"


def links_file(corpus: str) -> Path:
    return DATA / corpus / "links.tsv.gz"


@cache
def documents(corpus: str, split: str) -> list[Document]:
    """A corpus's name with `TUNING` after it divides its training split, four to one."""
    if corpus.endswith(TUNING):
        whole = documents(corpus.removesuffix(TUNING), "train")
        whole, cut = random.Random(0).sample(whole, len(whole)), len(whole) // 5
        return whole[cut:] if split == "train" else whole[:cut]
    return list(read_corpus(corpus_file(corpus, split), need_labels=True))


def texts(corpus: str) -> list[str]:
    """Of the test split."""
    return [document.text for document in documents(corpus, "test")]


@contextmanager
def warmed(corpus: str, path: Path | None = None) -> Iterator["Categorizer"]:
    """A model newly opened, with its matrices built, that has seen no word but its training's."""
    from lucene_mles import Categorizer

    known = [each.text for each in documents(corpus, "train")[:1]] * 1024
    with Categorizer.open(path or model_path(corpus)) as model:
        for method in METHODS:
            model.classify(known[0], method=method)
        model.classify_batch(known, threads=2)
        yield model


def first_seen(
    corpus: str, work: Callable[["Categorizer"], object], path: Path | None = None
) -> float:
    """Seconds that the work takes on a `warmed` model."""
    with warmed(corpus, path) as model:
        return seconds(lambda: work(model))


def model_path(corpus: str, *, links: bool = False) -> Path:
    """A model with default settings, trained once per run. Copy it before editing it."""
    path = RESULTS / "models" / (corpus + "-links" * links)
    if not path.exists():
        isolated(train, path, corpus, links)
    return path


@contextmanager
def trained(documents: Iterable[Document] = (), **settings: Any) -> Iterator["Categorizer"]:
    """A model that is deleted afterwards."""
    from lucene_mles import Categorizer

    with (
        tempfile.TemporaryDirectory() as path,
        Categorizer.train(path, documents, **settings) as model,
    ):
        yield model


@contextmanager
def copied(corpus: str) -> Iterator[Path]:
    """The corpus's model, to edit. Beside the original, so that commits reach a real disk."""
    original = model_path(corpus)
    with tempfile.TemporaryDirectory(dir=RESULTS) as folder:
        yield shutil.copytree(original, Path(folder, corpus))


def train(path: Path, corpus: str, links: bool = False) -> tuple[float, float]:
    """Seconds and peak MB, imports and Java's start included. Call it through `isolated`."""
    start = time.perf_counter()
    from lucene_mles import Categorizer

    linked = links_file(corpus) if links else None
    Categorizer.train(path, corpus_file(corpus, "train"), links=linked, overwrite=True).close()
    return time.perf_counter() - start, peak_megabytes()


def micro_f1(model: "Categorizer", test: Sequence[Document]) -> float:
    return model.evaluate(test).measures.micro.f1


def isolated(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a module-level function in a new process."""
    with ProcessPoolExecutor(1, mp_context=get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def peak_megabytes() -> float:
    """Of this process. Linux's `ru_maxrss` would include what its parent held when it forked."""
    status = Path("/proc/self/status")
    if status.exists():
        return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 1024
    )


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work: Callable[[Any], object], inputs: Iterable[Any]) -> float:
    """Of one call per input."""
    times = []
    for each in inputs:
        start = time.perf_counter()
        work(each)
        times.append(time.perf_counter() - start)
    return statistics.median(times)
