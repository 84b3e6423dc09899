"""Numbers the content words of one stream as a topic model's symbols, and keeps only so many."""

import numpy as np

from streamseg.arrays import Floats, Ints, Series, kernel
from streamseg.inference.topics import TopicModel
from streamseg.text.turns import TurnRows
from streamseg.text.words import WORD, Words, form_of

MAX_STEMS = 24_000
STEMS_AFTER_PRUNING = 18_000
# In the plain model every word has this prior count in every topic (beta).
PLAIN_PRIOR = 1.0


class Vocabulary:
    """Each topic starts from `language_weight` words of the language at large; with None, all words alike.

    `newcomer_count` is added to the prior counts of words that were not inherited.
    """

    SAVED = ("words",)

    def __init__(
        self, topics: TopicModel, language_weight: float | None, newcomer_count: float = 0.0
    ) -> None:
        self.topics, self._language_weight, self._newcomer_count = topics, language_weight, newcomer_count
        # A word for each symbol, and the way back from its stem.
        self.words: Series[np.void] = Series(WORD)
        self._symbols: dict[int, int] = {}

    def after_restore(self) -> None:
        self._symbols = {stem: symbol for symbol, stem in enumerate(self.words.values["stem"].tolist())}

    def inherit(self, words: Words, counts: Floats) -> None:
        self._add(words, 0.0)
        self.after_restore()
        self.topics.inherit(counts)

    def observe(self, turns: TurnRows, words: Words) -> None:
        if self.words.end >= MAX_STEMS:
            self.words.keep_only(self.topics.prune(STEMS_AFTER_PRUNING))
            self.after_restore()
        known = self._symbols
        content, stems, ends = _content(turns, words)
        symbols = [known.setdefault(stem, len(known)) for stem in stems.tolist()]
        if len(known) > self.words.end:
            places = dict(zip(symbols, content.tolist(), strict=True))
            new = words.take([places[symbol] for symbol in range(self.words.end, len(known))])
            self._add(new, self._newcomer_count)
        self.topics.observe(symbols, ends)

    def shares(self, stems: Ints) -> Floats:
        """Each stem's share of this stream's content, as far as the topics have learned it."""
        symbols = np.array([self._symbols.get(stem, -1) for stem in stems.tolist()], np.int64)
        counts = np.zeros(len(stems))
        counts[symbols >= 0] = self.topics.counts.values[symbols[symbols >= 0]].sum(axis=1)
        return counts / float(self.topics.totals.sum() + 1)

    def topic_words(self, limit: int) -> list[dict[str, float]]:
        """For each topic, its likeliest words that could be keywords, and their share of it."""
        words = self.words.values
        return self.topics.likeliest(limit, lambda symbol: form_of(words[symbol]), words["can_be_keyword"])

    def _add(self, words: Words, extra: float) -> None:
        self.words.extend(words)
        weight = self._language_weight
        self.topics.add_symbols(
            np.full(len(words), PLAIN_PRIOR) if weight is None else weight * words["frequency"] + extra
        )


@kernel
def _content(turns: TurnRows, words: Words) -> tuple[Ints, Ints, Ints]:
    """The places and stems of the content words, and how many of them lie before each turn's end."""
    places, stems = np.zeros(len(words), np.int64), np.zeros(len(words), np.int64)
    ends = np.zeros(len(turns), np.int64)
    begin = count = 0
    for row in range(len(turns)):
        for place in range(begin, begin + turns[row]["words"]):
            if words[place]["stem"]:
                places[count], stems[count] = place, words[place]["stem"]
                count += 1
        begin += turns[row]["words"]
        ends[row] = count
    return places[:count], stems[:count], ends
