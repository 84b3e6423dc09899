"""What a stretch of talk is about: its keywords, title and speakers, and how alike two stretches are."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from streamseg.arrays import Floats, kernel
from streamseg.events import Description
from streamseg.records import Utterance
from streamseg.text.language import Language
from streamseg.text.titles import title_of
from streamseg.text.turns import TurnRows
from streamseg.text.vocabulary import Vocabulary
from streamseg.text.words import WORD, Words, form_of, unpack_words

KEYWORDS = 6
SPEAKERS = 8
# A signature holds the most telling stems, rounded to floats, and how telling each is.
SIGNATURE_SHAPE = (2, 64)
QUOTE_WORDS, QUOTE_CHARACTERS = 12, 100
# A very long segment is described by its last possible keywords (some three hours of talk) and main voices.
_KEPT_WORDS = 8_000
_KEPT_SPEAKERS = 200
# Its title is sought in so much of its start, some 25 minutes.
_KEPT_CHARACTERS = 20_000
# Below this share of a language's content, being rarer still makes a word no better a keyword.
_RARE_ENOUGH = 1e-4


class Summary:
    """A stretch's possible keywords, its opening, and how many words each speaker said, most first."""

    SAVED = ("words", "speakers", "text")

    def __init__(self) -> None:
        self.words: Words = np.zeros(0, WORD)
        self.speakers: dict[str, int] = {}
        self.text = ""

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
        summary.text = "\n".join([self.text, *(each.text for each in utterances)])[:_KEPT_CHARACTERS]
        return summary

    def describe(self, vocabulary: Vocabulary, language: Language) -> tuple[Description, Floats]:
        """With the signature. Keywords are frequent here, and rare in the language and the whole stream."""
        stems, places, counts = np.unique(self.words["stem"], return_index=True, return_counts=True)
        usual = self.words["frequency"][places] + vocabulary.shares(stems) / 2 + _RARE_ENOUGH
        # A single mention shows little, however rare the word.
        salience = (counts - 0.5) ** 0.75 * np.log1p(counts / len(self.words) / usual)
        order = np.lexsort((places, -salience))
        telling, signature = order[: SIGNATURE_SHAPE[1]], np.zeros(SIGNATURE_SHAPE)
        signature[0, : len(telling)], signature[1, : len(telling)] = stems[telling], salience[telling]
        # The cap may have cut the last word short.
        text = self.text if len(self.text) < _KEPT_CHARACTERS else self.text.rpartition(" ")[0] or self.text
        return Description(
            keywords=tuple(map(self._usual_spelling, stems[order[:KEYWORDS]])),
            speakers=tuple(self.speakers)[:SPEAKERS],
            title=title_of(text, stems, salience, language),
        ), signature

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
