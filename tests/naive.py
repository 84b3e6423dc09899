"""Slow, obvious versions of the model, for the kernels to be checked against."""

import math
from itertools import pairwise, product

import numpy as np

REPEAT = -1


def segmentations(units):
    """Every list of segment starts."""
    for switches in product([False, True], repeat=units - 1):
        yield [0, *(unit for unit, switch in enumerate(switches, 1) if switch)]


def segmentation_prior(starts, odds, positions, ramp_rate, ramp_power=1):
    chance, start = 1.0, 0
    for unit in range(1, len(odds)):
        ramp = (1 - math.exp(-ramp_rate * (positions[unit] - positions[start]))) ** ramp_power
        chance *= (odds[unit] * ramp if unit in starts else 1) / (1 + odds[unit] * ramp)
        start = unit if unit in starts else start
    return chance


def posterior(units, prior, likelihood):
    """The chance of each segmentation, given its prior and `likelihood(begin, end)` of a segment."""
    weights = {
        tuple(starts): prior(starts) * math.prod(likelihood(*span) for span in pairwise([*starts, units]))
        for starts in segmentations(units)
    }
    return normalised(weights)


def normalised(weights):
    total = sum(weights.values())
    return {key: weight / total for key, weight in weights.items()}


def boundary_probabilities(chances, units):
    return [sum(p for starts, p in chances.items() if unit and unit in starts) for unit in range(units)]


def labelled_chance(symbols, labels, topics, alpha, repetition, memory):
    """The chance of one segment's labels, and of its repeats' symbols, told token by token."""
    chance = 1.0
    for token, (symbol, label) in enumerate(zip(symbols, labels, strict=True)):
        pulls = [repetition * math.exp((earlier + 1 - token) / memory) for earlier in range(token)]
        if label == REPEAT:
            weight = sum(pull for pull, earlier in zip(pulls, symbols, strict=False) if earlier == symbol)
        else:
            drawn = [earlier for earlier in labels[:token] if earlier != REPEAT]
            weight = (drawn.count(label) + alpha) / (len(drawn) + topics * alpha)
        chance *= weight / (1 + sum(pulls))
    return chance


def segment_likelihood(symbols, phi, alpha, repetition, memory):
    """With the topics known, as symbol x topic."""
    topics = phi.shape[1]
    return sum(
        labelled_chance(symbols, labels, topics, alpha, repetition, memory)
        * math.prod(
            phi[symbol, label] for symbol, label in zip(symbols, labels, strict=True) if label != REPEAT
        )
        for labels in product(range(REPEAT if repetition else 0, topics), repeat=len(symbols))
    )


def symbols_chance(symbols, labels, prior, prior_mass):
    """With the topics integrated out, given each symbol's prior counts as symbol x topic."""
    counts, chance = np.zeros_like(prior), 1.0
    for symbol, label in zip(symbols, labels, strict=True):
        if label != REPEAT:
            chance *= (counts + prior)[symbol, label] / (counts[:, label].sum() + prior_mass[label])
            counts[symbol, label] += 1
    return chance


def distance(chances, draws):
    """Total variation between exact chances and a counter of draws."""
    return sum(abs(chances.get(key, 0) - draws[key] / draws.total()) for key in {*chances, *draws}) / 2
