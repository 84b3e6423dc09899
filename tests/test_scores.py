from itertools import pairwise, permutations

import numpy as np
import pytest
import segeval
from hypothesis import given
from hypothesis import strategies as st

from streamseg import Boundary, Utterance
from streamseg.evaluation.report import Labelled, report
from streamseg.evaluation.scores import Reference, covering, evenly_spaced, matches, pk, score, window_diff

RECORDS = 60
boundary_lists = st.sets(st.integers(1, RECORDS - 1), min_size=1, max_size=5).map(sorted)


def reference(boundaries):
    return Reference(boundaries, np.arange(RECORDS + 1) * 20.0)


@given(boundary_lists, boundary_lists)
def test_pk_and_window_diff_agree_with_segeval(true, found):
    masses = [[end - begin for begin, end in pairwise([0, *each, RECORDS])] for each in (found, true)]
    assert pk(reference(true), found) == pytest.approx(100 * float(segeval.pk(*masses)))
    assert window_diff(reference(true), found) == pytest.approx(100 * float(segeval.window_diff(*masses)))


@given(boundary_lists, boundary_lists)
def test_matching_is_the_best_one_to_one(true, found):
    few, many = sorted([true, found], key=len)
    best = max(sum(abs(a - b) <= 5 for a, b in zip(few, order, strict=False)) for order in permutations(many))
    assert matches(reference(true), found) == best


@given(boundary_lists, boundary_lists)
def test_covering_is_the_weighted_best_overlap(true, found):
    true_sets, found_sets = (
        [set(range(*pair)) for pair in pairwise([0, *each, RECORDS])] for each in (true, found)
    )
    best = [len(one) * max(len(one & other) / len(one | other) for other in found_sets) for one in true_sets]
    assert covering(reference(true), found) == pytest.approx(sum(best) / RECORDS)


def test_motion_matches_within_a_second_and_takes_the_mean_over_recordings():
    references = [Reference(true, np.arange(RECORDS + 1) / 10, "seconds") for true in ([20], [10, 30, 50])]
    assert score(references, [[30], [41]]).f1 == (1 + 0.5) / 2
    assert score(references, [[31], []]).f1 == 0


def test_even_spacing_knows_only_the_count():
    assert evenly_spaced(reference([3, 4])) == [20, 40]


def test_alerts_are_scored_where_first_placed_and_unbroken_recordings_apart():
    def event(kind, index, seen):
        blank = dict.fromkeys(
            ["stream", "seq", "id", "time", "ref", "quote", "probability", "keywords", "topics"]
        )
        return Boundary(type=kind, index=index, seen=seen, speakers=(), **blank)

    utterances = [Utterance("word " * 20)] * RECORDS
    recordings = [Labelled("a", utterances, [30]), Labelled("b", utterances, [])]
    moved = [event("alert", 20, 24), event("move", 29, 35), event("confirm", 29, 40)]
    retracted = [event("alert", 50, 52), event("retract", 50, 55)]
    result = report(recordings, [moved + retracted, [event("alert", 5, 50)]])
    assert (result.alerts.f1, result.alerts.count_ratio, result.alerts.false_alerts) == (0, 2, 1)
    assert (result.confirmed.f1, result.confirmed.count_ratio, result.median_delay) == (1, 1, 60)
    assert result.no_boundaries.pk == pytest.approx(100 / 3)
    assert result.even_spacing.pk == 0
