"""From the filter's probability to the chance that a boundary is right. For text, the filter is too sure."""

import math
from typing import NamedTuple

# A boundary in text is right if a true one lies within so many words of it.
NEAR_WORDS = 100.0
_SUREST = 1e-6


class Credence(NamedTuple):
    """A line in log odds. `luck` is the chance that a place picked blindly is right.

    >>> round(Credence(slope=0.5).of(0.9), 2), round(Credence(luck=0.5).of(0.2), 2)
    (0.75, 0.6)
    """

    slope: float = 1.0
    shift: float = 0.0
    luck: float = 0.0

    def at_length(self, words: float) -> "Credence":
        return self._replace(luck=-math.expm1(-2 * NEAR_WORDS / words))

    def of(self, probability: float) -> float:
        probability = min(max(probability, _SUREST), 1 - _SUREST)
        odds = math.exp(self.shift + self.slope * math.log(probability / (1 - probability)))
        return 1 - (1 - self.luck) / (1 + odds)
