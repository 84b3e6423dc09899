"""BayesSeg's dynamic programmes against every segmentation of small recordings."""

import math
from itertools import chain, pairwise

import numpy as np
import pytest

import naive
from corpora import corpus_of, urn_chance
from streamseg.offline import bayesseg
from streamseg.offline.bayesseg import BayesSeg

RECORDINGS = [[0, 0], [0, 1], [], [2, 2, 1], [2], [0], [3, 0, 3], [3]], [[5]], [[1, 1], [4], [4, 4], [1]]
CORPUS = corpus_of(*RECORDINGS)._replace(
    positions=np.array([0, 0.1, 0.5, 0.6, 1.5, 1.7, 1.8, 2.4, 0, 0, 1, 1.2, 2])
)


def evidences(units, prior, longest=99):
    kinds = len(set(chain(*units)))
    return {
        tuple(starts): math.prod(
            urn_chance(chain(*units[begin:end]), kinds, prior) * (end - begin <= longest)
            for begin, end in pairwise([*starts, len(units)])
        )
        for starts in naive.segmentations(len(units))
    }


def joints(recording, prior, longest=99):
    stays = np.exp(-np.diff(CORPUS.positions[slice(*CORPUS.firsts[recording : recording + 2])]))
    return {
        starts: evidence
        * math.prod(1 - stay if unit in starts else stay for unit, stay in enumerate(stays, 1))
        for starts, evidence in evidences(RECORDINGS[recording], prior, longest).items()
    }


@pytest.mark.parametrize("longest", [3, 99])
def test_probabilities_are_exact(longest):
    expected = []
    for recording, units in enumerate(RECORDINGS):
        chances = naive.normalised(joints(recording, 0.4, longest))
        expected += [1.0, *naive.boundary_probabilities(chances, len(units))[1:]]
    assert BayesSeg(CORPUS, prior=0.4, longest=longest).probabilities() == pytest.approx(expected)


@pytest.mark.parametrize("segments", range(1, 9))
def test_best_boundaries_are_the_best_of_their_count(segments):
    options = {
        starts: value for starts, value in evidences(RECORDINGS[0], 0.4).items() if len(starts) == segments
    }
    assert options[0, *BayesSeg(CORPUS, prior=0.4).best(0, segments)] == pytest.approx(max(options.values()))


def test_prior_maximises_the_evidence():
    fitted = BayesSeg(CORPUS).priors[0]
    best = max(np.geomspace(0.05, 5, 40), key=lambda prior: sum(joints(0, prior).values()))
    assert fitted == pytest.approx(best, rel=0.1)


def test_long_recording_is_solved_in_a_band(monkeypatch):
    lengths = np.random.default_rng(0).integers(8, 13, size=40)
    corpus = corpus_of([[symbol] * 2 for symbol in np.repeat(np.arange(40) % 5, lengths)])
    monkeypatch.setattr(bayesseg, "MAX_CELLS", 6 * corpus.units)
    assert BayesSeg(corpus, longest=30).best(0, 40) == lengths.cumsum()[:-1].tolist()


def test_counts_that_strain_the_limits():
    model = BayesSeg(CORPUS, longest=2)
    assert (model.best(0, 1), len(model.best(0, 2)), model.best(2, 50), model.best(1, 2)) == (
        [],
        1,
        [1, 2, 3],
        [],
    )


def test_recording_without_tokens_keeps_the_prior():
    assert BayesSeg(corpus_of([[], [], []])).probabilities() == pytest.approx([1, *[1 - math.exp(-0.1)] * 2])
