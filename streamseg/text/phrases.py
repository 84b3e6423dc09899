"""The phrases of a stretch of talk that could stand as its heading.

One is a noun with its modifiers ("safety boat's engine"), two of those with a preposition ("cost of the
moorings"), a gerund with its object ("replacing the gutter"), or a short question near the start.
"""

from streamseg.arrays import Ints, Rows
from streamseg.kernels import jitable
from streamseg.text.word_classes import (
    ADJECTIVE,
    ARTICLE,
    AUXILIARY,
    BEFORE_VERB,
    DETERMINER,
    FILLER,
    GENERAL_NOUN,
    GERUND,
    LINE_BREAK,
    MOSTLY_NOUN,
    MOSTLY_VERB,
    NOUN,
    NUMBER,
    OF,
    OTHER,
    PARTICIPLE,
    POSSESSIVE,
    PREPOSITION,
    PRONOUN,
    QUESTION_WORD,
    UNTAGGED,
)
from streamseg.text.words import ENDS_CLAUSE, IS_HEAD, QUESTION, SAME_PIECE, STARTS_CLAUSE

# In words: the longest phrase and question, and how far into a stretch its question may begin.
LONGEST, _LONGEST_QUESTION, _OPENING = 7, 10, 100
# The rows of a table of words: the class in context, where any noun is `NOUN`; whether that is in doubt; and
# the class of the word before it in its clause, fillers aside.
ROLE, DOUBT, BEFORE = range(3)
# The columns of a table of mentions, and the shapes.
FIRST, LAST, SHAPE = range(3)
PLAIN, WITH_OF, WITH_PREPOSITION, WITH_GERUND, ASKED = range(5)


@jitable
def is_joined(uses: Rows, place: int) -> bool:
    """Whether the next word is in the same clause."""
    return (
        0 <= place < len(uses) - 1
        and uses[place]["flags"] & ENDS_CLAUSE | uses[place + 1]["flags"] & STARTS_CLAUSE == 0
    )


@jitable
def fill_roles(uses: Rows, table: Ints) -> None:
    before = OTHER
    for place in range(len(uses)):
        role, doubt, joins = int(uses[place]["word_class"]), 0, is_joined(uses, place)
        after = int(uses[place + 1]["word_class"]) if joins else OTHER
        is_named = (ARTICLE <= before <= OF) | (ADJECTIVE <= before <= POSSESSIVE)
        has_object = (ARTICLE <= after <= DETERMINER) | (after == PRONOUN)
        if place and uses[place]["flags"] & SAME_PIECE:
            role, doubt = table[ROLE, place - 1], 0
        elif role == UNTAGGED:
            role, doubt = NOUN, int((not is_named) | (after == NOUN))
        elif role == GERUND:
            if (is_named & (before != OF)) | ((before == NOUN) & (after >= AUXILIARY) & (not has_object)):
                role, doubt = NOUN, int(not is_named)
        elif role == PARTICIPLE:
            role = ADJECTIVE if is_named else OTHER
        elif role < GERUND:
            may_be_verb = (role >= GENERAL_NOUN) & (not is_named)
            is_verb = has_object | (BEFORE_VERB <= before <= AUXILIARY)
            is_verb |= (role == MOSTLY_VERB) & (before != NOUN) & (before != PREPOSITION)
            is_inflected = uses[place]["flags"] & IS_HEAD > 0
            doubt = int(may_be_verb & (role >= MOSTLY_NOUN) & (after != AUXILIARY) & (after != OF))
            doubt &= int((role == MOSTLY_VERB) | is_inflected | (before > PREPOSITION))
            # As in "the screen flickers."
            doubt |= int(is_inflected & (before == NOUN) & (uses[place]["ending"] > 0))
            role = OTHER if may_be_verb & is_verb else NOUN
        table[ROLE, place], table[DOUBT, place], table[BEFORE, place] = role, doubt, before
        before = OTHER if not joins else before if role == FILLER else role


@jitable
def find_mentions(uses: Rows, roles: Ints, mentions: Ints) -> int:
    """Fill in a row for each mention of a phrase, while there is room, and return their number."""
    count = 0
    for last in range(len(uses)):
        if count + LONGEST >= len(mentions):
            break
        end = _question_end(uses, roles, last) if (roles[last] == QUESTION_WORD) & (last < _OPENING) else 0
        if end:
            mentions[count, FIRST], mentions[count, LAST], mentions[count, SHAPE] = last, end, ASKED
            count += 1
        if not _is_head(uses, roles, last):
            continue
        shape, right = PLAIN, NOUN
        for first in range(last, max(last - LONGEST, -1), -1):
            role, flags = roles[first], uses[first]["flags"]
            if first < last and not uses[first + 1]["flags"] & SAME_PIECE:
                is_linked = OF <= right <= PREPOSITION
                is_modified = (right == NOUN) | (ADJECTIVE <= right <= POSSESSIVE)
                if not is_joined(uses, first):
                    break
                if role == NOUN:
                    fits = is_linked | ((right == NUMBER) | (right == NOUN)) & (flags & IS_HEAD == 0)
                    fits |= right == POSSESSIVE
                elif ADJECTIVE <= role <= POSSESSIVE or role == ARTICLE:
                    fits = is_modified
                else:
                    fits = (shape == PLAIN) & (is_modified | (right == ARTICLE))
                    fits &= (role == GERUND) | (role == OF) | (role == PREPOSITION)
                    shape = WITH_GERUND if role == GERUND else WITH_OF if role == OF else WITH_PREPOSITION
                if not fits:
                    break
            right = role
            if role <= POSSESSIVE and not flags & SAME_PIECE:
                mentions[count, FIRST], mentions[count, LAST], mentions[count, SHAPE] = first, last, shape
                count += 1
    return count


@jitable
def _is_head(uses: Rows, roles: Ints, place: int) -> bool:
    """Whether a phrase may end here: at a noun that modifies no other, or at a number after a noun."""
    if (roles[place] != NOUN) & (roles[place] != NUMBER):
        return False
    if not is_joined(uses, place):
        return True
    following = uses[place + 1]
    goes_on = (roles[place + 1] == NOUN) & (following["word_class"] < UNTAGGED)
    goes_on |= roles[place + 1] == POSSESSIVE
    goes_on &= uses[place]["flags"] & IS_HEAD == 0
    return not (goes_on | (following["flags"] & SAME_PIECE > 0))


@jitable
def _question_end(uses: Rows, roles: Ints, first: int) -> int:
    """The last word of a short question that begins here and needs no context, or 0."""
    if is_joined(uses, first - 1) and (is_joined(uses, first - 2) or roles[first - 1] != OTHER):
        return 0
    has_verb = False
    for place in range(first + 1, min(first + _LONGEST_QUESTION, len(uses))):
        role = roles[place]
        if (not is_joined(uses, place - 1)) | (role == PRONOUN) | (role == FILLER) | (role >= LINE_BREAK):
            break
        has_verb |= role == AUXILIARY
        if uses[place]["ending"] == QUESTION:
            return place if has_verb else 0
    return 0
