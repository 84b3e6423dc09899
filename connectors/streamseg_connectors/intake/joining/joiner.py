"""Makes frames of sensors' readings, in the order of their times.

At any moment the quickest sensor that has values gives the frames, and the others are interpolated. So the
frames depend on the readings alone, and not on how they came. Its owner says when to go on.
"""

import math
from collections.abc import Collection, Mapping
from reprlib import repr as short_repr
from typing import Any

from streamseg import Frame, RecordError, Settings
from streamseg.interface import names_position, places_body
from streamseg.records import MAX_NAME_CHARACTERS, MAX_VALUES
from streamseg_connectors.intake.joining.sensor import LEAST_HERTZ, MAX_SENSORS, SAME_MOMENT, SECOND, Sensor

# The engine takes a larger value for a missing one too.
_LARGEST = 1e18
# A sensor under LEAST_HERTZ is left out if the quickest is so many times quicker.
_MUCH_SLOWER = 8


class Joiner:
    """`position` is the time that it has reached. With `counts_from_first`, the first frame's time is 0.

    >>> from streamseg_connectors.intake.joining.sensor import Reading
    >>> joiner = Joiner()
    >>> for name, times in ("acc", [0, 10, 20]), ("gyro", [0, 20]):
    ...     (sensor := joiner.sensor(name)).measure_rate(times)
    ...     for time in times:
    ...         sensor.add(Reading(time, joiner.named(sensor, {"x": time})))
    >>> joiner.flush()[1].values
    {'acc.x': 10.0, 'gyro.x': 10.0}
    """

    def __init__(self) -> None:
        self.sensors: dict[str, Sensor] = {}
        self.position: int | None = None
        self.counts_from_first = False
        self._zero = 0
        self._blank: dict[str, float] = {}

    def saved(self) -> dict[str, Any]:
        sensors = [each.saved() for each in self.sensors.values()]
        return {"sensors": sensors, "clock": [self.position, self.counts_from_first, self._zero]}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self.sensors = {each["name"]: Sensor.restored(each) for each in saved["sensors"]}
        self.position, self.counts_from_first, self._zero = saved["clock"]
        self._list_channels()

    def sensor(self, name: str) -> Sensor:
        if name not in self.sensors:
            if len(self.sensors) == MAX_SENSORS:
                raise RecordError(
                    f"at most {MAX_SENSORS} sensors are joined, and {short_repr(name)} is one more"
                )
            self.sensors[name] = Sensor(name)
            self.sensors = dict(sorted(self.sensors.items()))
        return self.sensors[name]

    def named(self, sensor: Sensor, values: Collection[Any]) -> dict[str, float]:
        """A frame's values by their names in the stream, without those that are missing."""
        if not isinstance(values, dict):
            values = {f"ch{place + 1}": value for place, value in enumerate(values)}
        if not values.keys() <= sensor.channels.keys():
            self._add_channels(sensor, [name for name in values if name not in sensor.channels])
        names = sensor.channels
        return {names[name]: float(value) for name, value in values.items() if abs(value) < _LARGEST}

    def choose_sensors(self, settings: Settings) -> list[str]:
        """Call it once a sensor's rate is known. It leaves out those that are too slow, and says so."""
        measured = [each for each in self.sensors.values() if each.step and not each.is_left_out]
        least = min(LEAST_HERTZ, max(each.hertz for each in measured) / _MUCH_SLOWER)
        are_picked = any(pattern[0] not in "!^-" for pattern in settings.channels)
        slow = [each for each in measured if each.hertz < least and not are_picked]
        for sensor in slow:
            sensor.is_left_out, sensor.last = True, None
            sensor.queue.clear()
        self._list_channels()
        return [
            f"left out {each.name!r}, which at {each.hertz:.2g} Hz is too slow beside the others; "
            "to use it, pick the channels, as with --channels '*'"
            for each in slow
        ]

    def leader(self) -> Sensor | None:
        """The sensor whose reading is next."""
        waiting = (each for each in self.sensors.values() if each.queue)
        return min(waiting, key=lambda each: each.queue[0].time, default=None)

    def advance(self, time: int) -> list[Frame]:
        """Pass the readings at this time, which is the leader's, and give their frame if they make one."""
        present = [each for each in self.sensors.values() if each.covers(time)]
        quickest, is_due = min(present, key=lambda each: each.step), False
        for sensor in present:
            if sensor.queue and sensor.queue[0].time - time <= SAME_MOMENT:
                sensor.pass_to(sensor.queue.popleft())
                is_due |= sensor is quickest
        is_first, self.position = self.position is None, time
        if not is_due:
            return []
        if is_first and self.counts_from_first:
            self._zero = time
        values = self._blank.copy()
        for sensor in present:
            values |= sensor.values_at(time)
        return [Frame(values, (time - self._zero) / SECOND, time_unit="s" if is_first else None)]

    def flush(self) -> list[Frame]:
        frames = []
        while leader := self.leader():
            frames += self.advance(leader.queue[0].time)
        return frames

    def _add_channels(self, sensor: Sensor, channels: list[str]) -> None:
        taken = {name for each in self.sensors.values() for name in each.channels.values()}
        if len(taken) + len(channels) > MAX_VALUES:
            raise RecordError(f"the sensors have over {MAX_VALUES:,} channels in all; join fewer")
        added: dict[str, str] = {}
        has_markers = any(map(names_position, [*sensor.channels, *channels]))
        for channel in channels:
            # The engine knows a skeleton's root only by its plain name.
            is_root = places_body(channel) and channel not in taken
            added[channel] = name = channel if is_root else _channel_name(sensor.name, channel, has_markers)
            if len(name) > MAX_NAME_CHARACTERS or name in taken:
                raise RecordError(f"the name {short_repr(name)} is too long or taken; rename the sensor")
        sensor.channels |= added
        self._list_channels()

    def _list_channels(self) -> None:
        used = (each for each in self.sensors.values() if each.step and not each.is_left_out)
        self._blank = {name: math.nan for each in used for name in each.channels.values()}


def _channel_name(sensor: str, channel: str, has_markers: bool) -> str:
    """Markers are grouped by what precedes a colon, so the x, y and z of several sensors make no body.

    >>> [_channel_name(name, "x", False) for name in ("gyro", "wrist")], _channel_name("suit", "Head.x", True)
    (['gyro.x', 'wrist:axis.x'], 'suit:Head.x')
    """
    # In a file of markers, all must have one prefix, though LACC.x sounds like an accelerometer.
    if has_markers:
        return f"{sensor}:{channel}"
    return f"{sensor}:axis.{channel}" if names_position(name := f"{sensor}.{channel}") else name
