"""Places and confirms the boundaries of one level, so that every finer level nests in it.

Each level has a filter of its own. A finer one alerts as soon as it can, but holds its settled boundaries
back until the coarser can no longer cut near them. Wherever the coarser confirms one, so does the finer.
"""

import math
from typing import NamedTuple

from streamseg.emitter import Emitter, Header, Stream
from streamseg.events import BoundaryType, Event, Origin
from streamseg.inference.alerts import Alerts, Decision, OpenBoundary
from streamseg.motion.stream import MotionStream


class Settled(NamedTuple):
    id: int
    probability: float
    origin: Origin


class Level:
    """In L, `gap` is the shortest segment. The stream must keep its units from the record `open_from` on."""

    def __init__(
        self, stream: Stream, emitter: Emitter, alerts: Alerts, gap: float, finer: "Level | None"
    ) -> None:
        self._stream, self._emitter, self._alerts, self._gap, self._finer = (
            stream,
            emitter,
            alerts,
            gap,
            finer,
        )
        self.held: list[Settled] = []
        # Where each open boundary was last said to be, by its id.
        self.places: dict[int, Origin] = {}
        self.open_from = 0

    @property
    def latest(self) -> Origin | None:
        """Where the last boundary lies that stands and is not confirmed."""
        return max(self.unconfirmed().values(), key=lambda each: each.index, default=None)

    def apply(self, header: Header, decision: Decision) -> list[Event]:
        """A boundary that the rule confirms is only held, after a move if hindsight has a better record."""
        (type, unit, id, probability, next_unit), stream = decision, self._stream
        self._emitter.counters.id += type == "alert"
        said = self.places.pop(id, None)
        origin = said if said and type == "retract" else stream.place(unit, self.open_from, said)
        boundary = Settled(id, probability, origin)
        if said:
            self._emitter.move_title(said.index, origin.index)
        if type == "confirm":
            self.held.append(boundary)
            if isinstance(stream, MotionStream):
                stream.note_boundary(unit)
        elif type != "retract":
            self.places[id] = origin
        if type in ("move", "confirm") and origin == said:
            return []
        type, next_unit = "move" if type == "confirm" else type, stream.end if next_unit < 0 else next_unit
        return [self._emitter.announce(header, type, *boundary, next_unit)]

    def unconfirmed(self) -> dict[int, Origin]:
        """Where each boundary that stands and is not confirmed lies, by its id."""
        return self.places | {each.id: each.origin for each in self.held}

    def retract(self, header: Header, id: int) -> Event:
        boundary = Settled(id, 0.0, self.unconfirmed()[id])
        self.places.pop(id, None)
        self.held = [each for each in self.held if each.id != id]
        self._alerts.open = [each for each in self._alerts.open if each.id != id]
        return self._announce(header, "retract", boundary)

    def impose(self, header: Header, origin: Origin, confirm_from: float) -> list[Event]:
        """Confirm a person's boundary. Those before it cannot wait, and go by the chance that they have."""
        before = self._stream.position(self._stream.unit_at(origin.index)) - self._gap
        weak = [
            each.id
            for each in self._alerts.open
            if each.position <= before and each.probability < confirm_from
        ]
        return [*(self.retract(header, id) for id in weak), *self.cut(header, Settled(0, 1.0, origin))]

    def withdraw(self) -> list[Settled]:
        """Give up all boundaries that are not confirmed, for `revise` to decide on."""
        announced = self.held + self._settle_open(math.inf)
        self.held = []
        return announced

    def revise(
        self, header: Header, announced: list[Settled], settled: list[Decision], earliest: float
    ) -> list[Event]:
        """Let what a new filter has found, `settled` or open, take the place of what was `announced`.

        A boundary that both have keeps its id. None is new before the position `earliest`.
        """
        stream, counters = self._stream, self._emitter.counters
        assert isinstance(stream, MotionStream)
        positions = {each.id: stream.position_of(each.origin.index) for each in announced}
        found: list[Decision | OpenBoundary] = [*settled, *self._alerts.open]
        next_units = [each.unit for each in found[1:]] + [-1]
        decisions, open, next_id = [], [], counters.id
        for each, next_unit in zip(found, next_units, strict=False):
            at = stream.position(each.unit)
            near = [old for old in announced if -self._gap / 2 <= positions[old.id] - at < self._gap / 2]
            if old := min(near, key=lambda old: abs(positions[old.id] - at), default=None):
                announced.remove(old)
                id, self.places[old.id] = old.id, old.origin
            elif at >= earliest:
                id, next_id = next_id, next_id + 1
            else:
                continue
            decisions.append(Decision("move" if old else "alert", each.unit, id, each.probability, next_unit))
            if isinstance(each, Decision):
                decisions.append(decisions[-1]._replace(type="confirm"))
            else:
                open.append(each._replace(id=id))
        self._alerts.open = open
        retractions = [self._emitter.announce(header, "retract", *each, stream.end) for each in announced]
        return [*retractions, *(event for each in decisions for event in self.apply(header, each))]

    def confirm_held(self, header: Header, count: int, open_from: int) -> list[Event]:
        """The first `count`. This level can make no new boundary before the record `open_from`."""
        events = []
        for _ in range(count):
            if self._finer:
                events += self._finer.cut(header, self.held[0])
            boundary = self.held.pop(0)
            events.append(self._announce(header, "confirm", boundary))
            events.append(self._emitter.close_segment(header, boundary.origin[:2]))
        for origin in [self.held[0].origin] if self.held else self.places.values():
            open_from = min(open_from, origin.index)
        self.open_from = max(self.open_from, open_from)
        if self._finer:
            events += self._finer.confirm_before(header, self.open_from)
        return events

    def confirm_before(self, header: Header, index: int) -> list[Event]:
        """Those that lie a gap or more before this record, from which on the coarser level may still cut."""
        clear = sum(self._distance(each, index) <= -self._gap for each in self.held)
        return self.confirm_held(header, clear, min(index, self._emitter.first_unsettled))

    def cut(self, header: Header, coarser: Settled) -> list[Event]:
        """Confirm a boundary where the coarser level has one. Ours within a gap of it give way."""
        stream, index = self._stream, coarser.origin.index
        self.held += self._settle_open(stream.position(stream.unit_at(index)))
        events = self.confirm_before(header, index)
        near = [each for each in self.held if self._distance(each, index) < self._gap]
        del self.held[: len(near)]
        near.sort(key=lambda each: abs(self._distance(each, index)))
        events += [self._announce(header, "retract", each) for each in near[1:]]
        boundary = coarser._replace(id=near[0].id if near else self._emitter.counters.take_id())
        if near:
            boundary = boundary._replace(probability=max(coarser.probability, near[0].probability))
            self._emitter.move_title(near[0].origin.index, index)
        if not near or near[0].origin.index != index:
            events.append(self._announce(header, "move" if near else "alert", boundary))
        self.held.insert(0, boundary)
        return events + self.confirm_held(header, 1, index)

    def finish(self, header: Header, last_time: float | None) -> list[Event]:
        """Confirm what is left, and close the last segment of this level and of each finer one."""
        events = self.confirm_held(header, len(self.held), self.open_from)
        events += self._finer.finish(header, last_time) if self._finer else ()
        return [*events, self._emitter.close_segment(header, (header[1], last_time), is_last=True)]

    def _settle_open(self, position: float) -> list[Settled]:
        settled = self._alerts.settle(position, self._gap)
        return [Settled(each.id, each.probability, self.places.pop(each.id)) for each in settled]

    def _announce(self, header: Header, type: BoundaryType, boundary: Settled) -> Event:
        stream = self._stream
        later = [stream.unit_at(each.origin.index) for each in self.held[:1]] or [
            each.unit for each in self._alerts.open
        ]
        return self._emitter.announce(header, type, *boundary, later[0] if later else stream.end)

    def _distance(self, boundary: Settled, index: int) -> float:
        """In L, from a record to the boundary."""
        ours, other = (self._stream.unit_at(each) for each in (boundary.origin.index, index))
        return self._stream.position(ours) - self._stream.position(other)
