"""Dynamic programming over one recording's runs, where each topic has one run of slots, which may be empty.

Given all other recordings, the posterior is a product over topics. `scores[k, i, j]` is the logarithm of
topic k's factor if its run lies between the edges i and j, whichever is given first.
"""

import math

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.kernels import kernel
from streamseg.offline.slots import Slots

# A term this far below the greatest, as a logarithm, is lost in rounding.
_NEGLIGIBLE = -37.0


@kernel
def score_runs(
    slots: Slots,
    counts: Ints,
    totals: Ints,
    by_symbol: Floats,
    by_total: Floats,
    shapes: Floats,
    weight: float,
) -> Floats:
    """Each run's log likelihood times `weight`, plus its length's log prior under Dirichlet `shapes`.

    `counts` (symbol x topic) and `totals` are those of the other recordings. `by_symbol` and `by_total` are
    the log rising factorials of the prior on one symbol, and on all.

    A symbol's evidence in a run depends only on which of its slots are the first and last inside. Its second
    differences over such pairs are added up, and summed over each run once for all symbols.
    """
    edges, topics, entries = len(slots.edges), len(totals), len(slots.symbols)
    pairs = np.zeros((edges, edges, topics))
    for first in range(entries):
        symbol, start, head, between = slots.symbols[first], slots.places[first], slots.uses[first], 0
        for topic in range(topics):
            known = counts[symbol, topic]
            pairs[start, start, topic] += by_symbol[known + head] - by_symbol[known]
        for last in range(first + 1, entries):
            if slots.symbols[last] != symbol:
                break
            tail, end = slots.uses[last], slots.places[last]
            for topic in range(topics):
                known = counts[symbol, topic] + between
                with_head = by_symbol[known + head + tail] - by_symbol[known + head]
                pairs[start, end, topic] += with_head - by_symbol[known + tail] + by_symbol[known]
            between += tail

    scores, ending_at, by_length = np.zeros((topics, edges, edges)), np.zeros(edges), np.zeros(edges)
    for topic in range(topics):
        known = totals[topic]
        for length in range(1, edges):
            by_length[length] = by_length[length - 1] + math.log((shapes[topic] + length - 1) / length)
        for start in range(edges - 2, -1, -1):
            ending_at[start], words = 0.0, 0.0
            for end in range(start + 1, edges):
                ending_at[end - 1] += pairs[start, end - 1, topic]
                words += ending_at[end - 1]
                size = by_total[known + slots.offsets[end] - slots.offsets[start]] - by_total[known]
                score = weight * (words - size) + by_length[end - start]
                scores[topic, start, end] = scores[topic, end, start] = score
    return scores


@kernel
def draw_runs(scores: Floats, ordering: Ints, moved: Ints, dispersions: Floats, uniforms: Floats) -> Ints:
    """Move each topic of `moved` within `ordering`, whatever the lengths; then draw all lengths at once.

    It returns each topic's number of slots. `uniforms` has one for each move, and then one for each topic.
    """
    topics, others = len(ordering), np.zeros(len(ordering) - 1, np.int64)
    for move, topic in enumerate(moved):
        kept = 0
        for other in ordering:
            if other != topic:
                others[kept] = other
                kept += 1
        odds, prior = insertion_evidence(scores, others, topic), 0.0
        for place, other in enumerate(others):
            # Going behind a later topic is an inversion of this one; behind an earlier one, it undoes one.
            prior += -dispersions[topic] if other > topic else dispersions[other]
            odds[place + 1] += prior
        chosen = _choose(odds, np.zeros(topics), uniforms[move])
        for place, other in enumerate(others):
            ordering[place + (place >= chosen)] = other
        ordering[chosen] = topic

    before, end, lengths = _sums(scores, ordering, True), scores.shape[1] - 1, np.zeros(topics, np.int64)
    for place in range(topics - 1, -1, -1):
        topic = ordering[place]
        start = _choose(before[place, : end + 1], scores[topic, end], uniforms[len(moved) + place])
        lengths[topic], end = end - start, start
    return lengths


@kernel
def insertion_evidence(scores: Floats, others: Ints, topic: int) -> Floats:
    """For `topic` at each place among the others, the log sum over all lengths of all runs."""
    before, after, edges = _sums(scores, others, True), _sums(scores, others, False), scores.shape[1]
    evidence, through = np.zeros(len(before)), np.zeros(edges)
    for place in range(len(before)):
        for end in range(edges):
            through[end] = _log_dot(before[place, : end + 1], scores[topic, end])
        evidence[place] = _log_dot(through, after[place])
    return evidence


@kernel
def _sums(scores: Floats, ordering: Ints, forwards: bool) -> Floats:
    """Forward or backward log sums over all lengths.

    In `sums[p, i]` the topics before place p fill the slots before edge i, or those from p on fill the rest.
    """
    places, edges = len(ordering), scores.shape[1]
    sums = np.full((places + 1, edges), -np.inf)
    sums[(0, 0) if forwards else (places, edges - 1)] = 0.0
    for step in range(places):
        place = step if forwards else places - 1 - step
        for edge in range(edges):
            runs = scores[ordering[place], edge]
            if forwards:
                sums[place + 1, edge] = _log_dot(sums[place, : edge + 1], runs)
            else:
                sums[place, edge] = _log_dot(sums[place + 1, edge:], runs[edge:])
    return sums


@kernel
def _log_dot(one: Floats, other: Floats) -> float:
    """The logarithm of a dot product, from logarithms. `other` may be the longer."""
    top, total = -np.inf, 0.0
    for index in range(len(one)):
        top = max(top, one[index] + other[index])
    for index in range(len(one)):
        gap = one[index] + other[index] - top
        if gap > _NEGLIGIBLE:
            total += math.exp(gap)
    return top + math.log(total) if total else top


@kernel
def _choose(one: Floats, other: Floats, uniform: float) -> int:
    """Draw an index in proportion to the terms of `_log_dot`. Rounding never selects an impossible one."""
    total, choice = _log_dot(one, other), 0
    for index in range(len(one)):
        chance = math.exp(one[index] + other[index] - total)
        if chance > 0 and uniform >= 0:
            choice, uniform = index, uniform - chance
    return choice
