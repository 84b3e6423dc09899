"""Numbers the content words of one stream, and keeps only so many."""

from collections.abc import Sequence

import numpy as np

from streamseg.features.language import Word
from streamseg.features.turns import Turn
from streamseg.inference.topics import TopicModel

# Both are above what the window can hold, so that pruning always makes room.
MAX_STEMS = 24_000
STEMS_AFTER_PRUNING = 18_000
MAX_TOKENS_PER_TURN = 2_000
# In the plain model every word has this prior count in every topic (beta).
PLAIN_PRIOR = 1.0


class Vocabulary:
    """Feeds turns to a topic model. Each topic starts from `language_weight` words of the language at large.

    With a `language_weight` of None all words start alike.
    """

    SAVED = ("symbols", "forms")

    def __init__(self, topics: TopicModel, language_weight: float | None) -> None:
        self.topics, self._language_weight = topics, language_weight
        self.symbols: dict[str, int] = {}
        self.forms: list[str] = []

    def observe(self, turns: Sequence[Turn]) -> None:
        if len(self.symbols) >= MAX_STEMS:
            self._prune()
        content = [[word for word in turn.words if word.stem][:MAX_TOKENS_PER_TURN] for turn in turns]
        known = self.symbols
        new = {word.stem: word for words in content for word in words if word.stem not in known}
        if new:
            self._add(list(new.values()))
        self.topics.observe(
            [known[word.stem] for words in content for word in words], list(map(len, content))
        )

    def expected_share(self, word: Word) -> float:
        """The word's share of this stream's content, as far as the topics have learned it."""
        topics, symbol = self.topics, self.symbols.get(word.stem)
        count = 0.0 if symbol is None else sum(topics.counts.values[symbol].tolist())
        return float(count / (topics.totals.sum() + 1))

    def topic_words(self, limit: int) -> list[dict[str, float]]:
        """For each topic, its likeliest words and their share of it."""
        counts, totals = self.topics.counts.values, self.topics.totals
        return [
            {
                self.forms[symbol]: float(column[symbol] / total)
                for symbol in np.argsort(-column, kind="stable")[:limit]
                if column[symbol] > 0
            }
            for column, total in zip(counts.T, totals, strict=True)
        ]

    def _add(self, words: Sequence[Word]) -> None:
        for word in words:
            self.symbols[word.stem] = len(self.forms)
            self.forms.append(word.form)
        weight = self._language_weight
        self.topics.add_symbols(
            [PLAIN_PRIOR if weight is None else weight * word.frequency for word in words]
        )

    def _prune(self) -> None:
        """Keep the window's words, then the most used; among equals, the newest."""
        usage = self.topics.counts.values.sum(axis=1)
        usage[self.topics.symbols.values] = np.inf
        keep = max(STEMS_AFTER_PRUNING, int(np.isinf(usage).sum()))
        kept = np.sort(np.argsort(usage, kind="stable")[-keep:])
        self.topics.keep_symbols(kept)
        stems = list(self.symbols)
        self.symbols = {stems[old]: new for new, old in enumerate(kept.tolist())}
        self.forms = [self.forms[old] for old in kept.tolist()]
