"""The chance of a switch before a unit is heard: from the typical length, its cues, and a segment's age."""

import math
from collections.abc import Iterable

import numpy as np

from streamseg.arrays import Floats, Ints, kernel

# Cue scores are compared with those of the last few L, and at first with this many neutral units.
_MEMORY = 10.0
_NEUTRAL_UNITS = 10.0
_MAX_RATE = 5.0


class SwitchPrior:
    """Cues say where switches are likelier, not how many there are: that is for L to say.

    So a unit's score is measured against the stream's own recent scores. A chatty or formal kind of
    meeting, long turns, or a missing field then leave the expected number of switches alone.
    """

    SAVED = ("units", "distance", "strength")

    def __init__(self, switches_per_length: float, maturing: float) -> None:
        self._switches_per_length = switches_per_length
        self._maturing = maturing
        self.units = self.distance = self.strength = 0.0

    def odds(self, sizes: Iterable[float], scores: Iterable[float]) -> list[float]:
        """The odds of a switch at each of the next units, from its size in L and its cues' log score."""
        odds = []
        for size, score in zip(sizes, scores, strict=True):
            size, strength = min(size, 1.0), math.exp(score)
            kept = 1 - size / _MEMORY
            self.units = self.units * kept + 1
            self.distance = self.distance * kept + size
            self.strength = self.strength * kept + strength
            usual = (self.strength + _NEUTRAL_UNITS) / (self.units + _NEUTRAL_UNITS)
            rate = self._switches_per_length * self.distance / self.units * strength / usual
            odds.append(math.expm1(min(rate, _MAX_RATE)))
        return odds

    def hazards(self, odds: Floats, positions: Floats, starts: Ints) -> Floats:
        """The chance that each particle's segment ends at each unit of a batch, as unit x particle.

        `odds` covers the batch. `positions` runs from the unit that `starts` count from to the batch's end.
        """
        return _hazards(odds, positions, starts, self._maturing)


@kernel
def _hazards(odds: Floats, positions: Floats, starts: Ints, maturing: float) -> Floats:
    hazards = np.zeros((len(odds), len(starts)))
    # exp(-maturing * age), carried from unit to unit to spare an exponential for every pair.
    youth = np.zeros(len(starts))
    begin = len(positions) - len(odds)
    for unit in range(begin, len(positions)):
        elders = len(starts) - len(positions) + unit
        fresh = 0
        if unit > begin:
            fresh = elders - 1
            decay = np.exp(-maturing * (positions[unit] - positions[unit - 1]))
            for particle in range(fresh):
                youth[particle] *= decay
        for particle in range(fresh, elders):
            youth[particle] = np.exp(-maturing * (positions[unit] - positions[max(starts[particle], 0)]))
        for particle in range(elders):
            # A segment that is over at once is unlikely; an infinite `maturing` forgets that.
            mature_odds = odds[unit - begin] * (1 - youth[particle] if maturing < np.inf else 1.0)
            hazards[unit - begin, particle] = mature_odds / (1 + mature_odds)
    return hazards
