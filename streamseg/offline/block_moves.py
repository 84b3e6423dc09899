"""Block moves for the switching-topic model. They change many labels, and leave the posterior invariant.

Under a sparse prior a token can hardly take a topic that its segment lacks, and a switch can hardly pass
a token whose topic the other side lacks. Single-site Gibbs sampling therefore mixes slowly.
"""

import math
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Flags, Floats, Ints
from streamseg.inference.gibbs import Labels, Symbols
from streamseg.kernels import kernel
from streamseg.offline.sampling import choose_index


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
    """In each segment, pick a random token's topic and replace it by one that no other token there has.

    Equation 6 is the same for every such choice, so equation 4 alone decides. `uniforms` is segment x 2.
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
        new = choose_index(weights, uniforms[segment, 1] * total)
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
    Metropolis-Hastings then accepts or rejects the proposal.
    """
    labels, alpha, topic_count, units = tokens.labels, tokens.alpha, len(tokens.totals), len(switches)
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

        # `old` and `new` are the switch inside the window, or `begin` if there is none.
        old, inside, places = begin, 0, end - begin - 1
        for unit in range(begin + 1, end):
            if switches[unit]:
                old, inside = unit, inside + 1
        place = int(window_uniforms[window, 0] * 2 * places)
        new = begin + 1 + place if place < places else begin
        if inside <= 1 and new != old:
            first, last = offsets[begin], offsets[end]
            _count(tokens, labels, first, last, -1.0)
            splitting = math.log(odds * places) - _log_merge_ratio(before, after, alpha)
            log_acceptance = 0.0
            for switch, drawing in ((old, False), (new, True)):
                split = offsets[switch] if switch > begin else -1
                chosen = proposed if drawing else labels
                weight = _allocate(
                    tokens, chosen, first, split, last, before, after, scratch, token_uniforms, drawing
                )
                log_acceptance += (weight + (splitting if switch > begin else 0.0)) * (1 if drawing else -1)
            if window_uniforms[window, 1] < math.exp(log_acceptance):
                for unit in range(begin + 1, end):
                    switches[unit] = unit == new
                for token in range(first, last):
                    labels[token] = proposed[token]
                old = new
            _count(tokens, labels, first, last, 1.0)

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
    """Sequential allocation: the log probability of uncounted tokens, each given the `labels` before it.

    With `drawing`, the labels are drawn on the way. Tokens from `split` on share a segment with the label
    counts `after`, and the rest with those `before`. If `split` is -1, all are one segment.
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
            labels[token] = choose_index(weights, uniforms[token] * total)
        label = labels[token]
        counts[symbol, label] += 1
        totals[label] += 1
        mixture[label] += 1
        scales[label] = mixture[label] / (totals[label] + mass)
        size += 1
    _count(tokens, labels, first, end, -1.0)
    return log_chance + math.log(chance)


@kernel
def _log_merge_ratio(before: Floats, after: Floats, alpha: float) -> float:
    """The log ratio of equation 6 for these label counts as one segment and as two."""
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
def _count(tokens: Tokens, labels: Labels, first: int, end: int, amount: float) -> None:
    for token in range(first, end):
        tokens.counts[tokens.symbols[token], labels[token]] += amount
        tokens.totals[labels[token]] += amount


@kernel
def _add_labels(histogram: Floats, labels: Labels, first: int, end: int, amount: float) -> None:
    for token in range(first, end):
        histogram[labels[token]] += amount
