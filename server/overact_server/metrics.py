"""Prometheus metrics. No label holds a team, a token, or anything that a client wrote."""

import os
from functools import cache

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""Where several workers keep their counts, so that any of them can answer for all."""

_registry = CollectorRegistry()

_CALLS = Counter("overact_calls", "Tool calls answered.", ["transport", "outcome"], registry=_registry)
UNAVAILABLE = Counter("overact_unavailable", "Requests refused because of the database.", registry=_registry)
COMMITS = Histogram(
    "overact_commit_seconds",
    "Time to record one batch of calls.",
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 10),
    registry=_registry,
)


@cache
def calls(transport: str, outcome: str) -> Counter:
    return _CALLS.labels(transport, outcome)


def exposition() -> bytes:
    if SHARED_FOLDER not in os.environ:
        return generate_latest(_registry)
    merged = CollectorRegistry()
    MultiProcessCollector(merged)  # type: ignore[no-untyped-call]
    return generate_latest(merged)
