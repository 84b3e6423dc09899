"""Learns a corpus's movements: from the stretches that a user has labelled, or by clustering its segments."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.motion.descriptors import PARTS, Basis, Stretch, distances, mean_of
from streamseg.motion.movements import MAX_MOVEMENTS, Movements, centres_of
from streamseg.offline.clustering import clusters

# A model keeps so many examples, and at most so many of their numbers. Only those are clustered.
_MOST_EXAMPLES, _MOST_VALUES = 1_000, 2_000_000
# In examples: the weight of the prior of a part's variance, and of that variance for each of its numbers.
_PART_WEIGHT, _NUMBER_WEIGHT = 2.0, 10.0
# The limit beyond which a stretch is new: where every other one is, and its rise with the log odds against.
_LIMIT, _LIMIT_RISE = 1.25, 0.17
# One take shows nothing of how takes differ, so the limit is wide.
_LONE_LIMIT = 2.2
# How much wider than a movement's blocks those of another take are, in the variance of a level or log speed.
_OTHER_TAKE = 0.1
# In standard deviations between halves: segments this far apart are two movements, even if each comes once.
_NEVER_ALIKE = 6.0
# For each part: differences that are too small to tell two movements apart, however clean the takes.
_LEAST_VARIANCES = np.array([0.01, 0.03, 0.01, 0.001])


class Example(NamedTuple):
    take: int
    blocks: Stretch


def taught(takes: Sequence[Stretch], stretches: Sequence[Example], labels: Sequence[str]) -> Movements:
    names = tuple(dict.fromkeys(labels))
    owners = np.array([names.index(label) for label in labels])
    basis = Basis.of(takes)
    # Every movement's first example comes before any movement's second.
    ranks = np.zeros(len(owners), np.int64)
    for owner in range(len(names)):
        own = np.flatnonzero(owners == owner)
        ranks[own] = np.random.default_rng(0).permutation(len(own))
    kept = np.sort(ranks.argsort(kind="stable")[: max(_room(basis), len(names))])
    return _learned(basis, [stretches[each] for each in kept], owners[kept], names)


def found(takes: Sequence[Stretch], segments: Sequence[Example]) -> Movements:
    """They are numbered as they first come."""
    basis = Basis.of(takes)
    kept = np.sort(np.random.default_rng(0).permutation(len(segments))[: _room(basis)])
    segments = [segments[each] for each in kept]
    examples, halves = _described(basis, segments)
    owners = np.zeros(len(segments), np.int64)
    # A take's mean levels tell the person, more than the movement.
    numbers = np.unique([each.take for each in segments], return_inverse=True)[1]
    offsets = centres_of(examples, numbers)[numbers] * (basis.parts == 0)
    # Segments that differ hardly more than their halves do are all of one movement.
    if (_by_part(_scatter(examples - offsets) - 2 * halves, basis.parts) > 0).any():
        usual = _variances(examples, halves, np.arange(len(segments)), basis.parts)
        within = np.where(basis.parts, (_by_part(halves, basis.parts) + _LEAST_VARIANCES)[basis.parts], usual)
        apart, by_halves = (
            np.nan_to_num([distances(each, examples, variances, basis.parts) for each in examples])
            for variances in np.array([usual, within]) + np.nan_to_num(_scatter(offsets))
        )
        lengths = np.array([len(each.blocks.levels) for each in segments])
        owners = clusters(apart, lengths, by_halves > _NEVER_ALIKE, MAX_MOVEMENTS)
    names = tuple(f"Movement {number + 1}" for number in range(owners.max() + 1))
    return _learned(basis, segments, owners, names)


def _room(basis: Basis) -> int:
    return min(_MOST_EXAMPLES, _MOST_VALUES // len(basis.parts))


def _learned(basis: Basis, stretches: Sequence[Example], owners: Ints, names: tuple[str, ...]) -> Movements:
    examples, halves = _described(basis, stretches)
    variances = _variances(examples, halves, owners, basis.parts)
    blocks = [np.stack(basis.scaled(each.blocks)[::2], axis=1) for each in stretches]
    groups = [
        np.concatenate([blocks[each] for each in np.flatnonzero(owners == owner)])
        for owner in range(len(names))
    ]
    groups.append(np.concatenate(blocks))
    means = np.array([mean_of(each) for each in groups])
    deviations = np.sqrt(np.nan_to_num([_scatter(each) for each in groups]) + _OTHER_TAKE)
    limit = _limit(owners, np.array([each.take for each in stretches]))
    return Movements(names, *basis, examples, owners, variances, limit, means, deviations)


def _described(basis: Basis, stretches: Sequence[Example]) -> tuple[Floats, Floats]:
    """Their descriptors, and the variance of each number between the halves of one stretch."""
    wholes, differences = [], []
    for _, blocks in stretches:
        middle = len(blocks.levels) // 2
        first, second = blocks.part(0, max(middle, 1)), blocks.part(middle, len(blocks.levels))
        wholes.append(basis.descriptor(blocks))
        differences.append(basis.descriptor(first) - basis.descriptor(second))
    return np.array(wholes), mean_of(np.square(differences)) / 2


def _variances(examples: Floats, halves: Floats, owners: Ints, parts: Ints) -> Floats:
    """Of each number about its movement's mean. With few repeats, a prior from all examples stands in."""
    squares = np.nansum((examples - centres_of(examples, owners)[owners]) ** 2, axis=0)
    freedom = len(owners) - owners.max() - 1
    prior = np.fmax(_by_part(halves, parts), _by_part(_scatter(examples), parts) / 2)
    usual = (_by_part(squares, parts) + _PART_WEIGHT * np.nan_to_num(prior)) / (freedom + _PART_WEIGHT)
    shrunk = (squares + _NUMBER_WEIGHT * usual[parts]) / (freedom + _NUMBER_WEIGHT)
    return np.asarray(shrunk + _LEAST_VARIANCES[parts])


def _limit(owners: Ints, takes: Ints) -> float:
    """By the Good-Turing chance of a new movement: the share of examples whose own is in no other take."""
    if len(set(takes)) == 1:
        return _LONE_LIMIT
    lone = sum(len(set(takes[owners == owner])) == 1 for owner in owners)
    return _LIMIT + _LIMIT_RISE * max(math.log((len(owners) - lone + 0.5) / (lone + 0.5)), 0.0)


def _scatter(rows: Floats) -> Floats:
    return mean_of((rows - mean_of(rows)) ** 2)


def _by_part(numbers: Floats, parts: Ints) -> Floats:
    return np.array([mean_of(numbers[parts == part]) for part in range(PARTS)])
