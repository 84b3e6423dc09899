"""A corpus as the samplers see it, and what they have in common."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from streamseg.arrays import Flags, Floats, Ints
from streamseg.inference.gibbs import Labels, Symbols


class Corpus(NamedTuple):
    """Recordings end to end. Each has at least one unit, and a unit may have no tokens.

    Recording r holds the units from `firsts[r]` to `firsts[r + 1]`, and unit u the tokens from `offsets[u]`
    to `offsets[u + 1]`. `positions` are in L from the start of each unit's own recording.
    """

    symbols: Symbols
    offsets: Ints
    firsts: Ints
    positions: Floats
    vocabulary_size: int

    @property
    def units(self) -> int:
        return len(self.positions)

    def span(self, recording: int) -> slice:
        return slice(*self.firsts[recording : recording + 2].tolist())

    def openings(self) -> Flags:
        """Which units begin a recording, and so a segment."""
        switches = np.zeros(self.units, np.bool_)
        switches[self.firsts[:-1]] = True
        return switches


def joined(symbols: Ints, vocabulary_size: int, sizes: Sequence[Ints], positions: Sequence[Floats]) -> Corpus:
    """`sizes` and `positions` have an array for each recording: its units' tokens, and their places."""
    offsets, firsts = np.append(0, np.concatenate(sizes).cumsum()), np.cumsum([0, *map(len, sizes)])
    return Corpus(symbols.astype(np.int32), offsets, firsts, np.concatenate(positions), vocabulary_size)


def unit_lengths(positions: Floats) -> Floats:
    """Of one recording's units, in L. The last one's end is not kept, so it counts as an average one.

    >>> unit_lengths(np.array([0.0, 1.0, 4.0])).tolist()
    [1.0, 3.0, 2.0]
    """
    steps = np.diff(positions)
    return np.append(steps, steps.mean() if len(steps) else 1.0)


def most_used(counts: Floats, limit: int) -> Ints:
    """The symbols that a model keeps, in their order."""
    return np.sort(np.argsort(-counts.sum(axis=1), kind="stable")[:limit])


class Sampler(Protocol):
    """One Markov chain."""

    labels: Labels
    switches: Flags

    def recount(self) -> None:
        """Work out all else from what `paused.py` saves."""

    def iterate(self, warmth: float) -> Floats:
        """Move on, and give each unit's probability of a switch, or just the draw.

        `warmth` rises from 0 to 1 over the burn-in. Until it is 1, moves need not keep the posterior.
        """

    def log_probability(self) -> float:
        """Of the present state, up to a constant that all chains share."""
