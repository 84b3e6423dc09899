"""The chance of a switch before a unit is heard: from the typical length, its cues, and a segment's age."""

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

    A segment of age x ends with its odds multiplied by (1 - exp(-maturing * x)) ** patience.
    """

    SAVED = ("sums",)

    def __init__(self, switches_per_length: float, maturing: float, patience: int = 1) -> None:
        self._switches_per_length = switches_per_length
        self.maturing, self._patience = maturing, patience
        # Fading sums over the recent units: their number, their sizes and their cues' strengths.
        self.sums = np.zeros(3)

    def odds(self, sizes: Floats, scores: Floats, pace: float = 1.0) -> Floats:
        """The odds of a switch at each of the next units, from its size in L and its cues' log score."""
        return _odds(sizes, scores, pace * self._switches_per_length, self.sums)

    def hazards(self, odds: Floats, positions: Floats, starts: Ints) -> Floats:
        """The chance that each particle's segment ends at each unit of a batch, as unit x particle.

        `odds` covers the batch. `positions` runs from the unit that `starts` count from to the batch's end.
        """
        return _hazards(odds, positions, starts, self.maturing, self._patience)


def odds_in_hindsight(sizes: Floats, scores: Floats, switches_per_length: float) -> Floats:
    """As `SwitchPrior.odds`, with cues measured against those of the whole recording."""
    strengths = np.exp(scores)
    rates = switches_per_length * sizes.clip(max=1.0).sum() * strengths / strengths.sum()
    return np.asarray(np.expm1(rates.clip(max=_MAX_RATE)))


@kernel
def _odds(sizes: Floats, scores: Floats, switches_per_length: float, sums: Floats) -> Floats:
    odds = np.zeros(len(sizes))
    units, distance, strengths = sums[0], sums[1], sums[2]
    for unit in range(len(sizes)):
        size, strength = min(sizes[unit], 1.0), np.exp(scores[unit])
        kept = 1 - size / _MEMORY
        units, distance, strengths = units * kept + 1, distance * kept + size, strengths * kept + strength
        usual = (strengths + _NEUTRAL_UNITS) / (units + _NEUTRAL_UNITS)
        odds[unit] = np.expm1(min(switches_per_length * distance / units * strength / usual, _MAX_RATE))
    sums[0], sums[1], sums[2] = units, distance, strengths
    return odds


@kernel
def _hazards(odds: Floats, positions: Floats, starts: Ints, maturing: float, patience: int) -> Floats:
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
            mature_odds = odds[unit - begin] * (
                (1 - youth[particle]) ** patience if maturing < np.inf else 1.0
            )
            hazards[unit - begin, particle] = mature_odds / (1 + mature_odds)
    return hazards
