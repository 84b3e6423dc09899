"""The phrases of a stretch of talk, and how well each would name it.

No grammar is known, so a phrase is a run of possible keywords within one clause. It is better for being
said often, for being how its words are usually said, and in English for coming after "the" or the like.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Flags, Floats, Ints, kernel
from streamseg.text.english import DETERMINERS
from streamseg.text.words import Words, name_hash

# What may stand between two words of a phrase, as in "cost of moorings".
_LINKS = {
    "en": "of",
    "fr": "de du des",
    "es": "de del",
    "ca": "de del",
    "pt": "de da do",
    "it": "di del della",
}
_LONGEST, _MOST_WORDS = 3, 4
# Beside a phrase, one word needs this much more salience. A second phrase needs this share of the first's.
_PHRASE_OVER_WORD, _SECOND = 1.7, 0.45


class Mentions(NamedTuple):
    """Each mention of a phrase: its first and last word, and a number that its other mentions share."""

    firsts: Ints
    lasts: Ints
    phrases: Ints


def mentions_in(words: Words, language: str) -> Mentions:
    firsts, lasts, keys = _runs(words, _hashes(_LINKS.get(language, "")))
    return Mentions(firsts, lasts, np.unique(keys, return_inverse=True)[1])


def merits_of(found: Mentions, words: Words, stems: Ints, salience: Floats, language: str) -> Floats:
    """For each mention, that of its phrase. `stems` are in rising order, each with its `salience`."""
    merits = _merits(*found, words, stems, salience)
    if language == "en":
        forms = words["form"].take(found.lasts)
        is_no_noun = np.strings.endswith(forms, b"ed") | np.strings.endswith(forms, b"ly")
        is_no_noun |= np.strings.endswith(words["form"].take(found.firsts), b"ly")
        _favour_nouns(found.firsts, found.phrases, words, _hashes(DETERMINERS), is_no_noun, merits)
    return merits


def best_phrases(found: Mentions, words: Words, merits: Floats) -> list[int]:
    """The best one, and a second if both are short and share no word."""
    best = int(merits.argmax())
    second = _second(found.firsts, found.lasts, words, merits, best)
    return [found.phrases.item(each) for each in dict.fromkeys((best, second))]


@cache
def _hashes(listed: str) -> Ints:
    return np.array([name_hash(word) for word in listed.split()], np.int64)


@kernel
def _is_among(spelling: int, hashes: Ints) -> bool:
    matches = 0
    for each in hashes:
        matches += each == spelling
    return matches > 0


@kernel
def _runs(words: Words, links: Ints) -> tuple[Ints, Ints, Ints]:
    """The first and last word of each run, the shortest runs first, and a hash of its stems."""
    runs, count = np.zeros((3, _LONGEST * len(words)), np.int64), 0
    for length in range(1, _LONGEST + 1):
        for first in range(len(words) - length + 1):
            last = first + length - 1
            middle = words[(first + last) // 2]
            has_ends = words[first]["can_be_keyword"] and words[last]["can_be_keyword"]
            if has_ends and (middle["can_be_keyword"] or _is_among(middle["spelling"], links)):
                runs[0, count], runs[1, count] = first, last
                for place in range(first, last + 1):
                    runs[2, count] = 3 * runs[2, count] + words[place]["stem"]
                count += 1
    return runs[0, :count], runs[1, :count], runs[2, :count]


@kernel
def _merits(firsts: Ints, lasts: Ints, phrases: Ints, words: Words, stems: Ints, salience: Floats) -> Floats:
    uses, merits = np.zeros(len(phrases)), np.zeros(len(phrases))
    for phrase in phrases:
        uses[phrase] += 1
    word_uses, word_salience = np.zeros(len(words)), np.zeros(len(words))
    for mention in range(len(phrases)):
        first, last, own_uses = firsts[mention], lasts[mention], uses[phrases[mention]]
        if first == last:
            row = min(np.searchsorted(stems, words[first]["stem"]), len(stems) - 1)
            word_uses[first], word_salience[first] = (
                own_uses,
                salience[row] * (stems[row] == words[first]["stem"]),
            )
            merits[mention] = word_salience[first] / _PHRASE_OVER_WORD
            continue
        total = keywords = commonest = 0.0
        for place in range(first, last + 1):
            total, keywords = total + word_salience[place], keywords + words[place]["can_be_keyword"]
            commonest = max(commonest, word_uses[place])
        merits[mention] = total / np.sqrt(keywords) * ((own_uses - 0.5) / commonest) ** 0.35 * own_uses**0.2
    return merits


@kernel
def _favour_nouns(
    firsts: Ints, phrases: Ints, words: Words, determiners: Ints, is_no_noun: Flags, merits: Floats
) -> None:
    uses, named, no_nouns = np.zeros(len(phrases)), np.zeros(len(phrases)), np.zeros(len(phrases))
    for mention in range(len(phrases)):
        first, phrase = firsts[mention], phrases[mention]
        uses[phrase] += 1
        named[phrase] += first > 0 and _is_among(words[first - 1]["spelling"], determiners)
        no_nouns[phrase] += is_no_noun[mention]
    for mention in range(len(phrases)):
        phrase = phrases[mention]
        merits[mention] *= (0.5 + named[phrase] / uses[phrase]) * (1 - 0.6 * no_nouns[phrase] / uses[phrase])


@kernel
def _second(firsts: Ints, lasts: Ints, words: Words, merits: Floats, best: int) -> int:
    """The best mention to go with `best`, or else `best` itself."""
    length = lasts[best] - firsts[best] + 1
    second, to_beat = best, _SECOND * merits[best]
    for mention in range(len(merits) if length < _LONGEST else 0):
        if merits[mention] > to_beat and length + lasts[mention] - firsts[mention] < _MOST_WORDS:
            shared = 0
            for place in range(firsts[mention], lasts[mention] + 1):
                for taken in range(firsts[best], lasts[best] + 1):
                    shared += words[place]["stem"] == words[taken]["stem"]
            if not shared:
                second, to_beat = mention, merits[mention]
    return second
