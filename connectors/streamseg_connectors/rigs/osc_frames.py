"""OSC messages to frames. Each address is a sensor, and a frame is complete when a sensor repeats."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from streamseg.column_roles import Role, column_roles
from streamseg.records import MAX_NAME_CHARACTERS, MAX_USED
from streamseg_connectors.intake.naming import few
from streamseg_connectors.readers.entries import Entry, Item, Notice
from streamseg_connectors.rigs.reception import Reception

# The first frames wait, so that slower sensors are among a recording's first channels.
OPENING_SECONDS, OPENING_FRAMES = 0.5, 250
# Seconds. A time tag that goes back further is no late packet, but a clock that has restarted.
MAX_LATENESS = 1.0
MAX_LISTED = 100

_POSE = ("x", "y", "z", "qx", "qy", "qz", "qw")


class Bundle(NamedTuple):
    """`tag` is in seconds on the sender's clock. A message is an address and its arguments."""

    tag: float | None
    messages: list[tuple[str, list[Any]]]


class OscFrames:
    """A sensor keeps its last values until it sends again, since many send only what has changed."""

    def __init__(self, reception: Reception) -> None:
        self._reception = reception
        self._values: dict[str, float | None] = {}
        self._left_out: dict[str, None] = {}
        # The frame under way: the first channel of each message in it, and its time.
        self._fresh: set[str] = set()
        self._time = 0.0
        self._origin: float | None = None
        # By a bundle's first channel, as each sender has its own clock: the last tag, and its offset.
        self._clocks: dict[str, tuple[float, float]] = {}
        self._is_tagged = False
        self._opening: list[dict[str, Any]] | None = []

    def add(self, bundle: Bundle, arrival: float) -> Iterator[Item]:
        readings = [reading for each in bundle.messages if (reading := self._reading(*each))]
        sensors = [next(iter(reading)) for reading in readings]
        if not readings or (time := self._time_of(sensors[0], bundle.tag, arrival)) is None:
            return
        if not self._fresh.isdisjoint(sensors):
            yield from self._complete()
        for sensor, reading in zip(sensors, readings, strict=True):
            if sensor in self._fresh:
                yield from self._complete()
            if not self._fresh:
                self._time = time
            self._fresh.add(sensor)
            self._values |= reading

    def flush(self) -> Iterator[Item]:
        if self._fresh:
            yield from self._complete()
        if self._opening:
            yield from self._release(self._opening)

    def _reading(self, address: str, arguments: list[Any]) -> dict[str, float | None]:
        reading = {}
        for name, value in channels_of(address, arguments).items():
            if name in self._values or self._admit(name):
                reading[name] = float(value) if value is not None and math.isfinite(value) else None
        if not reading and (name := address[:MAX_NAME_CHARACTERS]) not in self._left_out:
            self._leave_out(name)
        return reading

    def _admit(self, name: str) -> bool:
        if len(name) > MAX_NAME_CHARACTERS or len(self._values) == MAX_USED:
            limits = f"they are {MAX_USED:,} channels, with names of {MAX_NAME_CHARACTERS} characters"
            self._reception.lose("values beyond the limits", limits)
        elif _is_motion(name):
            self._values[name] = None
        return name in self._values

    def _leave_out(self, address: str) -> None:
        if len(self._left_out) < MAX_LISTED:
            self._left_out[address] = None
            if self._opening is None:
                self._reception.tell(f"leaving out {few([address])}")

    def _time_of(self, sensor: str, tag: float | None, arrival: float) -> float | None:
        """On the clock of arrivals; or None for a bundle that a later one has overtaken."""
        last, offset = self._clocks.get(sensor, (math.inf, 0.0))
        # Some senders give every bundle the same tag.
        if tag is None or tag == last:
            return arrival
        if tag < last - MAX_LATENESS:
            offset = arrival - tag
        elif tag < last:
            self._reception.lose("bundles that came out of order")
            return None
        else:
            self._is_tagged = True
        self._clocks[sensor] = tag, offset
        return tag + offset

    def _complete(self) -> Iterator[Item]:
        self._fresh.clear()
        self._origin = self._time if self._origin is None else self._origin
        frame: dict[str, Any] = {"values": dict(self._values), "time": round(self._time - self._origin, 6)}
        if self._opening is None:
            yield self._entry(frame)
            return
        self._opening.append(frame)
        if len(self._opening) == OPENING_FRAMES or (
            frame["time"] >= OPENING_SECONDS and len(self._opening) > 2
        ):
            yield from self._release(self._opening)

    def _release(self, frames: list[dict[str, Any]]) -> Iterator[Item]:
        self._opening, names = None, list(self._values)
        timing = "time tags" if self._is_tagged else "--rate" if self._reception.has_rate else "arrival"
        others = f"; left out {few(list(self._left_out))}" if self._left_out else ""
        count = f"{len(names):,} channel{'s' * (len(names) > 1)}"
        yield Notice(0, f"OSC: {count} ({few(names)}); timed by {timing}{others}")
        frames[0] |= {"values": dict.fromkeys(names) | frames[0]["values"], "time_unit": "s"}
        yield from map(self._entry, frames)

    def _entry(self, frame: dict[str, Any]) -> Entry:
        is_counted = self._reception.has_rate and not self._is_tagged
        return Entry(0, {"values": frame["values"]} if is_counted else frame)


def channels_of(address: str, arguments: Sequence[Any]) -> dict[str, float | None]:
    """Text before the first number is part of the name.

    >>> channels_of("/glove/flex", [45, 12.5]), channels_of("/bend", ["thumb", 3])
    ({'glove/flex_1': 45, 'glove/flex_2': 12.5}, {'bend/thumb': 3})
    """
    if address.startswith("/VMC/"):
        return _of_skeleton(address, arguments)
    name, numbers = address[1:], list[float | None]()
    for each in (part for given in arguments for part in (given if type(given) is list else [given])):
        if each is None or isinstance(each, int | float):
            numbers.append(each)
        elif isinstance(each, str) and not numbers:
            name += f"/{each}"
    name = name[: MAX_NAME_CHARACTERS + 1] or "value"
    if len(numbers) == 1:
        return {name: numbers[0]}
    return {f"{name}_{place}": each for place, each in enumerate(numbers, 1)}


def _of_skeleton(address: str, arguments: Sequence[Any]) -> dict[str, float | None]:
    """A bone's position is relative to its parent, and so constant but for the hips'."""
    bone, *pose = [*arguments[:8]] or [None]
    if not (isinstance(bone, str) and len(pose) == 7 and all(isinstance(each, int | float) for each in pose)):
        return {}
    if address == "/VMC/Ext/Root/Pos":
        bone = "root"
    elif address != "/VMC/Ext/Bone/Pos":
        return {}
    start = 0 if bone.lower() in ("root", "hips") else 3
    return {f"{bone}.{part}": value for part, value in zip(_POSE[start:], pose[start:], strict=True)}


@lru_cache(MAX_USED)
def _is_motion(name: str) -> bool:
    """Beside a thumb, "index" is a finger."""
    return column_roles(["thumb", name])[1] is Role.MOTION
