"""What categories cost an Anserini stack, and how they compare with Lucene's own classifier."""

import statistics
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import MagicMock

import msgspec

from benchmarks import generated, harness
from benchmarks.harness import Figure, isolated, seconds
from lucene_mles import Categorizer, Document, jvm
from lucene_mles.adapters.json_lines import tag_json_lines
from lucene_mles.adapters.lucene import CategorySearcher, TaggingIndexer, tag_index
from lucene_mles.core.parallel import CORES

LUCENE_8 = Path("/usr/share/java")  # From Debian's liblucene8-java.
OPTIONS = ["-storePositions", "-storeDocvectors", "-storeRaw"]  # As in Pyserini's guide.
ROUNDS = 7


def run() -> Iterator[Figure]:
    model = harness.model_path("reuters")
    with TemporaryDirectory() as name:
        folder = Path(name)
        yield from isolated(indexing, model, folder)
        yield from isolated(querying, model, folder / "index")
        yield from isolated(tagging, model, folder)
        yield from beside_lucene_knn(model)
        yield from memory(folder)


def indexing(model_path: Path, folder: Path) -> list[Figure]:
    """Both get the same JSON strings. Each round opens the model, so its words start cold."""
    raws, indexer_class = list(map(_json, _stories())), _stock_pyserini().index.lucene.LuceneIndexer
    index = folder / "index"

    def fill(make: Callable[[], Any]) -> None:
        indexer = make()
        for start in range(0, len(raws), 1000):
            indexer.add_batch_raw(raws[start : start + 1000])
        indexer.close()

    def ratio(options: list[str], threads: int) -> float:
        args = ["-index", str(index), *options]
        plain = seconds(partial(fill, partial(indexer_class, args=list(args), threads=threads)))
        with Categorizer.open(model_path) as model:
            model.classify_batch(["Load the kernels."] * 2)
            ours = partial(TaggingIndexer, model, args=args, threads=threads, overwrite=True)
            return seconds(partial(fill, ours)) / plain

    figures = []
    fill(partial(indexer_class, args=["-index", str(folder / "raw-index"), "-storeRaw"]))
    ratio(OPTIONS, CORES)  # Java compiles both paths.
    for name, options, threads in (
        ("postings only, all cores", [], CORES),
        ("postings only, one indexing thread", [], 1),
        ("positions, vectors and raw, one indexing thread", OPTIONS, 1),
        ("positions, vectors and raw, all cores", OPTIONS, CORES),
    ):
        added = statistics.median(ratio(options, threads) for _ in range(ROUNDS)) - 1
        figures.append(Figure(f"Share added to indexing: {name}", added, at_most=0.25))
    return figures


def querying(model_path: Path, index: Path) -> list[Figure]:
    host = _stock_pyserini().search.lucene.LuceneSearcher(str(index))
    titled = _labelled("test")
    titles = [each.text.partition("\n")[0] for each in titled]
    warming = [each.text.partition("\n")[0] for each in _labelled("train")[:2000]]
    with Categorizer.open(model_path) as model:
        searcher = CategorySearcher(model, host)

        def microseconds(work: Callable[[str], object], count: int) -> float:
            harness.median_seconds(work, warming[:count])
            return 1e6 * harness.median_seconds(work, titles[:count])

        search, categorize = (
            microseconds(host.search, 2000),
            microseconds(searcher.categorize, 2000),
        )
        bound, facets = max(search / 10, 100), microseconds(searcher.facets, 2000)
        return [
            Figure("Pyserini BM25 search, median us", search),
            Figure("Categorising a query, median us", categorize, at_most=bound),
            Figure(
                "Categorising a query whose words were seen before, median us",
                microseconds(searcher.categorize, 2000),
            ),
            Figure(
                "Boosted search with its hits' tags, median us", microseconds(searcher.search, 500)
            ),
            Figure("Facets over all matches, median us", facets),
            Figure("Facets against the BM25 search, times its time", facets / search, at_most=4),
            Figure("P@1 on Reuters titles alone", _precision(titled, _best(model, titles))),
        ]


def tagging(model_path: Path, folder: Path) -> list[Figure]:
    count = _write(folder / "stories.jsonl", iter(_stories()))

    def speed(tag: Callable[..., int], source: str, round: int) -> float:
        """Each round opens the model, so its words start cold."""
        with Categorizer.open(model_path) as model:
            model.classify_batch(["Load the kernels."] * 2)
            output = folder / f"tagged-{round}-{source}"
            return count / seconds(partial(tag, model, folder / source, output))

    lines = statistics.median(speed(tag_json_lines, "stories.jsonl", n) for n in range(3))
    figures = [Figure("Tagging JSON Lines, documents/s", lines)]
    for name, source in (("raw", "raw-index"), ("positions, vectors and raw", "index")):
        index = statistics.median(speed(tag_index, source, n) for n in range(3))
        figures.append(Figure(f"Tagging an index with {name}, documents/s", index))
        figures.append(
            Figure(f"The same with {name}, against JSON Lines", index / lines, at_least=0.3)
        )
    return figures


def beside_lucene_knn(model_path: Path) -> Iterator[Figure]:
    precision, speed = isolated(our_classifier, model_path)
    yield Figure("Reuters documents/s, one thread, first pass", speed)
    if not any(LUCENE_8.glob("lucene-classification-8*.jar")):
        sys.exit("Lucene's own classifier is missing: apt-get install liblucene8-java")
    their_precision, their_speed = isolated(lucene_knn)
    yield Figure("Lucene's KNearestNeighborClassifier, P@1", their_precision)
    yield Figure("Lucene's KNearestNeighborClassifier, documents/s", their_speed)
    yield Figure("Reuters P@1", precision, at_least=their_precision)
    yield Figure("Times as fast as Lucene's classifier", speed / their_speed, at_least=50)


def our_classifier(model_path: Path) -> tuple[float, float]:
    test = _labelled("test")
    with Categorizer.open(model_path) as model:
        _best(model, [each.text for each in _labelled("train")[:10]])
        start = time.perf_counter()
        best = _best(model, [each.text for each in test])
        speed = len(test) / (time.perf_counter() - start)
    return _precision(test, best), speed


def lucene_knn() -> tuple[float, float]:
    """With 15 neighbours, in a process that has only Lucene 8 on its class path."""
    import jnius_config

    for module in ("core", "analyzers-common", "queries", "grouping", "classification"):
        jnius_config.add_classpath(str(max(LUCENE_8.glob(f"lucene-{module}-8*.jar"))))
    from jnius import autoclass

    def lucene(name: str) -> Any:
        return autoclass(f"org.apache.lucene.{name}")

    analyzer, directory = lucene("analysis.en.EnglishAnalyzer")(), lucene("store.RAMDirectory")()
    writer = lucene("index.IndexWriter")(directory, lucene("index.IndexWriterConfig")(analyzer))
    store = lucene("document.Field$Store")
    for each in _labelled("train"):
        document = lucene("document.Document")()
        document.add(lucene("document.TextField")("text", each.text, store.NO))
        for label in each.labels:
            document.add(lucene("document.StringField")("label", label, store.YES))
        writer.addDocument(document)
    writer.close()
    classifier = lucene("classification.KNearestNeighborClassifier")(
        lucene("index.DirectoryReader").open(directory),
        None,
        analyzer,
        None,
        15,
        1,
        1,
        "label",
        "text",
    )
    test, start = _labelled("test"), time.perf_counter()
    answers = [classifier.assignClass(each.text) for each in test]
    speed = len(test) / (time.perf_counter() - start)
    best = [answer.getAssignedClass().utf8ToString() if answer else "" for answer in answers]
    return _precision(test, best), speed


def memory(folder: Path, count: int = 1_000_000) -> Iterator[Figure]:
    """The generated documents bring about one new word each."""
    made = partial(generated.documents, categories=50, words_per_document=40)
    isolated(train_generated, folder / "model", list(made(3000, seed=1)))
    peaks = []
    for size in (count // 10, count):
        _write(folder / "many.jsonl", made(size, seed=2))
        peaks.append(isolated(peak_of_tagging, folder / "model", folder / "many.jsonl"))
        yield Figure(f"Tagging {size:,} generated documents, peak MB", peaks[-1])
    yield Figure("Memory for ten times the documents, ratio", peaks[1] / peaks[0], at_most=1.25)


def train_generated(path: Path, documents: list[Document]) -> None:
    Categorizer.train(path, documents).close()


def peak_of_tagging(model_path: Path, file: Path) -> float:
    with Categorizer.open(model_path) as model:
        tag_json_lines(model, file, file)
    return harness.peak_megabytes()


def _stock_pyserini() -> Any:
    """Less the modules that fetch a catalogue or import torch, and Anserini's log."""
    jvm.attach()
    for name in ("prebuilt_index_info", "encode", "encode.optional"):
        sys.modules[f"pyserini.{name}"] = MagicMock()
    import pyserini.index.lucene
    import pyserini.search.lucene

    errors = jvm.java("org.apache.logging.log4j.Level").ERROR
    jvm.java("org.apache.logging.log4j.core.config.Configurator").setRootLevel(errors)
    return pyserini


def _stories() -> list[Document]:
    both = harness.documents("reuters", "train") + harness.documents("reuters", "test")
    return [each for each in both if each.text.strip()]


def _labelled(split: str) -> list[Document]:
    return [each for each in harness.documents("reuters", split) if each.labels]


def _json(document: Document) -> str:
    return msgspec.json.encode({"id": document.id, "contents": document.text}).decode()


def _write(file: Path, documents: Iterator[Document]) -> int:
    count = 0
    with file.open("w", encoding="utf-8") as stream:
        for document in documents:
            stream.write(_json(document) + "\n")
            count += 1
    return count


def _best(model: Categorizer, texts: list[str]) -> list[str]:
    return [hits[0].id if hits else "" for hits in model.classify_batch(texts, top=1)]


def _precision(documents: Sequence[Document], best: Sequence[str]) -> float:
    return statistics.mean(id in each.labels for each, id in zip(documents, best, strict=True))
