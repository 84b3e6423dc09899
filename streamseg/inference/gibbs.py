"""Collapsed Gibbs sweeps for the switching-topic model.

Equation numbers are those of Körding, Purver, Griffiths and Tenenbaum, "A Hierarchical Bayesian Model for
Topic Segmentation". Randomness comes in as uniforms, so each kernel is a plain function of its arguments.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Flags, Floats, Ints
from streamseg.elementary import exp
from streamseg.kernels import entry_to, jitable, kernel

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

    A token's weight as a source of repeats decays by a factor of e over `memory` later tokens.
    """

    alpha: float
    repetition: float
    memory: float
    prior_mass: float


@jitable
def draw_labels(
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
    # Each step of a running sum waits for the last, so the sums here take four topics a step.
    fours = (topic_count + 3) // 4
    scratch = np.zeros((4, 4 * fours + 1))
    weights, cumulative, mixture, scales = scratch[0], scratch[1], scratch[2, : topic_count + 1], scratch[3]
    for segment in range(len(edges) - 1):
        first, end = edges[segment], edges[segment + 1]
        # Repeats are counted in the spare last place, which is quicker than a branch.
        for topic in range(topic_count + 1):
            mixture[topic] = 0.0
        for token in range(np.uint64(first), np.uint64(end)):
            mixture[labels[token]] += 1
        drawn = end - first - mixture[NO_TOPIC]
        for topic in range(topic_count):
            scales[topic] = (mixture[topic] + alpha) / (totals[topic] + prior_mass)
        opening = max(first, begin)
        repeats = np.empty(max(end - opening, 0) if repetition else 0)
        count_repeats(gaps, first, opening, memory, repeats)
        # Unsigned indices spare each lookup the test for a negative one.
        for token in range(np.uint64(opening), np.uint64(end)):
            symbol, old = np.uint32(symbols[token]), labels[token]
            smoothing, own = prior[symbol], np.uint8(old)
            for topic in range(topic_count):
                weights[topic] = (counts[symbol, topic] + smoothing) * scales[topic]
            if old != NO_TOPIC:
                scale = (mixture[own] - 1 + alpha) / (totals[own] - 1 + prior_mass)
                weights[own] = (counts[symbol, own] - 1 + smoothing) * scale
            total = 0.0
            for four in range(fours):
                at = 4 * four
                total += (weights[at] + weights[at + 1]) + (weights[at + 2] + weights[at + 3])
                cumulative[four + 1] = total
            repeat = 0.0
            if repetition:
                others = drawn - (old != NO_TOPIC) + topic_count * alpha
                repeat = repetition * repeats[token - np.uint64(opening)] * others
            pointer = uniforms[token - np.uint64(begin)] * (total + repeat)

            # Most tokens keep their label. Writing nothing for them lets the processor start on the next.
            if old != NO_TOPIC:
                passed = cumulative[own // 4]
                for place in range(3):
                    passed += weights[np.uint8(own - own % 4 + place)] * (place < own % 4)
                if passed < pointer <= passed + weights[own]:
                    continue

            chosen = 0
            for four in range(1, fours):
                chosen += cumulative[four] < pointer
            new, passed = 4 * chosen, cumulative[np.uint64(chosen)]
            for place in range(3):
                passed += weights[np.uint64(4 * chosen + place)]
                new += passed < pointer
            labels[token] = new = NO_TOPIC if pointer > total else min(new, topic_count - 1)
            for label, change in ((np.int64(old), -1.0), (new, 1.0)):
                if label != NO_TOPIC:
                    own = np.uint8(label)
                    counts[symbol, own] += change
                    totals[own] += change
                    mixture[own] += change
                    scales[own] = (mixture[own] + alpha) / (totals[own] + prior_mass)
                    drawn += change


sweep_labels = entry_to(draw_labels)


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
    # The labels between this unit and the switches on either side, and their numbers with the prior's mass.
    before, after = np.zeros(topic_count), np.zeros(topic_count)
    left = right = mass = topic_count * alpha
    # The log of equation 6 for the two sides as one segment, over the same as two, kept up token by token.
    against, next_switch = 0.0, 0
    for unit in range(len(switches)):
        if next_switch == unit:
            next_switch += 1
            while next_switch < len(switches) and not switches[next_switch]:
                next_switch += 1
            right = mass
            for token in range(offsets[unit], offsets[next_switch]):
                label = labels[token]
                if label != NO_TOPIC:
                    joined = (before[label] + after[label] + alpha) / (left + right - mass)
                    against += math.log(joined * right / (after[label] + alpha))
                    after[label] += 1
                    right += 1
        if unit:
            switches[unit] = uniforms[unit] * (odds[unit] + np.exp(against)) < odds[unit]
        if switches[unit]:
            before[:] = 0.0
            left, against = mass, 0.0
        for token in range(offsets[unit], offsets[unit + 1]):
            label = labels[token]
            if label != NO_TOPIC:
                after[label] -= 1
                right -= 1
                against += math.log((after[label] + alpha) * left / ((before[label] + alpha) * right))
                before[label] += 1
                left += 1


@jitable
def add_counts(symbols: Symbols, labels: Labels, topics: TopicCounts, amount: float) -> None:
    for token in range(len(symbols)):
        if labels[token] != NO_TOPIC:
            topics.counts[symbols[token], labels[token]] += amount
            topics.totals[labels[token]] += amount


@jitable
def count_repeats(gaps: Symbols, first: int, begin: int, memory: float, counts: Floats) -> None:
    """Fill in how often each token from `begin` on came before since `first`, older uses for less.

    A count builds on that of the last use, or a recogniser stuck on one word would take quadratic time.
    """
    rate = 1 / memory
    kept = exp(-rate)
    for token in range(begin, begin + len(counts)):
        count, earlier = 0.0, token - gaps[token]
        if earlier >= begin:
            count = (kept * counts[earlier - begin] + 1) * exp((earlier + 1 - token) * rate)
        while first <= earlier < begin:
            count += exp((earlier + 1 - token) * rate)
            earlier -= gaps[earlier]
        counts[token - begin] = count
