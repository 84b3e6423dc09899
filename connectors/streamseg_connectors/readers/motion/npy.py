"""NumPy's .npy, a frame at a time. Nothing is unpickled."""

import math
import shutil
from collections.abc import Iterator
from tempfile import TemporaryFile
from tokenize import TokenError
from typing import IO, Any, BinaryIO

import numpy as np
from numpy.lib import format as npy

from streamseg.records import MAX_VALUES
from streamseg_connectors.intake.tables.columns import marker
from streamseg_connectors.intake.tables.sample import hold_back, settle
from streamseg_connectors.intake.tables.timing import NO_TIMES
from streamseg_connectors.readers.entries import Item, Notice, UnreadableError
from streamseg_connectors.readers.motion.frames import Frames, check_count

BLOCK_VALUES = 100_000


def read(stream: BinaryIO, select: str | None) -> Iterator[Item]:
    try:
        shape, by_column, dtype = read_header(stream)
    except (ValueError, TypeError, SyntaxError, TokenError):
        raise UnreadableError("this is not a whole .npy file; write it with numpy.save") from None
    if dtype.kind not in "fiub":
        raise UnreadableError("the array does not hold plain numbers; save it as floats, frames x channels")
    width = math.prod(shape[1:])
    if not shape or shape[2:] not in ((), (3,)) or min(shape) < 0 or not 0 < width <= MAX_VALUES:
        raise UnreadableError(
            f"the array's shape is {shape}; save frames x channels or frames x markers x 3, "
            f"with 1 to {MAX_VALUES:,} channels"
        )
    rows = _by_column(stream, shape, dtype) if by_column else _by_row(stream, shape[0], width, dtype)
    if len(shape) == 3:
        columns = [column for index in range(shape[1]) for column in marker(f"marker{index + 1}")]
        frames = Frames("a NumPy array", 0, columns, NO_TIMES)
    else:
        sample, rows = hold_back(rows, lambda row: row, [""] * width)
        frames = Frames("a NumPy array", 0, *settle([""] * width, sample), named=False)
    yield frames.notice()
    if width > max(shape[0], 100):
        yield Notice(0, f"the array's shape is {shape}; if its rows are channels, save it transposed")
    found = 0
    for row in rows:
        found += 1
        yield from frames.add(0, row)
    check_count(found, shape[0])


def read_header(stream: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """The shape, whether it is stored by column, and the type."""
    old = npy.read_magic(stream) == (1, 0)
    return (npy.read_array_header_1_0 if old else npy.read_array_header_2_0)(stream)


def _by_row(stream: BinaryIO, frames: int, width: int, dtype: np.dtype[Any]) -> Iterator[list[float]]:
    size = width * dtype.itemsize
    for _ in range(frames):
        if len(data := stream.read(size)) < size:
            return
        yield np.frombuffer(data, dtype).astype(float).tolist()


def _by_column(stream: BinaryIO, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Iterator[list[float]]:
    """In Fortran order even the first frame ends with the file, so that waits on disk."""
    length, width = shape[0], math.prod(shape[1:])
    block_rows = BLOCK_VALUES // width
    with TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        if copy.tell() < length * width * dtype.itemsize:
            raise UnreadableError("the file is cut short, and is stored by column; copy or save it again")
        for start in range(0, length, block_rows):
            rows = min(block_rows, length - start)
            parts = []
            for column in range(width):
                copy.seek((column * length + start) * dtype.itemsize)
                parts.append(copy.read(rows * dtype.itemsize))
            block = np.frombuffer(b"".join(parts), dtype).reshape((rows, *shape[1:]), order="F")
            yield from block.reshape(rows, width).astype(float).tolist()
