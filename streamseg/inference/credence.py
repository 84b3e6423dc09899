"""From the filter's probability of a switch in text to the chance that people would mark a boundary there."""

import math
from typing import NamedTuple

# A boundary in text is right if a true one lies within so many words of it.
NEAR_WORDS = 100.0


class Credence(NamedTuple):
    """People mark the share `marked` of switches. `luck` is the chance that any place at all is right.

    >>> Credence(marked=0.5).of(1.0), Credence(marked=0.5, luck=0.5).of(0.5)
    (0.5, 0.625)
    """

    marked: float = 1.0
    luck: float = 0.0

    def at_length(self, words: float) -> "Credence":
        """Where L is very short, every place would be near a boundary, so near is at most L/2."""
        return self._replace(luck=-math.expm1(-min(2 * NEAR_WORDS / words, 1.0)))

    def of(self, probability: float) -> float:
        return self.luck + (1 - self.luck) * self.marked * probability
