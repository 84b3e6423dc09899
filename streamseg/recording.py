"""Tells one recording as events: has its stream catch up, and words the alert rule's decisions."""

from collections.abc import Callable, Iterator
from typing import Any

from streamseg.agenda.items import Agenda
from streamseg.agenda.report import Ledger, Stretch
from streamseg.arrays import Floats
from streamseg.earlier import EarlierSegments
from streamseg.events import Boundary, Current, End, Event, OpenSegment, Segment, TracePoint
from streamseg.inference.alerts import Alerts, Decision
from streamseg.inference.steering import Steering
from streamseg.labels.decoder import Follower
from streamseg.motion.body import Body
from streamseg.motion.stream import MotionStream
from streamseg.text.stream import TextStream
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
        "steering",
        "stream",
        "earlier",
        "trace",
        "follower",
        "ledger",
    )

    def __init__(
        self, stream: TextStream | MotionStream, seq: int, next_id: int, agenda: Agenda | None
    ) -> None:
        self.stream, self.seq = stream, seq
        self.alerts = Alerts(stream.rule.under(stream.demands), next_id)
        self.steering = Steering()
        self.earlier = EarlierSegments(stream.signature_shape, stream.likeness, stream.alike)
        self.trace = Trace()
        self.seen = 0
        self.last_time: float | None = None
        # Where the segment after the last confirmed boundary starts.
        self.start_unit = self.start_index = 0
        self.start_time: float | None = None
        self.ledger = Ledger()
        self._agenda: Agenda | None = None
        self.follow(agenda)

    def follow(self, agenda: Agenda | None) -> None:
        course = self.stream.take_course(agenda)
        self.follower = Follower(self.stream.tracker, course)
        self.alerts.rule = (course or self.stream).rule.under(self.stream.demands)
        self.ledger.revise(self._agenda, agenda, lambda begin, end: self.follower.name(begin, end).item)
        self._agenda = agenda

    def settle(self, final: bool) -> Body | None:
        """Have motion choose its features before its first step. Returns them if it did so now."""
        if not (isinstance(stream := self.stream, MotionStream) and stream.settle(final)):
            return None
        self.earlier = EarlierSegments(stream.signature_shape, stream.likeness, stream.alike)
        self.follow(self._agenda)
        return stream.body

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
        stream.step(final, self.steering.pace(self.alerts.rule.aim))
        first, (positions, probabilities) = stream.tracker.first_smoothed, stream.tracker.smoothed()
        may_alert = stream.has_order or self.follower.has_course
        decisions = self.alerts.review(first, positions, probabilities, stream.now, final, may_alert)
        self.steering.count(stream.now, sum(decision.type == "alert" for decision in decisions))
        events = [event for decision in decisions for event in self._announce(name, decision)]

        if not final:
            events += self._tell_current(name)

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

    def end(self, name: str, reason: str) -> End:
        is_meeting = self.seen and isinstance(self.stream, TextStream)
        report = self.ledger.report(self._agenda) if self._agenda and is_meeting else None
        return End(**self.header(name), reason=reason, agenda=report)

    def open_segment(self) -> OpenSegment:
        unit, index, time = self._open_start()
        return OpenSegment(start=index, start_time=time, **self._describe(unit, self.stream.end)[0])

    def header(self, name: str) -> dict[str, Any]:
        self.seq += 1
        return {"stream": name, "seq": self.seq - 1, "seen": self.seen}

    def _open_start(self) -> tuple[int, int, float | None]:
        if not self.alerts.open:
            return self.start_unit, self.start_index, self.start_time
        origin = self.stream.origin(unit := self.alerts.open[-1].unit)
        return unit, origin.index, origin.time

    def _tell_current(self, name: str) -> Iterator[Current]:
        if news := self.follower.news(self.alerts.open[-1].unit if self.alerts.open else self.start_unit):
            (_, index, time), (called, probability) = self._open_start(), news
            yield Current(
                **self.header(name),
                index=index,
                time=time,
                probability=round(probability, 3),
                **called._asdict(),
            )

    def _announce(self, name: str, decision: Decision) -> Iterator[Event]:
        boundary = decision.boundary
        origin = self.stream.origin(boundary.unit)
        end = self.stream.end if decision.next_unit is None else decision.next_unit
        yield Boundary(
            **self.header(name),
            type=decision.type,
            id=boundary.id,
            probability=round(self.stream.credence(boundary.probability), 3),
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
        seconds = None if time is None or self.start_time is None else max(time - self.start_time, 0.0)
        words = self.stream.words_before(unit) - self.ledger.words
        self.ledger.add(Stretch(self.start_unit, unit, segment.item, seconds, words))
        self.start_unit, self.start_index, self.start_time = unit, index, time
        return segment

    def _describe(self, begin: int, end: int) -> tuple[dict[str, Any], Floats]:
        description, signature = self.stream.describe(begin, end)
        # A stretch that is like the segment just before it has not gone back to anything.
        repeats, time = self.earlier.repeated_by(signature, but_the_last=begin == self.start_unit)
        name = self.follower.name(begin, end)
        called = name._replace(title=name.title or description.title)._asdict()
        return description._asdict() | {"repeats": repeats, "repeats_time": time} | called, signature
