"""The ranking against merging the slow way, with every factor worked out afresh at each step."""

import math

import numpy as np
import pytest

from corpora import urn_chance
from streamseg.offline.merging import rank_by_merging


def test_matches_merging_the_slow_way():
    random = np.random.default_rng(0)
    offsets = 5 + np.append(0, random.integers(2, 7, size=20)).cumsum()
    draws = list(random.choice(3, (2, offsets[-1] + 4), p=[0.6, 0.3, 0.1]).astype(np.int8))
    candidates = [7, 2, 19, 3, 11, 12, 16]

    def evidence(begin, end):
        return np.mean([math.log(urn_chance(draw[offsets[begin] : offsets[end]], 3, 0.4)) for draw in draws])

    edges, units, factors = [0, *sorted(candidates), 20], [], []
    while len(edges) > 2:
        factor, unit = min(
            (evidence(begin, unit) + evidence(unit, end) - evidence(begin, end), unit)
            for begin, unit, end in zip(edges, edges[1:], edges[2:], strict=False)
        )
        edges.remove(unit)
        units.insert(0, unit)
        factors.insert(0, max([factor, *factors]))
    ranked = rank_by_merging(offsets, np.array(candidates), draws, 3, 0.4)
    assert ranked.units.tolist() == units
    assert ranked.strengths == pytest.approx(factors)


def test_no_candidates_and_no_tokens():
    empty = [np.zeros(0, np.int8)]
    assert rank_by_merging(np.zeros(4, int), np.zeros(0, int), empty, 2).units.tolist() == []
    assert rank_by_merging(np.zeros(4, int), np.array([1, 2]), empty, 2).strengths.tolist() == [0, 0]
