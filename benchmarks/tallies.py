"""Scores kept recording by recording, so that they can be resampled. A tally is recording x measure."""

from collections.abc import Callable, Sequence

import numpy as np

from streamseg.arrays import Floats
from streamseg.evaluation import scores
from streamseg.evaluation.scores import Reference

DRAWS = 2_000
_PK, _COVERING, _F1, _MATCHES, _FOUND, _TRUE = range(6)

Statistic = Callable[[Floats], float]


def tally_of(references: Sequence[Reference], found: Sequence[Sequence[int]]) -> Floats:
    measures = scores.pk, scores.covering, scores.f1, scores.matches
    return np.array(
        [
            [*(measure(truth, ours) for measure in measures), len(ours), len(truth.boundaries)]
            for truth, ours in zip(references, found, strict=True)
        ]
    )


def pk(tally: Floats) -> float:
    return float(tally[:, _PK].mean())


def covering(tally: Floats) -> float:
    return float(tally[:, _COVERING].mean())


def mean_f1(tally: Floats) -> float:
    return float(tally[:, _F1].mean())


def pooled_f1(tally: Floats) -> float:
    return float(2 * tally[:, _MATCHES].sum() / tally[:, [_FOUND, _TRUE]].sum())


def count_ratio(tally: Floats) -> float:
    return float(tally[:, _FOUND].sum() / tally[:, _TRUE].sum())


def interval(statistic: Statistic, tally: Floats) -> list[float]:
    """The middle 95% over recordings drawn with replacement."""
    draws = np.random.default_rng(0).integers(len(tally), size=(DRAWS, len(tally)))
    return list(np.percentile([statistic(tally[draw]) for draw in draws], [2.5, 97.5]))
