"""NumPy's .npz. Only the arrays that are used get unpacked, and nothing is unpickled."""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any, BinaryIO
from zipfile import ZipFile

from numpy.lib import format as npy
from numpy.typing import NDArray

from streamseg_connectors.readers.entries import Item
from streamseg_connectors.readers.motion.array_layout import Array, check_count, records
from streamseg_connectors.readers.motion.arrays import read_arrays
from streamseg_connectors.readers.motion.decoded import check_size, opened
from streamseg_connectors.readers.motion.npy import read_header

FORMAT = "a NumPy archive"


def read(stream: BinaryIO, select: str | None) -> Iterator[Item]:
    with opened(stream, FORMAT) as file, ZipFile(file) as archive:
        check_count(len(members := [name for name in archive.namelist() if name.endswith(".npy")]))
        arrays = {name[:-4]: array for name in members if (array := _array(archive, name))}
        yield from read_arrays(FORMAT, arrays, select)


def _array(archive: ZipFile, name: str) -> Array | None:
    with archive.open(name) as member:
        shape, _, dtype = read_header(member)

    @cache
    def load() -> NDArray[Any]:
        check_size(repr(name), math.prod(shape) * dtype.itemsize)
        with archive.open(name) as member:
            return npy.read_array(member, allow_pickle=False)

    if dtype.hasobject:
        return None
    if dtype.names and len(shape) == 1:
        return records(shape[0], dtype, lambda rows: load()[rows])
    return Array(shape, dtype, lambda slices: load()[slices])
