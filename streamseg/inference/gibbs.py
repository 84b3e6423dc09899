"""Collapsed Gibbs sweeps for the switching-topic model.

Equation numbers are those of Körding, Purver, Griffiths and Tenenbaum, "A Hierarchical Bayesian Model for
Topic Segmentation". Randomness comes in as uniforms, so each kernel is a plain function of its arguments.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Flags, Floats, Ints, kernel

# The label of a token that counts in no topic: a repeat, or one that has not been labelled yet.
NO_TOPIC = -1

Symbols = NDArray[np.int32]
Labels = NDArray[np.int8]


class TopicCounts(NamedTuple):
    """Topic k gives symbol w the chance (counts[w, k] + prior[w]) / (totals[k] + the prior's mass)."""

    counts: Floats
    totals: Floats
    prior: Floats


class Hyperparameters(NamedTuple):
    """`alpha` smooths a segment's mixture. `repetition` is 1 / kappa, and 0 in the plain model.

    A token's pull towards being repeated shrinks by a factor of e over `memory` later tokens.
    """

    alpha: float
    repetition: float
    memory: float
    prior_mass: float


@kernel
def sweep_labels(
    symbols: Symbols,
    gaps: Symbols,
    labels: Labels,
    edges: Ints,
    topics: TopicCounts,
    hyper: Hyperparameters,
    uniforms: Floats,
) -> None:
    """Redraw the labels of the last `len(uniforms)` tokens, in the segments that lie between `edges`.

    A token repeats its symbol, with weight its faded count in the segment, or comes from topic k, with
    weight kappa * theta[k] * phi[k, w], its own counts left out. With no repetition this is equation 7.
    `gaps` holds the distance from each token back to the last one like it.
    """
    counts, totals, prior = topics
    alpha, repetition, memory, prior_mass = hyper
    topic_count = len(totals)
    begin = edges[-1] - len(uniforms)
    cumulative = np.zeros(topic_count)
    for segment in range(len(edges) - 1):
        mixture = _histogram(labels[edges[segment] : edges[segment + 1]], topic_count)
        drawn = 0.0
        for share in mixture:
            drawn += share
        for token in range(max(edges[segment], begin), edges[segment + 1]):
            symbol = symbols[token]
            label = np.int64(labels[token])
            if label != NO_TOPIC:
                counts[symbol, label] -= 1
                totals[label] -= 1
                mixture[label] -= 1
                drawn -= 1

            total = 0.0
            for topic in range(topic_count):
                chance = (counts[symbol, topic] + prior[symbol]) / (totals[topic] + prior_mass)
                total += (mixture[topic] + alpha) * chance
                cumulative[topic] = total
            repeats = _faded_count(gaps, token, edges[segment], memory) if repetition else 0.0
            repeat = repetition * repeats * (drawn + topic_count * alpha)
            pointer = uniforms[token - begin] * (total + repeat)
            if pointer > total:
                labels[token] = NO_TOPIC
                continue

            label = np.int64(0)
            for topic in range(topic_count - 1):
                label += cumulative[topic] < pointer
            labels[token] = label
            counts[symbol, label] += 1
            totals[label] += 1
            mixture[label] += 1
            drawn += 1


@kernel
def sweep_switches(
    switches: Flags,
    odds: Floats,
    labels: Labels,
    offsets: Ints,
    topic_count: int,
    alpha: float,
    uniforms: Floats,
) -> None:
    """Redraw the switch of every unit but the first, by equation 8 with the prior `odds` given.

    Unit u holds the tokens from `offsets[u]` to `offsets[u + 1]`.
    """
    before, after, joined = np.zeros(topic_count), np.zeros(topic_count), np.zeros(topic_count)
    next_switch = 0
    for unit in range(1, len(switches)):
        passed = _histogram(labels[offsets[unit - 1] : offsets[unit]], topic_count)
        for topic in range(topic_count):
            before[topic] = passed[topic] + (0.0 if switches[unit - 1] else before[topic])
            after[topic] -= passed[topic]
        if next_switch <= unit:
            next_switch = unit + 1
            while next_switch < len(switches) and not switches[next_switch]:
                next_switch += 1
            after = _histogram(labels[offsets[unit] : offsets[next_switch]], topic_count)
        for topic in range(topic_count):
            joined[topic] = before[topic] + after[topic]
        against = _log_evidence(joined, alpha) - _log_evidence(before, alpha) - _log_evidence(after, alpha)
        switches[unit] = uniforms[unit] * (odds[unit] + np.exp(against)) < odds[unit]


@kernel
def add_counts(symbols: Symbols, labels: Labels, topics: TopicCounts, amount: float) -> None:
    for token in range(len(symbols)):
        if labels[token] != NO_TOPIC:
            topics.counts[symbols[token], labels[token]] += amount
            topics.totals[labels[token]] += amount


@kernel
def _faded_count(gaps: Symbols, token: int, first: int, memory: float) -> float:
    count, earlier = 0.0, token - gaps[token]
    while earlier >= first:
        count += np.exp((earlier + 1 - token) / memory)
        earlier -= gaps[earlier]
    return count


@kernel
def _histogram(labels: Labels, topic_count: int) -> Floats:
    histogram = np.zeros(topic_count)
    for label in labels:
        if label != NO_TOPIC:
            histogram[label] += 1
    return histogram


@kernel
def _log_evidence(histogram: Floats, alpha: float) -> float:
    """One segment's factor in equation 6."""
    evidence, total = math.lgamma(len(histogram) * alpha), 0.0
    for count in histogram:
        total += count + alpha
        if count:
            evidence += math.lgamma(count + alpha) - math.lgamma(alpha)
    return evidence - math.lgamma(total)
