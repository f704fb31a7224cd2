"""The decision policy on new text: the precision that it keeps, and the coverage that is left."""

import shutil
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from benchmarks import harness
from benchmarks.harness import Figure
from lucene_mles import Categorizer

# Whether one label, the target, the bounds on precision, and the least coverage.
CASES = {
    "banking77": (True, 0.95, (0.945, None), 0.88),
    "reuters": (False, 0.97, (0.96, 0.98), None),
    "debtags": (False, 0.9, (0.89, None), None),
}


def run() -> Iterator[Figure]:
    for corpus, (single_label, target, bounds, coverage) in CASES.items():
        with TemporaryDirectory() as folder:
            copy = shutil.copytree(harness.model_path(corpus), f"{folder}/model")
            with Categorizer.open(copy) as model:
                model.set_policy(single_label=single_label, precision=target)
                promised, name = model.summary().outcome, f"{corpus}, {model.policy}"
                evaluation = model.evaluate(harness.documents(corpus, "test"), threads=2)
        yield Figure(f"{name}: precision", evaluation.measures.micro.precision, *bounds)
        yield Figure(f"{name}: coverage", evaluation.measures.coverage, coverage)
        yield Figure(f"{name}: for review", evaluation.review)
        yield Figure(f"{name}: CV coverage", promised.coverage)
