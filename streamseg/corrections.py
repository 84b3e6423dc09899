"""What a person has said of one recording's boundaries, and how the filter is conditioned on it.

A split makes the hazard 1 at its unit, and a merge makes it 0 around the boundary. Lengths are in L.
"""

import math
from reprlib import repr as short_repr

import numpy as np

from streamseg.arrays import Floats
from streamseg.errors import RecordError
from streamseg.inference.places import Smoothed
from streamseg.inference.smc import Sampler

MAX_TITLE = 200
# A merge means a boundary that is at most this far off, since that may have moved. No switch lies so near.
NEAR = 0.15
# The posterior of a clear change would only move to the edge of that, so no alert is this near either.
QUIET = 0.3
# Short of certainty, which would leave a filter with labels nothing to normalise.
_CERTAIN_ODDS = 1e12
_MOST_MERGES = 100


class Corrections:
    def __init__(self) -> None:
        # The records at which a split waits for its unit, in rising order.
        self.splits: list[int] = []
        # The positions of the latest boundaries that were none.
        self.merges: list[float] = []

    def impose(self, sampler: Sampler, unit: int) -> None:
        sampler.odds.between(unit, unit + 1)[:] = _CERTAIN_ODDS

    def forbid(self, sampler: Sampler, position: float) -> None:
        self.merges = [*self.merges, position][-_MOST_MERGES:]
        odds = sampler.odds.values
        odds[self._is_within(NEAR, sampler.positions.values) & (odds < _CERTAIN_ODDS)] = 0.0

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

    def _is_within(self, distance: float, positions: Floats) -> np.ndarray:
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
