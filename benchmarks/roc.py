"""How well boundary probabilities foretell true boundaries, at every threshold (the paper's figure 3C).

Each recording has one probability a record. Its first record is left out, since no boundary can lie there.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats
from streamseg.evaluation.scores import Reference


class Roc(NamedTuple):
    """Rates from (0, 0) to (1, 1), as the threshold falls."""

    false_positives: Floats
    true_positives: Floats

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.true_positives, self.false_positives))


def roc(references: Sequence[Reference], probabilities: Sequence[Floats], tolerance: float = 0.0) -> Roc:
    """A record's score is the number of boundaries expected within `tolerance` words or seconds of it.

    True boundaries are the positives, and records further than that from every one are the negatives. Both
    are scored alike, so that chance has an area of a half at any tolerance.
    """
    positives: list[float] = []
    negatives: list[float] = []
    for reference, chances in zip(references, probabilities, strict=True):
        places = reference.offsets[1:-1]
        low, high = places.searchsorted(places - tolerance), places.searchsorted(places + tolerance, "right")
        passed = np.append(0.0, chances[1:]).cumsum()
        # Rounding keeps the running sum's error from breaking ties.
        scores, far = (passed[high] - passed[low]).round(9), np.ones(len(places), np.bool_)
        for boundary in reference.boundaries:
            positives.append(scores[boundary - 1])
            far[low[boundary - 1] : high[boundary - 1]] = False
        negatives += scores[far].tolist()
    if not positives or not negatives:
        raise ValueError("an ROC curve needs a true boundary, and a record beyond the tolerance of every one")
    thresholds = np.append(np.inf, np.unique(positives + negatives)[::-1])
    return Roc(*(1 - np.sort(each).searchsorted(thresholds) / len(each) for each in (negatives, positives)))


def chance_by_offset(references: Sequence[Reference], probabilities: Sequence[Floats], reach: int) -> Floats:
    """The mean probability from `reach` records before a true boundary to as many after, or NaN."""
    totals, counts = np.zeros((2, 2 * reach + 1))
    for reference, chances in zip(references, probabilities, strict=True):
        for boundary in reference.boundaries:
            records = np.arange(max(boundary - reach, 1), min(boundary + reach + 1, reference.records))
            totals[records - boundary + reach] += chances[records]
            counts[records - boundary + reach] += 1
    return np.asarray(totals / np.where(counts, counts, np.nan))
