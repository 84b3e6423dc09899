"""The generalized Mallows distribution over orderings of topics, centred on 0, 1, 2, ...

A topic's inversions are the later topics that come before it. They are independent from topic to topic, and
each makes an ordering e ** dispersion times less likely. Topic j of K has K - j `choices` of how many.
"""

import math

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.offline.sampling import slice_sample
from streamseg.order import RIGID


def inversions_of(orderings: Ints) -> Ints:
    """The inversion count of each topic in each ordering, along the last axis.

    >>> inversions_of(np.array([2, 0, 4, 1, 3])).tolist()
    [1, 2, 0, 1, 0]
    """
    places = np.argsort(orderings)
    return np.asarray(np.triu(places[..., None, :] < places[..., :, None]).sum(axis=-1))


def log_normaliser(dispersion: float, choices: int) -> float:
    """Of one topic's inversions: the paper's log psi."""
    if not dispersion:
        return math.log(choices)
    return math.log(math.expm1(-choices * dispersion) / math.expm1(-dispersion))


def mean_inversions(dispersion: float, choices: int) -> float:
    counts = np.arange(choices)
    return float(np.average(counts, weights=np.exp(-dispersion * counts)))


def log_probability(orderings: Ints, dispersions: Floats) -> float:
    """The joint log probability of these orderings, one a row."""
    topics = len(dispersions)
    normaliser = sum(log_normaliser(each, topics - topic) for topic, each in enumerate(dispersions))
    return float(-inversions_of(orderings).sum(axis=0) @ dispersions - len(orderings) * normaliser)


def dispersion_log_density(dispersion: float, choices: int, inversions: float, orderings: float) -> float:
    """The conjugate density, unnormalised, given a number of `orderings` and their total `inversions`."""
    return -dispersion * inversions - orderings * log_normaliser(dispersion, choices)


def draw_dispersion(
    now: float, choices: int, inversions: float, orderings: float, random: np.random.Generator
) -> float:
    """One slice-sampling step from `now` under `dispersion_log_density`, between 0 and `RIGID`."""
    return slice_sample(
        lambda each: dispersion_log_density(each, choices, inversions, orderings), now, 0.0, RIGID, random
    )


def consensus(orderings: Ints, present: Floats) -> Ints:
    """An ordering that few of these contradict, counting only the topics that each has.

    `present` is 1 or 0 by ordering and topic. Each topic in turn moves to its best place, until none gains.
    """
    topics = orderings.shape[1]
    precedence = np.zeros((topics, topics))
    for places, is_present in zip(np.argsort(orderings), present, strict=True):
        precedence += np.sign(places - places[:, None]) * np.outer(is_present, is_present)
    best, is_improving = np.arange(topics), True
    while is_improving:
        is_improving = False
        for topic in range(topics):
            others = best[best != topic]
            gains = np.append(0.0, precedence[others, topic].cumsum())
            if gains.max() > gains[np.argmax(best == topic)]:
                best, is_improving = np.insert(others, gains.argmax(), topic), True
    return best
