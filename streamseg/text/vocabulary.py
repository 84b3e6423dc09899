"""Numbers the content words of one stream as a topic model's symbols, and keeps only so many."""

from typing import TypeAlias

import numpy as np

from streamseg.arrays import Floats, Ints, Rows, Series
from streamseg.inference.gibbs import Symbols
from streamseg.inference.topics import NEVER, TopicModel
from streamseg.kernels import jitable, kernel
from streamseg.text.hashing import Table, slot_of, table_size
from streamseg.text.words import WORD, form_of

MAX_STEMS = 24_000
STEMS_AFTER_PRUNING = 18_000
# In the plain model every word has this prior count in every topic (beta).
PLAIN_PRIOR = 1.0


# A vocabulary's size, table and words; its topics' counts, prior and latest tokens; and a new word's prior.
Room: TypeAlias = tuple[int, Table, Rows, Floats, Floats, Ints, tuple[float, float]]


class Vocabulary:
    """A word's prior count in each topic is its frequency times `language_weight`, plus `base_count`.

    `newcomer_count` is added to that for words that were not inherited.
    """

    def __init__(
        self, topics: TopicModel, language_weight: float, base_count: float, newcomer_count: float
    ) -> None:
        self.topics, self._prior = topics, (language_weight, base_count + newcomer_count)
        self._base_count = base_count
        # A word for each symbol, and the way back from its stem.
        self.words: Series[np.void] = Series(WORD)
        self.table = np.zeros(table_size(0), np.int32)

    def inherit(self, words: Rows, counts: Floats) -> None:
        self.words.extend(words)
        self.topics.add_symbols(self._prior[0] * words["frequency"] + self._base_count)
        self.topics.inherit(counts)
        self.index()

    def index(self, spare: int = 0) -> None:
        """Make the table anew, with room for so many more words."""
        self.table = np.zeros(table_size(self.words.end + spare), np.int32)
        _fill_table(self.table, self.words.values)

    def make_room(self, count: int) -> Room:
        """For so many new words at most. The caller raises the `end` of the four series."""
        topics, words = self.topics, self.words
        if words.end >= MAX_STEMS:
            words.keep_only(topics.prune(STEMS_AFTER_PRUNING))
            self.index(count)
        elif 2 * (words.end + count) > len(self.table):
            self.index(count)
        rows = words.reserve(count), topics.counts.reserve(count), topics.prior.reserve(count)
        return words.end, self.table, *rows, topics.latest.reserve(count), self._prior

    def topic_words(self, limit: int) -> list[dict[str, float]]:
        """For each topic, its likeliest words that could be keywords, and their share of it."""
        words = self.words.values
        return self.topics.likeliest(limit, lambda symbol: form_of(words[symbol]), words["can_be_keyword"])


@jitable
def number_words(content: Rows, room: Room, symbols: Symbols) -> int:
    """Fill in each word's symbol, adding those that are new. Returns the vocabulary's size."""
    known, table, words, counts, prior, latest, (language_weight, newcomer_count) = room
    size, stems = known, words["stem"]
    for place in range(len(symbols)):
        slot = slot_of(content[place]["stem"], table, stems)
        if not table[slot]:
            table[slot] = size = size + 1
        symbols[place] = symbol = table[slot] - 1
        if symbol >= known:
            words[symbol], latest[symbol] = content[place], -NEVER
            prior[symbol] = np.float32(language_weight) * content[place]["frequency"] + np.float32(
                newcomer_count
            )
            for topic in range(counts.shape[1]):
                counts[symbol, topic] = 0.0
    return size


@kernel
def _fill_table(table: Table, words: Rows) -> None:
    stems = words["stem"]
    for symbol in range(len(words)):
        table[slot_of(stems[symbol], table, stems)] = symbol + 1
