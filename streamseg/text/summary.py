"""What a stretch of talk is about: its keywords, and how alike two stretches are."""

import numpy as np

from streamseg.arrays import Floats, Ints, Rows
from streamseg.kernels import jitable, kernel
from streamseg.text.hashing import Table, group, slot_of
from streamseg.text.vocabulary import Vocabulary

KEYWORDS = 6
# A signature holds the most telling stems, rounded to floats, and how telling each is.
SIGNATURE_SHAPE = (2, 64)
QUOTE_WORDS, QUOTE_CHARACTERS = 12, 100
# Below this share of a language's content, being rarer still makes a word no better a keyword.
_RARE_ENOUGH = 1e-4


def summarise(words: Rows, vocabulary: Vocabulary) -> tuple[tuple[str, ...], Floats]:
    """The keywords and the signature of a stretch, from its possible keywords.

    Keywords are frequent here, and rare in the language and the whole stream.
    """
    signature, places = np.zeros(SIGNATURE_SHAPE), np.empty(KEYWORDS, np.int64)
    known = (
        vocabulary.table,
        vocabulary.words.values,
        vocabulary.topics.counts.values,
        vocabulary.topics.totals,
    )
    count, forms = _summarise(words, known, signature, places), words["form"]
    return tuple([forms.item(place).decode(errors="ignore") for place in places[:count].tolist()]), signature


@kernel
def _summarise(
    words: Rows, known: tuple[Table, Rows, Floats, Floats], signature: Floats, places: Ints
) -> int:
    """Fill in the signature, and the keywords' `places` among the words. Returns their number."""
    table, salience = np.empty((3, len(words)), np.int64), np.zeros(len(words))
    for place in range(len(words)):
        table[0, place] = words[place]["stem"]
    group(table[0], table[1], table[2])
    ranked = np.empty(SIGNATURE_SHAPE[1] + 1, np.int64)
    count = _rank_stems(words, known, table[2], salience, ranked)
    for rank in range(count):
        signature[0, rank], signature[1, rank] = words[ranked[rank]]["stem"], salience[ranked[rank]]
        if rank < KEYWORDS:
            places[rank] = _usual_spelling(words, ranked[rank])
    return min(count, KEYWORDS)


@jitable
def _rank_stems(
    words: Rows, known: tuple[Table, Rows, Floats, Floats], uses: Ints, salience: Floats, ranked: Ints
) -> int:
    """Fill in each stem's salience at its first place, and the best stems' places. Returns how many."""
    table, entries, counts, totals = known
    singles, learned, kept = 0, 1.0, 0
    for place in range(len(words)):
        singles += words[place]["can_be_keyword"]
    for topic in range(len(totals)):
        learned += totals[topic]
    for place in range(len(words)):
        if not (uses[place] and words[place]["can_be_keyword"]):
            continue
        symbol, in_stream = table[slot_of(words[place]["stem"], table, entries["stem"])] - 1, 0.0
        for topic in range(len(totals) if symbol >= 0 else 0):
            in_stream += counts[symbol, topic]
        usual = words[place]["frequency"] + in_stream / learned / 2 + _RARE_ENOUGH
        # A single mention shows little, however rare the word.
        salience[place] = (uses[place] - 0.5) ** 0.75 * np.log1p(uses[place] / singles / usual)
        rank, kept = kept, min(kept + 1, len(ranked) - 1)
        while rank and salience[ranked[rank - 1]] < salience[place]:
            ranked[rank], rank = ranked[rank - 1], rank - 1
        ranked[rank] = place
    return kept


@jitable
def _usual_spelling(words: Rows, first: int) -> int:
    """The first place of the commonest spelling of the stem that first comes at `first`."""
    table, count, best = np.empty((4, len(words)), np.int64), 0, 0
    places, spellings, sizes = table[0], table[1], table[2]
    for place in range(first, len(words)):
        if words[place]["stem"] == words[first]["stem"] and words[place]["can_be_keyword"]:
            places[count], spellings[count] = place, words[place]["spelling"]
            count += 1
    group(spellings[:count], table[3], sizes)
    for use in range(count):
        if sizes[use] > sizes[best]:
            best = use
    return int(places[best])


@kernel
def similarity(signature: Floats, others: Floats, cosines: Floats) -> None:
    """Fill in the cosine between one signature and each of the others."""
    for other in range(len(others)):
        shared = own = theirs = 0.0
        for place in range(signature.shape[1]):
            own += signature[1, place] ** 2
            theirs += others[other, 1, place] ** 2
            found = -1
            for match in range(signature.shape[1]):
                found = max(found, match if others[other, 0, match] == signature[0, place] else -1)
            if found >= 0:
                shared += signature[1, place] * others[other, 1, found]
        cosines[other] = shared / np.sqrt(own * theirs) if shared else 0.0


def quote(text: str) -> str:
    """
    >>> quote("  Next:  the budget ")
    'Next: the budget'
    """
    return " ".join(text.split(maxsplit=QUOTE_WORDS)[:QUOTE_WORDS])[:QUOTE_CHARACTERS]
