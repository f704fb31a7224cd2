"""The MLES paper's experiments on Reuters ModApte, with naive Bayes and the OR gate."""

import shutil
import tempfile
from collections.abc import Iterator

from msgspec.structs import replace

from benchmarks import harness
from benchmarks.harness import Figure
from lucene_mles import Categorizer, RuleSet
from lucene_mles.rules.files import read_rules


def run() -> Iterator[Figure]:
    test = harness.documents("reuters", "test")
    labelled = [each for each in test if each.labels]
    table3 = read_rules("reuters-table3")
    literal = RuleSet({id: replace(rule, strength=1.0) for id, rule in table3.rules.items()})
    with tempfile.TemporaryDirectory() as scratch:
        path = shutil.copytree(harness.model_path("reuters"), f"{scratch}/model")
        with Categorizer.open(path) as model:

            def f1(method: str) -> float:
                return model.evaluate(test, method=method).measures.micro.f1

            def bep() -> float:
                return model.evaluate(labelled, method="knn").measures.per_category_bep

            yield Figure("nb: micro-F1", f1("nb"), at_least=0.75)
            yield Figure("or-gate: micro-F1", f1("or-gate"), at_least=0.735)
            yield Figure("linear: micro-F1", f1("linear"))
            yield Figure("knn: micro-F1", plain := f1("knn"), at_least=0.785)
            yield Figure("knn: per-category BEP, labelled stories", bep(), at_least=0.817)
            every = model.evaluate(test, method="knn").measures.per_category_bep
            yield Figure("knn: per-category BEP, all stories", every)
            for name, rules, bound in (
                ("fitted strength", table3, plain),
                ("strength 1", literal, None),
            ):
                model.set_rules(rules)
                yield Figure(f"knn, Table 3 rules, {name}: micro-F1", f1("knn"), at_least=bound)
                yield Figure(
                    f"knn, Table 3 rules, {name}: per-category BEP, labelled stories", bep()
                )
