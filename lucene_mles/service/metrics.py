"""Prometheus metrics. Labels come from the server's own names, never from a request."""

from collections.abc import Iterator
from functools import cache

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector
from starlette.requests import Request
from starlette.responses import Response

from lucene_mles.service.state import Service

BUCKETS = 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service, self._registry = service, CollectorRegistry()
        self._registry.register(self)
        ProcessCollector(registry=self._registry)
        self.in_progress = Gauge(
            "mles_requests_in_progress", "Requests admitted.", registry=self._registry
        )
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

    def collect(self) -> Iterator[GaugeMetricFamily]:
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

    async def page(self, request: Request) -> Response:
        encode, media_type = choose_encoder(request.headers.get("accept", ""))
        return Response(encode(self._registry), headers={"Content-Type": media_type})
