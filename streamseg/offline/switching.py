"""The switching-topic paper's collapsed Gibbs sampler, on a whole corpus.

Equation numbers are those of Körding, Purver, Griffiths and Tenenbaum, "A Hierarchical Bayesian Model for
Topic Segmentation".
"""

from itertools import pairwise

import numpy as np

from streamseg.arrays import Flags, Floats, Ints
from streamseg.inference.gibbs import Hyperparameters, TopicCounts, sweep_labels, sweep_switches
from streamseg.offline.block_moves import Tokens, redraw_windows, replace_topics
from streamseg.offline.corpus import Corpus
from streamseg.offline.dirichlet import annealed, draw_odds, log_evidence, switch_counts, tally

# Where annealing starts: priors flat enough for a token to try a topic that is new to its segment or symbol.
HOT_ALPHA = 1.0
# Beta is this share of a symbol's mean count, so that it scales with the corpus.
HOT_BETA_SHARE = 0.01
# The mean width of an iteration's windows is drawn log-uniformly between these.
WINDOW_UNITS = (3, 60)


class SwitchingSampler:
    """Draws each token's topic and each unit's switch. With `fixed` switches it is plain LDA on those.

    Without `block_moves` an iteration is the paper's: one sweep of equation 7 and one of equation 8.
    While `warmth` is below 1 the priors are flatter, so a chain that is always given 1 is not annealed.
    """

    def __init__(
        self,
        corpus: Corpus,
        topics: int,
        random: np.random.Generator,
        *,
        alpha: float = 0.01,
        beta: float = 0.01,
        gamma: float = 0.01,
        fixed: Flags | None = None,
        block_moves: bool = True,
    ) -> None:
        self.corpus, self.topics, self.random = corpus, topics, random
        self.alpha, self.beta, self.gamma = alpha, beta, gamma
        self._moving, self._block_moves = fixed is None, block_moves
        if fixed is None:
            fixed = random.random(corpus.units) < np.diff(corpus.positions, prepend=0.0)
        self.switches = fixed | corpus.openings()
        self.labels = random.integers(topics, size=len(corpus.symbols), dtype=np.int8)
        self.recount()

    def recount(self) -> None:
        self.counts = tally(self.corpus.symbols, self.labels, self.corpus.vocabulary_size, self.topics)
        self.totals = self.counts.sum(axis=0)

    def iterate(self, warmth: float) -> Floats:
        hot_beta = HOT_BETA_SHARE * len(self.labels) / max(self.corpus.vocabulary_size, 1)
        alpha, beta = annealed(self.alpha, HOT_ALPHA, warmth), annealed(self.beta, hot_beta, warmth)
        self.sweep_labels(alpha, beta)
        if self._block_moves:
            self.replace_topics(alpha, beta)
        if self._moving:
            self.sweep_switches(alpha)
            if self._block_moves:
                self.redraw_windows(alpha, beta)
        return self.switches.astype(np.float64)

    def log_probability(self) -> float:
        """The logarithm of the product of equations 3, 4 and 6."""
        return (
            log_evidence(switch_counts(self.corpus, self.switches), self.gamma)
            + log_evidence(self.counts.T, self.beta)
            + log_evidence(tally(self._segments(), self.labels, self.switches.sum(), self.topics), self.alpha)
        )

    def sweep_labels(self, alpha: float, beta: float) -> None:
        symbols, size = self.corpus.symbols, self.corpus.vocabulary_size
        topics = TopicCounts(self.counts, self.totals, np.full(size, beta))
        hyper = Hyperparameters(alpha, 0.0, 1.0, size * beta)
        # Without repetition the gaps are never read, so any array of their type will do.
        sweep_labels(
            symbols, symbols, self.labels, self._edges(), topics, hyper, self.random.random(len(symbols))
        )

    def sweep_switches(self, alpha: float) -> None:
        corpus = self.corpus
        odds = np.full(corpus.units, draw_odds(corpus, self.switches, self.gamma, self.random))
        uniforms = self.random.random(corpus.units)
        for first, end in pairwise(corpus.firsts.tolist()):
            switches, offsets = self.switches[first:end], corpus.offsets[first : end + 1]
            sweep_switches(switches, odds, self.labels, offsets, self.topics, alpha, uniforms[first:end])

    def replace_topics(self, alpha: float, beta: float) -> None:
        edges = self._edges()
        replace_topics(self._tokens(alpha, beta), edges, self.random.random((len(edges) - 1, 2)))

    def redraw_windows(self, alpha: float, beta: float) -> None:
        corpus, random = self.corpus, self.random
        # Detailed balance needs windows that do not depend on the state.
        width = np.exp(random.uniform(*np.log(WINDOW_UNITS)))
        cuts = np.flatnonzero(np.append(corpus.openings() | (random.random(corpus.units) * width < 1), True))
        odds = draw_odds(corpus, self.switches, self.gamma, random)
        uniforms = random.random(len(corpus.symbols)), random.random((len(cuts) - 1, 2))
        redraw_windows(self._tokens(alpha, beta), self.switches, corpus.offsets, cuts, odds, *uniforms)

    def _tokens(self, alpha: float, beta: float) -> Tokens:
        return Tokens(self.corpus.symbols, self.labels, self.counts, self.totals, alpha, beta)

    def _edges(self) -> Ints:
        return self.corpus.offsets.compress(np.append(self.switches, True))

    def _segments(self) -> Ints:
        """The number of each token's segment."""
        sizes = np.diff(self._edges())
        return np.repeat(np.arange(len(sizes)), sizes)


def even_switches(corpus: Corpus, segments: int) -> Flags:
    """That many segments in all, but at least one a recording, and of equal units within each recording."""
    switches, spare = corpus.openings(), _spare_switches(corpus, segments)
    open_before = corpus.firsts - np.arange(len(corpus.firsts))
    shares = np.diff(open_before * spare // max(open_before[-1], 1))
    for (first, end), share in zip(pairwise(corpus.firsts), shares, strict=True):
        switches[first + np.arange(share + 1) * (end - first) // (share + 1)] = True
    return switches


def random_switches(corpus: Corpus, segments: int, random: np.random.Generator) -> Flags:
    """That many segments in all, but at least one a recording, drawn uniformly."""
    switches = corpus.openings()
    chosen = random.choice(np.flatnonzero(~switches), _spare_switches(corpus, segments), replace=False)
    switches[chosen] = True
    return switches


def _spare_switches(corpus: Corpus, segments: int) -> int:
    return max(min(segments, corpus.units) - (len(corpus.firsts) - 1), 0)
