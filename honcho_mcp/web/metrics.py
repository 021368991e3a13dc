"""Prometheus metrics. They name no account, workspace or session."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from honcho_mcp.journal import outbox
from honcho_mcp.journal.database import Journal, JournalError, current_time

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180)


class Metrics(Collector):
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self._latency = Histogram(
            "honcho_mcp_request_seconds",
            "How long requests took",
            ["route", "tool", "status"],
            buckets=_BUCKETS,
            registry=self.registry,
        )

    def observe(self, route: str, tool: str | None, status: int, seconds: float) -> None:
        self._latency.labels(route, tool or "", status).observe(seconds)

    def collect(self) -> Iterator[Metric]:
        """The backlog is read from the journal at each scrape, so every replica reports the same."""
        try:
            with self._journal.read() as db:
                tallies, now = outbox.tallies(db), current_time(db)
        except JournalError:
            tallies = None
        is_up = tallies is not None
        yield GaugeMetricFamily("honcho_mcp_journal_up", "Whether the journal can be read", is_up)
        if tallies is None:
            return
        waiting = [tally for tally in tallies if tally.state != "set_aside"]
        count = sum(tally.jobs for tally in waiting)
        age = now - min((tally.oldest for tally in waiting), default=now)
        set_aside = sum(tally.jobs for tally in tallies) - count
        yield GaugeMetricFamily("honcho_mcp_backlog", "Writes that wait for Honcho", count)
        yield GaugeMetricFamily("honcho_mcp_backlog_oldest_seconds", "How long the oldest has waited", age)
        yield GaugeMetricFamily("honcho_mcp_set_aside", "Writes that Honcho has rejected", set_aside)
