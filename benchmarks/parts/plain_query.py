"""The plain Lucene query of `examples/Categorize.java`, beside the default method."""

import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks import harness
from benchmarks.harness import Figure
from lucene_mles import Categorizer, jvm

EXAMPLE = Path(__file__).parents[2] / "examples" / "Categorize.java"
WARMING_QUERIES = 20_000
# It runs first, in one source file with the example.
TIMER = """
class Timer {
  public static void main(String[] arguments) throws Exception {
    var model = new Categorize(DirectoryReader.open(FSDirectory.open(Path.of(arguments[0]))));
    var queries = new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines().toList();
    for (int n = 0; n < %d; n++) model.categorize(queries.get(n %% queries.size()));
    for (String query : queries) {
      long start = System.nanoTime();
      var hits = model.categorize(query);
      System.out.print(System.nanoTime() - start);
      System.out.println(hits.isEmpty() ? "\\t\\t0" : "\\t" + hits.get(0).id() + "\\t" + hits.get(0).score());
    }
  }
}
"""  # noqa: E501


def run() -> Iterator[Figure]:
    for corpus, name, other in (
        ("banking77", "banking77", "reuters"),
        ("reuters", "reuters titles", "banking77"),
    ):
        path, (queries, labels) = harness.model_path(corpus), _queries(corpus)
        foreign, size = _queries(other)[0], len(queries)
        with Categorizer.open(path) as model:
            ours = [hits[0].id if hits else "" for hits in model.classify_batch(queries, top=1)]
        times, ids, scores = _answers(path, queries + foreign)
        default, is_right = (
            np.array([id in own for id, own in zip(each, labels, strict=False)])
            for each in (ours, ids)
        )
        is_assigned = scores[:size] >= 1
        yield Figure(f"{name}: P@1 of the default method", default.mean())
        yield Figure(f"{name}: P@1 of the plain query", is_right.mean())
        yield Figure(f"{name}: P@1 lost", default.mean() - is_right.mean(), at_most=0.035)
        yield Figure(f"{name}: share assigned", is_assigned.mean())
        yield Figure(f"{name}: precision where assigned", is_right[is_assigned].mean())
        yield Figure(f"{name}: share of {other}'s queries assigned", (scores[size:] >= 1).mean())
        yield Figure(f"{name}: share of {other}'s queries unanswered", (scores[size:] == 0).mean())
        yield Figure(f"{name}: median ms in a warm JVM", np.median(times[:size]))
        yield Figure(f"{name}: 99th percentile ms", np.percentile(times[:size], 99))


def _queries(corpus: str) -> tuple[list[str], list[list[str]]]:
    """Each labelled test document's first line, which in Reuters is its title."""
    test = [each for each in harness.documents(corpus, "test") if each.labels]
    lines = [each.text.strip().partition("\n")[0] for each in test]
    return [" ".join(line.split()) for line in lines], [each.labels for each in test]


def _answers(model: Path, queries: list[str]) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Milliseconds, best category and score. The `java` on PATH must be a JDK's."""
    imports, start, rest = EXAMPLE.read_text("utf-8").partition("public class")
    with TemporaryDirectory() as folder:
        source = Path(folder) / "Categorize.java"
        source.write_text(imports + TIMER % WARMING_QUERIES + start + rest, "utf-8")
        output = subprocess.check_output(
            ["java", "-cp", jvm._anserini_jar(), source, model],
            input="\n".join(queries) + "\n",
            encoding="utf-8",
        )
    times, ids, scores = zip(*(line.split("\t") for line in output.splitlines()), strict=True)
    return np.array(times, float) / 1e6, list(ids), np.array(scores, float)
