"""The cuts of a recording with the greatest sum of gains, by dynamic programming.

A cut at unit i begins a segment there. Edge 0 is the recording's start, and the last edge its end.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Floats, Ints
from streamseg.kernels import kernel


class Steps(NamedTuple):
    """For each edge, the first and the last edge at which a segment that ends there may start. Both rise."""

    first: Ints
    last: Ints

    @classmethod
    def free(cls, units: int) -> "Steps":
        return cls(np.zeros(units + 1, np.int64), np.arange(-1, units))

    def at_least(self, edges: Floats, length: float) -> "Steps":
        """`edges` says where each lies, in any measure."""
        return self._replace(last=np.minimum(self.last, edges.searchsorted(edges - length, "right") - 1))

    def at_most(self, edges: Floats, length: float) -> "Steps":
        """One unit may be longer, since it cannot be cut."""
        first = np.minimum(edges.searchsorted(edges - length), np.arange(-1, len(edges) - 1))
        return self._replace(first=np.maximum(self.first, first))

    def through(self, cuts: Ints) -> "Steps":
        """With these cuts made. No segment between two of them, or an end, is too short."""
        fixed, edges = np.unique([0, *cuts, len(self.first) - 1]), np.arange(len(self.first))
        before = fixed[(fixed.searchsorted(edges) - 1).clip(0)]
        last = np.where(np.isin(edges, fixed[1:]), np.maximum(self.last, before), self.last)
        return Steps(np.maximum(self.first, before), np.maximum.accumulate(last))


def best_cuts(gains: Floats, spans: Floats, steps: Steps, count: int | None) -> Ints | None:
    """Exactly `count` cuts, or any number; or None if the steps allow none such. `gains` may be -inf.

    `spans` is 2 x unit: the posterior before each one's neighbourhood, and up to the end of that. Two cuts
    in a row lose the posterior that both claim, and each claims at most 1.
    """
    edges = len(gains) + 1
    parents = np.zeros((1 if count is None else count + 1, edges), np.int32)
    gains, totals = np.append(gains, 0.0), np.append(0.0, np.full(edges - 1, -np.inf))
    # The start and the end claim nothing.
    low, high = (np.concatenate([each[:1] * 0, each[1:], spans[1, -1:]]) for each in spans)
    given = gains, low, high, steps.first, steps.last
    for row in parents:
        earlier, totals = totals, totals if count is None else np.full(edges, -np.inf)
        _extend(given, earlier, totals, row)
    if totals[-1] == -np.inf:
        return None
    cuts = [edges - 1]
    while cuts[-1]:
        cuts.append(parents.item(max(len(parents) - len(cuts), 0), cuts[-1]))
    return np.array(cuts[-2:0:-1], np.int64)


@kernel
def _extend(
    given: tuple[Floats, Floats, Floats, Ints, Ints],
    earlier: Floats,
    totals: Floats,
    parents: NDArray[np.int32],
) -> None:
    """The best total of a path to each edge with one step after `earlier`, which may be `totals` itself."""
    gains, low, high, first, last = given
    # Of the edges whose neighbourhoods lie wholly behind, those that may yet be best, the best first.
    queue, head, tail, entered = np.empty(len(gains), np.int64), 0, 0, 0
    for edge in range(1, len(gains)):
        while entered <= last[edge] and high[entered] <= low[edge]:
            while tail > head and earlier[queue[tail - 1]] < earlier[entered]:
                tail -= 1
            queue[tail], tail, entered = entered, tail + 1, entered + 1
        while head < tail and queue[head] < first[edge]:
            head += 1
        best, claim = -np.inf, min(high[edge] - low[edge], 1.0)
        if head < tail:
            best, parents[edge] = earlier[queue[head]], queue[head]
        for parent in range(max(entered, first[edge]), last[edge] + 1):
            shared = max(claim + min(high[parent] - low[parent], 1.0) - (high[edge] - low[parent]), 0.0)
            if earlier[parent] - shared > best:
                best, parents[edge] = earlier[parent] - shared, parent
        totals[edge] = best + gains[edge]
