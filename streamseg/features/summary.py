"""What a stretch of talk is about: its keywords, its speakers, and how alike two stretches are."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from streamseg.arrays import Floats, kernel
from streamseg.features.turns import TurnRows
from streamseg.features.vocabulary import Vocabulary
from streamseg.features.words import WORD, Words, form_of, unpack_words
from streamseg.records import Utterance

KEYWORDS = 6
SPEAKERS = 8
# A signature holds the most telling stems, rounded to floats, and how telling each is.
SIGNATURE_SHAPE = (2, 64)
QUOTE_WORDS, QUOTE_CHARACTERS = 12, 100
# A very long segment is described by its last possible keywords (some three hours of talk) and main voices.
_KEPT_WORDS = 8_000
_KEPT_SPEAKERS = 200
# Below this share of a language's content, being rarer still makes a word no better a keyword.
_RARE_ENOUGH = 1e-4


class Summary:
    """The possible keywords of a stretch, and how many words each of its speakers said, most first."""

    SAVED = ("words", "speakers")

    def __init__(self) -> None:
        self.words: Words = np.zeros(0, WORD)
        self.speakers: dict[str, int] = {}

    def plus(self, turns: TurnRows, words: Words, utterances: Sequence[Utterance]) -> "Summary":
        speakers = dict(self.speakers)
        for utterance, count in zip(utterances, turns["words"].tolist(), strict=True):
            if utterance.speaker:
                speakers[utterance.speaker] = speakers.get(utterance.speaker, 0) + count
        summary = Summary()
        # Rows join far faster as bytes than field by field.
        packed = self.words.tobytes() + words.compress(words["can_be_keyword"]).tobytes()
        summary.words = unpack_words(packed)[-_KEPT_WORDS:]
        summary.speakers = dict(Counter(speakers).most_common(_KEPT_SPEAKERS))
        return summary

    def leading_speakers(self) -> tuple[str, ...]:
        return tuple(self.speakers)[:SPEAKERS]

    def keywords(self, vocabulary: Vocabulary) -> tuple[tuple[str, ...], Floats]:
        """Words that are frequent here, and rare in the language and the whole stream; and the signature."""
        stems, places, counts = np.unique(self.words["stem"], return_index=True, return_counts=True)
        usual = self.words["frequency"][places] + vocabulary.shares(stems) / 2 + _RARE_ENOUGH
        # A single mention shows little, however rare the word.
        salience = (counts - 0.5) ** 0.75 * np.log1p(counts / len(self.words) / usual)
        order = np.lexsort((places, -salience))
        telling, signature = order[: SIGNATURE_SHAPE[1]], np.zeros(SIGNATURE_SHAPE)
        signature[0, : len(telling)], signature[1, : len(telling)] = stems[telling], salience[telling]
        return tuple(map(self._usual_spelling, stems[order[:KEYWORDS]])), signature

    def _usual_spelling(self, stem: int) -> str:
        (places,) = (self.words["stem"] == stem).nonzero()
        spellings = self.words["spelling"][places].tolist()
        usual = max(dict.fromkeys(spellings), key=spellings.count)
        return form_of(self.words[places[spellings.index(usual)]])


@kernel
def likeness(signature: Floats, others: Floats) -> Floats:
    """The cosine between one signature and each of the others."""
    cosines = np.zeros(len(others))
    for other in range(len(others)):
        shared = own = theirs = 0.0
        for place in range(signature.shape[1]):
            own += signature[1, place] ** 2
            theirs += others[other, 1, place] ** 2
            for match in range(signature.shape[1]):
                if others[other, 0, match] == signature[0, place]:
                    shared += signature[1, place] * others[other, 1, match]
        cosines[other] = shared / np.sqrt(own * theirs) if shared else 0.0
    return cosines


def quote(text: str) -> str:
    """
    >>> quote("  Next:  the budget ")
    'Next: the budget'
    """
    return " ".join(text.split(maxsplit=QUOTE_WORDS)[:QUOTE_WORDS])[:QUOTE_CHARACTERS]
