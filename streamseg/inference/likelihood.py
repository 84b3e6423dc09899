"""Evidence from what is said: a segment repeats its own symbols, and draws the rest from its topics.

    p(w) = (n_w + kappa * q(w)) / (n + kappa),    q(w) = sum over k of theta[k] * phi[k, w]

where n_w and n count the segment's tokens so far, older ones for less, since a subject drifts without
changing. Each particle keeps expected topic counts for theta.
That is exact with one topic or with disjoint topics and no repetition, and an approximation otherwise.
"""

import numpy as np

from streamseg.arrays import Floats, Ints, kernel
from streamseg.inference.gibbs import NO_TOPIC, Hyperparameters, Labels, Symbols, TopicCounts
from streamseg.inference.topics import TopicModel

# Chances are multiplied, and a logarithm taken only this often, well before the product could underflow.
_TOKENS_PER_LOGARITHM = 16
# The counts of repeats are kept for so many tokens, for a later use of the same symbol to build on.
_RECENT = 64


class TokenEvidence:
    """Topics are blended with their pooled counts, and get half the say once they hold `doubt` tokens.

    Those learned from a few segments only retell them, and would make a switch of every echo.
    """

    def __init__(self, topics: TopicModel, weight: float, doubt: float = 0.0) -> None:
        self._topics, self.weight, self._doubt = topics, weight, doubt
        # A count for each topic, and their sum.
        self.statistics = len(topics.totals) + 1

    def score(self, starts: Ints, statistics: Floats, log_likelihoods: Floats) -> None:
        topics = self._topics
        _score(
            topics.symbols.values,
            topics.gaps.values,
            topics.offsets.values,
            starts - topics.offsets.first,
            topics.topic_counts,
            topics.hyper,
            self.weight,
            self._doubt,
            statistics,
            log_likelihoods,
        )

    def refresh(self, starts: Ints, end: int, statistics: Floats) -> None:
        """Recount from the new labels. Stale counts would lose to any newborn, and invent a boundary."""
        offsets = self._topics.offsets
        _, labels = self._topics.tokens(offsets.first, end)
        _recount(labels, offsets.values, starts - offsets.first, statistics)

    def forget(self, before: int) -> None:
        """The tokens are the topic model's to forget."""


@kernel
def _score(
    symbols: Symbols,
    gaps: Symbols,
    offsets: Ints,
    starts: Ints,
    topics: TopicCounts,
    hyper: Hyperparameters,
    weight: float,
    doubt: float,
    statistics: Floats,
    log_likelihoods: Floats,
) -> None:
    """`starts` count from the window's first unit; a segment that began earlier remembers the window."""
    particles, units = len(starts), len(log_likelihoods)
    first_tokens = starts.copy()
    for particle in range(particles):
        first_tokens[particle] = offsets[max(starts[particle], 0)] - offsets[0]
    kept = np.exp(-1 / hyper.memory)
    sizes, recent = np.zeros(particles), np.zeros((_RECENT if hyper.repetition else 1, particles))
    for particle in range(particles - units):
        sizes[particle] = (1 - kept ** float(first_tokens[-units] - first_tokens[particle])) / (1 - kept)
    phi, product, scratch = np.zeros(len(topics.totals)), np.zeros(particles), np.zeros(particles)
    product[:] = 1.0

    for row in range(units):
        born = particles - units + row + 1
        end = offsets[starts[born - 1] + 1] - offsets[0]
        for token in range(first_tokens[born - 1], end):
            _topic_chances(symbols[token], topics, hyper.prior_mass, doubt, phi)
            if hyper.repetition:
                _count_repeats(gaps, token, first_tokens, born, first_tokens[-units], hyper.memory, recent)
            _absorb(phi, recent[token % len(recent)], sizes, born, hyper, statistics, product, scratch)
            for particle in range(born):
                sizes[particle] = sizes[particle] * kept + 1
            if (end - token) % _TOKENS_PER_LOGARITHM == 1:
                for particle in range(born):
                    log_likelihoods[row, particle] += weight * np.log(product[particle])
                    product[particle] = 1.0


@kernel
def _topic_chances(symbol: int, topics: TopicCounts, prior_mass: float, doubt: float, phi: Floats) -> None:
    pooled = learned = 0.0
    for topic in range(len(phi)):
        count = topics.counts[symbol, topic] + topics.prior[symbol]
        phi[topic] = count / (topics.totals[topic] + prior_mass)
        pooled += count
        learned += topics.totals[topic]
    if doubt:
        pooled /= learned + len(phi) * prior_mass
        for topic in range(len(phi)):
            phi[topic] = (learned * phi[topic] + doubt * pooled) / (learned + doubt)


@kernel
def _absorb(
    phi: Floats,
    repeats: Floats,
    sizes: Floats,
    born: int,
    hyper: Hyperparameters,
    statistics: Floats,
    product: Floats,
    scratch: Floats,
) -> None:
    """Multiply each particle's `product` by one token's chance, and add the token to its topic counts."""
    alpha, repetition, total = hyper.alpha, hyper.repetition, len(phi)
    for particle in range(born):
        scratch[particle] = 0.0
    for topic in range(len(phi)):
        chance = phi[topic]
        for particle in range(born):
            scratch[particle] += (statistics[topic, particle] + alpha) * chance
    for particle in range(born):
        mass = statistics[total, particle] + total * alpha
        share = 1 / (scratch[particle] + repetition * repeats[particle] * mass)
        product[particle] /= share * mass * (1 + repetition * sizes[particle])
        statistics[total, particle] += scratch[particle] * share
        scratch[particle] = share
    for topic in range(len(phi)):
        chance = phi[topic]
        for particle in range(born):
            statistics[topic, particle] += (statistics[topic, particle] + alpha) * chance * scratch[particle]


@kernel
def _count_repeats(
    gaps: Symbols, token: int, first_tokens: Ints, born: int, begin: int, memory: float, recent: Floats
) -> None:
    """Write n_w for every particle into the ring `recent`, which holds those of the tokens since `begin`.

    It follows from the symbol's last use, or else from one walk back through all its earlier places.
    """
    count, earlier, row = 0.0, token - gaps[token], token % _RECENT
    if earlier >= max(begin, token - _RECENT):
        kept, fade, last = np.exp(-1 / memory), np.exp((earlier + 1 - token) / memory), earlier % _RECENT
        for particle in range(born):
            recent[row, particle] = (
                (kept * recent[last, particle] + 1) * fade * (earlier >= first_tokens[particle])
            )
        return
    for particle in range(born - 1, -1, -1):
        while earlier >= first_tokens[particle]:
            count += np.exp((earlier + 1 - token) / memory)
            earlier -= gaps[earlier]
        recent[row, particle] = count


@kernel
def _recount(labels: Labels, offsets: Ints, starts: Ints, statistics: Floats) -> None:
    counts, token = np.zeros(len(statistics)), len(labels)
    for particle in range(len(starts) - 1, -1, -1):
        while token > offsets[max(starts[particle], 0)] - offsets[0]:
            token -= 1
            if labels[token] != NO_TOPIC:
                counts[labels[token]] += 1
                counts[-1] += 1
        for row in range(len(counts)):
            statistics[row, particle] = counts[row]
