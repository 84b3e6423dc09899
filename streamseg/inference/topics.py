"""Topics learned from a stream of symbols: the window's tokens and labels, and the counts behind them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from streamseg.arrays import Flags, Floats, Ints, Series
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
from streamseg.kernels import entry_to, jitable, kernel

# The paper's 0.01 suits 200,000 sweeps. Two sweeps need a flatter prior to get away from first guesses.
PLAIN_ALPHA = 0.3
# The gap of a token whose symbol has not come before.
NEVER = 2**30


class Tokens(NamedTuple):
    """Those of a run of units. `gaps` holds the distance from each token back to the last one like it.

    `offsets` has where each unit's tokens begin, and where the last one's end. Its first is index 0.
    """

    symbols: Symbols
    gaps: Symbols
    labels: Labels
    offsets: Ints


# `Tokens` and `TopicCounts` with room to spare. Plain tuples are far quicker to hand to a kernel.
Buffers: TypeAlias = tuple[tuple[Symbols, Symbols, Labels, Ints], tuple[Floats, Floats, Floats]]


class TopicModel:
    """The counts cover the frozen past and the units that the filter has scored, never one still to score.

    With a `prior_mass` of None the prior is symmetric over the symbols met so far, as in the plain model.
    """

    def __init__(
        self, topics: int, alpha: float, repetition: float, memory: float, prior_mass: float | None
    ) -> None:
        self._hyper = Hyperparameters(alpha, repetition, memory, prior_mass or 0.0)
        self._is_symmetric = prior_mass is None
        # For each symbol: its counts, its prior count, and its latest token.
        self.counts = Series(np.float64, topics)
        self.prior = Series(np.float64)
        self.latest = Series(np.int64)
        self.totals = np.zeros(topics)
        self.symbols, self.gaps, self.labels = Series(np.int32), Series(np.int32), Series(np.int8)
        self.offsets = Series(np.int64)
        self.offsets.extend([0])

    @property
    def tokens(self) -> Tokens:
        """The window's."""
        return Tokens(self.symbols.values, self.gaps.values, self.labels.values, self.offsets.values)

    @property
    def topic_counts(self) -> TopicCounts:
        return TopicCounts(self.counts.values, self.totals, self.prior.values)

    @property
    def hyper(self) -> Hyperparameters:
        if self._is_symmetric:
            return self._hyper._replace(prior_mass=float(self.prior.values.sum()))
        return self._hyper

    def buffers(self) -> Buffers:
        tokens = self.symbols.buffer, self.gaps.buffer, self.labels.buffer, self.offsets.buffer
        return tokens, (self.counts.buffer, self.totals, self.prior.buffer)

    def between(self, begin: int, end: int) -> Tokens:
        """Of those units from `begin` to `end` that are still in the window."""
        first = self.offsets.first
        offsets = self.offsets.between(max(begin, first), max(end, first) + 1)
        span = offsets.item(0), offsets.item(-1)
        return Tokens(
            self.symbols.between(*span), self.gaps.between(*span), self.labels.between(*span), offsets
        )

    def add_symbols(self, priors: Sequence[float] | Floats) -> None:
        self.prior.extend(priors)
        self.counts.grow(len(priors))[:] = 0
        self.latest.grow(len(priors))[:] = -NEVER

    def inherit(self, counts: Floats) -> None:
        """Start the symbols from a model's counts, frozen. With one topic, they are pooled."""
        self.counts.values[:] = counts if len(self.totals) > 1 else counts.sum(axis=1, keepdims=True)
        self.totals = self.counts.values.sum(axis=0)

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

    def observe(self, symbols: Sequence[int] | Symbols, ends: Sequence[int] | Ints) -> None:
        """Append units, given all their symbols in one row and where in it each unit ends."""
        first, count = self.symbols.end, len(symbols)
        self.offsets.extend([first + end for end in ends])
        new = self.symbols.extend(symbols), self.gaps.grow(count), self.labels.grow(count)
        _link(*new, first, self.latest.values)

    def count(self, begin: int, end: int, amount: float) -> None:
        symbols, _, labels, _ = self.between(begin, end)
        _add_counts(symbols, labels, self.topic_counts, amount)

    def sweep(
        self, switches: Flags, odds: Floats, hyper: Hyperparameters, random: np.random.Generator
    ) -> None:
        """One Gibbs sweep over the window's first `len(switches)` units.

        With repetition the switches stay as drawn: a split would strand the repeats behind it, so moving
        one switch at a time could not mix.
        """
        offsets = self.offsets.values[: len(switches) + 1] - self.symbols.first
        edges = np.concatenate([[0], offsets[:-1][switches], offsets[-1:]])
        self.relabel(edges, random.random(offsets[-1]), hyper)
        if not hyper.repetition:
            uniforms = random.random(len(switches))
            sweep_switches(
                switches, odds, self.labels.values, offsets, len(self.totals), hyper.alpha, uniforms
            )

    def relabel(self, edges: Ints, uniforms: Floats, hyper: Hyperparameters) -> None:
        """Redraw the labels of the last `len(uniforms)` tokens, in the segments between `edges`."""
        sweep_labels(*self.tokens[:3], edges, self.topic_counts, hyper, uniforms)

    def forget(self, before: int) -> None:
        """Let units leave the window. Their counts stay, frozen."""
        self.offsets.forget(before)
        for series in (self.symbols, self.gaps, self.labels):
            series.forget(self.offsets.at(self.offsets.first))

    def decay(self) -> None:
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
        self.latest.values[:] = -NEVER
        self.offsets.extend([0])

    def mixture(self, begin: int, end: int) -> tuple[float, ...]:
        """Each topic's share of the units from `begin` to `end`, rounded for an event."""
        shares, first = np.zeros(len(self.totals)), self.offsets.first
        _mixture(
            self.labels.buffer,
            self.offsets.buffer,
            max(begin - first, 0),
            max(end - first, 0),
            self._hyper.alpha,
            shares,
        )
        return tuple(shares.tolist())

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


@jitable
def link_tokens(symbols: Symbols, gaps: Symbols, labels: Labels, first: int, latest: Ints) -> None:
    """Fill in the gaps and labels of new tokens, the first of which is the stream's token `first`."""
    for place in range(len(symbols)):
        gaps[place], labels[place] = min(first + place - latest[symbols[place]], NEVER), NO_TOPIC
        latest[symbols[place]] = first + place


@kernel
def _mixture(labels: Labels, offsets: Ints, begin: int, end: int, alpha: float, shares: Floats) -> None:
    total = 0.0
    for token in range(offsets[begin] - offsets[0], offsets[end] - offsets[0]):
        # Adding 0 for a repeat is quicker than a branch.
        shares[labels[token]] += labels[token] != NO_TOPIC
        total += labels[token] != NO_TOPIC
    for topic in range(len(shares)):
        shares[topic] = np.rint((shares[topic] + alpha) / (total + len(shares) * alpha) * 1_000) / 1_000


_link, _add_counts = entry_to(link_tokens), entry_to(add_counts)
