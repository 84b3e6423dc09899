"""Evidence from how a subject is opened or closed: "okay, so, next item" after a run of short replies.

Each turn gets a score, linear in which common words and set phrases occur just before and just after its
start, and in how long the turns there are. Only the lengths are used for languages other than English.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Floats, Ints, kernel
from streamseg.evidence import cue_weights
from streamseg.evidence.cue_phrases import PHRASES
from streamseg.features.turns import REACH, TurnRows, Turns
from streamseg.features.words import Words, name_hash

LENGTH_FEATURES = ("this turn's words", "turns before", "turns after")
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
    """Weights for the columns of `cue_features` and `pause_features`, and the score of a usual turn."""

    lexicon: Lexicon
    weights: Floats
    pause_weights: Floats
    usual: float

    def without_words(self) -> "CueTable":
        return self._replace(lexicon=self.lexicon._replace(spellings=self.lexicon.spellings[:1]))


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
    weights = np.concatenate([cue_weights.LENGTHS, np.ravel(list(sides.values()))])
    lexicon = make_lexicon(list(cue_weights.WORDS))
    return CueTable(lexicon, weights, np.array(cue_weights.PAUSES), cue_weights.USUAL)


def cue_features(turns: Turns, begin: int, end: int, lexicon: Lexicon) -> Floats:
    """A row for each turn from `begin` to `end`: the length features, then (before, after) for every cue."""
    features = np.zeros((end - begin, len(LENGTH_FEATURES) + 2 * lexicon.cues))
    _fill_lengths(turns.rows.values, begin - turns.rows.first, features)
    _fill_cues(turns.rows.between(begin, end), turns.words.values, turns.words.first, *lexicon[:3], features)
    return features


@kernel
def _fill_lengths(turns: TurnRows, begin: int, features: Floats) -> None:
    for row in range(len(features)):
        turn = low = high = begin + row
        start = turns[turn]["first_word"]
        while low > 0 and turns[low - 1]["first_word"] >= start - REACH:
            low -= 1
        while high < len(turns) and turns[high]["first_word"] < start + REACH:
            high += 1
        features[row, 0] = np.log1p(min(turns[turn]["words"], REACH))
        features[row, 1] = np.log1p(turn - low)
        features[row, 2] = np.log(high - turn)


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
                    features[row, len(LENGTH_FEATURES) + 2 * cue + (place >= start)] = 1.0
            previous = number


@kernel
def _find(spellings: Ints, spelling: int) -> int:
    """A word's number in the lexicon, by a binary search with no branch to mispredict."""
    low, size = 0, len(spellings)
    while size > 1:
        low += (spellings[low + size // 2] <= spelling) * (size // 2)
        size -= size // 2
    return low if spellings[low] == spelling else 0
