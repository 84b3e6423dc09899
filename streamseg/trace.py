"""Each unit's last word: its probability of a boundary once smoothing has left it, and the mixture there."""

from collections.abc import Callable, Iterator

import numpy as np

from streamseg.arrays import Floats
from streamseg.events import Origin, TracePoint


class Trace:
    SAVED = ("first", "probabilities", "starts")

    def __init__(self) -> None:
        # The latest smoothed probabilities, from unit `first` on, and the starts of their segments.
        self.first = 0
        self.probabilities: Floats = np.zeros(0)
        self.starts = [0]

    def leaving(
        self, before: int, origin: Callable[[int], Origin], mixture: Callable[[int, int], tuple[float, ...]]
    ) -> Iterator[TracePoint]:
        """The points of the units that were smoothed last time and lie before `before`."""
        for unit, probability in zip(range(self.first, before), self.probabilities.tolist(), strict=False):
            start, place = max(start for start in self.starts if start <= unit), origin(unit)
            yield TracePoint(place.index, place.time, min(probability, 1.0), mixture(start, unit + 1))

    def renew(self, first: int, probabilities: Floats) -> None:
        self.first, self.probabilities = first, probabilities
        while len(self.starts) > 1 and self.starts[1] <= first:
            del self.starts[0]
