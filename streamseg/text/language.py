"""Text to words. Tokens and frequencies come from wordfreq, and stems from Snowball through PyStemmer."""

import logging
import re
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from operator import itemgetter
from reprlib import repr as short_repr
from statistics import geometric_mean

import numpy as np
import Stemmer
import wordfreq
import wordfreq.tokens

from streamseg.arrays import Flags, Rows
from streamseg.dictionaries import KANA_AND_HAN, SYLLABIC, SYLLABLE, require_dictionaries
from streamseg.errors import SettingsError
from streamseg.settings import AUTO
from streamseg.text.common_words import WITHOUT_TABLE, common_words
from streamseg.text.english import FILLERS, SMALL_TALK
from streamseg.text.word_classes import OTHER, WordClasses
from streamseg.text.words import (
    CAPITAL,
    ENDS_CLAUSE,
    SAME_PIECE,
    STARTS_CHUNK,
    USE,
    Spellings,
    ending_of,
    name_hash,
    pack_context,
    pack_word,
    pieces_of,
)

# A word that makes up a thousandth of a language is grammar, not subject matter.
_FUNCTION_FREQUENCY = 1e-3
# Commoner than this, a word is too general to name a subject.
_GENERAL_FREQUENCY = 3e-4
_RARE_FREQUENCY = 1e-6
_FREQUENCY_WITHOUT_TABLE = 1e-4
_LONGEST_WORD = 48
_CACHED_CHUNKS = 50_000
UNSPACED = ("zh", "ja")
_CHARACTERS_PER_WORD = 1.5
_UNSPACED_CHARACTER = re.compile(f"[{KANA_AND_HAN}]")

# No text splits into this, and it reads as a use with no flags and no spelling.
LINE_END = ""

MOST_LANGUAGES = 4
# A word that two languages share keeps the stem that it had before the second came.
_FIRST_LANGUAGE_ODDS = 3

_SAME_LANGUAGE = {"no": "nb", "nn": "nb", "hr": "sh", "bs": "sh", "sr": "sh", "tl": "fil"}
_STEMMER_CODES = {"nb": "no", "sh": "sr"}


def language_codes() -> list[str]:
    return sorted({*wordfreq.available_languages("small"), *WITHOUT_TABLE})


@lru_cache(maxsize=16)
def language_for(name: str) -> "Language":
    """For a code such as "de" or "pt-BR", or several as in "de+en". All streams share the tables.

    "auto" stands for a language that is yet to be found. It serves to measure lengths.
    """
    parts = (part.strip().lower().replace("_", "-").partition("-")[0] for part in name.split("+"))
    codes = tuple(dict.fromkeys(_SAME_LANGUAGE.get(part, part) for part in parts))
    if len(codes) > MOST_LANGUAGES:
        raise SettingsError(f"give at most {MOST_LANGUAGES} languages, not {short_repr(name)}")
    return Language("+".join(codes), [_load(code) for code in (("en",) if codes == (AUTO,) else codes)])


@cache
def _load(code: str) -> "_Lexicon":
    if code not in language_codes():
        known = " ".join(language_codes())
        raise SettingsError(f"unknown language {short_repr(code)}; use {AUTO}, or one of {known}")
    if code in SYLLABIC:
        require_dictionaries()
    return _Lexicon(code)


def is_unspaced(text: str) -> bool:
    """Whether Chinese or Japanese characters outnumber the text's spaces."""
    return not text.isascii() and len(_UNSPACED_CHARACTER.findall(text)) > text.count(" ") + 1


def tokenize(text: str, code: str) -> list[str]:
    if code == "zh":
        import jieba

        # It prints its progress unless told otherwise.
        jieba.setLogLevel(logging.WARNING)
    # JSON can carry half a surrogate pair, which the libraries cannot.
    text = text.encode(errors="replace").decode().replace("’", "'")
    return [form[:_LONGEST_WORD] for form in wordfreq.tokens.tokenize(text, code) if form.strip()]


class Language:
    """Reads one language, or several at once: then each word is read in the one where it is commonest."""

    def __init__(self, code: str, lexicons: Sequence["_Lexicon"]) -> None:
        self.code, self.codes, self._lexicons = code, tuple(each.code for each in lexicons), lexicons
        self._chunks = lexicons[0].chunks if len(lexicons) == 1 else _ChunkCache(self._analyse)
        self.may_be_unspaced = code == AUTO or not set(UNSPACED).isdisjoint(self.codes)

    def read(self, text: str) -> Rows:
        """A `USE` for each of a text's words.

        >>> language_for("en").read("Um, the budgets!")["can_be_keyword"].tolist()
        [False, False, True]
        """
        return np.frombuffer(self.pack(text.split()), USE)

    def pack(self, chunks: Sequence[str]) -> bytes:
        """The uses in pieces of text that have no space in them."""
        return b"".join(
            itemgetter(*chunks)(self._chunks) if len(chunks) > 1 else map(self._chunks.__getitem__, chunks)
        )

    def length(self, text: str, chunks: Sequence[str] = ()) -> float:
        """How many words a text counts for. `chunks` spares it from being split again."""
        chunks = chunks or text.split()
        by_characters = self.may_be_unspaced and (self.code in UNSPACED or is_unspaced(text))
        return sum(map(len, chunks)) / _CHARACTERS_PER_WORD if by_characters else len(chunks)

    def frequency(self, form: str) -> float:
        """In the language where it is commonest."""
        return max(each.frequency(form) for each in self._lexicons)

    def function_words_in(self, spellings: Spellings) -> Flags:
        """Language x word."""
        return np.array([np.isin(spellings, each.function_spellings) for each in self._lexicons])

    def _analyse(self, chunk: str) -> bytes:
        has_syllables = bool(SYLLABLE.search(chunk))

        def fit(lexicon: _Lexicon) -> tuple[bool, bool, float]:
            # The tokenisers for syllables would cut other words into pieces, which look common.
            suits_script = has_syllables == (lexicon.code in SYLLABIC)
            forms = tokenize(chunk, lexicon.code)
            frequency = geometric_mean(map(lexicon.likelihood, forms)) if forms else 0.0
            is_grammar = bool(forms) and all(map(lexicon.is_function_word, forms))
            odds = _FIRST_LANGUAGE_ODDS if lexicon is self._lexicons[0] else 1
            return suits_script, is_grammar, odds * frequency

        return max(self._lexicons, key=fit).chunks[chunk]


class _Lexicon:
    """One language's tables."""

    def __init__(self, code: str) -> None:
        self.code = code
        self._form_frequencies = {} if code in WITHOUT_TABLE else wordfreq.get_frequency_dict(code, "small")
        common = {} if code in WITHOUT_TABLE else common_words(code)
        self._function_words = {form: share for form, share in common.items() if share >= _FUNCTION_FREQUENCY}
        self._fillers = FILLERS if code == "en" else frozenset()
        self.function_spellings = np.array(list(map(name_hash, [*self._function_words, *self._fillers])))
        self._stem = _stemmer(code)
        self._classes = WordClasses(code, self._form_frequencies)
        self.chunks = _ChunkCache(self._analyse)

        self._stem_frequencies: dict[str, float] = {}
        for form, frequency in self._form_frequencies.items():
            if form not in self._function_words:
                stem = self._stem(form)
                self._stem_frequencies[stem] = self._stem_frequencies.get(stem, 0.0) + frequency
        self._content_share = 1 - sum(self._function_words.values())
        self._rarest = _RARE_FREQUENCY if self._form_frequencies else _FREQUENCY_WITHOUT_TABLE

    def frequency(self, form: str) -> float:
        return (self._form_frequencies or common_words(self.code)).get(form, 0.0)

    def likelihood(self, form: str) -> float:
        """Its frequency, or for a form that the table lacks, a tenth of its stem's."""
        return self.frequency(form) or self._stem_frequencies.get(self._stem(form), _RARE_FREQUENCY / 10) / 10

    def is_function_word(self, form: str) -> bool:
        return form in self._function_words or form in self._fillers

    def _analyse(self, chunk: str) -> bytes:
        # Most chunks are one plain word, which the tokeniser would take ten times as long to say.
        core, packed = chunk.rstrip(".,?!"), b""
        is_plain = (
            core.isascii()
            and core.isalpha()
            and len(core) < _LONGEST_WORD
            and self.code not in (*SYLLABIC, "tr")
        )
        forms = [core.lower()] if is_plain else tokenize(chunk, self.code)
        for number, (form, (piece, flags)) in enumerate(zip(forms, pieces_of(chunk, forms), strict=True), 1):
            # A word that was broken off has no content.
            is_broken = chunk.endswith("-")
            word = pack_word(form) if is_broken else self._pack(form)
            # An elided article, as in "l'eau", is no part of its noun.
            if self.code in UNSPACED or (self.code != "en" and "'" in piece.replace("’", "'")):
                piece, flags = form, flags & ~SAME_PIECE
            word_class, is_head, announces = self._classes.of(piece, self.is_function_word(form), is_broken)
            flags |= STARTS_CHUNK * (number == 1) | CAPITAL * piece[:1].isupper() | is_head
            ending = ending_of(chunk) if number == len(forms) else 0
            packed += word + pack_context(flags, ending, word_class, announces)
        return packed or pack_word("") + pack_context(
            ENDS_CLAUSE | STARTS_CHUNK, ending_of(chunk), OTHER, False
        )

    def _pack(self, form: str) -> bytes:
        lone_letter = len(form) == 1 and form.isascii()
        if lone_letter or self.is_function_word(form):
            return pack_word(form)
        stem = self._stem(form) or form
        frequency = self._stem_frequencies.get(stem, self._rarest) / self._content_share
        return pack_word(form, stem, frequency, self._can_name_a_subject(form))

    def _can_name_a_subject(self, form: str) -> bool:
        if self.code == "en" and (form in SMALL_TALK or "'" in form):
            return False
        general = self._form_frequencies.get(form, 0.0) >= _GENERAL_FREQUENCY
        return not general and len(form) > 1 and any(map(str.isalpha, form))


class _ChunkCache(dict[str, bytes]):
    """Most of what lies between two spaces has been seen before. The oldest entry makes room."""

    def __init__(self, analyse: Callable[[str], bytes]) -> None:
        self._analyse = analyse
        self._order: deque[str] = deque()
        self[LINE_END] = bytes(USE.itemsize)

    def __missing__(self, chunk: str) -> bytes:
        packed = self._analyse(chunk)
        if len(chunk) <= _LONGEST_WORD:
            self[chunk] = packed
            self._order.append(chunk)
            if len(self._order) > _CACHED_CHUNKS:
                self.pop(self._order.popleft(), None)
        return packed


def _stemmer(code: str) -> Callable[[str], str]:
    try:
        stem: Callable[[str], str] = Stemmer.Stemmer(_STEMMER_CODES.get(code, code), 0).stemWord
    except KeyError:
        return str
    return stem
