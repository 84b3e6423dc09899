"""The likelihood of an agenda's items: talk on an item uses its words, above all as it begins.

    p(w | item) / q(w) = 1 + (share * seed(w) + burst(w)) / q(w),    less all those parts for every word

where seed(w) is the word's part in the item, and q(w) its frequency in the window so far. So a word of the
agenda that everyone says all the time tells little. A word that has been said very often for a while is in a
burst: then its absence tells too, and shows that the talk has left the item.

A segment that owes its item a mention makes it at a far higher rate than that share, and only once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints, Rows
from streamseg.inference.gibbs import Symbols
from streamseg.inference.labelled import FIT, ONSET, OWING, UNMENTIONED
from streamseg.inference.smc import MAX_WINDOW_TOKENS
from streamseg.kernels import kernel
from streamseg.text.detection import Detector
from streamseg.text.language import Language
from streamseg.text.vocabulary import Vocabulary

# Notes weigh as much as their title once they have this many words.
_FULL_NOTES = 10
# Being rarer than this in the talk makes a word hardly more telling of an onset.
_RARE_ENOUGH = 1e-4


class Seeding(NamedTuple):
    """A `share` of the talk on an item is its words, and `onset_share` of the talk around its start.

    That reaches `ahead` and `behind` by so many content words. There, a word that was said in the last
    `recency` of them tells less. The language's frequencies count as `language_weight` words of the window.
    A burst is what a word's rate has over `burst_floor`, as if `burst_span` more words had gone without it.
    A mention that is owed comes at `mention_rate` a word. Being rarer than `mention_floor` adds little to it.
    """

    share: float
    weight: float
    onset_share: float
    onset_weight: float
    ahead: float
    behind: float
    recency: float
    language_weight: float
    burst_floor: float
    burst_span: float
    mention_rate: float
    mention_floor: float


class SeedLikelihood:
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
        known = np.unique(np.concatenate([[0], *(part for pair in stems for part in pair)]))
        seeds = np.zeros((len(known), len(texts)))
        for label, (title, notes) in enumerate(stems):
            seeds[known.searchsorted(title), label] += 1 / max(len(title), 1)
            seeds[known.searchsorted(notes), label] += 1 / max(len(notes), _FULL_NOTES)
        rows, labels = seeds.nonzero()
        self._table = known, rows.searchsorted(np.arange(len(known) + 1)), labels.copy(), seeds[rows, labels]

    def score(self, begin: int, end: int) -> Floats:
        if self._language is not self._detector.language:
            self._read_texts()
        topics, words = self._vocabulary.topics, self._vocabulary.words.values
        offsets = topics.offsets.between(begin, end + 1)
        # A whole recording has no window of its own.
        span = max(topics.symbols.first, offsets.item(0) - MAX_WINDOW_TOKENS), topics.symbols.end
        scores = np.zeros((4, end - begin, len(self._texts)))
        tokens = topics.symbols.between(*span), topics.gaps.between(*span), offsets - span[0]
        _score(tokens, words, self._table, self._seeding, scores)
        return scores


def _stems(language: Language, text: str) -> Ints:
    stems = language.read(text)["stem"]
    return np.unique(stems[stems != 0])


@kernel
def _score(
    tokens: tuple[Symbols, Symbols, Ints],
    words: Rows,
    table: tuple[Ints, Ints, Ints, Floats],
    seeding: Seeding,
    scores: Floats,
) -> None:
    """`table` has the sorted stems, where each one's entries begin, and each entry's label and seed."""
    (symbols, gaps, offsets), (stems, bounds, labels, seeds) = tokens, table
    fits, onsets, unmentioned, owing = scores[FIT], scores[ONSET], scores[UNMENTIONED], scores[OWING]
    begin, end = offsets[0], min(offsets[-1] + int(seeding.ahead), len(symbols))
    # For each token: its stem's row or -1, and its word's earlier uses, all and recent.
    rows, uses, lately = np.empty(end, np.int64), np.zeros(end), np.zeros(end)
    # For each stem, before the first unit: its uses, and the places of the first and the last.
    counts, firsts, lasts = np.zeros(len(stems)), np.zeros(len(stems)), np.zeros(len(stems))
    for token in range(end):
        earlier = token - gaps[token]
        if earlier < 0:
            stem = words[symbols[token]]["stem"]
            row = min(np.searchsorted(stems, stem), len(stems) - 1)
            row = row if stems[row] == stem else -1
        else:
            row = rows[earlier]
        if earlier >= 0 and row >= 0:
            uses[token] = uses[earlier] + 1
            lately[token] = (lately[earlier] + 1) * np.exp(-gaps[token] / seeding.recency)
        rows[token] = row
        if row >= 0 and token < begin:
            firsts[row], lasts[row] = firsts[row] if counts[row] else token, token
            counts[row] += 1

    shares, totals, masses = np.empty(len(seeds)), np.zeros(fits.shape[1]), np.zeros(fits.shape[1])
    for row in range(len(stems)):
        rate = (counts[row] - 1) / (lasts[row] - firsts[row] + seeding.burst_span)
        burst = max(rate - counts[row] / (begin + seeding.language_weight) - seeding.burst_floor, 0.0)
        for entry in range(bounds[row], bounds[row + 1]):
            shares[entry] = seeding.share * seeds[entry] + burst
            totals[labels[entry]] += shares[entry]
            masses[labels[entry]] += seeds[entry]
    for unit in range(len(fits)):
        for label in range(len(totals)):
            fits[unit, label] = -seeding.weight * (offsets[unit + 1] - offsets[unit]) * totals[label]
            owing[unit, label] = -seeding.mention_rate * (offsets[unit + 1] - offsets[unit]) * masses[label]
            unmentioned[unit, label] = owing[unit, label]

    for token in range(max(begin - int(seeding.behind), 0), end):
        row = rows[token]
        if row < 0:
            continue
        expected = seeding.language_weight * words[symbols[token]]["frequency"]
        usual = (uses[token] + expected) / (token + seeding.language_weight)
        stale = usual + lately[token] / seeding.recency + _RARE_ENOUGH
        for entry in range(bounds[row], bounds[row + 1]):
            fit = seeding.weight * np.log1p(shares[entry] / usual)
            onset = seeding.onset_weight * np.log1p(seeding.onset_share * seeds[entry] / stale)
            mention = np.log1p(seeding.mention_rate * seeds[entry] / (usual + seeding.mention_floor))
            for unit in range(len(fits)):
                lead = token - offsets[unit]
                if lead >= 0 and token < offsets[unit + 1]:
                    fits[unit, labels[entry]] += fit
                    owing[unit, labels[entry]] += mention
                distance = max(lead / seeding.ahead, -lead / seeding.behind)
                onsets[unit, labels[entry]] += onset * max(1 - distance, 0.0)
