"""Brings a recording's times to seconds. Its first records wait until they show their unit."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from streamseg.arrays import Floats
from streamseg.errors import RecordError
from streamseg.features import time_units
from streamseg.features.motion.channels import is_bad
from streamseg.records import MAX_SECONDS, Frame, Utterance
from streamseg.settings import Settings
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

    SAVED = ("unit", "origin", "held", "untimed", "has_refused")

    def __init__(self) -> None:
        self.unit: str | None = None
        # In that unit. A spreadsheet's dates count from the first.
        self.origin = 0.0
        self.held: list[Any] = []
        # The words before the first time.
        self.untimed = 0
        self.has_refused = False

    def after_restore(self) -> None:
        self.held = [(Frame if "values" in fields else Utterance)(**fields) for fields in self.held]

    def pass_on(self, record: _Record) -> _Record | None:
        """The record in seconds, or None if it has to go through `take`."""
        if self.unit is None:
            if self.held or _stamps(record):
                return None
            self.untimed += len(record.text.split()) if isinstance(record, Utterance) else 0
            return record
        if self.unit == "s":
            if isinstance(record, Frame):
                if abs(record.time or 0.0) < MAX_SECONDS:
                    return record
            elif abs(record.start or 0.0) < MAX_SECONDS > abs(record.end or 0.0):
                return record
        return self._converted(record)

    def take(self, records: Sequence[_Record], settings: Settings) -> list[_Record]:
        """The records that are ready, in seconds. An error refuses all that were given.

        Times that cannot be made out are refused only once, so that a live stream goes on as best it can.
        """
        ready, before = [], (self.unit, self.origin, self.held, self.untimed)
        try:
            for record in records:
                if passed := self.pass_on(record):
                    ready.append(passed)
                    continue
                self.held = [*self.held, _detached(record)]
                # Events may be due by now, and must not wait for a record that is the only one with a time.
                is_late = self.untimed > time_units.UNEVENTFUL * settings.length.words
                ready += self._decide(settings, is_all=is_late)
        except ValueError:
            self.unit, self.origin, self.held, self.untimed = before
            raise
        return ready

    def flush(self, settings: Settings) -> list[Any]:
        """The held records, by what they show so far."""
        return self._decide(settings, is_all=True) if self.held else []

    def in_seconds(self, stamps: Floats) -> Floats:
        """As `pass_on` does, for the times of an array."""
        seconds = stamps
        if self.unit not in (None, "s"):
            seconds = np.rint((stamps - self.origin) / PER_SECOND.get(self.unit or "", math.nan) * 1e6) / 1e6
        if (abs(seconds) >= MAX_SECONDS).any():
            raise RecordError(f"times must be {len(stamps):,} numbers of seconds, each below {MAX_SECONDS:g}")
        return seconds

    def _decide(self, settings: Settings, is_all: bool) -> list[Any]:
        infer = time_units.of_frames if isinstance(self.held[0], Frame) else time_units.of_utterances
        if not (found := infer(self.held, settings, is_all)):
            return []
        if found.error and not (is_all or self.has_refused):
            self.has_refused = True
            raise found.error
        first, (earliest, latest) = _stamps(self.held[0])[0], SHEET_DAYS
        self.unit, self.origin = found.unit, first if found.unit == "d" and earliest < first < latest else 0.0
        held, self.held = self.held, []
        return [self._converted(record, is_taken=True) for record in held]

    def _converted(self, record: _Record, is_taken: bool = False) -> _Record:
        """A record that is already taken cannot be refused, so an impossible time of its is unknown."""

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
