"""Ranks candidate boundaries by how much the topics differ across them.

The paper's model gives probability 1 to several times as many switches as people mark, so they tie.
Their Bayes factors still tell a change of subject from a passing remark.
"""

import heapq
from collections.abc import Sequence

import numpy as np

from streamseg.arrays import Ints
from streamseg.inference.gibbs import Labels
from streamseg.offline.dirichlet import log_risings, tally
from streamseg.offline.peaks import Peaks


def rank_by_merging(
    offsets: Ints, candidates: Ints, draws: Sequence[Labels], topics: int, alpha: float = 0.01
) -> Peaks:
    """Merge one recording's segments, the most alike first, and rank the candidates removed last highest.

    `offsets` is the recording's part of `Corpus.offsets`, end included, and `candidates` are units from its
    start. `draws` label the whole corpus, and may come from different chains. A strength is the log Bayes
    factor of equation 8 at which the candidate was removed, averaged over the draws, so any threshold or
    count gives a stage of the merging.
    """
    starts = np.union1d(candidates, [0])
    sizes = np.diff(offsets[np.append(starts, len(offsets) - 1)])
    segments = np.repeat(np.arange(len(starts)), sizes)
    own = slice(offsets[0], offsets[-1])
    tallies = [tally(segments, draw[own], len(starts), topics) for draw in draws]
    counts = np.stack(tallies, axis=1).astype(np.int64)
    by_topic, by_total = (log_risings(prior, len(segments)) for prior in (alpha, topics * alpha))

    def evidence(histograms: Ints) -> float:
        return float(by_topic[histograms].sum() / len(draws) - by_total[histograms[0].sum()])

    previous, following = list(range(-1, len(starts))), list(range(1, len(starts) + 1))
    factors: dict[int, float] = {}
    queue: list[tuple[float, int]] = []

    def enqueue(segment: int) -> None:
        if 0 < segment < len(starts):
            left, right = counts[previous[segment]], counts[segment]
            factors[segment] = evidence(left) + evidence(right) - evidence(left + right)
            heapq.heappush(queue, (factors[segment], segment))

    for segment in range(len(starts)):
        enqueue(segment)
    merged: dict[int, float] = {}
    while queue:
        factor, segment = heapq.heappop(queue)
        if factors.get(segment) != factor:
            continue
        merged[segment] = factors.pop(segment)
        before, after = previous[segment], following[segment]
        counts[before] += counts[segment]
        following[before], previous[after] = after, before
        enqueue(before)
        enqueue(after)
    strengths = np.maximum.accumulate(np.array(list(merged.values())))
    return Peaks(starts[list(merged)][::-1], strengths[::-1])
