"""The likelihood of tokens: a segment repeats its own symbols, and draws the rest from its topics.

    p(w) = (n_w + kappa * q(w)) / (n + kappa),    q(w) = sum over k of theta[k] * phi[k, w]

where n_w and n count the segment's tokens so far, older ones for less, since a subject drifts without
changing. Each particle keeps expected topic counts for theta, and their sum, as its first statistics.
That is exact with one topic or with disjoint topics and no repetition, and an approximation otherwise.
"""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.elementary import exp, log
from streamseg.inference.gibbs import (
    NO_TOPIC,
    Hyperparameters,
    Labels,
    Symbols,
    TopicCounts,
    add_counts,
    draw_labels,
)
from streamseg.inference.topics import Tokens
from streamseg.kernels import jitable, kernel

# Inverse chances are multiplied, and a logarithm taken only this often, well before they could overflow.
_TOKENS_PER_LOGARITHM = 16
# The counts of repeats are kept for so many tokens, for a later use of the same symbol to build on.
_RECENT = 64


class TokenModel(NamedTuple):
    """The log-likelihood is multiplied by `weight`.

    Topics shrink towards their pooled counts, halfway while they hold `shrinkage` tokens. Those learned from
    a few segments only retell them, and would make a switch of every recurring word.
    """

    tokens: Tokens
    topics: TopicCounts
    hyper: Hyperparameters
    weight: float
    shrinkage: float


@jitable
def score_tokens(
    model: TokenModel, first: int, starts: Ints, oldest: int, statistics: Floats, log_likelihoods: Floats
) -> None:
    """As `Evidence.score`, for tokens whose offsets run from unit `first`."""
    (symbols, gaps, _, offsets), topics, hyper, weight, shrinkage = model
    (units, particles), count = log_likelihoods.shape, len(topics.totals)
    first_tokens = np.empty(particles, np.int64)
    for particle in range(particles):
        first_tokens[particle] = offsets[max(starts[particle], oldest) - first] - offsets[0]
    kept, begin = np.exp(-1 / hyper.memory), first_tokens[particles - units]

    # Loops over particles are quickest in whole eights. The extra columns have a share of 0.
    table, recent = np.zeros((count + 5, particles + 7)), np.empty((_RECENT, particles))
    # `theta` is unnormalised, and `masses` is its sum. So q(w) is `dot` / `masses`, and `sizes` is n.
    theta, masses, dot, sizes = table[:count], table[-4], table[-2], table[-5]
    # A token adds its expected topic, theta * chance * `shares`, in the pass that scores the next token.
    shares, inverse = table[-1], table[-3]
    for particle in range(particles):
        for topic in range(count):
            theta[topic, particle] = statistics[topic, particle] + hyper.alpha
        masses[particle], inverse[particle] = statistics[count, particle] + count * hyper.alpha, 1.0
        sizes[particle] = (1 - exp(min(first_tokens[particle] - begin, 0) / hyper.memory)) / (1 - kept)
    # Each topic's chance of the token and of the last one; and its weights on a symbol's count and pool.
    chances = np.zeros((4, count))
    _fill_shrinkage(topics.totals, hyper.prior_mass, shrinkage, chances[2], chances[3])

    for row in range(units):
        born = particles - units + row + 1
        end = offsets[starts[born - 1] - first + 1] - offsets[0]
        for token in range(first_tokens[born - 1], end):
            _topic_chances(symbols[token], topics, chances)
            _update_and_predict(theta, chances, shares, dot[: (born + 7) // 8 * 8])
            repeats = recent[token % _RECENT]
            _count_repeats(gaps, token, first_tokens, born, begin, hyper, recent)
            for particle in range(born):
                share = 1 / (dot[particle] + hyper.repetition * repeats[particle] * masses[particle])
                inverse[particle] *= share * masses[particle] * (1 + hyper.repetition * sizes[particle])
                masses[particle] += dot[particle] * share
                shares[particle], sizes[particle] = share, sizes[particle] * kept + 1
            if (end - token) % _TOKENS_PER_LOGARITHM == 1:
                for particle in range(born):
                    log_likelihoods[row, particle] -= weight * log(inverse[particle])
                    inverse[particle] = 1.0

    # The last token's topic is still to be added.
    for particle in range(particles):
        for topic in range(count):
            grown = theta[topic, particle] * (1 + chances[0, topic] * shares[particle])
            statistics[topic, particle] = grown - hyper.alpha
        statistics[count, particle] = masses[particle] - count * hyper.alpha


@jitable
def _fill_shrinkage(totals: Floats, prior_mass: float, shrinkage: float, own: Floats, pooled: Floats) -> None:
    learned = 0.0
    for topic in range(len(totals)):
        learned += totals[topic]
    share = shrinkage / (learned + shrinkage) if shrinkage else 0.0
    for topic in range(len(totals)):
        own[topic] = (1 - share) / (totals[topic] + prior_mass)
        pooled[topic] = share / (learned + len(totals) * prior_mass)


@jitable
def _topic_chances(symbol: int, topics: TopicCounts, chances: Floats) -> None:
    counts, prior = topics.counts[symbol], topics.prior[symbol]
    pool = len(counts) * prior
    for topic in range(len(counts)):
        pool += counts[topic]
    for topic in range(len(counts)):
        chances[1, topic] = chances[0, topic]
        chances[0, topic] = (counts[topic] + prior) * chances[2, topic] + pool * chances[3, topic]


@jitable
def _update_and_predict(theta: Floats, chances: Floats, shares: Floats, dot: Floats) -> None:
    """Add the last token's expected topic to `theta`, and fill in its product with this token's chances."""
    for particle in range(len(dot)):
        dot[particle] = 0.0
    for topic in range(len(theta)):
        chance, last_chance = chances[0, topic], chances[1, topic]
        for particle in range(len(dot)):
            grown = theta[topic, particle] + theta[topic, particle] * last_chance * shares[particle]
            theta[topic, particle] = grown
            dot[particle] += grown * chance


@jitable
def _count_repeats(
    gaps: Symbols,
    token: int,
    first_tokens: Ints,
    born: int,
    begin: int,
    hyper: Hyperparameters,
    recent: Floats,
) -> None:
    """Write n_w for every particle into the ring `recent`, which holds those of the tokens since `begin`.

    It follows from the symbol's last use, or else from one walk back through all its earlier places.
    """
    count, row, rate = 0.0, recent[token % _RECENT], 1 / hyper.memory
    earlier = token - gaps[token] if hyper.repetition else -1
    if earlier >= max(begin, token - _RECENT):
        last, fade = recent[earlier % _RECENT], exp((earlier + 1 - token) * rate)
        kept = exp((earlier - token) * rate)
        for particle in range(born):
            row[particle] = kept * last[particle] + fade if earlier >= first_tokens[particle] else 0.0
        return
    while born and earlier >= first_tokens[0]:
        while earlier < first_tokens[born - 1]:
            born -= 1
            row[born] = count
        count += exp((earlier + 1 - token) * rate)
        earlier -= gaps[earlier]
    for particle in range(born):
        row[particle] = count


@jitable
def leave_out(model: TokenModel, old: tuple[int, int], new: tuple[int, int]) -> tuple[int, int]:
    """Have the counts lack the window's units in the span `new`, where they lacked those in `old`."""
    (symbols, _, labels, offsets), (begin, end) = model.tokens, old if old[1] else (new[0], new[0])
    for first, last, amount in ((begin, new[0], 1.0), (end, new[1], -1.0)):
        span = slice(offsets[first] - offsets[0], offsets[last] - offsets[0])
        add_counts(symbols[span], labels[span], model.topics, amount)
    return new


@jitable
def label_tokens(model: TokenModel, start: int, begin: int, end: int, uniforms: Floats) -> int:
    """Draw and count the first topics of the window's units from `begin` to `end`. Returns their tokens.

    They are taken as the latest part of a segment from `start`.
    """
    (symbols, gaps, labels, offsets), edges = model.tokens, np.empty(2, np.int64)
    edges[0] = offsets[start] - offsets[0]
    edges[1] = offsets[end] - offsets[0]
    count = offsets[end] - offsets[begin]
    draw_labels(symbols, gaps, labels, edges, model.topics, model.hyper, uniforms[:count])
    return int(count)


@kernel
def recount(labels: Labels, offsets: Ints, starts: Ints, statistics: Floats) -> None:
    """Count each particle's topics afresh, up to the last of `offsets`. `starts` count from the first.

    After Gibbs sweeps, stale counts would lose to any newborn's, and invent a boundary.
    """
    counts, token = np.zeros(len(statistics)), offsets[-1] - offsets[0]
    for particle in range(len(starts) - 1, -1, -1):
        while token > offsets[max(starts[particle], 0)] - offsets[0]:
            token -= 1
            if labels[token] != NO_TOPIC:
                counts[labels[token]] += 1
                counts[-1] += 1
        for row in range(len(counts)):
            statistics[row, particle] = counts[row]
