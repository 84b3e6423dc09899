"""Notices a transcript that plainly is not in the chosen language, by the lack of its commonest words."""

import re
from collections.abc import Callable

from streamseg.features.language import function_words, language_codes, language_for, tokenize

SAMPLE_CHARACTERS = 2_000
FEWEST_WORDS = 30
# Shares of the function words that a language's usual text holds.
_HARDLY_ANY, _TOO_FEW, _PLENTY = 0.05, 0.4, 0.6
# Numbers and codes such as "r2c4" are in no language, though digits are among the commonest words of some.
_CODE = re.compile(r"(?<![A-Za-z])[A-Za-z]*\d[A-Za-z\d]*")


class LanguageCheck:
    """Judges the opening of each recording, once. `doubt` hears its language, and a likelier one if any."""

    SAVED = ("_sample",)

    def __init__(self, doubt: Callable[[str, str | None], None]) -> None:
        self._doubt = doubt
        self._sample = ""

    def hear(self, text: str, language: str) -> None:
        if len(self._sample) < SAMPLE_CHARACTERS and text:
            self._sample += text[:SAMPLE_CHARACTERS] + " "
            if len(self._sample) >= SAMPLE_CHARACTERS:
                self._judge(language)

    def end(self, language: str) -> None:
        if len(self._sample) < SAMPLE_CHARACTERS:
            self._judge(language)
        self._sample = ""

    def _judge(self, language: str) -> None:
        code, sample = language_for(language).code, _CODE.sub(" ", self._sample)
        fit = _fit(sample, code)
        if fit is None or fit >= _TOO_FEW:
            return
        fits = {other: _fit(sample, other) or 0.0 for other in language_codes()}
        best = max(fits, key=fits.__getitem__)
        if fits[best] >= _PLENTY:
            self._doubt(code, best)
        elif fit < _HARDLY_ANY:
            self._doubt(code, None)


def _fit(text: str, code: str) -> float | None:
    """About 1 for text in the language, or None if there is no telling."""
    common, words = function_words(code), tokenize(text, code)
    # Another language's tokeniser takes a whole clause of an unspaced script for one word.
    enough = len(words) >= FEWEST_WORDS or len(text.encode(errors="replace")) >= 12 * FEWEST_WORDS
    if not (common and words and enough):
        return None
    return sum(word in common for word in words) / len(words) / sum(common.values())
