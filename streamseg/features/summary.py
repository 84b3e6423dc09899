"""What a stretch of talk is about: its keywords and its speakers."""

import heapq
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from streamseg.features.english import SMALL_TALK
from streamseg.features.language import Language, Word
from streamseg.features.turns import Turn
from streamseg.features.vocabulary import Vocabulary

KEYWORDS = 6
SPEAKERS = 8
QUOTE_WORDS, QUOTE_CHARACTERS = 12, 100
# A tally of a very long segment keeps this many of its most frequent words and speakers.
_TALLIED = 2_000
# Commoner than this in the language, a word is too general to name a subject.
_GENERAL_FREQUENCY = 3e-4
_CANDIDATES = 24


@dataclass
class Tally:
    """Counts of content words, as they were spelled, and of the words that each speaker said."""

    SAVED = ("forms", "speakers")

    forms: dict[str, int] = field(default_factory=dict)
    speakers: dict[str, int] = field(default_factory=dict)

    def plus(self, turns: Iterable[Turn]) -> "Tally":
        forms, speakers = Counter(self.forms), Counter(self.speakers)
        words: list[Word] = []
        for turn in turns:
            words += turn.words
            if turn.utterance.speaker:
                speakers[turn.utterance.speaker] += len(turn.words)
        forms.update([word.form for word in words if word.stem])
        return Tally(dict(forms.most_common(_TALLIED)), dict(speakers.most_common(_TALLIED)))

    def leading_speakers(self) -> tuple[str, ...]:
        return tuple(self.speakers)[:SPEAKERS]

    def keywords(self, language: Language, vocabulary: Vocabulary) -> tuple[str, ...]:
        """Words that are frequent here, and rare both in the language and in the rest of the stream."""
        counts: Counter[str] = Counter()
        # The tally is sorted, so each stem meets its most usual spelling first.
        spellings: dict[str, Word] = {}
        for form, count in self.forms.items():
            if _can_name_a_subject(form, language):
                word = language.word(form)
                counts[word.stem] += count
                spellings.setdefault(word.stem, word)
        total = sum(self.forms.values())

        def salience(stem: str, usual: float) -> float:
            # A single mention shows little, however rare the word.
            return (counts[stem] - 0.5) ** 0.75 * math.log1p(counts[stem] / total / usual)

        def in_language(stem: str) -> float:
            return salience(stem, spellings[stem].frequency + 1e-4)

        def in_stream(stem: str) -> float:
            word = spellings[stem]
            return salience(stem, word.frequency + 1e-4 + vocabulary.expected_share(word) / 2)

        candidates = heapq.nlargest(_CANDIDATES, counts, key=in_language)
        return tuple(spellings[stem].form for stem in heapq.nlargest(KEYWORDS, candidates, key=in_stream))


def quote(text: str) -> str:
    """
    >>> quote("  Next:  the budget ")
    'Next: the budget'
    """
    return " ".join(text.split(maxsplit=QUOTE_WORDS)[:QUOTE_WORDS])[:QUOTE_CHARACTERS]


def _can_name_a_subject(form: str, language: Language) -> bool:
    if language.code == "en" and (form in SMALL_TALK or "'" in form):
        return False
    general = language.form_frequencies.get(form, 0.0) >= _GENERAL_FREQUENCY
    return not general and len(form) > 1 and any(map(str.isalpha, form))
