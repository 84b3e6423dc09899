"""What a person has said of one recording's boundaries, and how the filter is conditioned on it.

A split makes the hazard 1 at its unit, and a merge makes it 0 around the boundary. Lengths are in L.
"""

import math
from collections.abc import Iterator
from reprlib import repr as short_repr

import numpy as np

from streamseg.arrays import Flags, Floats
from streamseg.emitter import Emitter, Header, Stream
from streamseg.errors import RecordError
from streamseg.events import Event, Origin
from streamseg.inference.places import Smoothed
from streamseg.inference.smc import Sampler
from streamseg.levels import Level

MAX_TITLE = 200
# A merge means a boundary that is at most this far off, since that may have moved. No switch lies so near.
NEAR = 0.15
# The posterior of a clear change would only move to the edge of that, so no alert is this near either.
QUIET = 0.3
# Short of certainty, which would leave a filter with labels nothing to normalise.
_CERTAIN_ODDS = 1e12
_MOST_MERGES = 100


class Corrections:
    """Whatever changes the `sampler`'s odds leaves it to the caller to filter the window again."""

    def __init__(self, stream: Stream, emitter: Emitter, level: Level) -> None:
        self._stream, self._emitter, self._level = stream, emitter, level
        # The records at which a split waits for its unit, in rising order.
        self.splits: list[int] = []
        # The positions of the latest boundaries that were none.
        self.merges: list[float] = []

    def split(self, index: int) -> None:
        """It waits for `impose`."""
        if any(index == start for start, _ in self._emitter.confirmed):
            return
        if index < (first := max(self._level.open_from, self._emitter.start_index + 1)):
            raise RecordError(f"the segments before record {first:,} are final, so it is too late to split")
        self.splits = sorted({*self.splits, index})

    def impose(self, sampler: Sampler) -> Iterator[Origin]:
        """The splits whose units the filter has by now."""
        stream = self._stream
        while self.splits and stream.end and stream.record_at(stream.end - 1) >= self.splits[0]:
            origin = stream.origin_at(index := self.splits.pop(0))
            self._emitter.move_title(index, origin.index)
            if origin.index > self._emitter.start_index:
                unit = stream.unit_at(origin.index)
                sampler.odds.between(unit, unit + 1)[:] = _CERTAIN_ODDS
                yield origin

    def merge(self, header: Header, index: int | None, sampler: Sampler) -> list[Event]:
        """Take back the boundary that is nearest this record, or the last."""
        if self.splits and index in (None, *self.splits):
            self.splits.remove(self.splits[-1] if index is None else index)
            return []
        stream, wanted = self._stream, header[1] if index is None else index
        ids = {origin.index: id for id, origin in self._level.unconfirmed().items()}
        times = dict(self._emitter.confirmed[1:])
        if (start := min([*ids, *times], key=lambda each: abs(each - wanted), default=None)) is None:
            raise RecordError("there is no boundary to take back")
        is_kept = min(start, wanted) >= stream.record_at(stream.first_kept)
        position, meant = (stream.position(stream.unit_at(each)) for each in (start, wanted))
        if index not in (None, start) and not (is_kept and abs(position - meant) <= NEAR):
            raise RecordError(f"no boundary is at record {wanted:,}; the nearest is at {start:,}")
        if is_kept:
            self.merges, odds = [*self.merges, position][-_MOST_MERGES:], sampler.odds.values
            odds[self._is_within(NEAR, sampler.positions.values) & (odds < _CERTAIN_ODDS)] = 0.0
        if start in ids:
            return [self._level.retract(header, ids[start])]
        return [self._emitter.merge(header, (start, times[start]))]

    def rename(self, header: Header, title: str, index: int | None) -> Event:
        if index is None:
            latest = self._level.latest
            index = max([latest.index if latest else self._emitter.start_index, *self.splits])
        return self._emitter.rename(header, index, title)

    def condition(self, units: Floats) -> Floats:
        """New units, each a row of its position, size and cue score."""
        if self.merges:
            units[self._is_within(NEAR, units[:, 0]), 2] = -math.inf
        return units

    def quieten(self, smoothed: Smoothed) -> Smoothed:
        if self.merges:
            _, positions, posterior, _ = smoothed
            posterior[self._is_within(QUIET, positions[: len(posterior)])] = 0.0
        return smoothed

    def rescale(self, growth: float) -> None:
        """Positions count in an L that is so many times as long."""
        self.merges = [position / growth for position in self.merges]

    def _is_within(self, distance: float, positions: Floats) -> Flags:
        return np.asarray((abs(positions[:, None] - self.merges) <= distance).any(axis=1))


def checked_index(index: object, seen: int) -> int | None:
    if index is None:
        return None
    if isinstance(index, bool) or not isinstance(index, int | np.integer) or not 0 <= index <= seen:
        raise RecordError(f"index must be a whole number from 0 to {seen:,}, not {short_repr(index)}")
    return int(index)


def checked_title(title: object) -> str:
    r"""
    >>> checked_title(" The\n roof ")
    'The roof'
    """
    if not (isinstance(title, str) and 0 < len(line := " ".join(title.split())) <= MAX_TITLE):
        raise RecordError(f"title must be text of 1 to {MAX_TITLE} characters, not {short_repr(title)}")
    return line.encode(errors="replace").decode()
