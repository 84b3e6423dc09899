"""The content model of Chen, Branavan, Barzilay and Karger (2009): a usual order of topics, each taken once.

A recording draws a bag of topics, one for each of its slots, and an ordering by which to sort the bag. The
topics' symbols and their shares of all bags are integrated out, as in the paper. Its sampler moves one slot
of a bag or one inversion count at a time; this one sums over all bags, and so moves whole runs.
"""

import math

import numpy as np

from streamseg.arrays import Flags, Floats, Ints
from streamseg.offline import orderings
from streamseg.offline.corpus import Corpus, unit_lengths
from streamseg.offline.dirichlet import annealed, log_evidence, log_risings
from streamseg.offline.runs import draw_runs, score_runs
from streamseg.offline.slots import slots_of
from streamseg.order import RIGID, Order

# The paper's prior on a dispersion: its mode, and its weight as a share of the recordings.
USUAL_DISPERSION, PRIOR_SHARE = 1.0, 0.1
# The exponent that tempers the likelihood. Words come in bursts, so each tells less than an independent draw.
# Burn-in starts lower still, or a run would stay in the topic that it first got.
WEIGHT, INITIAL_WEIGHT = 0.6, 0.15
# How many topics of a recording may change their place in one sweep. Each costs three passes over all runs.
REINSERTIONS = 2


class MallowsSampler:
    """`dispersion` fixes all dispersions, and `RIGID` the orderings too; otherwise they are inferred.

    `beta` and `alpha` are the Dirichlet priors on a topic's symbols and on the topics' shares. By recording,
    `orderings` has all topics, even the absent ones, and `lengths` has each topic's number of slots.
    """

    def __init__(
        self,
        corpus: Corpus,
        topics: int,
        random: np.random.Generator,
        *,
        dispersion: float | None = None,
        beta: float = 0.1,
        alpha: float = 0.1,
    ) -> None:
        self.corpus, self.topics, self.random = corpus, topics, random
        self.beta, self.alpha, self._fixed = beta, alpha, dispersion
        self._slots = slots_of(corpus)
        self._by_symbol = log_risings(beta, np.bincount(corpus.symbols).max(initial=0))
        self._by_total = log_risings(beta * corpus.vocabulary_size, len(corpus.symbols))
        self.dispersions = np.full(topics, USUAL_DISPERSION if dispersion is None else dispersion)
        self.orderings = np.tile(np.arange(topics), (len(self._slots), 1))
        self.lengths = random.multinomial([each.size for each in self._slots], [1 / topics] * topics)
        self.recount()

    def recount(self) -> None:
        self.counts = np.zeros((self.corpus.vocabulary_size, self.topics), np.int64)
        self._totals, self._bags = np.zeros((2, self.topics), np.int64)
        for recording in range(len(self._slots)):
            self._count(recording, 1)
        self._label_units()

    def iterate(self, warmth: float) -> Floats:
        weight = 1 / annealed(1 / WEIGHT, 1 / INITIAL_WEIGHT, warmth)
        # Words can outweigh any finite dispersion, so the constrained variant is never offered a move.
        may_reorder = self._fixed != RIGID
        moves = self.random.integers(self.topics, size=(len(self._slots), REINSERTIONS * may_reorder))
        for recording, moved in enumerate(moves):
            self.redraw(recording, moved, weight)
        if may_reorder and warmth < 1:
            self._recentre()
        if self._fixed is None:
            self.draw_dispersions()
        self._label_units()
        return self.switches.astype(np.float64)

    def redraw(self, recording: int, moved: Ints, weight: float) -> None:
        """Draw a new place for each topic in `moved` and then all lengths, given the other recordings."""
        self._count(recording, -1)
        slots, shapes = self._slots[recording], np.add(self._bags, self.alpha, dtype=np.float64)
        scores = score_runs(slots, self.counts, self._totals, self._by_symbol, self._by_total, shapes, weight)
        uniforms = self.random.random(len(moved) + self.topics)
        self.lengths[recording] = draw_runs(
            scores, self.orderings[recording], moved, self.dispersions, uniforms
        )
        self._count(recording, 1)

    def draw_dispersions(self) -> None:
        seen, pseudo_count = len(self._slots), PRIOR_SHARE * len(self._slots)
        for topic, inversions in enumerate(orderings.inversions_of(self.orderings).sum(axis=0)[:-1]):
            choices = self.topics - topic
            inversions += pseudo_count * orderings.mean_inversions(USUAL_DISPERSION, choices)
            self.dispersions[topic] = orderings.draw_dispersion(
                self.dispersions[topic], choices, inversions, seen + pseudo_count, self.random
            )

    def log_probability(self) -> float:
        """The joint, given the dispersions. A bag's probability sums over all sequences that sort to it."""
        bags = log_evidence(self._bags.astype(np.float64), self.alpha)
        bags -= sum(math.lgamma(length + 1) for length in self.lengths.ravel().tolist())
        words = log_evidence(self.counts.T.astype(np.float64), self.beta)
        return bags + WEIGHT * words + orderings.log_probability(self.orderings, self.dispersions)

    def order(self) -> Order:
        spans = np.zeros(self.topics)
        for recording in range(len(self._slots)):
            units = self.corpus.span(recording)
            np.add.at(spans, self.path[units], unit_lengths(self.corpus.positions[units]))
        occurrences = np.count_nonzero(self.lengths, axis=0)
        parts = self.dispersions, occurrences / len(self._slots), spans / occurrences.clip(1)
        return Order(*(tuple(part.tolist()) for part in parts))

    def _recentre(self) -> None:
        """Renumber the topics in their consensus order, which moves in single recordings cannot reach."""
        usual = orderings.consensus(self.orderings, np.sign(self.lengths))
        self.orderings = np.argsort(usual)[self.orderings]
        self.lengths, self.counts = self.lengths.take(usual, axis=1), self.counts.take(usual, axis=1)
        self._totals, self._bags = self._totals[usual], self._bags[usual]
        self.dispersions = self.dispersions[usual]

    def _slot_topics(self, recording: int) -> Ints:
        ordering = self.orderings[recording]
        return np.asarray(ordering.repeat(self.lengths[recording][ordering]))

    def _count(self, recording: int, sign: int) -> None:
        slots, topics = self._slots[recording], self._slot_topics(recording)
        cells = slots.symbols * self.topics + topics[slots.places]
        np.add.at(self.counts.reshape(-1), cells, sign * slots.uses)
        np.add.at(self._totals, topics, sign * (slots.offsets[1:] - slots.offsets[:-1]))
        self._bags += sign * self.lengths[recording]

    def _label_units(self) -> None:
        """`path` is each unit's topic. All tokens take it, even those that the slots leave out."""
        paths = [np.repeat(self._slot_topics(at), np.diff(each.edges)) for at, each in enumerate(self._slots)]
        self.path = np.concatenate(paths).astype(np.int8)
        self.labels = np.repeat(self.path, np.diff(self.corpus.offsets))
        self.switches: Flags = self.corpus.openings() | (self.path != np.roll(self.path, 1))
