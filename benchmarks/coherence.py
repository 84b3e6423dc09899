"""How well a topic's words go together, by how often they occur near each other. It stands in for raters."""

from collections.abc import Sequence
from itertools import combinations, pairwise
from statistics import fmean

import numpy as np

from streamseg.arrays import Flags, Floats
from streamseg.offline.corpus import Corpus


def coherence(corpus: Corpus, lists: Sequence[Sequence[int]], window: int = 10) -> Floats:
    """For each list of symbols, the mean over its pairs of their normalised pointwise mutual information.

    It is 1 for symbols that only occur together, 0 for independent ones, and -1 for those that never meet.
    Windows of `window` tokens slide through each recording, and a shorter recording is one window.
    A list with no pair scores NaN.
    """
    edges = corpus.offsets[corpus.firsts]
    spans = [(first, end) for first, end in pairwise(edges) if end > first]
    starts = [np.arange(first, max(end - window, first) + 1) for first, end in spans]
    begins = np.concatenate([np.zeros(0, np.int64), *starts])
    ends = np.minimum(begins + window, edges[edges.searchsorted(begins, "right")])

    def windows_with(symbol: int) -> Flags:
        passed = np.append(0, corpus.symbols == symbol).cumsum()
        return np.asarray(passed[ends] > passed[begins])

    pairs = (combinations(map(windows_with, symbols), 2) for symbols in lists)
    return np.array([fmean([_npmi(*pair) for pair in each] or [np.nan]) for each in pairs])


def _npmi(one: Flags, other: Flags) -> float:
    both = one & other
    if not both.any():
        return -1.0
    if both.all():
        return 1.0
    return float(np.log(one.mean() * other.mean()) / np.log(both.mean()) - 1)
