"""Frames from one message with the readings of several sensors, as Sensor Logger pushes them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from streamseg.records import MAX_STAMP
from streamseg.units import PER_SECOND, unix_unit
from streamseg_connectors.intake.joining.sensor import (
    LEAST_HERTZ,
    MAX_SENSORS,
    SAME_MOMENT,
    SECOND,
    Reading,
    Sensor,
)
from streamseg_connectors.intake.tables.pivot import Pivot

# A wider sensor is not filled in, so that a small message cannot swell.
_MOST_FILLED = 16


def by_moment(readings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A frame ends when a sensor comes again. A slower one is interpolated, or it would count for nothing.

    >>> sent = [("acc", 0), ("gyro", 0), ("acc", 10), ("acc", 20), ("gyro", 20)]
    >>> pushed = [{"name": name, "time": 1.7e12 + ms, "values": {"x": ms}} for name, ms in sent]
    >>> by_moment(pushed)[1]["values"]
    {'acc.x': 10, 'gyro.x': 10.0}
    """
    pivot = Pivot()
    in_order = sorted(readings, key=lambda each: each["time"])
    wholes = [pivot.add(each["name"], each["values"].items(), each["time"]) for each in in_order]
    frames = [{"values": each.values, "time": each.time} for each in (*wholes, pivot.flush()) if each]
    # Only a Unix time shows its unit within one message.
    units = {_is_number(each["time"]) and unix_unit(each["time"]) for each in in_order}
    if len(units) == 1 and (unit := units.pop()):
        by_sensor = defaultdict[str, list[dict[str, Any]]](list)
        for each in in_order:
            by_sensor[each["name"]].append(each)
        for name, own in list(by_sensor.items())[:MAX_SENSORS]:
            if 1 < len(own) < len(frames):
                _fill_in(frames, Sensor(name), own, SECOND / PER_SECOND[unit])
    return frames


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < MAX_STAMP


def _fill_in(
    frames: Sequence[dict[str, Any]], sensor: Sensor, own: list[dict[str, Any]], scale: float
) -> None:
    for each in own:
        numbers = ((key, value) for key, value in each["values"].items() if _is_number(value))
        sensor.add(
            Reading(round(each["time"] * scale), {f"{sensor.name}.{key}": value for key, value in numbers})
        )
    sensor.measure_rate([each.time for each in sensor.queue])
    if sensor.hertz < LEAST_HERTZ or max(len(each.values) for each in sensor.queue) > _MOST_FILLED:
        return
    for frame in frames:
        time = round(frame["time"] * scale)
        while sensor.queue and sensor.queue[0].time <= time + SAME_MOMENT:
            sensor.pass_to(sensor.queue.popleft())
        if sensor.last and sensor.covers(time):
            for name, value in sensor.values_at(time).items():
                frame["values"].setdefault(name, value)
