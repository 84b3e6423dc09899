"""Buffers utterances while they cannot make a step due, since a batch costs little more than one."""

import struct
from functools import lru_cache
from math import nan
from unicodedata import is_normalized

import numpy as np

from streamseg.arrays import Rows
from streamseg.dictionaries import SYLLABLE
from streamseg.records import Utterance
from streamseg.settings import WORDS_PER_SECOND
from streamseg.text.clock import RESTART_SECONDS
from streamseg.text.language import LINE_END, Language
from streamseg.text.words import USE, name_hash

NO_SPEAKER = -1

# How many words an utterance counts for in lengths, and its times, or NaN.
LINE = np.dtype(
    [("length", "<f8"), ("start", "<f8"), ("end", "<f8"), ("speaker", "<i8"), ("is_ascii", "<i8")]
)
_pack_line = struct.Struct("<dddqq").pack
_speaker_hash = lru_cache(1_024)(name_hash)


class LineBuffer:
    """There is room for so many lines and words, and for the clock to go `room` words.

    Where L is a time, `latest` is the furthest that the sender's clock has been, or NaN.
    """

    __slots__ = (
        "_chunks",
        "_latest",
        "_lines",
        "_most_lines",
        "_most_words",
        "_room",
        "language",
        "utterances",
    )

    def __init__(
        self,
        language: Language,
        lines: int = 0,
        words: int = 0,
        room: float = 0.0,
        latest: float | None = None,
    ) -> None:
        self.language, self._room, self._latest = language, room, latest
        self._most_lines, self._most_words = lines, words
        self.utterances: list[Utterance] = []
        self._chunks: list[str] = []
        self._lines = bytearray()

    def __len__(self) -> int:
        return len(self.utterances)

    def add(self, utterance: Utterance) -> bool:
        """Whether the utterances may go on waiting."""
        text, speaker, start, end = utterance.text, utterance.speaker, utterance.start, utterance.end
        chunks, is_ascii = text.split(), text.isascii()
        length = self.language.length(text, chunks) if self.language.may_be_unspaced else len(chunks)
        self.utterances.append(utterance)
        chunks.append(LINE_END)
        self._chunks += chunks
        self._lines += _pack_line(
            length,
            nan if start is None else start,
            nan if end is None else end,
            _speaker_hash(speaker) if speaker else NO_SPEAKER,
            is_ascii,
        )
        # A word takes a character, but for ligatures, one of which stands for four.
        self._most_words -= len(text) if is_ascii or is_normalized("NFKC", text) else 4 * len(text)
        if self._latest is not None and start is not None:
            until = start if end is None or end < start else end
            if not self._latest < until < start + RESTART_SECONDS:
                return False
            length, self._latest = max(length, (until - self._latest) * WORDS_PER_SECOND), until
        self._room -= length
        return (
            self._room > 0
            and self._most_words > 0
            and len(self.utterances) < self._most_lines
            # Finding Chinese or Japanese would change how lengths are measured.
            and (is_ascii or self.language.code != "en" or not SYLLABLE.search(text))
        )

    def read(self) -> tuple[Rows, Rows]:
        """Each `LINE`, and the uses of all their words, with an empty one after each line's."""
        return np.frombuffer(self._lines, LINE), np.frombuffer(self.language.pack(self._chunks), USE)
