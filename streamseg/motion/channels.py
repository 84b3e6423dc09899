"""Which channels a stream has and which are used, and the check of each frame's values against them."""

import math
import struct
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from copy import copy
from fnmatch import fnmatchcase
from functools import lru_cache
from reprlib import repr as short_repr
from typing import Any, NamedTuple, Self

import numpy as np

from streamseg.arrays import Floats
from streamseg.errors import RecordError, SettingsError
from streamseg.records import (
    MAPPINGS,
    MAX_NAME_CHARACTERS,
    MAX_SECONDS,
    MAX_STAMP,
    MAX_USED,
    MAX_VALUES,
    EveryChannel,
    Frame,
    Ref,
)


class Frames(NamedTuple):
    """Checked frames: frame x used channel, times with NaN for unknown, and each one's `ref` if any has."""

    values: Floats
    times: Floats
    refs: Sequence[Ref] | None = None

    def part(self, begin: int, end: int | None) -> "Frames":
        """A copy of these rows."""
        refs = None if self.refs is None else self.refs[begin:end]
        return Frames(self.values[begin:end].copy(), self.times[begin:end].copy(), refs)

    def last_time(self, begin: int, end: int) -> float | None:
        """Of those of these rows that have one."""
        if math.isnan(last := self.times.item(end - 1)):
            known = self.times[begin:end][~np.isnan(self.times[begin:end])]
            return float(known[-1]) if len(known) else None
        return float(last)


class Patterns(NamedTuple):
    """A channel is picked if one of `wanted` matches it, or there are none, and no `unwanted` does."""

    wanted: tuple[str, ...]
    unwanted: tuple[str, ...]

    @classmethod
    def of(cls, patterns: Collection[str], names: Sequence[str]) -> Self:
        """A pattern that begins with !, ^ or - leaves out, unless it is the very name of a channel."""
        lowered = {name.lower() for name in names} if patterns else set()
        unwanted = tuple(each for each in patterns if each[0] in "!^-" and each.lower() not in lowered)
        return cls(tuple(each for each in patterns if each not in unwanted), unwanted)


class Channels:
    """Those of a recording's first frame, and then any that later ones name. A list's are ch1, ch2 and so on.

    `first` is how many the first frame had. With `may_grow`, what is wanted and lacking may be yet to come.
    """

    def __init__(
        self, names: Sequence[str], patterns: Collection[str], first: int = 0, may_grow: bool = False
    ) -> None:
        self.names, self.first = list(names), first or len(names)
        self._patterns, self._may_grow, self._is_fixed = Patterns.of(patterns, names), may_grow, False
        self._known = frozenset(names)
        places, unmatched = _matching(self.names, self._patterns)
        if unmatched and not (places and may_grow):
            raise SettingsError(
                f"no channel matches {short_repr(unmatched[0])}; there are {short_repr(names)}"
            )
        if not places:
            raise SettingsError(
                f"no channel is left after {short_repr(list(patterns))}; there are {short_repr(names)}"
            )
        if len(places) > MAX_USED:
            raise RecordError(
                f"there are {len(places):,} channels; pick at most {MAX_USED:,} with --channels, "
                "or if those are the frames, transpose the table"
            )
        # The patterns, or the channels of a model, that the first frame had nothing for.
        self.awaited = [pattern for pattern in unmatched if pattern in self._patterns.wanted]
        # The patterns that had nothing in it to leave out.
        self.idle = [pattern for pattern in unmatched if pattern in self._patterns.unwanted]
        self.used: list[str] = []
        self._use(places)

    @classmethod
    def of(cls, values: Collection[Any], patterns: Collection[str]) -> Self:
        if not 0 < len(values) <= MAX_VALUES:
            raise RecordError(f"a frame needs from 1 to {MAX_VALUES:,} values; this one has {len(values):,}")
        if not isinstance(values, MAPPINGS):
            return cls(_numbered(len(values)), patterns)
        return cls(_checked(list(values)), patterns, may_grow=not isinstance(values, EveryChannel))

    def follow(self, wanted: Sequence[str], whose: str) -> None:
        """Use just the channels of `wanted`, in its order and in any letter case. Some may be yet to come.

        If the names differ because one side has none, their order is taken on trust.
        """
        self._is_fixed = True
        if self.used == list(wanted):
            return
        ours, theirs = ({name.lower(): name for name in names} for names in (self.used, wanted))
        if lacking := [name for key, name in theirs.items() if key not in ours]:
            if len(self.used) == len(wanted) and (_are_numbered(self.used) or _are_numbered(wanted)):
                self.used = list(wanted)
                return
            is_subset = ours.keys() <= theirs.keys()
            are_picked = len(_matching(lacking, self._patterns)[0]) == len(lacking)
            if not (self._may_grow and is_subset and are_picked):
                raise SettingsError(
                    f"{whose} has {len(wanted):,} channels, and this recording lacks {len(lacking):,} of "
                    f"them: {short_repr(lacking)}; it has {short_repr(self.used)}. Name the channels alike, "
                    "or fit a model to recordings like this one"
                )
        if len(self.used) + len(lacking) > len(theirs):
            extra = [
                name for name in self.used if name is not ours[name.lower()] or name.lower() not in theirs
            ]
            raise SettingsError(
                f"{whose} lacks the channels {short_repr(extra)}; leave them out with --channels"
            )
        self.names += lacking
        self._known, self.awaited = frozenset(self.names), lacking or self.awaited
        self._use([self.names.index(ours.get(key, name)) for key, name in theirs.items()])
        self.used = list(wanted)

    def widened(self, values: Collection[Any]) -> Self:
        """With the names that a frame adds, as far as there is room. If that changes nothing, itself."""
        if type(values) is list or not isinstance(values, MAPPINGS) or self._known.issuperset(values):
            return self
        added = _checked([name for name in values if name not in self._known])
        if len(added) == len(values) and self.names[: self.first] == _numbered(self.first):
            raise RecordError(
                f"this frame names its channels, such as {short_repr(added[0])}, and the first was a list; "
                "write every frame like the first"
            )
        return self._respelled(added, values) if self._is_fixed else self._with(added)

    def read(self, frames: Sequence[Frame]) -> Frames:
        """Names that are not ours are passed over."""
        rows = [self._row(frame.values) for frame in frames]
        try:
            values = np.array(rows, np.float64)
        except (ValueError, TypeError, OverflowError):
            values = np.zeros(0)
        if values.ndim != 2:
            name, value = next(
                pair for row in rows for pair in zip(self.names, row, strict=True) if is_bad(pair[1])
            )
            raise RecordError(f"channel {short_repr(name)} must be a number or null, not {short_repr(value)}")
        refs = [frame.ref for frame in frames]
        times = np.array([frame.time for frame in frames], np.float64)
        return Frames(self._pick(values), times, refs if refs.count(None) < len(refs) else None)

    def read_runs(self, frames: Sequence[Frame]) -> list[tuple[Self, Frames]]:
        """The frames in runs, each with the channels that there are by then."""
        runs: list[tuple[Self, list[Frame]]] = [(self, [])]
        for frame in frames:
            if (channels := runs[-1][0].widened(frame.values)) is not runs[-1][0]:
                runs.append((channels, []))
            runs[-1][1].append(frame)
        return [(channels, channels.read(run)) for channels, run in runs if run]

    @property
    def pack_plain(self) -> Callable[..., bytes]:
        """Packs a frame's numbers if all are plain and used. It raises for any others."""
        return _packer(self._format)

    def read_one(self, frame: Frame) -> bytes:
        """The used channels' values as float64, which is quicker to make and to join than an array."""
        row = self._row(frame.values)
        try:
            if type(row) is list:
                return self.pack_plain(*row)
        except (struct.error, TypeError, OverflowError):
            pass  # A value is missing, or quoted.
        with suppress(ValueError, TypeError, OverflowError):
            if (values := np.array(row, np.float64)).ndim == 1:
                return (values if self._places is None else values.take(self._places)).tobytes()
        return bytes(self.read([frame]).values[0].tobytes())

    def read_packed(self, frames: Sequence[Frame]) -> bytes:
        """What `read_one` gives for each, end to end."""
        pack, read = self.pack_plain, self.read_one
        try:
            return b"".join(
                [pack(*each.values) if type(each.values) is list else read(each) for each in frames]
            )
        except (struct.error, TypeError, OverflowError):
            return b"".join(map(read, frames))

    def read_array(self, values: Any, times: Any) -> Frames:
        """`values` is frame x channel. It is copied, because it is cleaned in place."""
        self._check_width(values.shape[1])
        stamps = checked_times(times, len(values))
        table = np.empty((len(values), len(self.names)))
        table[:, : values.shape[1]], table[:, values.shape[1] :] = values, np.nan
        return Frames(self._pick(table), stamps)

    def _use(self, places: list[int]) -> None:
        self.used = [self.names[place] for place in places]
        self._places = None if places == list(range(len(self.names))) else np.array(places)
        self._format = f"{len(places) if self._places is None else 0}d"

    def _with(self, added: list[str]) -> Self:
        patterns, room = self._patterns, MAX_USED - len(self.used)
        if not (picked := [name for name in added if _is_picked(name, patterns)][:room]):
            return self
        wider = copy(self)
        wider.names, wider._known = self.names + picked, self._known.union(picked)
        places = range(len(self.names)) if self._places is None else self._places.tolist()
        wider._use([*places, *range(len(self.names), len(wider.names))])
        return wider

    def _respelled(self, added: list[str], values: Collection[str]) -> Self:
        """A channel that was awaited may come in another letter case."""
        spellings = {name.lower(): name for name in added}
        names = [
            name if name in values else spellings.get(name.lower(), name) for name in self.names[self.first :]
        ]
        if names == self.names[self.first :]:
            return self
        other = copy(self)
        other.names = self.names[: self.first] + names
        other._known = frozenset(other.names)
        return other

    def _row(self, values: Any) -> Any:
        if type(values) is list or not isinstance(values, MAPPINGS):
            if len(values) == len(self.names):
                return values
            self._check_width(len(values))
            return [*values, *[None] * (len(self.names) - self.first)]
        if list(values) == self.names:
            return list(values.values())
        return list(map(values.get, self.names))

    def _check_width(self, width: int) -> None:
        if width not in (self.first, len(self.names)):
            raise RecordError(
                f"this frame has {width:,} values and the stream has {len(self.names):,} channels; "
                "give every channel a value, or null"
            )

    def _pick(self, values: Floats) -> Floats:
        return values if self._places is None else values.take(self._places, axis=1)


@lru_cache(64)
def _packer(format: str) -> Callable[..., bytes]:
    return struct.Struct(format).pack


def _numbered(count: int) -> list[str]:
    return [f"ch{number + 1}" for number in range(count)]


def numbered_markers(count: int, axes: int) -> list[str]:
    return [f"marker{number + 1}.{axis}" for number in range(count) for axis in "xyz"[:axes]]


def _are_numbered(names: Sequence[str]) -> bool:
    return list(names) in (_numbered(len(names)), *(numbered_markers(len(names) // n, n) for n in (2, 3)))


def _checked(names: list[Any]) -> list[str]:
    for name in names:
        if not isinstance(name, str) or len(name) > MAX_NAME_CHARACTERS:
            raise RecordError(
                f"a channel's name must be a string of at most {MAX_NAME_CHARACTERS} characters, "
                f"not {short_repr(name)}"
            )
    return names


def _matching(names: Sequence[str], patterns: Patterns) -> tuple[list[int], list[str]]:
    """The places of the names that are picked, and the patterns that match none.

    >>> _matching(["Thumb", "Index", "Mat[1]"], Patterns(("th*", "mat[1]"), ()))
    ([0, 2], [])
    >>> _matching(["Hand.x", "Hand.y", "Handle.x"], Patterns(("hand", "foot"), ("!*.y",)))
    ([0], ['foot'])
    """
    lowered = [name.lower() for name in names]

    def matches(pattern: str) -> set[int]:
        return {
            place
            for place, name in enumerate(lowered)
            if pattern in (name, name.rpartition(".")[0]) or fnmatchcase(name, pattern)
        }

    wanted = {pattern: matches(pattern.lower()) for pattern in patterns.wanted}
    unwanted = {pattern: matches(pattern[1:].strip().lower() or pattern) for pattern in patterns.unwanted}
    places = set().union(*wanted.values()) if wanted else set(range(len(names)))
    unmatched = [pattern for pattern, found in (wanted | unwanted).items() if not found]
    return sorted(places.difference(*unwanted.values())), unmatched


@lru_cache(MAX_VALUES)
def _is_picked(name: str, patterns: Patterns) -> bool:
    """A late name that is not picked is not kept either, so it is asked about with every frame."""
    return bool(_matching([name], patterns)[0])


def checked_times(times: Any, count: int) -> Floats:
    """Those of so many frames, with NaN for unknown."""
    try:
        stamps = np.full(count, np.nan) if times is None else _seconds(np.asarray(times))
    except (ValueError, TypeError, OverflowError):
        stamps = np.array(np.nan)
    if stamps.shape != (count,) or (abs(stamps) >= MAX_STAMP).any():
        raise RecordError(f"times must be {count:,} numbers of seconds, each below {MAX_SECONDS:g}")
    return stamps


def _seconds(times: Any) -> Floats:
    """A plain cast would take NumPy's dates and durations for their ticks."""
    if times.dtype.kind == "M":
        times = times - np.datetime64(0, "s")
    if times.dtype.kind == "m":
        times = times / np.timedelta64(1, "s")
    return np.array(times, np.float64)


def is_bad(value: object) -> bool:
    try:
        return np.array(value, np.float64).ndim > 0
    except (ValueError, TypeError, OverflowError):
        return True
