"""Counts under symmetric Dirichlet priors, as the paper's model and its HMM both use them."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Flags, Floats
from streamseg.inference.gibbs import Labels
from streamseg.offline.corpus import Corpus

# Log odds are clipped to this, so that the odds never round to 0 or infinity.
_LOG_ODDS_LIMIT = 200.0


def tally(rows: NDArray[np.integer[Any]], labels: Labels, row_count: int, topics: int) -> Floats:
    """How many tokens each row has in each topic."""
    counts = np.bincount(rows.astype(np.int64) * topics + labels, minlength=row_count * topics)
    return counts.reshape(row_count, topics).astype(np.float64)


def log_evidence(counts: Floats, prior: float) -> float:
    """The Dirichlet-multinomial log likelihood of sequences with these counts, one sequence a row."""
    return _log_rising(counts, prior) - _log_rising(counts.sum(axis=-1), counts.shape[-1] * prior)


def log_risings(prior: float, most: int) -> Floats:
    """log Gamma(count + prior) / Gamma(prior), for each count up to `most`."""
    return np.append(0.0, np.log(np.arange(most) + prior).cumsum())


def draw_log_gammas(shapes: Floats, random: np.random.Generator) -> Floats:
    """The logarithms of Gamma variates, since at a shape of 0.01 one variate in 2,000 underflows."""
    return np.log(random.standard_gamma(shapes + 1)) - random.standard_exponential(shapes.shape) / shapes


def switch_counts(corpus: Corpus, switches: Flags) -> Floats:
    """n0 and n1 of equation 3. A recording's first unit is always a switch, and counts in neither."""
    segments = np.count_nonzero(switches)
    return np.array([corpus.units - segments, segments - (len(corpus.firsts) - 1)], np.float64)


def draw_odds(corpus: Corpus, switches: Flags, gamma: float, random: np.random.Generator) -> float:
    """pi / (1 - pi), given the switches. Drawing pi anew for each sweep is as exact as integrating it out."""
    stay, switch = draw_log_gammas(switch_counts(corpus, switches) + gamma, random)
    return math.exp(min(max(switch - stay, -_LOG_ODDS_LIMIT), _LOG_ODDS_LIMIT))


def annealed(prior: float, hot: float, warmth: float) -> float:
    """Falls geometrically from `hot` to `prior` as `warmth` rises from 0 to 1."""
    return float(prior * max(hot / prior, 1.0) ** (1 - warmth))


def _log_rising(counts: Floats, prior: float) -> float:
    """The sum of log Gamma(count + prior) / Gamma(prior). Counts are whole, and few of them distinct."""
    values, times = np.unique(counts[counts > 0], return_counts=True)
    terms = [math.lgamma(value + prior) - math.lgamma(prior) for value in values.tolist()]
    return float(times @ np.array(terms))
