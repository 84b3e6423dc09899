"""HDF5, through h5py. Nothing outside the file is opened: no link, external store or virtual dataset."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

import h5py
import numpy as np

from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.motion import pandas_store
from streamseg_connectors.readers.motion.array_layout import (
    MAX_DEPTH,
    Array,
    check_count,
    in_memory,
    records,
    text,
)
from streamseg_connectors.readers.motion.arrays import read_arrays
from streamseg_connectors.readers.motion.decoded import check_size, opened

FORMAT = "an HDF5 file"

# As in the settings that robomimic keeps as JSON.
_SETTINGS = re.compile("args|config|info|meta|settings")
_STATED_RATE = re.compile(r'"(\w{0,20}(?:freq|fps|rate|hz)\w{0,20})": ?(\d{1,9}(?:\.\d+)?)[,}\s]')


def read(stream: BinaryIO, select: str | None) -> Iterator[Item]:
    with opened(stream, FORMAT) as file, h5py.File(file, "r") as root:
        arrays: dict[str, Array] = {}
        for path, array in _walk(root, "", set()):
            arrays[path.lstrip("/")] = array
            check_count(len(arrays))
        yield from read_arrays(FORMAT, arrays, select)


def members(group: h5py.Group) -> Iterator[tuple[str, Any]]:
    """The groups and datasets that are stored in this file itself."""
    for name in group:
        if isinstance(group.get(name, getlink=True), h5py.HardLink) and is_inside(node := group[name]):
            yield name, node


def is_inside(node: object) -> bool:
    if isinstance(node, h5py.Dataset):
        return not node.is_virtual and not node.external and node.shape is not None
    return isinstance(node, h5py.Group)


def stored(dataset: h5py.Dataset, rows: Any) -> Any:
    """A part of a dataset. A header may claim any size, and HDF5 makes up what was never written."""
    check_size(f"a chunk of {dataset.name!r}", math.prod(dataset.chunks or ()) * dataset.dtype.itemsize)
    if dataset.nbytes > 2**20 + 10_000 * dataset.id.get_storage_size():
        raise UnreadableError(
            f"{dataset.name!r} has the shape {dataset.shape}, but next to none of it was written; "
            "save it again, or give --select another name"
        )
    return np.asarray(dataset[rows])


def _walk(node: Any, path: str, seen: set[object]) -> Iterator[tuple[str, Array]]:
    if isinstance(node, h5py.Dataset):
        if node.dtype.names and node.ndim == 1:
            yield path, records(len(node), node.dtype, lambda rows: stored(node, rows))
        else:
            yield path, Array(node.shape, node.dtype, lambda slices: stored(node, slices))
    elif node.id in seen or path.count("/") > MAX_DEPTH:
        return
    elif frame := pandas_store.frame(node.attrs, lambda: dict(members(node)), stored):
        yield path, frame
    else:
        seen.add(node.id)
        for name, member in members(node):
            yield from _walk(member, f"{path}/{name}", seen)
    yield from _attributes(node, path)


def _attributes(node: Any, path: str) -> Iterator[tuple[str, Array]]:
    """Those that may be a rate or the names of channels. They are read only when asked for."""
    for name in node.attrs:
        with suppress(OSError, TypeError):  # a type that NumPy lacks, or no value
            attribute = node.attrs.get_id(name)
            shape, dtype = tuple(attribute.shape), attribute.dtype
            if dtype.kind in "SO" and not shape and _SETTINGS.search(name):
                for key, number in _STATED_RATE.findall(text(node.attrs[name])):
                    yield f"{path}/{key}", in_memory(np.array(float(number)))
            elif dtype.kind in "SO" or math.prod(shape) == 1:
                yield f"{path}/{name}", Array(shape, dtype, partial(_attribute, node, name))


def _attribute(node: Any, name: str, slices: tuple[slice, ...]) -> Any:
    return np.asarray(node.attrs[name])[slices]
