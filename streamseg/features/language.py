"""Text to words. Tokens and frequencies come from wordfreq, and stems from Snowball through PyStemmer."""

import logging
from collections import OrderedDict
from collections.abc import Callable
from functools import cache
from reprlib import repr as short_repr
from typing import NamedTuple

import Stemmer
import wordfreq

from streamseg.errors import SettingsError
from streamseg.features.english import FILLERS

# A word that makes up a thousandth of a language is grammar, not subject matter.
_FUNCTION_WORD_CENTIBELS = 300
_RARE_FREQUENCY = 1e-6
_FREQUENCY_WITHOUT_TABLE = 1e-4
_LONGEST_WORD = 48
_CACHED_CHUNKS = 30_000
_UNSPACED = ("zh", "ja")
_CHARACTERS_PER_WORD = 1.5

_STEMMED_WITHOUT_TABLE = ("eo", "et", "eu", "ga", "hy", "ne", "st", "yi")
_SAME_LANGUAGE = {"no": "nb", "nn": "nb", "hr": "sh", "bs": "sh", "sr": "sh", "tl": "fil"}
_STEMMER_CODES = {"nb": "no", "sh": "sr"}


class Word(NamedTuple):
    """`stem` is empty unless the word carries content; `frequency` is its stem's share of all content."""

    form: str
    stem: str
    frequency: float


def language_codes() -> list[str]:
    return sorted({*wordfreq.available_languages("small"), *_STEMMED_WITHOUT_TABLE})


def language_for(name: str) -> "Language":
    """The language for a code such as "de" or "pt-BR". All streams share its tables."""
    code = name.strip().lower().replace("_", "-").partition("-")[0]
    return _load(_SAME_LANGUAGE.get(code, code))


@cache
def _load(code: str) -> "Language":
    if code not in language_codes():
        raise SettingsError(f"unknown language {short_repr(code)}; use one of {' '.join(language_codes())}")
    return Language(code)


@cache
def function_words(code: str) -> dict[str, float]:
    """A language's commonest words and their frequencies, read without keeping its whole table."""
    path = wordfreq.available_languages("small").get(code)
    bands = enumerate(wordfreq.read_cBpack(path)[: _FUNCTION_WORD_CENTIBELS + 1] if path else [])
    return {word: wordfreq.cB_to_freq(-centibels) for centibels, words in bands for word in words}


def tokenize(text: str, code: str) -> list[str]:
    if code == "zh":
        import jieba

        # It prints its progress unless told otherwise.
        jieba.setLogLevel(logging.WARNING)
    # JSON can carry half a surrogate pair, which the libraries cannot.
    text = text.encode(errors="replace").decode().replace("’", "'")
    return [form[:_LONGEST_WORD] for form in wordfreq.tokenize(text, code) if form.strip()]


class Language:
    def __init__(self, code: str) -> None:
        self.code = code
        self.form_frequencies = (
            {} if code in _STEMMED_WITHOUT_TABLE else wordfreq.get_frequency_dict(code, "small")
        )
        self.function_words = function_words(code)
        self._fillers = FILLERS if code == "en" else frozenset()
        self._stem = _stemmer(code)
        self._chunks = _ChunkCache(self._analyse)

        self._stem_frequencies: dict[str, float] = {}
        for form, frequency in self.form_frequencies.items():
            if form not in self.function_words:
                stem = self._stem(form)
                self._stem_frequencies[stem] = self._stem_frequencies.get(stem, 0.0) + frequency
        self._content_share = 1 - sum(self.function_words.values())
        self._rarest = _RARE_FREQUENCY if self.form_frequencies else _FREQUENCY_WITHOUT_TABLE

    def words(self, text: str) -> list[Word]:
        """
        >>> [word.stem for word in language_for("en").words("Um, the budgets!")]
        ['', '', 'budget']
        """
        words: list[Word] = []
        chunks = self._chunks
        for chunk in text.split():
            words += chunks[chunk]
        return words

    def length(self, text: str) -> float:
        """How many words a text counts for when lengths are measured."""
        chunks = text.split()
        return sum(map(len, chunks)) / _CHARACTERS_PER_WORD if self.code in _UNSPACED else len(chunks)

    def _analyse(self, chunk: str) -> tuple[Word, ...]:
        return tuple(self.word(form, broken_off=chunk.endswith("-")) for form in tokenize(chunk, self.code))

    def word(self, form: str, broken_off: bool = False) -> Word:
        lone_letter = len(form) == 1 and form.isascii()
        if broken_off or lone_letter or form in self.function_words or form in self._fillers:
            return Word(form, "", 0.0)
        stem = self._stem(form) or form
        return Word(form, stem, self._stem_frequencies.get(stem, self._rarest) / self._content_share)


class _ChunkCache(OrderedDict[str, tuple[Word, ...]]):
    """Most of what lies between two spaces has been seen before, and a lookup is far faster than analysis."""

    def __init__(self, analyse: Callable[[str], tuple[Word, ...]]) -> None:
        super().__init__()
        self._analyse = analyse

    def __missing__(self, chunk: str) -> tuple[Word, ...]:
        words = self._analyse(chunk)
        if len(chunk) <= _LONGEST_WORD:
            self[chunk] = words
            if len(self) > _CACHED_CHUNKS:
                self.popitem(last=False)
        return words


def _stemmer(code: str) -> Callable[[str], str]:
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(_STEMMER_CODES.get(code, code), 0).stemWord
    except KeyError:
        return str
    return stem
