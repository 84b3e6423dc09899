"""Which channels a stream has and which are used, and the check of each frame's values against them."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from reprlib import repr as short_repr
from typing import Any, NamedTuple, Self

import numpy as np

from streamseg.arrays import Floats
from streamseg.errors import RecordError, SettingsError
from streamseg.records import MAPPINGS, MAX_NAME_CHARACTERS, MAX_SECONDS, MAX_VALUES, Frame, Ref

MAX_USED = 1_000


class Frames(NamedTuple):
    """Checked frames: frame x used channel, times with NaN for unknown, and each one's `ref` if any has."""

    values: Floats
    times: Floats
    refs: Sequence[Ref] | None = None

    def part(self, begin: int, count: int) -> "Frames":
        rows = slice(begin, begin + count)
        return Frames(self.values[rows], self.times[rows], self.refs and self.refs[rows])


class Channels:
    """A recording's first frame fixes its channels. Without names they are ch1, ch2 and so on."""

    def __init__(self, names: Sequence[str], patterns: Collection[str]) -> None:
        self.names = list(names)
        self._known = frozenset(names)
        places = _matching(self.names, patterns)
        if len(places) > MAX_USED:
            raise RecordError(
                f"there are {len(places):,} channels; pick at most {MAX_USED:,} with --channels, "
                "or if those are the frames, transpose the table"
            )
        self.used = [self.names[place] for place in places]
        self._places = None if len(places) == len(names) else np.array(places)

    @classmethod
    def of(cls, values: Collection[Any], patterns: Collection[str]) -> Self:
        if not 0 < len(values) <= MAX_VALUES:
            raise RecordError(f"a frame needs from 1 to {MAX_VALUES:,} values; this one has {len(values):,}")
        if not isinstance(values, MAPPINGS):
            return cls(_numbered(len(values)), patterns)
        for name in values:
            if not isinstance(name, str) or len(name) > MAX_NAME_CHARACTERS:
                raise RecordError(
                    f"a channel's name must be a string of at most {MAX_NAME_CHARACTERS} characters, "
                    f"not {short_repr(name)}"
                )
        return cls(list(values), patterns)

    def follow(self, wanted: Sequence[str], whose: str) -> None:
        """Use the channels in the order of `wanted`, which must be the same ones, in any letter case.

        If the names differ because one side has none, their order is taken on trust.
        """
        if self.used == list(wanted):
            return
        ours, theirs = ({name.lower(): name for name in names} for names in (self.used, wanted))
        if lacking := [name for key, name in theirs.items() if key not in ours]:
            if len(self.used) == len(wanted) and _numbered(len(wanted)) in (self.used, list(wanted)):
                self.used = list(wanted)
                return
            raise SettingsError(
                f"{whose} has {len(wanted):,} channels, and this recording lacks {len(lacking):,} of them: "
                f"{short_repr(lacking)}; it has {short_repr(self.used)}"
            )
        if len(self.used) > len(theirs):
            extra = [
                name for name in self.used if name is not ours[name.lower()] or name.lower() not in theirs
            ]
            raise SettingsError(
                f"{whose} lacks the channels {short_repr(extra)}; leave them out with --channels"
            )
        self._places = np.array([self.names.index(ours[key]) for key in theirs])
        self.used = list(wanted)

    def read(self, frames: Sequence[Frame]) -> Frames:
        rows = [self._row(frame.values) for frame in frames]
        try:
            values = np.array(rows, np.float64)
        except (ValueError, TypeError, OverflowError):
            values = np.zeros(0)
        if values.ndim != 2:
            name, value = next(
                pair for row in rows for pair in zip(self.names, row, strict=True) if _is_bad(pair[1])
            )
            raise RecordError(f"channel {short_repr(name)} must be a number or null, not {short_repr(value)}")
        refs = [frame.ref for frame in frames]
        times = np.array([frame.time for frame in frames], np.float64)
        return Frames(self._pick(values), times, refs if refs.count(None) < len(refs) else None)

    def read_one(self, frame: Frame) -> Floats:
        """The used channels' values."""
        with suppress(ValueError, TypeError, OverflowError):
            if (row := np.array(self._row(frame.values), np.float64)).ndim == 1:
                return row if self._places is None else row.take(self._places)
        return np.asarray(self.read([frame]).values[0])

    def read_array(self, values: Any, times: Any) -> Frames:
        """`values` is frame x channel. It is copied, because faults are mended in place."""
        self._check_width(values.shape[1])
        try:
            stamps = np.full(len(values), np.nan) if times is None else _seconds(np.asarray(times))
        except (ValueError, TypeError, OverflowError):
            stamps = np.array(np.nan)
        if stamps.shape != (len(values),) or (abs(stamps) >= MAX_SECONDS).any():
            raise RecordError(f"times must be {len(values):,} numbers of seconds, each below {MAX_SECONDS:g}")
        return Frames(self._pick(np.array(values, np.float64, order="C")), stamps)

    def _row(self, values: Any) -> Any:
        if type(values) is list or not isinstance(values, MAPPINGS):
            self._check_width(len(values))
            return values
        if list(values) == self.names:
            return list(values.values())
        if unknown := [name for name in values if name not in self._known]:
            raise RecordError(
                f"this frame has {len(values):,} channels, among them {short_repr(unknown[0])}, which is not "
                f"one of the stream's {len(self.names):,}; the first frame must name every channel"
            )
        return [values.get(name) for name in self.names]

    def _check_width(self, width: int) -> None:
        if width != len(self.names):
            raise RecordError(
                f"this frame has {width:,} values and the stream has {len(self.names):,} channels; "
                "give every channel a value, or null"
            )

    def _pick(self, values: Floats) -> Floats:
        return values if self._places is None else values.take(self._places, axis=1)


def _numbered(count: int) -> list[str]:
    return [f"ch{number + 1}" for number in range(count)]


def _matching(names: Sequence[str], patterns: Collection[str]) -> list[int]:
    """
    >>> _matching(["Thumb", "Index", "Mat[1]"], ["th*", "mat[1]"])
    [0, 2]
    >>> _matching(["Hand.x", "Hand.y", "Handle.x"], ["hand"])
    [0, 1]
    """
    lowered = [name.lower() for name in names]
    places: set[int] = set()
    for pattern in patterns:
        wanted = pattern.lower()
        found = {
            place
            for place, name in enumerate(lowered)
            if wanted in (name, name.rpartition(".")[0]) or fnmatchcase(name, wanted)
        }
        if not found:
            raise SettingsError(f"no channel matches {short_repr(pattern)}; there are {short_repr(names)}")
        places |= found
    return sorted(places) if patterns else list(range(len(names)))


def _seconds(times: Any) -> Floats:
    """A plain cast would take NumPy's dates and durations for their ticks."""
    if times.dtype.kind == "M":
        times = times - np.datetime64(0, "s")
    if times.dtype.kind == "m":
        times = times / np.timedelta64(1, "s")
    return np.array(times, np.float64)


def _is_bad(value: object) -> bool:
    try:
        return np.array(value, np.float64).ndim > 0
    except (ValueError, TypeError, OverflowError):
        return True
