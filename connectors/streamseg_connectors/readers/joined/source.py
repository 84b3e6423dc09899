"""One sensor's file, read a little ahead of the frames that are joined."""

import zlib
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, cast
from zipfile import BadZipFile

from streamseg import Frame, Settings, StreamsegError
from streamseg.interface import Times
from streamseg.records import as_record
from streamseg.units import PER_SECOND
from streamseg_connectors.intake.controls import ends_recording, is_control
from streamseg_connectors.intake.joining.joiner import Joiner
from streamseg_connectors.intake.joining.sensor import FIRST_READINGS, SECOND, Reading, Sensor, shows_rate
from streamseg_connectors.readers.entries import (
    Entry,
    Item,
    NoChannelsError,
    Notice,
    Problem,
    UnreadableError,
    located,
)
from streamseg_connectors.readers.reading import Hints, read_recording
from streamseg_connectors.readers.recordings import SensorFile

# Rows may be out of order by so many.
READ_AHEAD = 64


class NoSensorError(UnreadableError):
    """The file is sound, and holds something else."""


def items_of(file: SensorFile, settings: Settings, hints: Hints) -> Iterator[Item]:
    try:
        with file.path.open("rb") as stream:
            yield from read_recording(cast(BinaryIO, stream), file.path.suffix, settings.kind, hints)
    except (OSError, EOFError, RuntimeError, BadZipFile, zlib.error) as error:
        raise UnreadableError(str(getattr(error, "strerror", None) or error)) from None


class Source:
    """Fills a sensor's queue from its file. `unit` is that of its times, if it states none."""

    def __init__(
        self, file: SensorFile, unit: str | None, joiner: Joiner, settings: Settings, hints: Hints
    ) -> None:
        self.file, self._joiner, self._settings, self._hints = file, joiner, settings, hints
        self.sensor, self._unit = Sensor(file.name), unit
        self.is_done = self.has_every_channel = self._has_begun = self._has_ended = False
        self._origin = self._line = self._untimed = 0
        self._frames = self._read()

    def open(self) -> Iterator[Item]:
        first: list[Frame] = []
        for each in self._frames:
            if isinstance(each, Frame):
                first.append(each)
                if shows_rate([frame.time or 0.0 for frame in first]):
                    break
            else:
                yield each
        if len(first) < (1 if self.file.is_named else FIRST_READINGS):
            raise NoSensorError(f"it has {'too few' if first else 'no'} frames")
        self.sensor = self._joiner.sensor(self.file.name)
        self.sensor.measure_rate(list(map(self._time, first)))
        self._joiner.counts_from_first |= bool(self._origin)
        self._frames = chain(first, self._frames)

    def fill(self) -> Iterator[Item]:
        sensor, position = self.sensor, self._joiner.position
        for each in self._frames:
            if not isinstance(each, Frame):
                yield each
            elif position is not None and self._time(each) < position:
                cause = "the time goes back, so this cannot be joined; sort the rows, or split the file here"
                yield Problem(0, located(self.file.path, cast(int, each.ref), cause))
            else:
                sensor.add(Reading(self._time(each), self._joiner.named(sensor, each.values)))
                if len(sensor.queue) >= 4 * READ_AHEAD:
                    return
        self.is_done = True

    def end_before(self, time: int) -> int | None:
        """Its last time, if that is earlier. A long file is read apart for this, and not held."""
        end = self.sensor.queue[-1].time
        again = Source(self.file, self._unit, self._joiner, self._settings, self._hints)
        for each in again._frames if end < time and not self.is_done else ():
            if isinstance(each, Frame) and (end := max(end, self._time(each))) >= time:
                break
        return end if end < time else None

    def _time(self, frame: Frame) -> int:
        return round((frame.time or 0.0) * SECOND) + self._origin

    def _located(self, message: str) -> str:
        return located(self.file.path, self._line, message)

    def _read(self) -> Iterator[Frame | Item]:
        """Its frames in seconds, and what there is to say of it."""
        times, path = Times(), self.file.path
        try:
            for item in items_of(self.file, self._settings, self._hints):
                self._line = item.line
                if isinstance(item, Notice):
                    yield Notice(0, self._located(item.message))
                elif isinstance(item, Problem):
                    yield Problem(0, self._located(item.cause))
                else:
                    yield from self._frames_of(item, times)
            yield from times.flush(self._settings)
        except (NoSensorError, NoChannelsError) as error:
            if not self._has_begun:
                raise NoSensorError(str(error).partition(";")[0]) from None
            raise UnreadableError(self._located(str(error))) from None
        except StreamsegError as error:
            raise UnreadableError(located(path, getattr(error, "line", self._line), str(error))) from None

    def _frames_of(self, entry: Entry, times: Times) -> Iterator[Frame | Item]:
        message = entry.message
        if is_control(message):
            self._has_ended |= ends_recording(message) and self._has_begun
            return
        if "values" not in message:
            raise NoSensorError("it holds words, and no frames")
        if self._has_ended:
            raise UnreadableError("another recording begins here; to be joined, a file must hold one")
        if message.get("time") is None:
            self._untimed += 1
            if self._untimed == FIRST_READINGS:
                raise UnreadableError(
                    "the frames have no times, so they cannot be joined; give each its time"
                )
            return
        if self._untimed:
            count, self._untimed = self._untimed, 0
            yield Notice(
                0, self._located(f"left out {count} frame{'s' * (count > 1)} with no time, before this")
            )
        if not self._has_begun:
            self._has_begun, self._origin = True, round(entry.origin * SECOND)
            self.has_every_channel = type(message["values"]) is not dict
        frame = as_record(message, "motion")
        assert isinstance(frame, Frame)
        frame.time_unit = frame.time_unit or self._unit
        frame.ref = entry.line  # It may be held until later lines have been read.
        ready = times.pass_on(frame)
        yield from [ready] if ready else times.take([frame], self._settings)
        if times.unit and times.unit not in PER_SECOND:
            raise UnreadableError("its times only count the frames; name the column like 'time (ms)'")
