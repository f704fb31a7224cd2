"""Prometheus metrics. Labels come from the server's own names, never from a request."""

from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response

from lucene_mles.service.drift import SCORE_BOUNDS
from lucene_mles.service.state import Service

BUCKETS = 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service, self._registry = service, CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        Gauge(
            "mles_requests_in_progress", "Requests admitted.", registry=self._registry
        ).set_function(lambda: service.requests.taken)
        seconds = Histogram(
            "mles_request_duration_seconds",
            "From a request's headers to its response.",
            ["operation", "status"],
            buckets=BUCKETS,
            registry=self._registry,
        )
        self._seconds = cache(seconds.labels)

    def observe(self, operation: str, status: int, seconds: float) -> None:
        self._seconds(operation, status).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        categories, examples, rules, modified = families = [
            GaugeMetricFamily(f"mles_model_{name}", help, labels=["model"])
            for name, help in (
                ("categories", "Categories."),
                ("examples", "Training examples."),
                ("rules", "Categories with a rule."),
                ("modified_timestamp_seconds", "When the commit being served was made."),
            )
        ]
        for name, model in self._service.models.items():
            info = model.current.info
            categories.add_metric([name], info.categories)
            examples.add_metric([name], info.examples)
            rules.add_metric([name], info.rules)
            modified.add_metric([name], model.current.modified.timestamp())
        yield from families
        yield from self._drift()

    def _drift(self) -> Iterator[Metric]:
        counters = {
            name: CounterMetricFamily(f"mles_{name}", help, labels=["model"])
            for name, help in (
                ("texts", "Texts categorised."),
                ("untagged_texts", "Texts that were assigned no category."),
                ("sampled_words", "Words in a sample of the texts."),
                ("unknown_words", "Words of the sample that no example has."),
            )
        }
        tags = CounterMetricFamily("mles_tags", "Tags given.", labels=["model", "category"])
        scores = HistogramMetricFamily("mles_top_score", "Of sampled texts.", labels=["model"])
        for name, model in self._service.models.items():
            drift = model.drift
            for category, count in drift.count_tags().items():
                tags.add_metric([name, category], count)
            counts = drift.texts, drift.untagged, drift.words, drift.unknown_words
            for counter, count in zip(counters.values(), counts, strict=True):
                counter.add_metric([name], count)
            below = drift.scores.cumsum().tolist()
            buckets = [*zip(map(str, SCORE_BOUNDS), below, strict=True), ("+Inf", below[-1])]
            scores.add_metric([name], buckets, drift.score_sum)
        yield from (*counters.values(), tags, scores)

    async def page(self, request: Request) -> Response:
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(self._registry), headers={"Content-Type": media_type})
