"""The likelihood of an ordered model's topics: how much likelier each symbol is under one than at all.

    p(w | k) / p(w) = p(k | w) / p(k),    p(k | w) = (n_kw + shrinkage * p(k)) / (n_w + shrinkage)

So a symbol that the model lacks tells nothing. The counts are the model's own, so that a topic keeps its
meaning however long the stream learns.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.inference.gibbs import Symbols
from streamseg.inference.labelled import FIT
from streamseg.inference.topics import TopicModel

_SHRINKAGE = 5.0


class Table(NamedTuple):
    """The symbols' keys in rising order, and each one's log ratio as key x topic."""

    keys: Ints
    log_ratios: Floats

    @classmethod
    def of(cls, keys: Ints, by_symbol: Floats) -> "Table":
        """Symbols with one key are counted together."""
        keys, rows = np.unique(keys, return_inverse=True)
        counts = np.zeros((len(keys), by_symbol.shape[1]))
        np.add.at(counts, rows, by_symbol)
        shares = (counts.sum(axis=0) + 1) / (counts.sum() + counts.shape[1])
        given = (counts + _SHRINKAGE * shares) / (counts.sum(axis=1, keepdims=True) + _SHRINKAGE)
        return cls(keys, np.log(given / shares))


class KnownTopicLikelihood:
    """`keys_of` gives the table's keys for a stream's symbols, whose numbers may change."""

    def __init__(
        self, table: Table, topics: TopicModel, keys_of: Callable[[Symbols], Ints], weight: float
    ) -> None:
        self._table, self._topics, self._keys_of, self._weight = table, topics, keys_of, weight

    def score(self, begin: int, end: int) -> Floats:
        (known, log_ratios), keys = self._table, self._keys_of(self._topics.between(begin, end).symbols)
        rows = known.searchsorted(keys).clip(max=len(known) - 1)
        sums = np.zeros((len(keys) + 1, log_ratios.shape[1]))
        np.cumsum(log_ratios[rows] * (known[rows] == keys)[:, None], axis=0, out=sums[1:])
        offsets = self._topics.offsets.between(begin, end + 1)
        fits = self._weight * np.diff(sums[offsets - offsets[0]], axis=0)
        scores = np.zeros((4, *fits.shape))
        scores[FIT] = fits - fits.max(axis=1, keepdims=True)
        return scores
