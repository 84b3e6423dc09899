"""One sampler's run: what it has drawn so far, and whether several runs agree."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from streamseg.arrays import Floats
from streamseg.offline.corpus import Sampler

# A chain's log probability is taken about this often in all, since that costs as much as a sweep.
_SCORES = 200


class Chain:
    """The first half of its iterations is burn-in."""

    def __init__(self, sampler: Sampler, iterations: int) -> None:
        self.sampler, self._iterations = sampler, iterations
        self.done = 0
        self.sums = np.zeros(len(sampler.switches))
        self.scores: list[float] = []

    @property
    def probabilities(self) -> Floats:
        return self.sums / (self.done - self._iterations // 2)

    def advanced(self, iterations: int) -> Self:
        """It returns itself, so that it can do this in another process."""
        burn_in, stride = self._iterations // 2, max(self._iterations // 2 // _SCORES, 1)
        for done in range(self.done, min(self.done + iterations, self._iterations)):
            # The last fifth of the burn-in is spent on the posterior itself.
            probabilities = self.sampler.iterate(min(done / (0.8 * burn_in), 1.0) if burn_in else 1.0)
            if done >= burn_in:
                self.sums += probabilities
                if (done - burn_in) % stride == 0:
                    self.scores.append(self.sampler.log_probability())
            self.done = done + 1
        return self


def split_r_hat(traces: Sequence[Sequence[float]]) -> float | None:
    """Gelman and Rubin's ratio of all variation to that within each half of each trace; None if too short.

    >>> round(split_r_hat([[1, 2, 1, 2], [11, 12, 11, 12]]), 1)
    8.2
    """
    length = min(map(len, traces)) // 2
    if length < 2:
        return None
    halves = np.array([half for trace in traces for half in (trace[:length], trace[-length:])])
    within, between = halves.var(axis=1, ddof=1).mean(), halves.mean(axis=1).var(ddof=1)
    if not within:
        return None if between else 1.0
    return float(np.sqrt((length - 1) / length + between / within))
