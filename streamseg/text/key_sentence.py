"""Picks the sentence that says most about a stretch of talk."""

import numpy as np

from streamseg.arrays import Floats, Ints, Rows
from streamseg.kernels import kernel
from streamseg.text.talk import Talk
from streamseg.text.titles import Ranking, Title
from streamseg.text.word_classes import FILLER, LINE_BREAK, PRONOUN
from streamseg.text.words import CAPITAL, QUESTION, STARTS_SENTENCE

MAX_SENTENCE_CHARACTERS = 400
# In words: a sentence says little below the first, and is cut at the second.
_SHORT, _LONGEST = 10, 50
# Talk with fewer stops than one in so many words has no punctuation. There, lines are joined to this length.
_UNPUNCTUATED, _JOINED = 80, 16
# The words of the title count for so much more, together.
_TITLE_BONUS = 0.6


def key_sentence(talk: Talk, ranking: Ranking, title: Title | None) -> str | None:
    (found,) = (ranking.keys == (title.key if title else 0)).nonzero()
    begin, end, _ = ranking.spans[found[0]].tolist() if len(found) else (0, -1, 0)
    first, last = _best_sentence(talk.uses, ranking.stems, ranking.chances, (begin, end))
    return talk.quote(first, last, ranking.lines)[:MAX_SENTENCE_CHARACTERS] if first >= 0 else None


@kernel
def _best_sentence(uses: Rows, stems: Ints, chances: Floats, title: tuple[int, int]) -> tuple[int, int]:
    """Its first and last word, or -1. It has likely words of a heading, is whole, and is fluently said."""
    stops, counted_in, bonus = 0, np.zeros(len(chances), np.int64), np.zeros(len(chances))
    for place in range(title[0], title[1] + 1):
        if stems[place] >= 0:
            bonus[stems[place]] = _TITLE_BONUS / (title[1] + 1 - title[0])
    for place in range(len(uses)):
        stops += (uses[place]["ending"] > 0) | (uses[place]["flags"] & STARTS_SENTENCE > 0)
    has_stops = stops * _UNPUNCTUATED > len(uses)
    best, best_first, best_last = 0.0, -1, -1
    first, words, merit, factor = -1, 0, 0.0, 1.0
    for place in range(len(uses)):
        use, stem = uses[place], stems[place]
        if use["spelling"]:
            first, words = place if first < 0 else first, words + 1
            is_repeat = place > first and use["spelling"] == uses[place - 1]["spelling"]
            factor *= 0.8 if is_repeat | (use["word_class"] == FILLER) else 1.0
            factor *= 0.8 if (words <= 2) & (use["word_class"] == PRONOUN) else 1.0
            if stem >= 0 and counted_in[stem] != first + 1:
                counted_in[stem], merit = (
                    first + 1,
                    merit + np.sqrt(chances[stem] * np.sqrt(chances[stem])) + bonus[stem],
                )
        is_whole, is_over = use["ending"] > 0, place + 1 == len(uses)
        if not is_over:
            following = uses[place + 1]
            is_whole |= following["flags"] & STARTS_SENTENCE > 0
            is_over = words >= (_LONGEST if has_stops else 2 * _JOINED)
            if following["word_class"] == LINE_BREAK and place + 2 >= len(uses):
                is_over = True
            elif following["word_class"] == LINE_BREAK:
                is_over |= uses[place + 2]["voice"] != use["voice"]
                is_over |= uses[place + 2]["flags"] & CAPITAL > 0 if has_stops else words >= _JOINED
        if first >= 0 and is_whole | is_over:
            is_cut = has_stops & (not is_whole)
            factor *= (0.2 if is_cut else 1.0) * (0.6 if use["ending"] == QUESTION else 1.0)
            score = factor * merit * min(words / _SHORT, 1.0) ** 2 / (words + 15)
            if score > best:
                best, best_first, best_last = score, first, place
            # What follows a cut may be the rest of its sentence.
            first, words, merit, factor = -1, 0, 0.0, 0.2 if is_cut & (words >= _LONGEST) else 1.0
    return best_first, best_last
