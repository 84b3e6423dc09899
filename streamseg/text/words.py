"""A word as a fixed-size row, so that a turn is one bytes object and a stretch of talk is one array.

Joining cached rows costs no Python step for each word, which is what keeps text fast.
"""

from hashlib import blake2b
from typing import TypeAlias
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

_FORM_BYTES = 47

WORD = np.dtype(
    [
        ("stem", "<i8"),  # a hash; 0 unless the word carries content
        ("spelling", "<u4"),  # a hash of the form
        ("frequency", "<f4"),  # the stem's share of all content in the language
        ("can_be_keyword", "?"),
        ("form", f"S{_FORM_BYTES}"),
    ]
)
Words: TypeAlias = NDArray[np.void]
_ROW_BYTES = WORD.itemsize
_SPELLING_OFFSET, _KEYWORD_OFFSET = (WORD.fields[name][1] for name in ("spelling", "can_be_keyword"))  # type: ignore[index]


def pack_word(form: str, stem: str = "", frequency: float = 0.0, can_be_keyword: bool = False) -> bytes:
    stem_hash = int.from_bytes(blake2b(stem.encode(), digest_size=7).digest()) + 1 if stem else 0
    whole = len(form.encode()) <= _FORM_BYTES
    return np.array(
        (stem_hash, name_hash(form), frequency, can_be_keyword and whole, form.encode()), WORD
    ).tobytes()


def unpack_words(packed: bytes) -> Words:
    return np.frombuffer(packed, WORD)


def content_flags(packed: bytes) -> bytes:
    """A byte of each word's stem: 0 if it has no content, and for one in 256 of the others."""
    return packed[::_ROW_BYTES]


def count_keywords(packed: bytes) -> int:
    return packed[_KEYWORD_OFFSET::_ROW_BYTES].count(1)


def spelling_bytes(packed: bytes) -> bytes:
    """A byte of each word's spelling."""
    return packed[_SPELLING_OFFSET::_ROW_BYTES]


def form_of(word: np.void) -> str:
    # A form too long for its row may be cut in the middle of a character.
    return bytes(word["form"]).decode(errors="ignore")


def name_hash(name: str) -> int:
    return crc32(name.encode(errors="replace"))
