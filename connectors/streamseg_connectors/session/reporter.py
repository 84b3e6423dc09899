"""Publishes and logs refusals, gaps and warnings, rate-limited so that they cannot crowd out events."""

import logging
from collections import Counter
from collections.abc import Iterable
from typing import Protocol

from streamseg.events import EVENT_VERSION
from streamseg_connectors.session.encoding import compact
from streamseg_connectors.session.messages import Channel
from streamseg_connectors.session.metrics import Metrics
from streamseg_connectors.session.stream import ErrorReport

# Reports published between two flushes, about a second apart: for one stream, and for all.
PER_STREAM, TOTAL = 100, 2_000
LOGGED_PER_STREAM = 3
_LOST = "the broker has lost the service's session, and any messages sent since it was last connected"

log = logging.getLogger(__name__)


class Publisher(Protocol):
    def add(self, stream: str, channel: Channel, payload: str) -> None: ...


class ErrorReporter:
    def __init__(self, outbox: Publisher, metrics: Metrics) -> None:
        self.outbox, self.metrics = outbox, metrics
        self._logged: Counter[tuple[str, str]] = Counter()
        self._published: Counter[str] = Counter()
        self._total = 0
        self._suppressed: dict[tuple[str, str], tuple[int, ErrorReport]] = {}

    def add(self, stream: str, report: ErrorReport) -> None:
        key = stream, report.type
        if report.type != "note":
            self.metrics.errors[report.type] += 1
        self._logged[key] += 1
        if self._logged[key] <= LOGGED_PER_STREAM and len(self._logged) <= TOTAL:
            level = logging.INFO if report.type in ("note", "repeat") else logging.WARNING
            # A cause may quote the message, and logs outlive `forget`.
            field = "private" if report.type == "refused" or report.is_private else "cause"
            log.log(level, report.type, extra={"stream": stream, field: report.cause})
        if report.type == "note":
            return
        if self._published[stream] < PER_STREAM and self._total < TOTAL:
            self._published[stream] += 1
            self._total += 1
            self._publish(stream, report, 1)
        else:
            self._suppressed[key] = self._suppressed.get(key, (0,))[0] + 1, report

    def report_lost_session(self, live: Iterable[str]) -> None:
        cause = "messages may be missing; check its persistence"
        log.error("the broker has lost the session", extra={"cause": cause})
        self.metrics.lost_sessions += 1
        for name in live:
            self.add(name, ErrorReport("lost", _LOST, {}))

    def flush(self) -> None:
        """Publish the last suppressed report of each type with their count, and reset the limits."""
        for (stream, _), (count, report) in self._suppressed.items():
            self._publish(stream, report, count)
        for tally in (self._logged, self._published, self._suppressed):
            tally.clear()
        self._total = 0

    def _publish(self, stream: str, report: ErrorReport, count: int) -> None:
        head = {
            "v": EVENT_VERSION,
            "stream": stream,
            "type": report.type,
            "cause": report.cause,
            "count": count,
        }
        self.outbox.add(stream, "errors", compact(head | report.details))
