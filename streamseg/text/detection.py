"""Tells which languages a stream is in, from the common words of what it has read.

Each turn is scored by naive Bayes. Those that fit another language better than the stream's own are
collected, and that language is added once they hold enough of its common words. A language is dropped again
when its share of the talk since then falls below a twentieth, so a greeting decides nothing.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from wordfreq.tokens import simple_tokenize
from wordfreq.transliterate import SR_LATN_TABLE

from streamseg.arrays import Rows
from streamseg.dictionaries import SYLLABIC, SYLLABLE, are_installed
from streamseg.kernels import jitable
from streamseg.settings import AUTO
from streamseg.text.common_words import common_words
from streamseg.text.language import MOST_LANGUAGES, language_codes, language_for

# The frequency of any word that is not among a language's common ones.
_FLOOR = 5e-5
# The log-likelihood ratio by which a turn must favour a language to count for it.
_MARGIN = 4.0
# For each word in a language, it stays through so many in others.
_STAY = 20
# The distinct common words that add a language: at the very start, and after `_OPENING` words in others.
_FEWEST, _ENOUGH, _OPENING = 3, 8, 20
# Only words count that are this many times commoner in it than in the stream's languages.
_DISTINCTIVE = 10
# The share of a sample that a language's common words must reach, beside their share of its usual text.
_COVERAGE = 0.5
# Most words of another language are rare in English. Unlike jargon, many of them are also short.
_RARE_IN_ENGLISH, _FOREIGN_SHARE = 3e-5, 0.5
_SHORT, _SHORT_SHARE = 4, 0.15
_SAMPLE_WORDS, _TURN_CHARACTERS = 200, 2_000


class Detector:
    """`language` reads the stream as it stands. It is English until the text shows otherwise."""

    def __init__(self, setting: str) -> None:
        self.is_given = language_for(setting).code != AUTO
        self.language = language_for(setting if self.is_given else "en")
        # For each language, in the order of their coming: how many words in others it will outlast.
        self.credits = {} if self.is_given else {"en": 0}
        # The recent words that fit none of them.
        self.sample: list[str] = []

    def choose_language(self) -> None:
        if not self.is_given:
            self.language = language_for("+".join(self.credits))

    @property
    def only_counts_english(self) -> bool:
        """Whether a turn of plain English can change nothing but that language's credit."""
        return self.language.code == "en" and not self.sample

    def update(self, text: str, english: int) -> bool:
        """Take a turn, and what `english_words` says of it. Returns whether `language` has changed."""
        if self.is_given:
            return False
        if self.language.code != "en":
            self._weigh(_words_in(text))
        elif english >= 0:
            self.count("en", english)
        else:
            self._weigh_in_english(_words_in(text))
        if tuple(self.credits) == self.language.codes:
            return False
        self.choose_language()
        return True

    @property
    def _needed(self) -> int:
        return _ENOUGH if sum(self.credits.values()) > _STAY * _OPENING else _FEWEST

    def _weigh(self, words: list[str]) -> None:
        scores = _scores(words)
        own, *others = sorted(self.credits, key=scores.__getitem__, reverse=True)
        if max(scores.values(), default=0.0) >= scores[own] + _MARGIN:
            self.sample = (self.sample + words)[-_SAMPLE_WORDS:]
            self._add_if_evident()
        elif scores[own] >= max(map(scores.__getitem__, others), default=0.0) + _MARGIN:
            self.count(own, len(words))

    def _weigh_in_english(self, words: list[str]) -> None:
        """Other languages' words are loaded only once the sample has enough that might be among them."""

        def rare(words: list[str]) -> list[str]:
            return [word for word in words if self.language.frequency(word) < _RARE_IN_ENGLISH]

        if len(rare(words)) >= max(_FEWEST, _FOREIGN_SHARE * len(words)):
            self.sample = (self.sample + words)[-_SAMPLE_WORDS:]
            short = rare([word for word in self.sample if len(word) <= _SHORT or not word.isascii()])
            if len(set(short)) >= self._needed and len(short) >= _SHORT_SHARE * len(self.sample):
                self._add_if_evident()

    def count(self, code: str, words: int) -> None:
        credits = self.credits
        credits[code] += _STAY * words
        if self.sample:
            del self.sample[: math.ceil(words / _STAY)]
        if len(credits) > 1:
            for other in list(credits):
                credits[other] -= words
                if credits[other] <= 0:
                    del credits[other]

    def _add_if_evident(self) -> None:
        sample, credits = self.sample, self.credits
        ((code, _),) = _scores(sample).most_common(1) or [("", 0)]
        if not code or code in credits or (code in SYLLABIC and not are_installed()):
            return
        common = _recognised(code)
        found = [word for word in sample if word in common]
        distinctive = {word for word in found if common[word] > _DISTINCTIVE * self.language.frequency(word)}
        usual_share = min(sum(common_words(code).values()), 0.5)
        if len(distinctive) >= self._needed and len(found) >= _COVERAGE * usual_share * len(sample):
            credits[code], self.sample = 0, []
            self.count(code, len(sample))
            if len(credits) > MOST_LANGUAGES:
                del credits[min(list(credits)[:-1], key=credits.__getitem__)]


@jitable
def english_words(uses: Rows, is_ascii: bool) -> int:
    """Of a turn read as English: its words if it plainly is, 0 if it cannot tell, or -1 if it may not be."""
    words = function_words = keywords = 0
    for place in range(len(uses)):
        if uses[place]["spelling"]:
            words, function_words = words + 1, function_words + (uses[place]["stem"] == 0)
            keywords += uses[place]["can_be_keyword"]
    if 3 * function_words >= words:
        return words
    return 0 if is_ascii and keywords < max(_FEWEST, _FOREIGN_SHARE * words) else -1


def main_language(detectors: Iterable[Detector]) -> str:
    """The setting that reads all these streams: their languages, without those of under a twentieth."""
    credits: Counter[str] = Counter()
    for detector in detectors:
        credits.update(detector.credits)
    main = credits.most_common(MOST_LANGUAGES)
    kept = {code for code, credit in main if _STAY * credit >= main[0][1]}
    return "+".join(code for code in credits if code in kept)


def other_language(lines: Iterable[str], setting: str) -> str | None:
    """The language that these lines are in, if they have hardly anything of the given one.

    >>> other_language(["Wir haben das noch nicht mit dem Verein besprochen."], "en")
    'de'
    """
    detector, given = Detector(AUTO), language_for(setting)
    detector.language, detector.credits = given, dict.fromkeys(given.codes, 0)
    for line in lines:
        detector.update(line, int(english_words(detector.language.read(line), line.isascii())))
    found = main_language([detector]).split("+")
    return max(found, key=detector.credits.__getitem__) if set(found).isdisjoint(given.codes) else None


def _words_in(text: str) -> list[str]:
    """Chinese, Japanese and Korean go by single characters, which needs no dictionary."""
    text = text[:_TURN_CHARACTERS].encode(errors="replace").decode().replace("’", "'")
    return [word for word in simple_tokenize(SYLLABLE.sub(r" \1 ", text)) if not word[0].isdigit()]


def _scores(words: list[str]) -> Counter[str]:
    """Each language's log-likelihood, over that of one in which none of the words is common."""
    table, scores = _log_ratios(), Counter[str]()
    for word in words:
        for code, ratio in table.get(word, ()):
            scores[code] += ratio  # type: ignore[assignment]
    return scores


@cache
def _recognised(code: str) -> dict[str, float]:
    common = common_words(code)
    if code == "sh":
        # Its table is in Latin letters, and Serbian is also written in Cyrillic.
        cyrillic = {SR_LATN_TABLE[ord(letter)]: letter for letter in "абвгдђежзијклљмнњопрстћуфхцчџш"}
        letters = re.compile("|".join(sorted(cyrillic, key=len, reverse=True)))
        return common | {letters.sub(lambda at: cyrillic[at[0]], word): common[word] for word in common}
    return common


@cache
def _log_ratios() -> dict[str, list[tuple[str, float]]]:
    table: dict[str, list[tuple[str, float]]] = {}
    for code in language_codes():
        for word, frequency in _recognised(code).items():
            table.setdefault(word, []).append((code, math.log(frequency / _FLOOR)))
    return table
