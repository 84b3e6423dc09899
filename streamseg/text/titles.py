"""A title for a stretch of talk: the one or two phrases, as they were said, that best hold its keywords."""

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.text.language import UNSPACED, Language, is_unspaced
from streamseg.text.phrases import best_phrases, mentions_in, merits_of
from streamseg.text.words import WORD, form_of, unpack_words

MOST_CHARACTERS = 80
_PUNCTUATION = '\n.,;:!?()[]{}<>"“”«»„…—–/\\|*=+&#@~^`$%，。！？；：、（）「」『』।؟،'
# A lone letter has no content in any language, so no phrase runs across it.
_BREAK = " x "
_AND = {"en": " and ", "de": " und ", "fr": " et ", "es": " y ", "zh": "、", "ja": "、"}


def title_of(text: str, stems: Ints, salience: Floats, language: Language) -> str | None:
    """`stems` are in rising order, each with its `salience`. Line breaks in `text` part its clauses."""
    # This is several times quicker than a pattern.
    for mark in (*_PUNCTUATION, " - ", "--"):
        text = text.replace(mark, _BREAK) if mark in text else text
    chunks = text.split()
    packed = language.read_each(chunks)
    words = unpack_words(b"".join(packed))
    if not (len(stems) and words["can_be_keyword"].any()):
        return None
    code = language.leading(words)
    found = mentions_in(words, code)
    merits = merits_of(found, words, stems, salience, code)
    ends = np.fromiter(map(len, packed), np.int64).cumsum() // WORD.itemsize

    def as_said(first: int, last: int) -> str:
        begin, end = ends.searchsorted([first, last], "right")
        said = " ".join(chunks[begin : end + 1])
        if code in UNSPACED or (len(language.codes) > 1 and is_unspaced(said)):
            return "".join(map(form_of, words[first : last + 1]))
        return said.strip("'’‘-_")

    def usual(phrase: int) -> str:
        (places,) = (found.phrases == phrase).nonzero()
        # Of two that are as common, the one in lower case did not begin a sentence.
        spellings = [as_said(found.firsts[place], found.lasts[place]) for place in places[:5]]
        return max(spellings, key=lambda each: (spellings.count(each), each))

    parts = [usual(phrase) for phrase in best_phrases(found, words, merits)]
    title = _AND.get(code, ", ").join(parts)
    return title if len(title) <= MOST_CHARACTERS else parts[0][:MOST_CHARACTERS]
