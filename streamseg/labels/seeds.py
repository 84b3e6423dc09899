"""Evidence for an agenda's items: talk on an item uses its words, above all as it begins.

    p(w | item) / q(w) = 1 + (share * seed(w) + habit(w)) / q(w),    less all those parts for every word

where seed(w) is the word's part in the item, and q(w) its frequency in the window so far. So a word of the
agenda that everyone says all the time tells little. A word that has been said very often for a while has a
habit: then its absence tells too, and shows that the talk has left the item.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints, kernel
from streamseg.inference.gibbs import Symbols, faded_counts
from streamseg.text.detection import Detector
from streamseg.text.language import Language
from streamseg.text.vocabulary import Vocabulary
from streamseg.text.words import unpack_words

# Notes weigh as much as their title once they have this many words.
_FULL_NOTES = 10
# Being rarer than this in the talk makes a word hardly more of a herald.
_RARE_ENOUGH = 1e-4


class Seeding(NamedTuple):
    """A `share` of the talk on an item is its words, and `herald_share` of the talk around its start.

    That reaches `ahead` and `behind` by so many content words. There, a word that was said in the last
    `freshness` of them tells less. The language's frequencies count as `language_weight` words of the window.
    A habit is what a word's rate has over `habit_floor`, as if `habit_span` more words had gone without it.
    """

    share: float
    weight: float
    herald_share: float
    herald_weight: float
    ahead: float
    behind: float
    freshness: float
    language_weight: float
    habit_floor: float
    habit_span: float


class SeedEvidence:
    """`texts` has a title and notes for each label. They are read in the stream's language."""

    def __init__(
        self, texts: Sequence[tuple[str, str]], detector: Detector, vocabulary: Vocabulary, seeding: Seeding
    ) -> None:
        self._vocabulary, self._seeding = vocabulary, seeding
        self._texts, self._detector = texts, detector
        self._read_texts()

    def _read_texts(self) -> None:
        self._language, texts = self._detector.language, self._texts
        stems = [[_stems(self._language, text) for text in pair] for pair in texts]
        # The 0 of the words without content keeps the table from being empty.
        self._stems = np.unique(np.concatenate([[0], *(part for pair in stems for part in pair)]))
        self._seeds = np.zeros((len(self._stems), len(texts)))
        for label, (title, notes) in enumerate(stems):
            self._seeds[self._stems.searchsorted(title), label] += 1 / max(len(title), 1)
            self._seeds[self._stems.searchsorted(notes), label] += 1 / max(len(notes), _FULL_NOTES)

    def score(self, begin: int, end: int) -> tuple[Floats, Floats]:
        if self._language is not self._detector.language:
            self._read_texts()
        topics, seeding = self._vocabulary.topics, self._seeding
        offsets = topics.offsets.between(begin, end + 1) - topics.symbols.first
        first, last = max(offsets[0] - int(seeding.behind), 0), offsets[-1] + int(seeding.ahead)
        places, rows = self._find(topics.symbols.values[:last])
        past, near = slice(places.searchsorted(offsets[0])), slice(places.searchsorted(first), None)
        habits = self._habits(places[past], rows[past], offsets[0])
        shares = seeding.share * self._seeds + (self._seeds > 0) * habits[:, None]
        fits = -seeding.weight * np.outer(np.diff(offsets), shares.sum(axis=0))
        heralds = np.zeros_like(fits)
        places, rows = places[near], rows[near]
        frequencies = self._vocabulary.words.values["frequency"][topics.symbols.values[places]]
        mentions = places, self._seeds[rows], shares[rows], frequencies.astype(np.float64)
        span = topics.gaps.values, 0, first, min(last, len(topics.gaps.values))
        uses, lately = (faded_counts(*span, memory)[places - first] for memory in (np.inf, seeding.freshness))
        _add_mentions(
            *mentions, uses, lately * np.exp(-1 / seeding.freshness), offsets, seeding, fits, heralds
        )
        return fits, heralds

    def _find(self, symbols: Symbols) -> tuple[Ints, Ints]:
        """The places of the agenda's words among these, and their rows."""
        stems = self._vocabulary.words.values["stem"][symbols]
        rows = self._stems.searchsorted(stems).clip(max=len(self._stems) - 1)
        (places,) = (self._stems[rows] == stems).nonzero()
        return places, rows[places]

    def _habits(self, places: Ints, rows: Ints, tokens: int) -> Floats:
        """What each word's rate, from its first use to its last, has over its usual one and the floor."""
        seeding, uses = self._seeding, np.bincount(rows, minlength=len(self._stems))
        firsts, lasts = np.full(len(uses), tokens), np.zeros_like(uses)
        np.minimum.at(firsts, rows, places)
        np.maximum.at(lasts, rows, places)
        rates = (uses - 1) / ((lasts - firsts).clip(0) + seeding.habit_span)
        return np.asarray(rates - uses / (tokens + seeding.language_weight) - seeding.habit_floor).clip(0)


def _stems(language: Language, text: str) -> Ints:
    stems = unpack_words(language.read(text)[0])["stem"]
    return np.unique(stems[stems != 0])


@kernel
def _add_mentions(
    tokens: Ints,
    seeds: Floats,
    shares: Floats,
    frequencies: Floats,
    uses: Floats,
    lately: Floats,
    offsets: Ints,
    seeding: Seeding,
    fits: Floats,
    heralds: Floats,
) -> None:
    """`tokens` are the mentions' places in the window; `seeds` and `shares` are mention x label."""
    for mention, token in enumerate(tokens):
        expected = seeding.language_weight * frequencies[mention]
        usual = (uses[mention] + expected) / (token + seeding.language_weight)
        stale = usual + lately[mention] / seeding.freshness + _RARE_ENOUGH
        for label in range(seeds.shape[1]):
            seed = seeds[mention, label]
            fit = seeding.weight * np.log1p(shares[mention, label] / usual)
            herald = seeding.herald_weight * np.log1p(seeding.herald_share * seed / stale)
            for unit in range(len(fits) if seed else 0):
                lead = token - offsets[unit]
                if lead >= 0 and token < offsets[unit + 1]:
                    fits[unit, label] += fit
                distance = max(lead / seeding.ahead, -lead / seeding.behind)
                heralds[unit, label] += herald * max(1 - distance, 0.0)
