"""How quick a stream's movement is beside a block. Slow movement says the same thing in block after block.

Both measures are the share of a change over a longer lag that is already there after a shorter one. `tempo`
nears 1 when cycles last only a few blocks, and `jitter` when even the ticks of one block are unrelated.
"""

import numpy as np

from streamseg.arrays import Floats, Floats32, Ints, Series, inserted
from streamseg.kernels import kernel
from streamseg.motion.blocks import TICKS
from streamseg.motion.measures import LEVEL, Measured

JITTER, TEMPO = range(2)
# In ticks, and in blocks.
_LAGS, _MEMORY = (3, 12, 72), 100
_SLOWEST = 0.03


class Tempo:
    def __init__(self, width: int) -> None:
        # Block x (JITTER, TEMPO), and for each feature and lag a fading sum of squared changes.
        self.values = Series(np.float64, 2)
        self.changes = np.zeros((width, len(_LAGS)))

    def widen(self, places: Ints) -> None:
        self.changes = inserted(self.changes, places, 0.0, 0)

    def observe(self, blocks: Measured) -> Floats:
        values = self.values.grow(len(blocks.gains))
        _observe(*blocks, self.changes, values)
        return values


@kernel
def _observe(ticks: Floats32, end: int, gains: Floats32, changes: Floats, values: Floats) -> None:
    for block in range(len(gains)):
        first, count = end - (len(gains) - block) * TICKS, 0
        values[block, JITTER] = values[block, TEMPO] = 0.0
        for feature in range(len(ticks)):
            if not gains[block, LEVEL, feature]:
                continue
            for place, lag in enumerate(_LAGS):
                total = changes[feature, place] * (1 - 1 / _MEMORY)
                for tick in range(first, first + TICKS):
                    total += np.float64(ticks[feature, tick] - ticks[feature, max(tick - lag, 0)]) ** 2
                changes[feature, place] = total
            if changes[feature, 1] and changes[feature, 2]:
                count += 1
                for measure in (JITTER, TEMPO):
                    values[block, measure] += min(
                        changes[feature, measure] / changes[feature, measure + 1], 1.0
                    )
        for measure in (JITTER, TEMPO):
            values[block, measure] = max(values[block, measure] / count, _SLOWEST) if count else 1.0
