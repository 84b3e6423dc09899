"""BayesSeg without cue phrases: Eisenstein and Barzilay (2008), "Bayesian Unsupervised Topic Segmentation".

Each segment draws its own distribution over the recording's symbols from a symmetric Dirichlet. Segments
share nothing, so dynamic programming gives exact answers, one recording at a time.
"""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.kernels import kernel
from streamseg.offline.corpus import Corpus

# In units. Work grows as a recording's length times this.
LONGEST_SEGMENT = 2_000
# The most entries, of 8 bytes each, in the table that finds the best boundaries for a count.
MAX_CELLS = 20_000_000
# The prior is estimated from this many units at the start of a recording.
_UNITS_FOR_PRIOR = 5_000
_PRIOR_RANGE = (1e-3, 10.0)


class _Recording(NamedTuple):
    """Symbols are numbered anew, so that `size` counts those that the recording uses."""

    symbols: Ints
    offsets: Ints
    size: int
    log_odds: Floats

    def reversed(self) -> "_Recording":
        offsets = self.offsets[-1] - self.offsets[::-1]
        return _Recording(self.symbols[::-1].copy(), offsets, self.size, self.log_odds[::-1].copy())

    def prefix(self, units: int) -> "_Recording":
        offsets = self.offsets[: units + 1]
        return _Recording(self.symbols[: offsets[-1]], offsets, self.size, self.log_odds[: units + 1])


class BayesSeg:
    """Each recording's Dirichlet `prior` is the one that makes it likeliest, unless one is given."""

    def __init__(self, corpus: Corpus, *, prior: float | None = None, longest: int = LONGEST_SEGMENT) -> None:
        self._longest = longest
        self._recordings = [_recording(corpus, first, end) for first, end in pairwise(corpus.firsts)]
        self.priors = [prior or self._likeliest_prior(recording) for recording in self._recordings]

    def probabilities(self) -> Floats:
        """Each unit's probability of a switch, when switches come at a constant rate of one per L."""
        probabilities = []
        for recording, prior in zip(self._recordings, self.priors, strict=True):
            before, after = self._forward(recording, prior), self._forward(recording.reversed(), prior)[::-1]
            probabilities.append(np.exp(before + recording.log_odds + after - before[-1])[:-1])
        return np.concatenate(probabilities).clip(max=1.0)

    def best(self, recording: int, segments: int) -> list[int]:
        """The likeliest boundaries for that many segments, or for one a unit if there are too few units.

        The limit on a segment's length is raised to twice the mean if need be. If units times segments
        exceeds `MAX_CELLS`, the search is confined to a band around even spacing.
        """
        chosen = self._recordings[recording]
        units = len(chosen.offsets) - 1
        segments = min(max(segments, 1), units)
        longest = max(self._longest, 2 * math.ceil(units / segments))
        width = min(segments, max(MAX_CELLS // units, 3)) + 1
        fewest = (np.arange(units + 1) * segments // units - width // 2).clip(0, segments + 1 - width)
        best = np.full((units + 1, width), -np.inf)
        starts = _best_starts(chosen, *_tables(chosen, self.priors[recording]), longest, fewest, best)
        return [int(start) for start in starts[1:]]

    def _forward(self, recording: _Recording, prior: float) -> Floats:
        return _forward(recording, *_tables(recording, prior), self._longest)

    def _likeliest_prior(self, recording: _Recording) -> float:
        prefix = recording.prefix(_UNITS_FOR_PRIOR)
        low, high = map(math.log, _PRIOR_RANGE)
        return math.exp(_maximise(lambda power: self._forward(prefix, math.exp(power))[-1], low, high))


def _recording(corpus: Corpus, first: int, end: int) -> _Recording:
    offsets = corpus.offsets[first : end + 1]
    used, symbols = np.unique(corpus.symbols[offsets[0] : offsets[-1]], return_inverse=True)
    # The floor lets a segment end among units that share a position, where the longest segment forces it to.
    steps = np.diff(corpus.positions[first:end]).clip(1e-12)
    log_odds = np.pad(steps + np.log(-np.expm1(-steps)), 1)
    return _Recording(symbols.astype(np.int64), offsets - offsets[0], max(len(used), 1), log_odds)


def _tables(recording: _Recording, prior: float) -> tuple[Floats, Floats]:
    """Log numerators by a symbol's count, and log denominators by the total, of a token's probability."""
    counts = np.arange(len(recording.symbols))
    return np.log(counts + prior), np.log(counts + recording.size * prior)


def _maximise(function: Callable[[float], float], low: float, high: float, within: float = 0.05) -> float:
    """Golden-section search."""
    inner = low + (high - low) * (math.sqrt(5) - 1) / 2
    top = function(inner)
    while high - low > within:
        mirrored = low + high - inner
        if (value := function(mirrored)) > top:
            inner, mirrored, top = mirrored, inner, value
        low, high = (mirrored, high) if mirrored < inner else (low, mirrored)
    return inner


@kernel
def _forward(recording: _Recording, numerators: Floats, denominators: Floats, longest: int) -> Floats:
    """For each number of units, their log evidence summed over segmentations, each weighted by its odds."""
    units = len(recording.offsets) - 1
    forward, evidence, counts = np.zeros(units + 1), np.zeros(units), np.zeros(recording.size, np.int64)
    for end in range(1, units + 1):
        earliest = max(end - longest, 0)
        _segment_evidence(recording, numerators, denominators, earliest, end, counts, evidence)
        top, total = -np.inf, 0.0
        for start in range(earliest, end):
            evidence[start] += forward[start] + recording.log_odds[start]
            top = max(top, evidence[start])
        for start in range(earliest, end):
            # Smaller terms would be lost in rounding, and most are smaller.
            if evidence[start] > top - 40:
                total += math.exp(evidence[start] - top)
        forward[end] = top + math.log(total)
    return forward


@kernel
def _best_starts(
    recording: _Recording, numerators: Floats, denominators: Floats, longest: int, fewest: Ints, best: Floats
) -> Ints:
    """`best[u, c]` becomes the greatest log evidence of the first u units in `fewest[u] + c` segments."""
    units, width = len(best) - 1, best.shape[1]
    evidence, counts = np.zeros(units), np.zeros(recording.size, np.int64)
    best[0, 0] = 0.0
    for end in range(1, units + 1):
        earliest = max(end - longest, 0)
        _segment_evidence(recording, numerators, denominators, earliest, end, counts, evidence)
        for start in range(earliest, end):
            shift, gain = fewest[end] - fewest[start] - 1, evidence[start]
            shorter, longer = best[start, max(shift, 0) :], best[end, max(-shift, 0) :]
            for count in range(width - abs(shift)):
                longer[count] = max(longer[count], shorter[count] + gain)
    # Finding each choice again is cheaper than recording them all, which would not vectorise.
    starts, end = np.zeros(fewest[units] + width - 1, np.int64), units
    for count in range(len(starts) - 1, 0, -1):
        earliest, top = max(end - longest, 0), -np.inf
        _segment_evidence(recording, numerators, denominators, earliest, end, counts, evidence)
        for start in range(earliest, end):
            column = count - fewest[start]
            if 0 <= column < width and best[start, column] + evidence[start] > top:
                top, starts[count] = best[start, column] + evidence[start], start
        end = starts[count]
    return starts


@kernel
def _segment_evidence(
    recording: _Recording,
    numerators: Floats,
    denominators: Floats,
    earliest: int,
    end: int,
    counts: Ints,
    evidence: Floats,
) -> None:
    """Set `evidence[start]` for each segment that stops at `end`. `counts` is zero before and after."""
    symbols, offsets = recording.symbols, recording.offsets
    running, last = 0.0, offsets[end] - 1
    for start in range(end - 1, earliest - 1, -1):
        for token in range(offsets[start + 1] - 1, offsets[start] - 1, -1):
            running += numerators[counts[symbols[token]]] - denominators[last - token]
            counts[symbols[token]] += 1
        evidence[start] = running
    for token in range(offsets[earliest], offsets[end]):
        counts[symbols[token]] = 0
