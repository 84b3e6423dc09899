"""A word as a fixed-size row, so that a turn is one bytes object and a stretch of talk is one array.

Joining cached rows costs no Python step for each word, which is what keeps text fast.
"""

import re
import struct
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

_FORM_BYTES = 47
# What a vocabulary or a model keeps of a word.
WORD = np.dtype(
    [
        ("stem", "<i8"),  # a hash; 0 unless the word carries content
        ("spelling", "<u4"),  # a hash of the form
        ("frequency", "<f4"),  # the stem's share of all content in the language
        ("can_be_keyword", "?"),
        ("form", f"S{_FORM_BYTES}"),
    ]
)
# A word in its place in a text. Punctuation that stands alone is one too, with no form and a spelling of 0.
USE = np.dtype(
    [
        *WORD.descr,
        ("flags", "u1"),
        ("ending", "u1"),  # of a sentence: QUESTION, STATEMENT or 0
        ("word_class", "u1"),  # see `word_classes`
        ("announces", "?"),  # a subject may be named next
    ]
)
Spellings = NDArray[np.uint32]
_WORD = struct.Struct(f"<qIf?{_FORM_BYTES}s")
# The rest of a use, after its word.
pack_context = struct.Struct("<BBB?").pack

# A chunk is what lies between two spaces, and a piece is what lies between punctuation in a chunk.
STARTS_CLAUSE, ENDS_CLAUSE, SAME_PIECE, STARTS_CHUNK, STARTS_SENTENCE, CAPITAL = 1, 2, 4, 8, 16, 32
# A noun that ends its phrase, as an English plural does.
IS_HEAD = 64
QUESTION, STATEMENT = 1, 2
_ENDINGS = dict.fromkeys("?？؟", QUESTION) | dict.fromkeys(".!。！।…]♪", STATEMENT)
# A sentence goes on after these, though captions and sentence splitters often break there.
_ABBREVIATIONS = frozenset(
    """
    mr. mrs. ms. mx. dr. prof. hon. sen. rep. gov. rev. st. vs. e.g. i.e. cf.
    hr. fr. bzw. z.b. mme. sr. sra. dra.
    """.split()  # noqa: SIM905
)
UNSPACED_STOPS = "。！？"

_PIECE = re.compile(r"""(?:(?!--)[^.,;:!?()[\]{}<>"“”«»„…—–/\\|*=+&#@~^`$%，。！？；：、（）「」『』।؟،])+""")


def pack_word(form: str, stem: str = "", frequency: float = 0.0, can_be_keyword: bool = False) -> bytes:
    stem_hash = int.from_bytes(blake2b(stem.encode(), digest_size=7).digest()) + 1 if stem else 0
    spelled = form.encode()
    return _WORD.pack(
        stem_hash, crc32(spelled), frequency, can_be_keyword and len(spelled) <= _FORM_BYTES, spelled
    )


def pieces_of(chunk: str, forms: Sequence[str]) -> Iterator[tuple[str, int]]:
    """For each word of a text with no space: its piece between punctuation, and the flags of its place.

    >>> [*pieces_of("(Real-time/node.js", ["real", "time", "node.js"])]
    [('Real-time', 1), ('Real-time', 4), ('node.js', 1)]
    """
    spans, lowered = [piece.span() for piece in _PIECE.finditer(chunk)] or [(0, 0)], chunk.lower()
    last, end, previous = 0, 0, -1
    for number, form in enumerate(forms, 1):
        # A form that its language has respelled is taken to begin where the last one ended.
        found = lowered.find(form, end)
        begin, end = (found, found + len(form)) if found >= 0 else (end, end)
        while spans[last][1] <= begin and last + 1 < len(spans):
            last += 1
        first = last
        while spans[last][1] < end and last + 1 < len(spans):
            last += 1
        flags = SAME_PIECE if first == previous else STARTS_CLAUSE * (spans[first][0] > 0)
        if flags == STARTS_CLAUSE and chunk[spans[first][0] - 1] in UNSPACED_STOPS:
            flags |= STARTS_SENTENCE
        flags |= ENDS_CLAUSE * (number == len(forms) and spans[last][1] < len(chunk))
        yield chunk[spans[first][0] : spans[last][1]].strip("'’‘-_"), flags
        previous = last


def ending_of(chunk: str) -> int:
    """How a text with no space ends its sentence, if it does.

    >>> [ending_of(chunk) for chunk in ("why?”", "done.", "[applause]", "Mr.", "then,")]
    [1, 2, 2, 0, 0]
    """
    return 0 if chunk.lower() in _ABBREVIATIONS else _ENDINGS.get(chunk.rstrip("\"'”’»«)」』")[-1:], 0)


def form_of(word: np.void) -> str:
    # A form too long for its row may be cut in the middle of a character.
    return bytes(word["form"]).decode(errors="ignore")


def name_hash(name: str) -> int:
    return crc32(name.encode(errors="replace"))
