"""Joins sensors whose messages come apart, in bursts, late or not at all.

It has no clock of its own: it is told each message's arrival, so a replay goes the same way. A wait is over
only once it has passed both on arrival and on the sensors' clock. So neither a long burst nor the service's
own downtime cuts it short.
"""

from collections.abc import Callable, Mapping
from typing import Any

from streamseg import Frame, RecordError, Settings
from streamseg.records import MAX_VALUES
from streamseg_connectors.intake.detection.messages import RUN_OF_FRAMES
from streamseg_connectors.intake.devices import DeviceFrames, Layout
from streamseg_connectors.intake.joining.clock import SensorClock, Stamped
from streamseg_connectors.intake.joining.joiner import Joiner
from streamseg_connectors.intake.joining.sensor import SECOND, Reading, Sensor, shows_rate
from streamseg_connectors.intake.payloads import Item
from streamseg_connectors.intake.remarks import Remark

# With more values than this held, nothing is waited for.
MAX_HELD_VALUES = 500_000
# In waits: a sensor that is silent for longer is not waited for until it returns.
_GONE = 12
# A longer step forward is a clock that was set, or a wild time.
_LEAP = 3_600 * SECOND


class LiveJoin:
    """For one recording. A `RecordError` refuses an item."""

    def __init__(self, layout: Layout, settings: Settings, remark: Callable[[Remark], None]) -> None:
        self._layout, self._settings, self._remark = layout, settings, remark
        self._wait, self._span = layout.join_wait, round(layout.join_wait * SECOND)
        self._joiner = Joiner()
        self._devices: dict[str, DeviceFrames] = {}
        self._clocks: dict[str, SensorClock] = {}
        # The sensors that have been reported as late, and as silent, until that is over.
        self._late: list[str] = []
        self._silent: list[str] = []
        self._held_values = 0

    def __bool__(self) -> bool:
        return bool(self._clocks)

    @property
    def awaits_timer(self) -> bool:
        """Whether frames would be released if only time passed."""
        leader = self._joiner.leader()
        return bool(leader and self._is_passed(leader.queue[0].time))

    def take(self, name: str, item: Item, arrival: float) -> None:
        if isinstance(item, dict) and {"values"} <= item.keys() <= {"values", "seq"}:
            item = {"time": arrival, "time_unit": "s", **item}  # Elsewhere arrival never times our own form.
        devices = self._devices.get(name) or self._new_devices(name)
        try:
            frames = devices.decode(item, arrival)
        except RecordError:
            if not 0 < devices.opening_rows < RUN_OF_FRAMES:
                raise
            # A banner that looks like a frame must not fix the sensor's form.
            frames = (devices := self._new_devices(name)).decode(item, arrival)
            self._warn(f"left out the opening of {name!r}, since frames of another form followed")
        sensor = self._joiner.sensor(name)
        self._devices[name] = devices
        self._clocks.setdefault(name, SensorClock()).hear(arrival)
        for frame in frames:
            self._add(sensor, frame, arrival)

    def release(self, now: float) -> list[Frame]:
        """The frames that need wait no longer. Call it after a whole message, and when a timer ends."""
        frames, joiner = [], self._joiner
        while (leader := joiner.leader()) and self._may_pass(reading := leader.queue[0], now):
            frames += self._advance(reading.time)
        return frames

    def flush(self) -> list[Frame]:
        for name, devices in self._devices.items():
            sensor, clock = self._joiner.sensors[name], self._clocks[name]
            for frame in devices.flush():
                self._add(sensor, frame, clock.heard)
            if clock.pending and clock.latest is None:
                self._settle(sensor, clock)
        self._held_values = 0
        return self._joiner.flush()

    def saved(self) -> dict[str, Any]:
        return {
            "joiner": self._joiner.saved(),
            "devices": {name: each.saved() for name, each in self._devices.items()},
            "clocks": {name: vars(each) for name, each in self._clocks.items()},
            "reported": [self._late, self._silent],
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._joiner.restore(saved["joiner"])
        for name, each in saved["devices"].items():
            self._devices[name] = self._new_devices(name)
            self._devices[name].restore(each)
        self._clocks = {name: SensorClock.restored(each) for name, each in saved["clocks"].items()}
        self._late, self._silent = map(list, saved["reported"])
        self._count_held()

    def _new_devices(self, name: str) -> DeviceFrames:
        remark = self._remark  # Holding `self` would make a cycle.
        return DeviceFrames(self._layout, lambda text: remark(Remark("note", f"{name}: {text}")), MAX_VALUES)

    def _add(self, sensor: Sensor, frame: Frame, arrival: float) -> None:
        clock = self._clocks[sensor.name]
        if sensor.is_left_out:
            return
        if frame.time is None:
            raise RecordError(
                f"this frame of {sensor.name!r} has no time, so it cannot be joined; give it one"
            )
        stamped = Stamped(frame.time, self._joiner.named(sensor, frame.values), arrival)
        if clock.latest is None:
            clock.unit = clock.unit or frame.time_unit
            clock.origin = round(self._devices[sensor.name].origin * SECOND)
        else:
            reading = clock.reading(stamped)
            earliest = (sensor.last.time if sensor.last else clock.latest - _LEAP) - self._span
            if earliest <= reading.time <= clock.latest + _LEAP:
                if clock.pending:
                    self._warn(
                        f"left out {len(clock.pending):,} of the frames of {sensor.name!r}, for wild times"
                    )
                clock.pending, clock.latest = [], reading.time
                self._enqueue(sensor, reading)
                return
        clock.pending.append(stamped)
        if shows_rate([each.stamp for each in clock.pending]):
            self._settle(sensor, clock)

    def _settle(self, sensor: Sensor, clock: SensorClock) -> None:
        """Take the pending readings, which are the sensor's first, or the first since its clock leapt."""
        clock.find_unit(self._settings)
        joiner, arrival = self._joiner, clock.pending[-1].arrival
        used = (each for name, each in self._clocks.items() if not joiner.sensors[name].is_left_out)
        known = [(each.latest, each) for each in used if each.latest is not None]
        if not known:
            joiner.counts_from_first = bool(clock.origin)
        else:
            expected = max(latest + round((arrival - each.heard) * SECOND) for latest, each in known)
            held = [each.queue[0].time for each in joiner.sensors.values() if each.queue]
            earliest = min(held) if joiner.position is None else joiner.position
            if clock.align(earliest, expected, self._span, [each.shift for _, each in known]):
                what = "is not that of the others" if clock.latest is None else "has restarted or leapt"
                self._warn(f"the clock of {sensor.name!r} {what}, so it is aligned by the time of arrival")
        readings, clock.pending = list(map(clock.reading, clock.pending)), []
        if clock.latest is None:
            sensor.measure_rate([each.time for each in readings])
            for notice in joiner.choose_sensors(self._settings):
                self._warn(notice)
            self._count_held()
        clock.latest = readings[-1].time
        for reading in () if sensor.is_left_out else readings:
            self._enqueue(sensor, reading)

    def _count_held(self) -> None:
        self._held_values = sum(sum(map(_size, each.queue)) for each in self._joiner.sensors.values())

    def _enqueue(self, sensor: Sensor, reading: Reading) -> None:
        position, last = self._joiner.position, sensor.last
        if (last and reading.time < last.time) or sensor.has(reading):
            if sensor.name not in self._late and last and reading.time < last.time:
                self._report_late(sensor)
        elif position is not None and reading.time < position:
            sensor.pass_to(reading)
            if sensor.name not in self._late:
                self._report_late(sensor)
        else:
            sensor.add(reading)
            self._held_values += _size(reading)
            self._late = [each for each in self._late if each != sensor.name]

    def _report_late(self, sensor: Sensor) -> None:
        self._late.append(sensor.name)
        self._warn(
            f"frames of {sensor.name!r} came again, or after the stream had gone on without them, and are "
            f"left out; if it sends over {self._wait:g} s late, raise join_wait"
        )

    def _may_pass(self, reading: Reading, now: float) -> bool:
        sensors, time = self._joiner.sensors.values(), reading.time
        awaited = [each for each in sensors if not each.covers(time) and self._is_awaited(each, reading)]
        # Before the first frame, there may be sensors that have yet to send.
        if self._joiner.position is not None and not awaited:
            return True
        # A sensor that keeps sending needs a few frames before any can be read.
        is_opening = any(
            self._clocks[each.name].latest is None and now - self._clocks[each.name].heard <= self._wait
            for each in awaited
        )
        is_over = now - reading.arrival > self._wait * (1 + is_opening) and self._is_passed(time)
        if not (is_over or self._held_values > MAX_HELD_VALUES):
            return False
        for each in awaited:
            if each.last and not each.queue and each.name not in self._silent:
                self._silent.append(each.name)
                self._warn(f"{each.name!r} is silent, so its channels are missing until it returns")
        return True

    def _is_awaited(self, sensor: Sensor, reading: Reading) -> bool:
        """Even at a hole, since a sender's new messages can overtake those that it had queued."""
        if sensor.queue:
            return sensor.last is not None
        quiet = reading.arrival - self._clocks[sensor.name].heard
        if not sensor.last:
            return quiet <= self._wait and not sensor.is_left_out
        return quiet <= _GONE * self._wait or reading.time - sensor.last.time <= _GONE * self._span

    def _is_passed(self, time: int) -> bool:
        """By two readings of some sensor, since one alone may have a wild time."""
        queues = (each.queue for each in self._joiner.sensors.values())
        return any(len(queue) > 1 and queue[-2].time - time > self._span for queue in queues)

    def _advance(self, time: int) -> list[Frame]:
        heads = [(each, each.queue[0]) for each in self._joiner.sensors.values() if each.queue]
        frames = self._joiner.advance(time)
        for sensor, head in heads:
            if sensor.last is head:
                self._held_values -= _size(head)
                if sensor.name in self._silent:
                    self._silent.remove(sensor.name)
        return frames

    def _warn(self, text: str) -> None:
        self._remark(Remark("warning", text))


def _size(reading: Reading) -> int:
    return len(reading.values) + 1
