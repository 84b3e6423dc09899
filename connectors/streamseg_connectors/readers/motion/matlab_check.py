"""Checks the tags of a MAT-file of version 5 to 7. SciPy trusts them, and a wrong one crashes the process."""

import math
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

from streamseg_connectors.readers.motion.array_layout import check_count
from streamseg_connectors.readers.motion.decoded import check_size

MAX_NESTING = 100

_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CHAR, _SPARSE, _NUMBERS, _OPAQUE = 4, 5, range(6, 16), 17
_COMPLEX = 0x800


def check_tags(file: BinaryIO) -> None:
    """Raises ValueError or struct.error for damage, and UnreadableError for a file that is too large."""
    file.seek(126)
    order, total = "<" if file.read(2) == b"IM" else ">", 0
    while tag := file.read(8):
        type, size = struct.unpack(f"{order}II", tag)
        check_size("a variable", size)
        data = file.read(size)
        if type == _COMPRESSED:
            unpacker = zlib.decompressobj()
            type, size = struct.unpack(f"{order}II", unpacker.decompress(data, 8))
            check_size("a variable", size)
            data = unpacker.decompress(unpacker.unconsumed_tail, size or 1)
        check_size("the file", total := total + size)
        _check_matrix(memoryview(data), order, 0)


def _check_matrix(data: memoryview, order: str, depth: int) -> None:
    if not data:
        return
    (_, flags), (_, shape), *rest = _elements(data, order)
    word, _ = struct.unpack(f"{order}II", flags)
    kind, parts = word & 0xFF, 1 + bool(word & _COMPLEX)
    if depth > MAX_NESTING:
        raise ValueError(f"its variables are nested over {MAX_NESTING} deep")
    if kind in (_CHAR, _SPARSE, *_NUMBERS):
        # The name comes first, and a sparse array has two lists of places.
        is_whole = len(rest) == 1 + parts + 2 * (kind == _SPARSE)
        if not is_whole or len(shape) < 8 or any(type not in _PLAIN_TYPES for type, _ in rest):
            raise ValueError("an array's tags are damaged")
    if kind not in (_SPARSE, _OPAQUE, *_NUMBERS):
        # SciPy makes room for all that the shape claims, before it reads any.
        check_count(math.prod(struct.unpack(f"{order}{len(shape) // 4}I", shape)) - len(data))
    for type, content in rest:
        if type == _MATRIX:
            _check_matrix(content, order, depth + 1)


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    start = 0
    while start < len(data):
        type, size = struct.unpack_from(f"{order}II", data, start)
        if type >> 16 and start:  # Up to 4 bytes are packed into the tag itself.
            yield type & 0xFFFF, data[start + 4 : start + 4 + (type >> 16)]
            size = 0
        elif start + 8 + size > len(data):
            raise ValueError("an array is cut short")
        else:
            yield type, data[start + 8 : start + 8 + size]
        start += 8 + size + -size % 8
