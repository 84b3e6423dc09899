"""Tells one recording as events: has its stream catch up, and words the alert rule's decisions."""

from collections.abc import Callable, Iterator
from typing import Any

from streamseg.arrays import Floats
from streamseg.earlier import EarlierSegments
from streamseg.events import Boundary, Event, OpenSegment, Segment, TracePoint
from streamseg.inference.alerts import Alerts, Decision
from streamseg.motion import MotionStream
from streamseg.text import TextStream
from streamseg.trace import Trace


class Narrator:
    SAVED = (
        "seq",
        "seen",
        "last_time",
        "start_unit",
        "start_index",
        "start_time",
        "alerts",
        "stream",
        "earlier",
        "trace",
    )

    def __init__(self, stream: TextStream | MotionStream, seq: int, next_id: int) -> None:
        self.stream, self.seq = stream, seq
        self.alerts = Alerts(stream.rule, next_id)
        self.earlier = EarlierSegments(stream.signature_shape, stream.likeness, stream.alike)
        self.trace = Trace()
        self.seen = 0
        self.last_time: float | None = None
        # Where the segment after the last confirmed boundary starts.
        self.start_unit = self.start_index = 0
        self.start_time: float | None = None

    def count(self, records: int, first_time: float | None, last_time: float | None) -> None:
        """Note that the stream has taken these records."""
        if not self.seen:
            self.start_time = first_time
        if last_time is not None:
            self.last_time = last_time
        self.seen += records

    def step(
        self, name: str, listener: Callable[[TracePoint], object] | None, final: bool = False
    ) -> list[Event]:
        stream = self.stream
        stream.step(final)
        first, (positions, probabilities) = stream.tracker.first_smoothed, stream.tracker.smoothed()
        decisions = self.alerts.review(first, positions, probabilities, stream.now, final)
        events = [event for decision in decisions for event in self._announce(name, decision)]

        points = list(self.trace.leaving(first, stream.origin, stream.mixture)) if listener else []
        self.trace.renew(first, probabilities)
        if final and listener:
            points += self.trace.leaving(stream.end, stream.origin, stream.mixture)
        if final and self.seen:
            events.append(self._close_segment(name, stream.end, self.seen, self.last_time))
        stream.fold(self.start_unit)
        if listener:
            for point in points:
                listener(point)
        return events

    def open_segment(self) -> OpenSegment:
        unit, index, time = self.start_unit, self.start_index, self.start_time
        if self.alerts.open:
            unit = self.alerts.open[-1].unit
            index, time, *_ = self.stream.origin(unit)
        return OpenSegment(start=index, start_time=time, **self._describe(unit, self.stream.end)[0])

    def header(self, name: str) -> dict[str, Any]:
        self.seq += 1
        return {"stream": name, "seq": self.seq - 1, "seen": self.seen}

    def _announce(self, name: str, decision: Decision) -> Iterator[Event]:
        boundary = decision.boundary
        origin = self.stream.origin(boundary.unit)
        end = self.stream.end if decision.next_unit is None else decision.next_unit
        yield Boundary(
            **self.header(name),
            type=decision.type,
            id=boundary.id,
            probability=round(boundary.probability, 3),
            **origin._asdict(),
            **self._describe(boundary.unit, end)[0],
        )
        if decision.type == "confirm":
            yield self._close_segment(name, boundary.unit, origin.index, origin.time)
            self.trace.starts.append(boundary.unit)

    def _close_segment(self, name: str, unit: int, index: int, time: float | None) -> Segment:
        description, signature = self._describe(self.start_unit, unit)
        segment = Segment(
            **self.header(name),
            start=self.start_index,
            end=index,
            start_time=self.start_time,
            end_time=time,
            **description,
        )
        is_first = segment.repeats is None
        self.earlier.add(
            signature,
            (segment.start, segment.start_time) if is_first else (segment.repeats, segment.repeats_time),
        )
        self.start_unit, self.start_index, self.start_time = unit, index, time
        return segment

    def _describe(self, begin: int, end: int) -> tuple[dict[str, Any], Floats]:
        description, signature = self.stream.describe(begin, end)
        # A stretch that is like the segment just before it has not gone back to anything.
        repeats, time = self.earlier.repeated_by(signature, but_the_last=begin == self.start_unit)
        return description._asdict() | {"repeats": repeats, "repeats_time": time}, signature
