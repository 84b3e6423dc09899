from itertools import combinations, pairwise

import numpy as np
import pytest

from streamseg.offline.partition import Steps, best_cuts
from streamseg.offline.peaks import spans_of


def gain_of(cuts, gains, spans):
    low, high = spans
    claims = np.minimum(high - low, 1)
    shared = [max(claims[one] + claims[other] - (high[other] - low[one]), 0) for one, other in pairwise(cuts)]
    return gains[list(cuts)].sum() - sum(shared)


def enumerated(gains, spans, edges, least, most, fixed, count):
    """The greatest gain of any allowed cuts."""
    units, given = len(gains), {0, *fixed, len(gains)}

    def is_allowed(begin, end):
        length = edges[end] - edges[begin]
        return (length >= least or {begin, end} <= given) and (length <= most or end == begin + 1)

    return max(
        (
            gain_of(cuts, gains, spans)
            for size in (range(units) if count is None else [count])
            for cuts in combinations(range(1, units), size)
            if set(fixed) <= set(cuts) and all(is_allowed(*each) for each in pairwise([0, *cuts, units]))
        ),
        default=-np.inf,
    )


@pytest.mark.parametrize("count", [None, 0, 1, 3])
def test_the_cuts_are_the_best_that_are_allowed(count):
    random, found = np.random.default_rng(0), 0
    for _ in range(150):
        units = random.integers(1, 9)
        gains = np.where(random.random(units) < 0.1, -np.inf, random.normal(size=units))
        edges = np.append(0, random.integers(4, size=units).cumsum()).astype(float)
        least, most, fixed = (
            random.integers(4),
            random.integers(3, 14),
            np.flatnonzero(random.random(units) < 0.1),
        )
        fixed = fixed[fixed > 0]
        spans = spans_of(edges[:-1], random.random(units), random.integers(4))
        cuts = best_cuts(
            gains, spans, Steps.free(units).at_least(edges, least).at_most(edges, most).through(fixed), count
        )
        best = enumerated(gains, spans, edges, least, most, fixed.tolist(), count)
        assert (cuts is None) == (best == -np.inf)
        if cuts is not None:
            found += 1
            assert gain_of(cuts, gains, spans) == pytest.approx(best)
            assert count in (None, len(cuts))
    assert found > 20
