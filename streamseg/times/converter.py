"""Brings a recording's times to seconds.

Its first records wait until they show their unit. Later, one whose time may be wild waits for the next time.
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
from streamseg.times import outliers as wild_times
from streamseg.times import unit_inference as time_units
from streamseg.times.outliers import FRAME_REACH, STEPS, Recent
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

    SAVED = ("unit", "origin", "held", "untimed", "has_refused", "recent")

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

    def after_restore(self) -> None:
        self.held = [(Frame if "values" in fields else Utterance)(**fields) for fields in self.held]

    def pass_on(self, record: _Record) -> _Record | None:
        """The record in seconds, or None if it has to go through `take`."""
        if self.held:
            return None
        recent = self.recent
        # The usual record, with `is_near` written out, since a call costs more than it does.
        if recent and self.unit == "s":
            last, until, reach = recent
            if isinstance(record, Frame):
                if (
                    (time := record.time) is not None
                    and last - reach <= time <= last + reach < MAX_SECONDS
                    and time > -MAX_SECONDS
                ):
                    reach = STEPS * abs(time - last)
                    self.recent = time, time, reach if reach > FRAME_REACH else FRAME_REACH
                    return record
            elif (
                (time := record.start) is not None
                and last - reach <= time <= until + reach
                and abs(time) < MAX_SECONDS > abs(record.end or 0.0)
            ):
                self.recent = wild_times.after_utterance(last, time, record)
                return record
        if self.unit is None:
            if _stamps(record):
                return None
            self.untimed += len(record.text.split()) if isinstance(record, Utterance) else 0
            return record
        record = self._converted(record)
        if not wild_times.is_near(recent, wild_times.time_of(record)):
            return None
        self.recent = wild_times.after(recent, record)
        return record

    def take(self, records: Sequence[_Record], settings: Settings) -> list[_Record]:
        """The records that are ready, in seconds. An error refuses all that were given.

        Times that cannot be made out are refused only once, so that a live stream goes on as best it can.
        """
        ready, before = [], vars(self).copy()
        try:
            for record in records:
                if passed := self.pass_on(record):
                    ready.append(passed)
                    continue
                self.held = [*self.held, _detached(self._converted(record) if self.unit else record)]
                # Events may be due by now, and must not wait for a record that is the only one with a time.
                self._find_unit(settings, self.untimed > time_units.UNEVENTFUL * settings.length.words)
                ready += self._release(is_all=False)
        except ValueError:
            vars(self).update(before, has_refused=self.has_refused)
            raise
        return ready

    def take_rows(
        self, table: Any, stamps: Floats, unit: str | None, settings: Settings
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
                    count, last, reach = wild_times.count_near(seconds[row:], self.recent[0], self.recent[2])
                    row, self.recent = row + count, (last, last, reach)
                else:
                    row += int(np.append(~np.isnan(seconds[row:]), True).argmax())
                if row == len(stamps):
                    break
            stamp, row = stamps.item(row), row + 1
            frame = Frame(table[row - 1], None if math.isnan(stamp) else stamp, time_unit=unit)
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
        infer = time_units.of_frames if isinstance(self.held[0], Frame) else time_units.of_utterances
        if not (found := infer(self.held, settings, is_all)):
            return
        if found.error and not (is_all or self.has_refused):
            self.has_refused = True
            raise found.error
        stamps, (earliest, latest) = chain.from_iterable(map(_stamps, self.held)), SHEET_DAYS
        dates = (stamp for stamp in stamps if earliest < stamp < latest)
        self.unit, self.origin = found.unit, next(dates, 0.0) if found.unit == "d" else 0.0
        self.held = wild_times.with_first_judged([self._converted(each, is_taken=True) for each in self.held])

    def _release(self, is_all: bool) -> list[Any]:
        ready: list[Any] = []
        for place, record in enumerate(self.held if self.unit else ()):
            is_doubted = not wild_times.is_near(self.recent, wild_times.time_of(record))
            if self.recent and is_doubted:
                record = wild_times.judged(self.recent, self.held[place:], is_all)
            if record is None:
                break
            self.recent = wild_times.after(self.recent, record)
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
