"""Evidence from how a subject is opened or closed: "that's it, thanks", and then "okay, so, next item".

Each turn gets a score, linear in how near to its start each common English word and set phrase occurs,
before it and after it. The table also holds the weights of the cues that need no language.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Floats, Ints, kernel
from streamseg.text import cue_weights
from streamseg.text.cue_phrases import PHRASES
from streamseg.text.language import Language
from streamseg.text.turns import REACH, TurnRows, Turns
from streamseg.text.words import Words, name_hash

# A cue's strength at each distance in words.
_NEARNESS = 1.5 * np.exp(-np.arange(REACH) / 20)
_NO_CUE = -1


class Lexicon(NamedTuple):
    """Which cue a word sets off by itself, and which after another word.

    A word's number is its place among the sorted `spellings`. Number 0 stands for all other words.
    """

    spellings: Ints
    singles: Ints
    pairs: NDArray[np.int16]
    cues: int


class CueTable(NamedTuple):
    """Weights for the columns of each kind of feature, and what a usual turn scores by two of them."""

    lexicon: Lexicon
    pauses: Floats
    marks: Floats
    handovers: Floats
    words: Floats
    usual_handover: float
    usual_words: float


def make_lexicon(common_words: Sequence[str]) -> Lexicon:
    """One cue for each kind of phrase, then one for each common word."""
    phrases = [(phrase.split(), cue) for cue, kind in enumerate(PHRASES.values()) for phrase in kind]
    phrases += [([word], cue) for cue, word in enumerate(common_words, len(PHRASES))]
    spellings = sorted({-1} | {name_hash(word) for phrase, _ in phrases for word in phrase})
    singles = np.full(len(spellings), _NO_CUE, np.int64)
    pairs = np.full((len(singles), len(singles)), _NO_CUE, np.int16)
    for phrase, cue in phrases:
        (singles if len(phrase) == 1 else pairs)[
            tuple(spellings.index(name_hash(word)) for word in phrase)
        ] = cue
    return Lexicon(np.array(spellings), singles, pairs, len(PHRASES) + len(common_words))


def shipped_table() -> CueTable:
    sides: Mapping[str, tuple[float, float]] = {**cue_weights.PHRASES, **cue_weights.WORDS}
    return CueTable(
        make_lexicon(list(cue_weights.WORDS)),
        np.array(cue_weights.PAUSES),
        np.array(cue_weights.MARKS),
        np.array(cue_weights.HANDOVERS),
        np.ravel(list(sides.values())),
        cue_weights.USUAL_HANDOVER,
        cue_weights.USUAL_WORDS,
    )


def cue_features(turns: Turns, begin: int, end: int, lexicon: Lexicon) -> Floats:
    """A row for each turn from `begin` to `end`: the nearness (before, after) of every cue."""
    features = np.zeros((end - begin, 2 * lexicon.cues))
    _fill_cues(turns.rows.between(begin, end), turns.words.values, turns.words.first, *lexicon[:3], features)
    return features


def english_shares(turns: Turns, begin: int, end: int, language: Language) -> Floats:
    """For each turn, how many of the function words around its start are English, as a share."""
    starts = turns.rows.between(begin, end)["first_word"] - turns.words.first
    low = max(starts[0] - REACH, 0)
    found = language.function_words_in(turns.words.values[low : starts[-1] + REACH])
    sums = np.pad([found[language.codes.index("en")], found.any(axis=0)], ((0, 0), (1, 0))).cumsum(axis=1)
    before, after = ((starts - low + reach).clip(0, found.shape[1]) for reach in (-REACH, REACH))
    english, every = sums[:, after] - sums[:, before]
    return np.asarray(english / np.maximum(every, 1))


@kernel
def _fill_cues(
    turns: TurnRows,
    words: Words,
    first_word: int,
    spellings: Ints,
    singles: Ints,
    pairs: NDArray[np.int16],
    features: Floats,
) -> None:
    low = max(turns[0]["first_word"] - first_word - REACH, 0)
    numbers = np.zeros(min(turns[-1]["first_word"] - first_word + REACH, len(words)) - low, np.int64)
    for place in range(len(numbers)):
        numbers[place] = _find(spellings, words[low + place]["spelling"])
    for row in range(len(features)):
        start = turns[row]["first_word"] - first_word - low
        previous = 0
        for place in range(max(start - REACH, 0), min(start + REACH, len(numbers))):
            number = numbers[place]
            for cue in (singles[number], np.int64(pairs[0 if place == start else previous, number])):
                if cue != _NO_CUE:
                    column = 2 * cue + (place >= start)
                    nearness = _NEARNESS[max(place - start, start - 1 - place)]
                    features[row, column] = max(features[row, column], nearness)
            previous = number


@kernel
def _find(spellings: Ints, spelling: int) -> int:
    """A word's number in the lexicon, by a binary search with no branch to mispredict."""
    low, size = 0, len(spellings)
    while size > 1:
        low += (spellings[low + size // 2] <= spelling) * (size // 2)
        size -= size // 2
    return low if spellings[low] == spelling else 0
