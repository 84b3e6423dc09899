"""The phrases of a stretch of talk, and how well each would name it.

No grammar is known, so a phrase is a run of possible keywords within one clause. It is better for being
said often, for being how its words are usually said, and in English for coming after "the" or the like.
"""

import numpy as np

from streamseg.arrays import Floats, Ints, Rows
from streamseg.kernels import jitable
from streamseg.text.hashing import group
from streamseg.text.words import ADJACENT, AFTER_DETERMINER, ENDS_IN_ED, ENDS_IN_LY

# In words: the longest phrase, and the longest two that may make a title together.
_LONGEST, _MOST_WORDS = 3, 4
# Beside a phrase, one word needs this much more salience. A second phrase needs this share of the first's.
_PHRASE_OVER_WORD, _SECOND = 1.7, 0.45
# The rows of a table of mentions. The last two are those of `group`.
FIRST, LAST, WORDS, KEY, PHRASE, USES = range(6)


@jitable
def find_mentions(keywords: Rows, mentions: Ints) -> int:
    """Fill in a column for each mention of a phrase, the shortest first, and return their number."""
    count = 0
    for words in range(1, _LONGEST + 1):
        for first in range(len(keywords)):
            last, length, key = first, 1, keywords[first]["stem"]
            while length < words and last + 1 < len(keywords) and keywords[last + 1]["joint"]:
                last, is_linked = last + 1, keywords[last + 1]["joint"] != ADJACENT
                length, key = length + 1 + is_linked, (9 if is_linked else 3) * key + keywords[last]["stem"]
            if length == words and keywords[first]["can_be_keyword"] and keywords[last]["can_be_keyword"]:
                mentions[FIRST, count], mentions[LAST, count] = first, last
                mentions[WORDS, count], mentions[KEY, count] = words, key
                count += 1
    group(mentions[KEY, :count], mentions[PHRASE], mentions[USES])
    return count


@jitable
def fill_merits(
    keywords: Rows, mentions: Ints, uses: Ints, salience: Floats, favour_nouns: bool, merits: Floats
) -> None:
    """Each phrase's, at its first mention. `uses` and `salience` are those of each keyword's stem."""
    named, no_nouns = np.zeros(len(merits)), np.zeros(len(merits))
    for mention in range(len(merits) - 1, -1, -1):
        first, last, phrase = mentions[FIRST, mention], mentions[LAST, mention], mentions[PHRASE, mention]
        opening, closing = keywords[first]["flags"], keywords[last]["flags"]
        named[phrase] += opening & AFTER_DETERMINER > 0
        no_nouns[phrase] += closing & (ENDS_IN_ED | ENDS_IN_LY) | opening & ENDS_IN_LY > 0
        own_uses = mentions[USES, mention]
        if not own_uses:
            continue
        merit, commonest = 0.0, 0
        for place in range(first, last + 1):
            merit, commonest = merit + salience[place], max(commonest, uses[place])
        if first == last:
            merit /= _PHRASE_OVER_WORD
        else:
            merit *= ((own_uses - 0.5) / commonest) ** 0.35 * own_uses**0.2 / np.sqrt(last - first + 1)
        if favour_nouns:
            merit *= (0.5 + named[phrase] / own_uses) * (1 - 0.6 * no_nouns[phrase] / own_uses)
        merits[mention] = merit


@jitable
def best_phrases(keywords: Rows, mentions: Ints, merits: Floats) -> tuple[int, int]:
    """The first mention of the best one, and of a second that is short and shares no word, or else -1."""
    best, second = 0, -1
    for mention in range(len(merits)):
        if merits[mention] > merits[best]:
            best = mention
    to_beat = _SECOND * merits[best]
    for mention in range(len(merits) if mentions[WORDS, best] < _LONGEST else 0):
        if merits[mention] > to_beat and mentions[WORDS, best] + mentions[WORDS, mention] <= _MOST_WORDS:
            shared = 0
            for place in range(mentions[FIRST, mention], mentions[LAST, mention] + 1):
                for taken in range(mentions[FIRST, best], mentions[LAST, best] + 1):
                    shared += keywords[place]["stem"] == keywords[taken]["stem"]
            if not shared:
                second, to_beat = mention, merits[mention]
    return best, second
