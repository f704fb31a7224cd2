"""The link paper's Tables 1 and 2 on two linked corpora, and the default link model."""

from collections.abc import Iterator

import numpy as np

from benchmarks import harness
from benchmarks.harness import Figure
from lucene_mles import Categorizer, Document, Links
from lucene_mles.core.options import checked_options
from lucene_mles.core.ragged import Rows
from lucene_mles.decision.hits import HitRows
from lucene_mles.evaluation.measures import Measures, measure
from lucene_mles.evidence.links.bayesian.inference import posteriors
from lucene_mles.evidence.links.linkage import lift
from lucene_mles.model import overview
from lucene_mles.model.inputs import with_links

PAPER_NAMES = {"nb": "NB", "or-gate": "OR"}


def run() -> Iterator[Figure]:
    for corpus in ("debtags", "wikispeedia"):
        test, links = harness.documents(corpus, "test"), Links.of(harness.links_file(corpus))
        path = harness.RESULTS / "models" / f"{corpus}-links"
        seconds, megabytes = harness.isolated(harness.train, path, corpus, True)
        yield Figure(f"{corpus}: training s, both link models included", seconds, at_most=300)
        yield Figure(f"{corpus}: training MB", megabytes, at_most=4000)
        with Categorizer.open(path) as model:

            def measured(
                method: str, link_model: str, model=model, test=test, links=links
            ) -> Measures:
                return model.evaluate(
                    test, method=method, links=links, link_model=link_model, threads=2
                ).measures

            yield Figure(f"{corpus}, blend: micro-F1", text := measured("blend", "none").micro.f1)
            bound = 0.67 if corpus == "debtags" else text
            yield Figure(
                f"{corpus}, blend+neighbours: micro-F1",
                measured("blend", "neighbours").micro.f1,
                bound,
            )
            yield Figure(f"{corpus}, blend+bn: micro-F1", measured("blend", "bn").micro.f1)
            for name, measures in _without_thresholds(model, test, links):
                yield from _seven(f"{corpus}, Table 1, {name}", measures)
            for method, name in PAPER_NAMES.items():
                yield from _seven(f"{corpus}, Table 2, {name}", measured(method, "none"))
                yield from _seven(f"{corpus}, Table 2, {name}+BN", measured(method, "bn"))


def _without_thresholds(
    model: Categorizer, test: list[Document], links: Links
) -> Iterator[tuple[str, Measures]]:
    """The paper's own probabilities, uncalibrated, in equation 6; assigned above 0.5."""
    commit = model.commit
    network, _ = overview.network(commit)
    around = model.predictor.neighbourhoods(test, with_links(checked_options(), links))
    lifts = lift(posteriors(network, around.linked_categories("in")).astype(float), network.priors)
    batch, numbers = model.predictor.batch(test), dict(commit.numbers)
    truth = Rows.of_sets(
        [[numbers.setdefault(label, len(numbers)) for label in each.labels] for each in test]
    )
    for method, name in PAPER_NAMES.items():
        log_odds = commit.sources[method].scores(batch).astype(float)
        if method == "or-gate":
            gate = -np.expm1(-log_odds)
            relative = (gate / gate.max(axis=1, keepdims=True).clip(1e-30)).clip(1e-9, 1 - 1e-9)
            log_odds = np.log(relative / (1 - relative))
        for variant, values in ((name, log_odds), (f"{name}+BN", log_odds + lifts)):
            order = np.argsort(-values, axis=1)
            ranked = np.take_along_axis(values, order, axis=1).ravel()
            hits = HitRows(
                np.arange(len(test) + 1) * order.shape[1], order.ravel(), ranked, ranked > 0
            )
            yield variant, measure(hits, truth, len(numbers))


def _seven(name: str, measures: Measures) -> Iterator[Figure]:
    for key, title in (("accuracy", "accuracy"), ("roc_area", "ROC area"), ("f1", "F1")):
        yield Figure(f"{name}: macro {title}", getattr(measures.macro, key))
        yield Figure(f"{name}: micro {title}", getattr(measures.micro, key))
    yield Figure(f"{name}: MAP", measures.map)
