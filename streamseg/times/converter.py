"""Brings a recording's times to seconds.

Its first records wait until they show their unit. Later, a possible outlier waits for the next time.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from streamseg.arrays import Floats
from streamseg.errors import RecordError
from streamseg.motion.channels import is_bad
from streamseg.records import MAX_SECONDS, Frame, Utterance
from streamseg.settings import Settings
from streamseg.times import outliers, unit_inference
from streamseg.times.outliers import FRAME_REACH, SPEECH_REACH, STEPS, Recent
from streamseg.units import PER_SECOND, SHEET_DAYS

_Record = TypeVar("_Record", bound=Utterance | Frame)


class Times:
    """For one recording, whose records are all of one kind. `unit` is None until it is known.

    >>> times = Times()
    >>> times.take([Frame([1.0], 500 + 20.0 * row) for row in range(3)], Settings())
    []
    >>> [frame.time for frame in times.flush(Settings())], times.unit
    ([0.5, 0.52, 0.54], 'ms')
    """

    def __init__(self) -> None:
        self.unit: str | None = None
        # In that unit. A spreadsheet's dates count from the first.
        self.origin = 0.0
        # In seconds, once the unit is known.
        self.held: list[Any] = []
        # The words before the first time.
        self.untimed = 0
        self.has_refused = False
        self.recent: Recent | None = None

    def pass_on(self, record: _Record) -> _Record | None:
        """The record in seconds, or None if it has to go through `take`."""
        if self.held:
            return None
        recent = self.recent
        # The usual records come first, with `is_near` and `after` written out, since calls cost more.
        if isinstance(record, Utterance):
            start, end = record.start, record.end
            if start is None and end is None:
                if self.unit is None:
                    self.untimed += record.text.count(" ") + 1
                return record
            if recent and self.unit == "s" and start is not None:
                last, until, reach = recent
                if (
                    last - reach <= start <= until + reach
                    and -MAX_SECONDS < start < MAX_SECONDS - SPEECH_REACH
                ):
                    reach = STEPS * (start - last if start > last else last - start)
                    if end is not None and start <= end < start + SPEECH_REACH:
                        self.recent = start, end, reach if reach > SPEECH_REACH else SPEECH_REACH
                        return record
                    if end is None:
                        self.recent = outliers.after_utterance(last, start, record)
                        return record
        elif isinstance(record, Frame):
            if (time := record.time) is None:
                return record
            if recent and self.unit == "s":
                last, _, reach = recent
                if last - reach <= time <= last + reach < MAX_SECONDS and time > -MAX_SECONDS:
                    reach = STEPS * (time - last if time > last else last - time)
                    self.recent = time, time, reach if reach > FRAME_REACH else FRAME_REACH
                    return record
        if self.unit is None:
            return None
        record = self._converted(record)
        if not outliers.is_near(recent, outliers.time_of(record)):
            return None
        self.recent = outliers.after(recent, record)
        return record

    def take(self, records: Sequence[_Record], settings: Settings) -> list[_Record]:
        """The records that are ready, in seconds. An error refuses all that were given.

        Times that cannot be made out are refused only once, so that a live stream goes on as best it can.
        """
        ready, before = [], (self.unit, self.origin, self.held, self.untimed, self.recent)
        try:
            for record in records:
                if passed := self.pass_on(record):
                    ready.append(passed)
                    continue
                self.held = [*self.held, _detached(self._converted(record) if self.unit else record)]
                # Events may be due by now, and must not wait for a record that is the only one with a time.
                self._find_unit(settings, self.untimed > unit_inference.UNEVENTFUL * settings.length.words)
                ready += self._release(is_all=False)
        except ValueError:
            self.unit, self.origin, self.held, self.untimed, self.recent = before
            raise
        return ready

    def take_rows(
        self, table: Any, stamps: Floats, unit: str | None, settings: Settings, column: str | None = None
    ) -> tuple[list[Frame], Floats]:
        """As `take`, for an array: the earlier frames that are ready, and the seconds of such rows."""
        earlier: list[Frame] = []
        waiting, seconds, is_scaled = len(self.held), stamps.copy(), False
        row = 0 if self.unit or waiting else int(np.append(~np.isnan(stamps), True).argmax())
        while row < len(stamps):
            if self.unit and not self.held:
                if not is_scaled:
                    seconds[row:], is_scaled = self._in_seconds(stamps[row:]), True
                if self.recent:
                    count, last, reach = outliers.count_near(seconds[row:], self.recent[0], self.recent[2])
                    row, self.recent = row + count, (last, last, reach)
                else:
                    row += int(np.append(~np.isnan(seconds[row:]), True).argmax())
                if row == len(stamps):
                    break
            stamp, row = stamps.item(row), row + 1
            frame = Frame(
                table[row - 1], None if math.isnan(stamp) else stamp, time_unit=unit, time_column=column
            )
            ready = self.take([frame], settings)
            own = ready[waiting - len(earlier) :]
            earlier += ready[: waiting - len(earlier)]
            if own:
                end = row - len(self.held)
                seconds[end - len(own) : end] = [math.nan if each.time is None else each.time for each in own]
        return earlier, seconds[: max(len(stamps) - len(self.held), 0)]

    def flush(self, settings: Settings) -> list[Any]:
        """The held records, by what they show so far."""
        self._find_unit(settings, is_all=True)
        return self._release(is_all=True)

    def _in_seconds(self, stamps: Floats) -> Floats:
        seconds = stamps
        if self.unit != "s":
            seconds = np.rint((stamps - self.origin) / PER_SECOND.get(self.unit or "", math.nan) * 1e6) / 1e6
        if (abs(seconds) >= MAX_SECONDS).any():
            raise RecordError(f"times must be numbers of seconds, each below {MAX_SECONDS:g}")
        return seconds

    def _find_unit(self, settings: Settings, is_all: bool) -> None:
        if self.unit or not self.held:
            return
        infer = unit_inference.of_frames if isinstance(self.held[0], Frame) else unit_inference.of_utterances
        if not (found := infer(self.held, settings, is_all)):
            return
        if found.error and not (is_all or self.has_refused):
            self.has_refused = True
            raise found.error
        stamps, (earliest, latest) = chain.from_iterable(map(_stamps, self.held)), SHEET_DAYS
        dates = (stamp for stamp in stamps if earliest < stamp < latest)
        self.unit, self.origin = found.unit, next(dates, 0.0) if found.unit == "d" else 0.0
        self.held = outliers.with_first_judged([self._converted(each, is_taken=True) for each in self.held])

    def _release(self, is_all: bool) -> list[Any]:
        ready: list[Any] = []
        for place, record in enumerate(self.held if self.unit else ()):
            is_doubted = not outliers.is_near(self.recent, outliers.time_of(record))
            if self.recent and is_doubted:
                record = outliers.judged(self.recent, self.held[place:], is_all)
            if record is None:
                break
            self.recent = outliers.after(self.recent, record)
            ready.append(record)
        self.held = self.held[len(ready) :]
        return ready

    def _converted(self, record: _Record, is_taken: bool = False) -> _Record:
        """A record that is already taken cannot be refused, so an impossible time of its is unknown."""
        if self.unit == "s":
            if isinstance(record, Frame):
                if abs(record.time or 0.0) < MAX_SECONDS:
                    return record
            elif abs(record.start or 0.0) < MAX_SECONDS > abs(record.end or 0.0):
                return record

        def seconds(field: str, stamp: float | None) -> float | None:
            if stamp is None or self.unit not in PER_SECOND:
                return None
            scaled = (stamp - self.origin) / PER_SECOND[self.unit]
            if abs(time := stamp if self.unit == "s" else round(scaled * 1e6) / 1e6) < MAX_SECONDS:
                return time
            if is_taken:
                return None
            raise RecordError(f'"{field}" must be a number of seconds below {MAX_SECONDS:g}, not {time:g}')

        converted: Any
        if isinstance(record, Frame):
            converted = Frame(record.values, seconds("time", record.time), record.ref)
        else:
            start, end = seconds("start", record.start), seconds("end", record.end)
            converted = Utterance(record.text, record.speaker, start, end, record.ref)
        return converted  # type: ignore[no-any-return]


def _stamps(record: Utterance | Frame) -> list[float]:
    stamps = [record.time] if isinstance(record, Frame) else [record.start, record.end]
    return [stamp for stamp in stamps if stamp is not None]


def _detached(record: Utterance | Frame) -> Utterance | Frame:
    """With plain numbers of its own, which can be saved, and which the caller cannot change meanwhile."""
    if not isinstance(record, Frame):
        return record
    is_named = isinstance(record.values, Mapping)
    given = list(record.values.values() if isinstance(record.values, Mapping) else record.values)
    try:
        numbers = np.array(given, np.float64).reshape(len(given)).tolist()
    except (ValueError, TypeError, OverflowError):
        # Only in channels that are passed over.
        numbers = [math.nan if is_bad(value) else float(np.float64(value)) for value in given]
    return replace(record, values=dict(zip(record.values, numbers, strict=True)) if is_named else numbers)
