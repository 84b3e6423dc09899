"""Scores for a segmentation. A boundary is the index of the first record of a segment."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.text.calibration import NEAR_WORDS

# How near a found boundary must be to match a true one.
MATCH_WITHIN = {"words": NEAR_WORDS, "seconds": 1.0}


@dataclass(frozen=True)
class Reference:
    """A recording's true boundaries. `offsets[i]` is the words or seconds before record i, or in all."""

    boundaries: Sequence[int]
    offsets: Floats
    unit: str = "words"

    @property
    def records(self) -> int:
        return len(self.offsets) - 1


@dataclass(frozen=True)
class Scores:
    """Means over recordings, but the count ratio and text's F1 pool all boundaries.

    Pk and WindowDiff are in percent. Recordings with no true boundary count only in `false_alerts`.
    """

    pk: float
    window_diff: float
    covering: float
    f1: float
    count_ratio: float
    false_alerts: int


def score(references: Sequence[Reference], found: Sequence[Sequence[int]]) -> Scores:
    """Score the boundaries found in each recording. At least one must have a true boundary."""
    pairs = [pair for pair in zip(references, found, strict=True) if pair[0].boundaries]
    true_count = sum(len(reference.boundaries) for reference, _ in pairs)
    found_count = sum(len(boundaries) for _, boundaries in pairs)
    pooled_f1 = 2 * sum(matches(*pair) for pair in pairs) / (true_count + found_count)
    return Scores(
        pk=fmean(pk(*pair) for pair in pairs),
        window_diff=fmean(window_diff(*pair) for pair in pairs),
        covering=fmean(covering(*pair) for pair in pairs),
        f1=pooled_f1 if pairs[0][0].unit == "words" else fmean(f1(*pair) for pair in pairs),
        count_ratio=found_count / true_count,
        false_alerts=sum(map(len, found)) - found_count,
    )


def pk(reference: Reference, found: Sequence[int]) -> float:
    """How often both segmentations disagree on whether records half a segment apart share a segment."""
    true_counts, found_counts = _boundaries_per_window(reference, found)
    return 100 * float(np.mean((true_counts > 0) != (found_counts > 0)))


def window_diff(reference: Reference, found: Sequence[int]) -> float:
    """How often they disagree on how many boundaries lie between such records."""
    true_counts, found_counts = _boundaries_per_window(reference, found)
    return 100 * float(np.mean(true_counts != found_counts))


def covering(reference: Reference, found: Sequence[int]) -> float:
    """Each true segment's best Jaccard overlap with a found one, weighted by its number of records."""
    true, ours = (np.array([0, *sorted(edges), reference.records]) for edges in (reference.boundaries, found))
    shared = np.minimum.outer(true[1:], ours[1:]) - np.maximum.outer(true[:-1], ours[:-1])
    spanned = np.maximum.outer(true[1:], ours[1:]) - np.minimum.outer(true[:-1], ours[:-1])
    return float((shared / spanned).max(axis=1) @ np.diff(true) / reference.records)


def f1(reference: Reference, found: Sequence[int]) -> float:
    return 2 * matches(reference, found) / (len(reference.boundaries) + len(found))


def matches(reference: Reference, found: Sequence[int]) -> int:
    """The most pairs of a true and a found boundary within `MATCH_WITHIN`, each used once."""
    unmatched = sorted(reference.offsets[list(found)], reverse=True)
    # The excess keeps a match at exactly the limit from depending on rounding.
    count, within = 0, MATCH_WITHIN[reference.unit] + 1e-9
    for place in sorted(reference.offsets[list(reference.boundaries)]):
        while unmatched and unmatched[-1] < place - within:
            unmatched.pop()
        if unmatched and unmatched[-1] <= place + within:
            unmatched.pop()
            count += 1
    return count


def median_delay(
    references: Sequence[Reference], alerts: Sequence[Sequence[tuple[int, int]]]
) -> float | None:
    """The median number of words or seconds between an alert's `index` and its `seen`, given those pairs."""
    delays = [
        float(reference.offsets[seen] - reference.offsets[index])
        for reference, pairs in zip(references, alerts, strict=True)
        if reference.boundaries
        for index, seen in pairs
    ]
    return median(delays) if delays else None


def evenly_spaced(reference: Reference) -> list[int]:
    """A baseline that knows the true number of segments and nothing else."""
    segments = len(reference.boundaries) + 1
    return [round(reference.records * number / segments) for number in range(1, segments)]


def _boundaries_per_window(reference: Reference, found: Sequence[int]) -> tuple[Ints, Ints]:
    width = max(1, round(reference.records / (len(reference.boundaries) + 1) / 2))

    def count(boundaries: Sequence[int]) -> Ints:
        starts = np.zeros(reference.records, np.int64)
        starts[list(boundaries)] = 1
        passed: Ints = starts.cumsum()
        return passed[width:] - passed[:-width]

    return count(reference.boundaries), count(found)
