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
from streamseg.features.turns import REACH, Passage

LENGTH_FEATURES = ("this turn's words", "turns before", "turns after")
_NO_CUE = -1


class Lexicon(NamedTuple):
    """Which cue a word sets off by itself, and which after another word. Unknown words are number 0."""

    numbers: dict[str, int]
    singles: Ints
    pairs: NDArray[np.int16]
    cues: int


class CueTable(NamedTuple):
    """Weights for the columns of `cue_features` and `pause_features`, and the score of a usual turn."""

    lexicon: Lexicon
    weights: Floats
    pause_weights: Floats
    usual: float


def make_lexicon(common_words: Sequence[str]) -> Lexicon:
    """One cue for each kind of phrase, then one for each common word."""
    phrases = [(phrase.split(), cue) for cue, kind in enumerate(PHRASES.values()) for phrase in kind]
    phrases += [([word], cue) for cue, word in enumerate(common_words, len(PHRASES))]
    words = dict.fromkeys(word for phrase, _ in phrases for word in phrase)
    numbers = {word: number for number, word in enumerate(words, 1)}
    singles = np.full(len(numbers) + 1, _NO_CUE, np.int64)
    pairs = np.full((len(singles), len(singles)), _NO_CUE, np.int16)
    for phrase, cue in phrases:
        (singles if len(phrase) == 1 else pairs)[tuple(numbers[word] for word in phrase)] = cue
    return Lexicon(numbers, singles, pairs, len(PHRASES) + len(common_words))


def shipped_table() -> CueTable:
    sides: Mapping[str, tuple[float, float]] = {**cue_weights.PHRASES, **cue_weights.WORDS}
    weights = np.concatenate([cue_weights.LENGTHS, np.ravel(list(sides.values()))])
    lexicon = make_lexicon(list(cue_weights.WORDS))
    return CueTable(lexicon, weights, np.array(cue_weights.PAUSES), cue_weights.USUAL)


def cue_features(passage: Passage, lexicon: Lexicon, english: bool) -> Floats:
    """A row for each turn to be scored: the length features, then (before, after) for every cue."""
    number = lexicon.numbers.get if english else {}.get
    words = np.array([number(word.form, 0) for turn in passage.turns for word in turn.words], np.int64)
    features = np.zeros((passage.end - passage.begin, len(LENGTH_FEATURES) + 2 * lexicon.cues))
    _fill_features(words, passage.offsets, passage.begin, lexicon.singles, lexicon.pairs, features)
    return features


@kernel
def _fill_features(
    words: Ints, offsets: Ints, begin: int, singles: Ints, pairs: NDArray[np.int16], features: Floats
) -> None:
    for row in range(len(features)):
        turn = begin + row
        start = offsets[turn]
        before = after = 0
        while turn - before > 0 and offsets[turn - before - 1] >= start - REACH:
            before += 1
        while turn + after < len(offsets) - 1 and offsets[turn + after] < start + REACH:
            after += 1
        features[row, 0] = np.log1p(min(offsets[turn + 1] - start, REACH))
        features[row, 1] = np.log1p(before)
        features[row, 2] = np.log(after)

        for place in range(max(start - REACH, 0), min(start + REACH, len(words))):
            pair = pairs[words[place - 1], words[place]] if place not in (0, start) else _NO_CUE
            for cue in (singles[words[place]], np.int64(pair)):
                if cue != _NO_CUE:
                    features[row, len(LENGTH_FEATURES) + 2 * cue + (place >= start)] = 1.0
