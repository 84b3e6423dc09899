"""Notices a transcript that plainly is not in the chosen language, by the lack of its commonest words."""

from collections.abc import Callable

from streamseg.features.language import function_words, language_codes, language_for, tokenize

SAMPLE_CHARACTERS = 2_000
FEWEST_WORDS = 30
# Shares of the function words that a language's usual text holds.
_HARDLY_ANY, _TOO_FEW, _PLENTY = 0.05, 0.4, 0.6


class LanguageCheck:
    """Judges the opening of each recording, once."""

    SAVED = ("_sample",)

    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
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
        code = language_for(language).code
        fit = _fit(self._sample, code)
        if fit is None or fit >= _TOO_FEW:
            return
        fits = {other: _fit(self._sample, other) or 0.0 for other in language_codes()}
        best = max(fits, key=fits.__getitem__)
        if fits[best] >= _PLENTY:
            self._notify(f'this does not look like language "{code}"; try --language {best}')
        elif fit < _HARDLY_ANY:
            self._notify(f'this does not look like language "{code}"; check --language')


def _fit(text: str, code: str) -> float | None:
    """About 1 for text in the language, or None if there is no telling."""
    common, words = function_words(code), tokenize(text, code)
    # Another language's tokeniser takes a whole clause of an unspaced script for one word.
    enough = len(words) >= FEWEST_WORDS or len(text.encode(errors="replace")) >= 12 * FEWEST_WORDS
    if not (common and words and enough):
        return None
    return sum(word in common for word in words) / len(words) / sum(common.values())
