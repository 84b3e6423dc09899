"""Picks a stretch's title from its phrases.

A small network gives each stem the chance that a person's heading would hold it. A linear model then scores
each phrase, by the F1 of shared words that those chances promise and by how the phrase was said. A useless
title is 1 below a usable one. Both are fitted by `scripts/fit_titles.py`.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints, Rows
from streamseg.kernels import jitable, kernel
from streamseg.text import title_weights
from streamseg.text.hashing import group, slot_of, table_size
from streamseg.text.phrases import (
    ASKED,
    BEFORE,
    DOUBT,
    FIRST,
    LAST,
    PLAIN,
    ROLE,
    SHAPE,
    fill_roles,
    find_mentions,
    is_joined,
)
from streamseg.text.talk import Talk
from streamseg.text.word_classes import (
    ADJECTIVE,
    ARTICLE,
    DETERMINER,
    GENERAL_NOUN,
    GERUND,
    LINE_BREAK,
    NAME,
    NOUN,
)
from streamseg.text.words import CAPITAL, QUESTION, SAME_PIECE, STARTS_SENTENCE

MAX_TITLE_CHARACTERS = 80
# A title that has been shown gives way only to one that scores so much more.
CLEAR_LEAD = 0.1
# Talk has two subjects if a short phrase with other words scores within so much of the best, and so well:
# where no phrase is good, many tie.
_TIE, _GOOD, _PAIR_STEMS = 0.15, -0.6, 4
# So many of the best phrases may prove unfit once they are worded.
_TRIED = 10
# In words: how far an announcing word reaches, and a heading's usual length without its grammar words.
_REACH, HEADING_WORDS = 8, 3.0
# A signature has its stems rounded to floats, which empties their last bits.
_KEY_SHIFT = 8
# A word that more than this share of the other segments have runs through the recording.
_MOST_OTHERS = 0.55
# As in "rub rubber" and "weekend week". A stem that comes twice has been ruled out before.
_STUTTER = re.compile(r"\b(\w{2,})\w* \1\b|\b(\w{2,}) \2", re.IGNORECASE)
_EDGES = "\"'“”‘’«»„()[]{}<>.,;:!?…—–-_*/\\|~^`，。！？；：、（）「」『』।؟،¿¡ "

# A stem's features. Those up to `LATENESS` are means over its uses.
AS_NOUN, AS_ADJECTIVE, AS_GERUND, AS_NAME, DETERMINED, CAPITALISED, ALONE, IS_KEYWORD, LATENESS = range(9)
USES, EARLY_USES, ANNOUNCED, IN_QUESTION, START, SPREAD, RARITY, SALIENCE, WORDS = range(9, 18)
OTHERS, IN_OTHERS, TOP_OF_OTHER, IN_PREVIOUS, IS_SPEAKER, IS_FIRST = range(18, 24)
STEM_FEATURES = 24
# A phrase's. Its shape is one of the first five. Those up to `IS_ANNOUNCED` are means over its mentions.
IS_DETERMINED, IS_CUT, IS_DOUBTED, IS_ANNOUNCED, MENTIONS, COHESION, PLACE, PROMISE, WEAKEST = range(5, 14)
IS_WORD, IS_COMMON, IS_LONG, IS_ONCE, RUNS_THROUGH, IS_NAME, IS_ADDRESSED, HAS_GENERAL = range(14, 22)
IS_UNKNOWN, IS_IN_PASSING, SUPPORT, COVERAGE, HAS_ADJECTIVE, PIECES = range(22, 28)
MEAN_CAPITALISED, MEAN_ANNOUNCED, MEAN_IN_QUESTION, PHRASE_FEATURES = range(28, 32)


class Weights(NamedTuple):
    """`hidden` is feature x unit, and its last row is the bias. So is the last of `output`."""

    hidden: Floats
    output: Floats
    phrase: Floats


WEIGHTS = Weights(*map(np.array, (title_weights.HIDDEN, title_weights.OUTPUT, title_weights.PHRASE)))


class Title(NamedTuple):
    """Phrases with the same stems have the same `key`."""

    key: int
    text: str


class Ranking(NamedTuple):
    """For each use, its line and its stem's number, or -1; then by stem; then by phrase."""

    lines: Ints
    stems: Ints
    stem_features: Floats
    chances: Floats
    spans: Ints
    keys: Ints
    phrase_features: Floats
    scores: Floats


def rank(talk: Talk, others: Floats, previous: int, weights: Weights | None = None) -> Ranking:
    """`others` are the signatures of the recording's other segments, and `previous` is one's place, or -1."""
    return Ranking(*_rank(talk.uses, talk.names, others, previous, *(weights or WEIGHTS)))


def best_title(talk: Talk, ranking: Ranking, taken: Sequence[int], shown: Title | None) -> Title | None:
    """Its key is none of those `taken`. One that was `shown` stays, unless another has a clear lead."""
    keys, scores = ranking.keys, ranking.scores
    held = scores[keys == shown.key].tolist() if shown and shown.key not in taken else []
    order = (-scores).argsort(kind="stable")[: len(taken) + _TRIED].tolist()
    order = [each for each in order if keys.item(each) not in taken]
    for place, best in enumerate(order):
        if held and held[0] > scores.item(best) - CLEAR_LEAD:
            return shown
        if _is_fit(text := wording(talk, ranking, best)):
            least = max(scores.item(best) - _TIE, _GOOD)
            tied = (each for each in order[place + 1 :] if scores.item(each) > least)
            pairs = (_paired(talk, ranking, best, each) for each in tied if talk.language.code == "en")
            return Title(keys.item(best), as_heading(next(filter(_is_fit, pairs), text)))
    return None


def _is_fit(text: str) -> bool:
    return 0 < len(text) <= MAX_TITLE_CHARACTERS and not _STUTTER.search(text)


def _paired(talk: Talk, ranking: Ranking, *phrases: int) -> str:
    """Two plain phrases with no stem in common, in the order that they came; or else nothing."""
    spans = sorted((*ranking.spans[each].tolist(), each) for each in phrases)
    stems = [stem for first, last, *_ in spans for stem in ranking.stems[first : last + 1].tolist()]
    if (
        len(set(stems)) < len(stems)
        or len(stems) > _PAIR_STEMS
        or any(each[SHAPE] != PLAIN for each in spans)
    ):
        return ""
    before, after = (wording(talk, ranking, each[-1]) for each in spans)
    opening = talk.uses[spans[1][FIRST]]
    if opening["flags"] & STARTS_SENTENCE and opening["word_class"] != NAME and after[1:].islower():
        after = after.lower()
    return f"{before} and {after}"


def by_keyword(talk: Talk, keywords: Sequence[str], taken: Sequence[int]) -> Title | None:
    """For talk with no phrase to spare."""
    keys = [int((talk.language.read(word)["stem"] >> _KEY_SHIFT).sum()) for word in keywords]
    titles = [Title(key, as_heading(word)) for key, word in zip(keys, keywords, strict=True)]
    return min(titles, key=lambda title: title.key in taken, default=None)


def wording(talk: Talk, ranking: Ranking, phrase: int) -> str:
    first, last, shape = ranking.spans[phrase].tolist()
    text: str = talk.quote(first, last, ranking.lines).strip(_EDGES) + "?" * (shape == ASKED)
    return (text.lower() if talk.is_in_capitals else text).replace(" i ", " I " if shape == ASKED else " i ")


def as_heading(text: str) -> str:
    """
    >>> [as_heading(each) for each in ("cost of the LCD", "iPhone sales")]
    ['Cost of the LCD', 'iPhone sales']
    """
    return text[:1].title() + text[1:] if text.partition(" ")[0].partition("-")[0].islower() else text


@kernel
def _rank(
    uses: Rows, names: Rows, others: Floats, previous: int, hidden: Floats, output: Floats, weights: Floats
) -> tuple[Ints, Ints, Floats, Floats, Ints, Ints, Floats, Floats]:
    size = len(uses)
    table, slots = np.zeros((7, size), np.int64), np.zeros(table_size(size // 2 + 1) * 2, np.int32)
    lines, stems, hashes, announced = table[3], table[4], table[5], table[6]
    fill_roles(uses, table)
    count, line, cue = 0, 0, -_REACH - 1
    for place in range(size):
        lines[place], stems[place], announced[place] = line, -1, place - cue <= _REACH
        line += uses[place]["word_class"] == LINE_BREAK
        cue = place if uses[place]["announces"] else cue
        if uses[place]["stem"]:
            key = int(float(uses[place]["stem"])) >> _KEY_SHIFT
            slot = slot_of(key, slots, hashes)
            if not slots[slot]:
                hashes[count], slots[slot], count = key, count + 1, count + 1
            stems[place] = slots[slot] - 1

    features, chances = np.zeros((count, STEM_FEATURES)), np.zeros(count)
    _fill_stem_features(uses, table, stems, announced, features)
    for name in range(len(names)):
        number = slots[slot_of(int(float(names[name]["stem"])) >> _KEY_SHIFT, slots, hashes)]
        if number:
            features[number - 1, IS_SPEAKER] = 1.0
    for other in range(len(others)):
        for place in range(others.shape[2]):
            number = slots[slot_of(int(others[other, 0, place]) >> _KEY_SHIFT, slots, hashes)]
            if number:
                row, share = features[number - 1], others[other, 1, place] / others[other, 1, 0]
                row[IN_OTHERS] += 1 / (len(others) + 1)
                row[TOP_OF_OTHER] = max(row[TOP_OF_OTHER], share)
                row[IN_PREVIOUS] += share * (other == previous)
    units, masses, greatest = np.zeros(hidden.shape[1]), np.zeros(count), 1e-9
    for stem in range(count):
        features[stem, OTHERS], features[stem, IS_FIRST] = len(others) / (len(others) + 2), previous < 0
        row = features[stem]
        chances[stem] = _chance(row, hidden, output, units)
        # How much of the talk, and of no other segment's, is about this stem.
        masses[stem] = (
            np.exp(row[USES]) * max(row[RARITY] + 1.5, 0.1) * (1 - row[IN_OTHERS]) * row[IS_KEYWORD]
        )
        greatest = max(greatest, masses[stem])
    for stem in range(count):
        masses[stem] /= greatest

    mentions = np.zeros((size + 16, 3), np.int64)
    found = find_mentions(uses, table[ROLE], mentions)
    groups = np.zeros((3, found), np.int64)
    keys, numbers, sizes = groups[0], groups[1], groups[2]
    kept = 0
    for mention in range(found):
        key = _key(uses, stems, features, mentions[mention, FIRST], mentions[mention, LAST])
        if key:
            for column in range(3):
                mentions[kept, column] = mentions[mention, column]
            keys[kept], kept = key, kept + 1
    group(keys[:kept], numbers, sizes)
    phrases, scores, count = np.zeros((kept, PHRASE_FEATURES)), np.zeros(kept), 0
    # Each phrase takes the next row at its first mention, and is quoted from its shortest.
    for mention in range(kept):
        first, last, shape = mentions[mention, FIRST], mentions[mention, LAST], mentions[mention, SHAPE]
        is_new = sizes[mention] > 0
        number = numbers[mention] = count if is_new else numbers[numbers[mention]]
        row = phrases[number]
        if is_new:
            keys[count], row[MENTIONS], row[PLACE], count = keys[mention], sizes[mention], first, count + 1
        if is_new or last - first < mentions[number, LAST] - mentions[number, FIRST]:
            mentions[number, FIRST], mentions[number, LAST], mentions[number, SHAPE] = first, last, shape
        before, doubt = table[BEFORE, first], 0
        for place in range(first, last + 1):
            doubt |= table[DOUBT, place]
        row[IS_DETERMINED] += ARTICLE <= before <= DETERMINER
        row[IS_CUT] += (before == NOUN) + (before == ADJECTIVE) / 2
        row[IS_DOUBTED] += doubt
        row[IS_ANNOUNCED] += announced[first] * 100 / (100 + first)
    for phrase in range(count):
        _fill_phrase_features(uses, stems, features, chances, masses, mentions[phrase], phrases[phrase])
        for feature in range(PHRASE_FEATURES):
            scores[phrase] += weights[feature] * phrases[phrase, feature]
    return lines, stems, features, chances, mentions[:count], keys[:count], phrases[:count], scores[:count]


@jitable
def _fill_stem_features(uses: Rows, table: Ints, stems: Ints, announced: Ints, features: Floats) -> None:
    size, is_asked = len(uses), False
    for place in range(size - 1, -1, -1):
        use = uses[place]
        is_asked = use["ending"] == QUESTION if use["ending"] else is_asked
        if stems[place] < 0:
            continue
        row, role, early = features[stems[place]], table[ROLE, place], 40 / (40 + place)
        follows = is_joined(uses, place - 1)
        row[AS_NOUN] += role == NOUN
        row[AS_ADJECTIVE] += role == ADJECTIVE
        row[AS_GERUND] += role == GERUND
        row[AS_NAME] += use["word_class"] == NAME
        row[DETERMINED] += ARTICLE <= table[BEFORE, place] <= DETERMINER
        row[CAPITALISED] += follows & (use["flags"] & CAPITAL > 0)
        row[ALONE] += not (follows | is_joined(uses, place))
        row[IS_KEYWORD] += use["can_be_keyword"]
        row[LATENESS] += place / size
        row[USES] += 1
        row[EARLY_USES] += early
        row[ANNOUNCED] = max(row[ANNOUNCED], announced[place] * early)
        row[IN_QUESTION] = max(row[IN_QUESTION], is_asked * early)
        row[START], row[SPREAD], row[RARITY] = place, max(row[SPREAD], float(place)), use["frequency"]
    words = np.log(size + 1.0) - 6
    for stem in range(len(features)):
        row = features[stem]
        for feature in range(LATENESS + 1):
            row[feature] /= row[USES]
        row[SPREAD], row[START] = (row[SPREAD] - row[START]) / size, np.log(row[START] + 3) - 4
        row[USES], row[RARITY] = np.log(row[USES]), -np.log(row[RARITY] + 1e-5) / 2 - 4
        row[SALIENCE], row[WORDS] = row[USES] * row[RARITY], words
        row[EARLY_USES] = np.sqrt(row[EARLY_USES])


@jitable
def _chance(features: Floats, hidden: Floats, output: Floats, units: Floats) -> float:
    for unit in range(len(units)):
        units[unit] = hidden[STEM_FEATURES, unit]
    for feature in range(STEM_FEATURES):
        value = features[feature]
        for unit in range(len(units)):
            units[unit] += value * hidden[feature, unit]
    odds = output[len(units)]
    for unit in range(len(units)):
        odds += output[unit] * max(units[unit], 0.0)
    return float(1 / (1 + np.exp(-odds)))


@jitable
def _key(uses: Rows, stems: Ints, features: Floats, first: int, last: int) -> int:
    """The sum of a mention's stems, or 0 if it stutters, names a speaker or has no word of substance."""
    key, has_substance = 0, False
    for place in range(first, last + 1):
        use = uses[place]
        if stems[place] >= 0:
            for earlier in range(first, place):
                if stems[earlier] == stems[place] and not use["flags"] & SAME_PIECE:
                    return 0
            is_speaker = features[stems[place], IS_SPEAKER] > 0
            if is_speaker & (use["word_class"] == NAME):
                return 0
            key += use["stem"] >> _KEY_SHIFT
            is_content = (use["word_class"] <= GERUND) & (use["word_class"] != GENERAL_NOUN)
            has_substance |= is_content & (not is_speaker) & (use["can_be_keyword"] | (first < last))
    return key * has_substance


@jitable
def _fill_phrase_features(
    uses: Rows, stems: Ints, features: Floats, chances: Floats, masses: Floats, span: Ints, row: Floats
) -> None:
    words, hits, weakest, runs_through, is_name = 0, 0.0, 1.0, 1.0, 1.0
    # Logs of its stems' uses, and the greatest rarity.
    fewest, most, rarity = 99.0, 0.0, -9.0
    for place in range(span[FIRST], span[LAST] + 1):
        stem = stems[place]
        if stem >= 0:
            words, hits, weakest = words + 1, hits + chances[stem], min(weakest, chances[stem])
            row[COVERAGE] += masses[stem]
            row[PIECES] += uses[place]["flags"] & SAME_PIECE == 0
            row[MEAN_CAPITALISED] += features[stem, CAPITALISED]
            row[MEAN_ANNOUNCED] += features[stem, ANNOUNCED]
            row[MEAN_IN_QUESTION] += features[stem, IN_QUESTION]
            # A person's name comes with no article, and often stands alone in its clause.
            name = features[stem, AS_NAME] * max(1 - 3 * features[stem, DETERMINED], 0.0)
            fewest, is_name = min(fewest, features[stem, USES]), min(is_name, name)
            row[IS_ADDRESSED] = max(row[IS_ADDRESSED], name * min(3 * features[stem, ALONE], 1.0))
            # One in lower case may be a person's, a word broken off, or a recogniser's error.
            row[IS_UNKNOWN] = max(row[IS_UNKNOWN], name * (uses[place]["flags"] & CAPITAL == 0))
            most = max(most, features[stem, USES] * uses[place]["can_be_keyword"])
            rarity = max(rarity, features[stem, RARITY])
            if uses[place]["can_be_keyword"]:
                runs_through = min(runs_through, features[stem, IN_OTHERS])
        if uses[place]["word_class"] == GENERAL_NOUN:
            row[HAS_GENERAL] = 1.0
        if uses[place]["word_class"] == ADJECTIVE:
            row[HAS_ADJECTIVE] = 1.0
    for feature in range(MEAN_CAPITALISED, MEAN_IN_QUESTION + 1):
        row[feature] /= words
    row[COVERAGE] = np.log(row[COVERAGE] + 0.05)
    mentions = row[MENTIONS]
    row[span[SHAPE]] = 1.0
    row[IS_DETERMINED], row[IS_CUT] = row[IS_DETERMINED] / mentions, row[IS_CUT] / mentions
    row[IS_DOUBTED], row[IS_ANNOUNCED] = row[IS_DOUBTED] / mentions**1.5, min(row[IS_ANNOUNCED], 1.0)
    row[MENTIONS], row[PLACE] = np.log(mentions), np.log(row[PLACE] + 3) - 4
    row[COHESION] = (row[MENTIONS] - fewest) * (span[SHAPE] != ASKED)
    row[IS_ONCE] = (mentions == 1) * (span[SHAPE] != ASKED) * (1 - row[IS_ANNOUNCED])
    row[IS_IN_PASSING], row[SUPPORT] = row[IS_ONCE] * (most == 0), min(most, 2.0)
    row[PROMISE], row[WEAKEST] = np.log(2 * hits / (words + HEADING_WORDS) + 0.01), np.log(weakest + 0.01)
    row[IS_WORD], row[IS_LONG] = span[FIRST] == span[LAST], max(words - 3, 0)
    row[IS_COMMON] = (words == 1) * min(max(1.6 - rarity, 0.0), 1.2)
    row[RUNS_THROUGH], row[IS_NAME] = runs_through**2 + (runs_through > _MOST_OTHERS), is_name
