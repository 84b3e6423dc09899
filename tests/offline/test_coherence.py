"""Coherence against windows listed one by one."""

import math
from itertools import combinations

import numpy as np
import pytest

from coherence import coherence
from corpora import corpus_of


def test_matches_listed_windows():
    random = np.random.default_rng(0)
    recordings = [random.integers(6, size=size).tolist() for size in (40, 2, 0, 25)]
    windows = [set(each[at : at + 4]) for each in recordings if each for at in range(max(len(each) - 3, 1))]

    def share(*symbols):
        return np.mean([window.issuperset(symbols) for window in windows])

    def npmi(one, other):
        return math.log(share(one, other) / share(one) / share(other)) / -math.log(share(one, other))

    lists = [[0, 1, 2], [5, 3]]
    expected = [np.mean([npmi(*pair) for pair in combinations(symbols, 2)]) for symbols in lists]
    corpus = corpus_of(*([each[:7], each[7:]] for each in recordings))
    assert coherence(corpus, lists, window=4) == pytest.approx(expected)


def test_ends_of_the_scale():
    corpus = corpus_of([[0, 1]], [[2, 3]], vocabulary_size=5)
    assert coherence(corpus, [[0, 1], [1, 2], [0, 4], [0]]) == pytest.approx([1, -1, -1, np.nan], nan_ok=True)
    assert coherence(corpus_of([[0, 1]]), [[0, 1]]) == [1]
    assert coherence(corpus_of([[]]), [[0, 1]]) == [-1]
