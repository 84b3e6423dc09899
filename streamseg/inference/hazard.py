"""The hazard: the prior chance of a switch at a unit, from the typical length, cues, and a segment's age.

Cues say where switches are likelier, not how many there are: that is for L to say. So a unit's score is
measured against the stream's own recent scores. A chatty or formal kind of meeting, long turns, or a missing
field then leave the expected number of switches alone. Lengths and ages are in L.
"""

import math
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.elementary import exp
from streamseg.kernels import jitable

# Cue scores are compared with those of the last few L, and at first with this many neutral units.
_CUE_MEMORY, _NEUTRAL_UNITS = 10.0, 10.0
_MAX_RATE = 5.0

# The controller remembers alerts for so long. It starts from so many, raised and expected alike.
_ALERT_MEMORY, _PRIOR_ALERTS = 15.0, 2.0
# Alerts grow about as the root of the hazard.
_GAIN = 2.0
# A long stretch on one subject must not be cut up by force.
_MAX_MULTIPLIER = 3.0
# Openings are short, so a stream starts with an extra hazard, which decays over this length.
_OPENING_EXCESS, _OPENING_LENGTH = 1.7, 1.5


class Ramp(NamedTuple):
    """A segment of age x ends with its odds multiplied by (1 - exp(-rate * x)) ** power.

    With an infinite rate, age makes no difference.
    """

    rate: float
    power: int = 1


class HazardControl:
    """Makes L mean what it says: a stream that gets too few alerts expects more switches, and the reverse.

    >>> control = HazardControl()
    >>> control.count(now=1_000.0, alerts=20)
    >>> control.multiplier(target=0.6), control.multiplier(target=10), control.multiplier(target=0)
    (0.25, 3.0, 1.0)
    """

    def __init__(self) -> None:
        # The last two decay with age.
        self.now = self.elapsed = self.alerts = 0.0

    def count(self, now: float, alerts: int) -> None:
        kept = math.exp((self.now - now) / _ALERT_MEMORY)
        self.elapsed = kept * self.elapsed + (1 - kept) * _ALERT_MEMORY
        self.alerts = kept * self.alerts + alerts
        self.now = now

    def multiplier(self, target: float) -> float:
        """The factor on the hazard, for `target` alerts in an L. With 0 there is no control."""
        if not target:
            return 1.0
        shortfall = (target * self.elapsed + _PRIOR_ALERTS) / (self.alerts + _PRIOR_ALERTS)
        opening = 1 + _OPENING_EXCESS * math.exp(-self.now / _OPENING_LENGTH)
        return min(opening * math.pow(shortfall, _GAIN), _MAX_MULTIPLIER)


@jitable
def fill_odds(new: Floats, rate: float, sums: Floats, odds: Floats) -> None:
    """The odds of a switch at each of the next units, from its row of position, size and cue score.

    `rate` is in switches an L. `sums` holds decaying sums over recent units: their number, sizes and cues.
    """
    units, distance, strengths = sums[0], sums[1], sums[2]
    for unit in range(len(new)):
        size, strength = min(new[unit, 1], 1.0), np.exp(new[unit, 2])
        kept = 1 - size / _CUE_MEMORY
        units, distance, strengths = units * kept + 1, distance * kept + size, strengths * kept + strength
        usual = (strengths + _NEUTRAL_UNITS) / (units + _NEUTRAL_UNITS)
        odds[unit] = np.expm1(min(rate * distance / units * strength / usual, _MAX_RATE))
    sums[0], sums[1], sums[2] = units, distance, strengths


def offline_odds(sizes: Floats, scores: Floats, rate: float) -> Floats:
    """As `fill_odds`, with cues measured against those of the whole recording."""
    strengths = np.exp(scores)
    rates = rate * sizes.clip(max=1.0).sum() * strengths / strengths.sum()
    return np.asarray(np.expm1(rates.clip(max=_MAX_RATE)))


@jitable
def fill_hazards(
    odds: Floats, positions: Floats, first: int, starts: Ints, ramp: Ramp, hazards: Floats
) -> None:
    """The chance that each particle's segment ends at each unit of a batch, as unit x particle.

    `odds` and `positions` run from unit `first`. The last particles start at the batch's units.
    """
    units, particles = hazards.shape
    # Each particle's exp(-rate * age), carried from unit to unit to spare an exponential for every pair.
    youth, begin = np.zeros(particles), starts[particles - units] - first
    for row in range(units):
        elders, unit = particles - units + row, begin + row
        if ramp.rate < np.inf and row:
            youth[elders - 1], decay = 1.0, np.exp(-ramp.rate * (positions[unit] - positions[unit - 1]))
            for particle in range(elders):
                youth[particle] *= decay
        for particle in range(elders if ramp.rate < np.inf and not row else 0):
            youth[particle] = exp(
                -ramp.rate * (positions[unit] - positions[max(starts[particle] - first, 0)])
            )
        ramped = hazards[row, :elders]
        for particle in range(elders):
            ramped[particle] = odds[unit]
        for _ in range(ramp.power):
            for particle in range(elders):
                ramped[particle] *= 1 - youth[particle]
        for particle in range(elders):
            ramped[particle] /= 1 + ramped[particle]
