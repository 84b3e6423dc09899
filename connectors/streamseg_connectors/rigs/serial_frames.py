"""A serial port's lines to frames, whatever else the device prints as it boots or between them.

A line of a boot log can look like a frame. So lines are held until enough of one form have come, and those
then begin a recording.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from streamseg import Frame, RecordError
from streamseg.records import MAX_VALUES
from streamseg_connectors.intake.controls import ends_recording, is_control
from streamseg_connectors.intake.detection.lines import is_header, names_in, names_sensors
from streamseg_connectors.intake.devices import DeviceFrames, Layout
from streamseg_connectors.intake.devices.device_frames import HEADERS_REMEMBERED
from streamseg_connectors.intake.devices.first_item import form_of
from streamseg_connectors.intake.payloads import Item as Message
from streamseg_connectors.intake.payloads import items_in
from streamseg_connectors.readers.entries import Entry, Item
from streamseg_connectors.rigs.continued_clock import ContinuedClock
from streamseg_connectors.rigs.reception import Reception

# Lines of one form that begin a recording. One number a line is likelier a countdown than a sensor.
TO_BEGIN, LONE_TO_BEGIN, MAX_HELD = 20, 200, 500

_NO_FRAMES = "lines that are no frames"
_TERMINAL_CODE = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_NOISE = re.compile("[\0-\x08\x0b-\x1f\x7f\ufffd]")

# Of a line's cells, and empty where they have none. Lines of one form have the same.
_Names: TypeAlias = tuple[str, ...]


class _Held(NamedTuple):
    form: _Names
    message: Message
    arrival: float


class SerialFrames:
    def __init__(self, reception: Reception) -> None:
        self._reception = reception
        self._decoder: DeviceFrames | None = None
        self._headers = deque[str](maxlen=HEADERS_REMEMBERED)
        self._held = deque[_Held]()
        self._names: _Names = ()
        self._clock, self._arrival = ContinuedClock(0.0), 0.0

    def add(self, line: bytes, arrival: float) -> Iterator[Item]:
        *noisy, text = _NOISE.split(_TERMINAL_CODE.sub("", line.decode(errors="replace")).rstrip("\0"))
        # Noise from a reset often runs into the header. In a row it may have replaced a digit.
        if noisy and not is_header(text):
            self._reception.lose(
                "lines that are no text", "if no frames follow, add ?baud=N with the device's rate"
            )
            return
        try:
            messages = items_in(text.encode())
        except RecordError:
            self._reception.lose(_NO_FRAMES, repr(text[:60]))
            return
        self._arrival = arrival
        for message in messages:
            yield from self._take(message, arrival)

    def flush(self) -> Iterator[Item]:
        """At the end. A recording too short to have begun is of the commonest form."""
        if self._held and not self._decoder:
            yield from self._begin(Counter(each.form for each in self._held).most_common(1)[0][0])
        self._drop_held()
        if self._decoder:
            yield from map(self._entry, self._decoder.flush())
        self._decoder = None

    def _take(self, message: Message, arrival: float) -> Iterator[Item]:
        if isinstance(message, dict) and is_control(message):
            yield from self.flush() if ends_recording(message) else ()
            yield Entry(0, {key: value for key, value in message.items() if key != "seq"})
            return
        if isinstance(message, str) and is_header(message):
            yield from self._take_header(message)
            return
        if self._decoder and self._decoder.is_next_episode(message):
            yield from self._begin(self._names)
        try:
            if not self._decoder:
                raise RecordError("no recording has begun")
            frames = self._decoder.decode(message, self._timing(arrival))
        except RecordError as error:
            yield from self._hold(message, arrival, str(error))
        else:
            self._drop_held()
            yield from map(self._entry, frames)

    def _take_header(self, line: str) -> Iterator[Item]:
        """Another device on the port may print rows that are just as wide."""
        names = names_in(line)
        if self._decoder and len(names) == len(self._names) and names_sensors(names):
            try:
                self._decoder.decode(line, None)
            except RecordError:
                self._reception.tell("the header has changed, so a new recording begins")
                yield from self.flush()
                yield Entry(0, {"control": "end"})
        self._headers.append(line)

    def _hold(self, message: Message, arrival: float, cause: str) -> Iterator[Item]:
        try:
            form = tuple(form_of(message, Layout(), list(self._headers)).table.names)
        except RecordError as error:
            self._reception.lose(_NO_FRAMES, str(error))
            return
        if form == self._names and self._decoder:
            self._reception.lose("bad frames", cause)
            return
        self._held.append(_Held(form, message, arrival))
        if sum(each.form == form for each in self._held) >= (TO_BEGIN if len(form) > 1 else LONE_TO_BEGIN):
            if self._decoder:
                self._reception.tell("the lines have another form now, so a new recording begins")
            yield from self._begin(form)
        elif len(self._held) > MAX_HELD:
            self._lose(self._held.popleft())

    def _begin(self, form: _Names) -> Iterator[Item]:
        if self._decoder:
            yield from map(self._entry, self._decoder.flush())
            yield Entry(0, {"control": "end"})
        self._names, self._decoder = form, DeviceFrames(Layout(), self._reception.tell, MAX_VALUES)
        self._decoder.headers = list(self._headers)
        self._clock = ContinuedClock(
            next((each.arrival for each in self._held if each.form == form), self._arrival)
        )
        while self._held:
            if (held := self._held.popleft()).form != form:
                self._lose(held)
                continue
            try:
                yield from map(self._entry, self._decoder.decode(held.message, self._timing(held.arrival)))
            except RecordError as error:
                self._reception.lose("bad frames", str(error))

    def _timing(self, arrival: float) -> float | None:
        return None if self._reception.has_rate else arrival

    def _drop_held(self) -> None:
        while self._held:
            self._lose(self._held.popleft())

    def _lose(self, held: _Held) -> None:
        self._reception.lose("lines of another form than the frames", repr(held.message)[:60])

    def _entry(self, frame: Frame) -> Entry:
        self._clock.is_in_seconds |= frame.time_unit == "s"
        if frame.time is not None:
            frame.time = self._clock.continued(frame.time, self._arrival)
        fields = ("values", "time", "ref", "time_unit", "time_column")
        return Entry(0, {name: value for name in fields if (value := getattr(frame, name)) is not None})
