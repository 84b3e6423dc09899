"""What a stretch of talk is about: its keywords and title, and how alike two stretches are."""

import numpy as np

from streamseg.arrays import Floats, Ints, Rows
from streamseg.kernels import jitable, kernel
from streamseg.text.hashing import Table, group, slot_of
from streamseg.text.phrases import FIRST, LAST, PHRASE, USES, best_phrases, fill_merits, find_mentions
from streamseg.text.vocabulary import Vocabulary
from streamseg.text.words import JOINTS, SAME_PIECE, UNSPACED_SCRIPT

KEYWORDS = 6
# A signature holds the most telling stems, rounded to floats, and how telling each is.
SIGNATURE_SHAPE = (2, 64)
MAX_TITLE_CHARACTERS = 80
QUOTE_WORDS, QUOTE_CHARACTERS = 12, 100
# Below this share of a language's content, being rarer still makes a word no better a keyword.
_RARE_ENOUGH = 1e-4
# A phrase is spelled as in most of its first so many mentions.
_SPELLINGS = 5
_AND = {"en": " and ", "de": " und ", "fr": " et ", "es": " y ", "zh": "、", "ja": "、"}


def summarise(
    words: Rows, vocabulary: Vocabulary, language: str
) -> tuple[tuple[str, ...], str | None, Floats]:
    """The keywords, the title and the signature of a stretch, from its possible keywords.

    Keywords are frequent here, and rare in the language and the whole stream. The title is the one or two
    phrases, as they were said, that best hold them.
    """
    signature, chosen = np.zeros(SIGNATURE_SHAPE), np.zeros((3, KEYWORDS, 2), np.int64)
    known = (
        vocabulary.table,
        vocabulary.words.values,
        vocabulary.topics.counts.values,
        vocabulary.topics.totals,
    )
    _summarise(words, known, language == "en", signature, chosen)
    forms, (places, *phrases) = words["form"], chosen.tolist()
    keywords = tuple([forms.item(begin).decode(errors="ignore") for begin, end in places if end])
    parts = [_as_said(words, spans) for spans in phrases if spans[0][1]]
    title = _AND.get(language, ", ").join(parts)
    return (
        keywords,
        (title if len(title) <= MAX_TITLE_CHARACTERS else parts[0][:MAX_TITLE_CHARACTERS]) or None,
        signature,
    )


def _as_said(words: Rows, spans: list[list[int]]) -> str:
    """A phrase in the usual spelling of its mentions."""
    said = words["said"]
    spellings = [said[begin:end].tolist() for begin, end in spans if end]
    # Of two that are as common, the one in lower case did not begin a sentence.
    begin, end = spans[spellings.index(max(sorted(spellings, reverse=True), key=spellings.count))]
    text = ""
    for *_, form, flags, _, _, joint, piece in words[begin:end].tolist():
        if not (text and flags & SAME_PIECE):
            text += JOINTS[joint] if text and not flags & UNSPACED_SCRIPT else ""
            text += (piece or form).decode(errors="ignore")
    return text


@kernel
def _summarise(
    words: Rows,
    known: tuple[Table, Rows, Floats, Floats],
    favour_nouns: bool,
    signature: Floats,
    chosen: Ints,
) -> None:
    """Fill `chosen` with where spans of `words` begin and end: the keywords, and each phrase's mentions."""
    mentions = np.empty((USES + 1, 3 * len(words)), np.int64)
    count = find_mentions(words, mentions)
    if not count:
        return
    uses, salience, merits = np.empty(len(words), np.int64), np.zeros(len(words)), np.zeros(count)
    ranked = np.empty(SIGNATURE_SHAPE[1] + 1, np.int64)
    for rank in range(_rank_stems(words, mentions[:, :count], known, uses, salience, ranked)):
        signature[0, rank], signature[1, rank] = words[ranked[rank]]["stem"], salience[ranked[rank]]
        if rank < KEYWORDS:
            chosen[0, rank, 0] = _usual_spelling(words, ranked[rank])
            chosen[0, rank, 1] = chosen[0, rank, 0] + 1
    fill_merits(words, mentions, uses, salience, favour_nouns, merits)
    for part, phrase in enumerate(best_phrases(words, mentions, merits)):
        found = 0
        for mention in range(count):
            if mentions[PHRASE, mention] == phrase and found < _SPELLINGS:
                chosen[1 + part, found, 0] = mentions[FIRST, mention]
                chosen[1 + part, found, 1] = mentions[LAST, mention] + 1
                found += 1


@jitable
def _rank_stems(
    words: Rows,
    mentions: Ints,
    known: tuple[Table, Rows, Floats, Floats],
    uses: Ints,
    salience: Floats,
    ranked: Ints,
) -> int:
    """Fill in each word's stem's uses and salience, and the best stems' first places. Returns how many."""
    table, entries, counts, totals = known
    singles, learned, kept = 0, 1.0, 0
    while singles < mentions.shape[1] and mentions[FIRST, singles] == mentions[LAST, singles]:
        singles += 1
    for topic in range(len(totals)):
        learned += totals[topic]
    for mention in range(singles):
        place, first = mentions[FIRST, mention], mentions[FIRST, mentions[PHRASE, mention]]
        uses[place], salience[place] = mentions[USES, mentions[PHRASE, mention]], salience[first]
        if place != first:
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
