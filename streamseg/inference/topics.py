"""Topics learned from a stream of symbols: the window's tokens and labels, and the counts behind them."""

from collections.abc import Callable, Sequence
from copy import copy

import numpy as np

from streamseg.arrays import Flags, Floats, Ints, Series, kernel
from streamseg.inference.gibbs import (
    NO_TOPIC,
    Hyperparameters,
    Labels,
    Symbols,
    TopicCounts,
    add_counts,
    sweep_labels,
    sweep_switches,
)

# The paper's 0.01 suits 200,000 sweeps. Two sweeps need a flatter prior to get away from first guesses.
PLAIN_ALPHA = 0.3
_NEVER = 2**30


class TopicModel:
    """The counts cover the frozen past and the units that the filter has scored, never one still to score.

    With a `prior_mass` of None the prior is symmetric over the symbols met so far, as in the plain model.
    """

    SAVED = ("counts", "totals", "prior", "latest", "symbols", "gaps", "labels", "offsets")

    def __init__(
        self, topics: int, alpha: float, repetition: float, memory: float, prior_mass: float | None
    ) -> None:
        self._alpha, self.repetition, self._memory, self._prior_mass = alpha, repetition, memory, prior_mass
        self.counts = Series(np.float64, topics)
        self.totals = np.zeros(topics)
        self.prior = Series(np.float64)
        # For each symbol its latest token, and for each token the distance back to the last one like it.
        self.latest = Series(np.int64)
        self.gaps = Series(np.int32)
        self.symbols = Series(np.int32)
        self.labels = Series(np.int8)
        # Where each unit's tokens begin, and where the last one's end.
        self.offsets = Series(np.int64)
        self.offsets.extend([0])

    @property
    def topic_counts(self) -> TopicCounts:
        return TopicCounts(self.counts.values, self.totals, self.prior.values)

    @property
    def hyper(self) -> Hyperparameters:
        mass = float(self.prior.values.sum()) if self._prior_mass is None else self._prior_mass
        return Hyperparameters(self._alpha, self.repetition, self._memory, mass)

    def add_symbols(self, priors: Floats) -> None:
        self.prior.extend(priors)
        self.counts.grow(len(priors))[:] = 0
        self.latest.grow(len(priors))[:] = -_NEVER

    def inherit(self, counts: Floats) -> None:
        """Start the symbols from a model's counts, frozen. With one topic, they are pooled."""
        self.counts.values[:] = counts if len(self.totals) > 1 else counts.sum(axis=1, keepdims=True)
        self.totals = self.counts.values.sum(axis=0)

    def leaning_to(self, begin: int, end: int, weight: float) -> "TopicModel":
        """The same counts, under a prior that adds the frequencies of these units, at `weight` of a topic."""
        (symbols, _), mass, leaning = self.tokens(begin, end), self.hyper.prior_mass, copy(self)
        added = weight * (float(self.totals.mean()) + mass) if len(symbols) else 0.0
        shares = np.bincount(symbols, minlength=self.prior.end) / max(len(symbols), 1)
        leaning.prior, leaning._prior_mass = Series(np.float64), mass + added
        leaning.prior.extend(self.prior.values + added * shares)
        return leaning

    def prune(self, keep: int) -> Ints:
        """Keep the window's symbols, then the most used, then the newest. Returns their old numbers."""
        usage = self.counts.values.sum(axis=1)
        usage[self.symbols.values] = np.inf
        kept = np.sort(np.argsort(usage, kind="stable")[-max(keep, int(np.isinf(usage).sum())) :])
        numbers = np.zeros(self.prior.end, np.int32)
        numbers[kept] = np.arange(len(kept))
        self.symbols.values[:] = numbers[self.symbols.values]
        for series in (self.counts, self.prior, self.latest):
            series.keep_only(kept)
        self.totals = self.counts.values.sum(axis=0)
        return kept

    def observe(self, symbols: Sequence[int] | Symbols, ends: Ints) -> None:
        """Append units, given all their symbols in one row and where in it each unit ends."""
        first, count = self.symbols.end, len(symbols)
        self.offsets.extend(first + ends)
        _link(self.symbols.extend(symbols), first, self.latest.values, self.gaps.grow(count))
        self.labels.grow(count)[:] = NO_TOPIC

    def first_token(self, unit: int) -> int:
        return int(self.offsets.at(max(unit, self.offsets.first)))

    def tokens(self, begin: int, end: int) -> tuple[Symbols, Labels]:
        """Those tokens of the units from `begin` to `end` that are still in the window."""
        first, last = self.first_token(begin), self.first_token(end)
        return self.symbols.between(first, last), self.labels.between(first, last)

    def label(self, segment_start: int, begin: int, end: int, random: np.random.Generator) -> None:
        """Give new units their first labels, as the latest part of a segment, and count them."""
        first, last = self.first_token(min(segment_start, begin)), self.first_token(end)
        edges = np.array([first - self.symbols.first, last - self.symbols.first])
        self.relabel(edges, random.random(last - self.first_token(begin)))

    def count(self, begin: int, end: int, amount: float) -> None:
        add_counts(*self.tokens(begin, end), self.topic_counts, amount)

    def sweep(self, switches: Flags, odds: Floats, random: np.random.Generator) -> None:
        """One Gibbs sweep over the window's first `len(switches)` units.

        With repetition the switches stay as drawn: a split would strand the repeats behind it, so moving
        one switch at a time could not mix.
        """
        offsets = self.offsets.values[: len(switches) + 1] - self.symbols.first
        edges = np.concatenate([[0], offsets[:-1][switches], offsets[-1:]])
        self.relabel(edges, random.random(offsets[-1]))
        if not self.repetition:
            uniforms = random.random(len(switches))
            sweep_switches(
                switches, odds, self.labels.values, offsets, len(self.totals), self._alpha, uniforms
            )

    def forget(self, before: int) -> None:
        """Let units leave the window. Their counts stay, frozen."""
        token = self.first_token(before)
        for series in (self.symbols, self.gaps, self.labels):
            series.forget(token)
        self.offsets.forget(before)

    def fade(self) -> None:
        """Halve the frozen counts, so that early mistakes and old subjects can be outgrown."""
        window = (self.offsets.first, self.offsets.end - 1)
        self.count(*window, -1.0)
        self.counts.values[:] /= 2
        self.totals /= 2
        self.count(*window, 1.0)

    def start_afresh(self) -> None:
        """Freeze all counts, and number units from zero again."""
        for series in (self.symbols, self.gaps, self.labels, self.offsets):
            series.restart(0)
        self.latest.values[:] = -_NEVER
        self.offsets.extend([0])

    def mixture(self, begin: int, end: int) -> Floats:
        """Each topic's share of the units from `begin` to `end`."""
        _, labels = self.tokens(begin, end)
        shares = np.bincount(labels[labels != NO_TOPIC], minlength=len(self.totals)) + self._alpha
        return np.asarray(shares / shares.sum(), np.float64)

    def rounded_mixture(self, begin: int, end: int) -> tuple[float, ...]:
        return tuple(self.mixture(begin, end).round(3).tolist())

    def likeliest(
        self, limit: int, name: Callable[[int], str], among: Flags | bool = True
    ) -> list[dict[str, float]]:
        """For each topic, the names of its likeliest symbols and their share of it."""
        return [
            {
                name(symbol): float(counts[symbol] / total)
                for symbol in np.argsort(-counts, kind="stable")[:limit].tolist()
                if counts[symbol] > 0
            }
            for counts, total in zip(self.counts.values.T * among, self.totals, strict=True)
        ]

    def relabel(self, edges: Ints, uniforms: Floats, hyper: Hyperparameters | None = None) -> None:
        """Redraw the labels of the last `len(uniforms)` tokens, in the segments between `edges`."""
        tokens = self.symbols.values, self.gaps.values, self.labels.values
        sweep_labels(*tokens, edges, self.topic_counts, hyper or self.hyper, uniforms)


@kernel
def _link(symbols: Symbols, first: int, latest: Ints, gaps: Symbols) -> None:
    for place in range(len(symbols)):
        gaps[place] = min(first + place - latest[symbols[place]], _NEVER)
        latest[symbols[place]] = first + place
