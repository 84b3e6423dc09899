"""Notices a transcript that plainly is not in the language that was given, or that its model is of."""

from collections.abc import Callable

from streamseg.interface import language_for, other_language
from streamseg.settings import AUTO

SAMPLE_CHARACTERS = 2_000


class LanguageCheck:
    """Checks the opening of each recording. `report` is called with the given and the likelier code."""

    def __init__(self, report: Callable[[str, str], None]) -> None:
        self._report = report
        self._sample = ""

    def add(self, text: str, language: str) -> None:
        if language != AUTO and len(self._sample) < SAMPLE_CHARACTERS and text:
            self._sample += text[:SAMPLE_CHARACTERS] + "\n"
            if len(self._sample) >= SAMPLE_CHARACTERS:
                self._check(language)

    def end(self, language: str) -> None:
        if 0 < len(self._sample) < SAMPLE_CHARACTERS:
            self._check(language)
        self._sample = ""

    def _check(self, language: str) -> None:
        code = language_for(language).code
        if code != AUTO and (likelier := other_language(self._sample.splitlines(), code)):
            self._report(code, likelier)
