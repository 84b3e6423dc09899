"""Tells senders and operators of refusals, gaps and warnings, at a rate that cannot drown the events."""

import logging
from collections import Counter
from typing import Protocol

from streamseg.events import EVENT_VERSION
from streamseg_connectors.session.messages import Channel
from streamseg_connectors.session.metrics import Metrics
from streamseg_connectors.session.stream import Report
from streamseg_connectors.session.summary import compact

# In one round, which lasts about a second: for a stream, and for all.
PER_STREAM, IN_ALL = 100, 2_000
LOGGED_PER_STREAM = 3

log = logging.getLogger(__name__)


class Post(Protocol):
    def add(self, stream: str, channel: Channel, payload: str) -> None: ...


class Reports:
    def __init__(self, outbox: Post, metrics: Metrics) -> None:
        self.outbox, self.metrics = outbox, metrics
        self._logged: Counter[tuple[str, str]] = Counter()
        self._published: Counter[str] = Counter()
        self._in_all = 0
        self._withheld: dict[tuple[str, str], tuple[int, Report]] = {}

    def add(self, stream: str, report: Report) -> None:
        key = stream, report.type
        if report.type != "note":
            self.metrics.errors[report.type] += 1
        self._logged[key] += 1
        if self._logged[key] <= LOGGED_PER_STREAM and len(self._logged) <= IN_ALL:
            level = logging.INFO if report.type in ("note", "repeat") else logging.WARNING
            # A cause may quote the message, and logs outlive `forget`.
            field = "private" if report.type == "refused" or report.is_private else "cause"
            log.log(level, report.type, extra={"stream": stream, field: report.cause})
        if report.type == "note":
            return
        if self._published[stream] < PER_STREAM and self._in_all < IN_ALL:
            self._published[stream] += 1
            self._in_all += 1
            self._publish(stream, report, 1)
        else:
            self._withheld[key] = self._withheld.get(key, (0,))[0] + 1, report

    def end_round(self) -> None:
        """What went over the rate is told as its last report, with their count."""
        for (stream, _), (count, report) in self._withheld.items():
            self._publish(stream, report, count)
        for tally in (self._logged, self._published, self._withheld):
            tally.clear()
        self._in_all = 0

    def _publish(self, stream: str, report: Report, count: int) -> None:
        head = {
            "v": EVENT_VERSION,
            "stream": stream,
            "type": report.type,
            "cause": report.cause,
            "count": count,
        }
        self.outbox.add(stream, "errors", compact(head | report.details))
