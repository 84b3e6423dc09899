"""Moves that change many labels at once, and keep the switching-topic model's posterior exactly.

Under a sparse prior a token can hardly take a topic that its segment lacks, and a switch can hardly pass
a token whose topic the other side lacks. One variable at a time, each holds the other in place.
"""

import math
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Flags, Floats, Ints, kernel
from streamseg.inference.gibbs import Labels, Symbols


class Tokens(NamedTuple):
    """`counts` is symbol x topic, and `totals` its sum over symbols."""

    symbols: Symbols
    labels: Labels
    counts: Floats
    totals: Floats
    alpha: float
    beta: float


@kernel
def replace_topics(tokens: Tokens, edges: Ints, uniforms: Floats) -> None:
    """In each segment, give all tokens that share a random token's topic a new one, of those the rest lack.

    Equation 6 is the same for every such choice, so equation 4 alone decides. `uniforms` has two a segment.
    """
    symbols, labels, counts, totals, _, beta = tokens
    topic_count, mass = len(totals), len(counts) * beta
    weights, seen = np.zeros(topic_count), np.zeros(len(counts))
    for segment in range(len(edges) - 1):
        first, end = edges[segment], edges[segment + 1]
        if first == end:
            continue
        old = labels[first + int(uniforms[segment, 0] * (end - first))]
        weights[:] = 1.0
        for token in range(first, end):
            if labels[token] == old:
                counts[symbols[token], old] -= 1
                totals[old] -= 1
            else:
                weights[labels[token]] = 0.0
        size, total = 0.0, 1.0
        for token in range(first, end):
            if labels[token] == old:
                symbol, rescale, total = symbols[token], 1 / total, 0.0
                for topic in range(topic_count):
                    chance = (counts[symbol, topic] + seen[symbol] + beta) / (totals[topic] + size + mass)
                    weights[topic] *= rescale * chance
                    total += weights[topic]
                seen[symbol] += 1
                size += 1
        new = _choose(weights, uniforms[segment, 1] * total)
        totals[new] += size
        for token in range(first, end):
            if labels[token] == old:
                labels[token] = new
                counts[symbols[token], new] += 1
                seen[symbols[token]] = 0.0


@kernel
def redraw_windows(
    tokens: Tokens,
    switches: Flags,
    offsets: Ints,
    cuts: Ints,
    odds: float,
    token_uniforms: Floats,
    window_uniforms: Floats,
) -> None:
    """Split, merge or shift within each window that holds at most one switch, and relabel all its tokens.

    A window is the units between two `cuts`, and never spans recordings. The proposal is no switch or, as
    often, one at any unit but the window's first. Labels follow one by one, each given those before it.
    Metropolis-Hastings then weighs each state by its posterior over its chance of being proposed.
    """
    symbols, labels, counts, totals, alpha, _ = tokens
    topic_count, units = len(totals), len(switches)
    # The labels that the window's first and last segment have outside it.
    before, after = np.zeros(topic_count), np.zeros(topic_count)
    scratch, proposed = np.zeros((3, topic_count)), np.zeros(len(labels), np.int8)
    next_switch = 0
    for window in range(len(cuts) - 1):
        begin, end = cuts[window], cuts[window + 1]
        if switches[begin]:
            before[:] = 0.0
        _add_labels(after, labels, offsets[begin], offsets[end], -1.0)
        if next_switch < end:
            next_switch = end
            while next_switch < units and not switches[next_switch]:
                next_switch += 1
            after[:] = 0.0
            _add_labels(after, labels, offsets[end], offsets[next_switch], 1.0)

        # A switch at `begin` stands for none inside.
        old, inside, places = begin, 0, end - begin - 1
        for unit in range(begin + 1, end):
            if switches[unit]:
                old, inside = unit, inside + 1
        place = int(window_uniforms[window, 0] * 2 * places)
        new = begin + 1 + place if place < places else begin
        if inside <= 1 and new != old:
            first, last = offsets[begin], offsets[end]
            for token in range(first, last):
                counts[symbols[token], labels[token]] -= 1
                totals[labels[token]] -= 1
            splitting = math.log(odds * places) - _log_joining(before, after, alpha)
            gain = 0.0
            for switch, drawing in ((old, False), (new, True)):
                split = offsets[switch] if switch > begin else -1
                weight = _allocate(
                    tokens,
                    proposed if drawing else labels,
                    first,
                    split,
                    last,
                    before,
                    after,
                    scratch,
                    token_uniforms,
                    drawing,
                )
                gain += (weight + (splitting if switch > begin else 0.0)) * (1 if drawing else -1)
            if window_uniforms[window, 1] < math.exp(gain):
                for unit in range(begin + 1, end):
                    switches[unit] = unit == new
                for token in range(first, last):
                    labels[token] = proposed[token]
                old = new
            for token in range(first, last):
                counts[symbols[token], labels[token]] += 1
                totals[labels[token]] += 1

        if old > begin:
            before[:] = 0.0
        _add_labels(before, labels, offsets[old], offsets[end], 1.0)


@kernel
def _allocate(
    tokens: Tokens,
    labels: Labels,
    first: int,
    split: int,
    end: int,
    before: Floats,
    after: Floats,
    scratch: Floats,
    uniforms: Floats,
    drawing: bool,
) -> float:
    """The log chance of uncounted tokens' symbols, each given the `labels` before it, drawn here if asked.

    Tokens from `split` on join the labels `after`, and the rest those `before`. At -1 all are one segment.
    """
    symbols, _, counts, totals, alpha, beta = tokens
    mixture, scales, weights = scratch[0], scratch[1], scratch[2]
    topic_count, mass = len(totals), len(counts) * beta
    log_chance, chance, size = 0.0, 1.0, 0.0
    for token in range(first, end):
        if token in (first, split):
            size = 0.0
            for topic in range(topic_count):
                mixture[topic] = alpha + before[topic] * (token != split) + after[topic] * (token >= split)
                scales[topic] = mixture[topic] / (totals[topic] + mass)
                size += mixture[topic]
        symbol, total = symbols[token], 0.0
        for topic in range(topic_count):
            weights[topic] = (counts[symbol, topic] + beta) * scales[topic]
            total += weights[topic]
        chance *= total / size
        if chance < 1e-100:
            log_chance, chance = log_chance + math.log(chance), 1.0
        if drawing:
            labels[token] = _choose(weights, uniforms[token] * total)
        label = labels[token]
        counts[symbol, label] += 1
        totals[label] += 1
        mixture[label] += 1
        scales[label] = mixture[label] / (totals[label] + mass)
        size += 1
    for token in range(first, end):
        counts[symbols[token], labels[token]] -= 1
        totals[labels[token]] -= 1
    return log_chance + math.log(chance)


@kernel
def _log_joining(before: Floats, after: Floats, alpha: float) -> float:
    """Equation 6 for these labels as one segment, over the same as two."""
    ratio = left = right = 0.0
    for topic in range(len(before)):
        if before[topic] and after[topic]:
            ratio += _log_rising(before[topic] + alpha, after[topic]) - _log_rising(alpha, after[topic])
        left += before[topic]
        right += after[topic]
    mass = len(before) * alpha
    return ratio - _log_rising(left + mass, right) + _log_rising(mass, right)


@kernel
def _log_rising(base: float, count: float) -> float:
    return math.lgamma(base + count) - math.lgamma(base)


@kernel
def _add_labels(histogram: Floats, labels: Labels, first: int, end: int, amount: float) -> None:
    for token in range(first, end):
        histogram[labels[token]] += amount


@kernel
def _choose(weights: Floats, pointer: float) -> int:
    """Where the running sum passes `pointer`. Rounding never leads to a weight of zero."""
    choice = 0
    for place in range(len(weights)):
        if weights[place] and pointer >= 0:
            choice, pointer = place, pointer - weights[place]
    return choice
