"""MATLAB's .mat: up to version 7 through SciPy, and 7.3, which is HDF5, through h5py."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import h5py
import numpy as np
from scipy.io.matlab import MatlabFunction, MatlabOpaque, loadmat, matfile_version

from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.motion.array_layout import MAX_DEPTH, Array, check_count, in_memory, text
from streamseg_connectors.readers.motion.arrays import read_arrays
from streamseg_connectors.readers.motion.decoded import opened
from streamseg_connectors.readers.motion.hdf5 import is_inside, members, stored
from streamseg_connectors.readers.motion.matlab_check import check_tags

FORMAT = "a MATLAB file"
MAX_LABEL_BYTES = 10_000

# Tables, timetables and the like, whose layout MathWorks does not publish.
_OBJECT = Array((), np.dtype(bool), np.array)


def read(stream: BinaryIO, select: str | None) -> Iterator[Item]:
    with opened(stream, FORMAT) as file:
        version = matfile_version(file)[0]
        if version == 2:
            with h5py.File(file, "r") as root:
                yield from _read(_walk_hdf5(root, "", set()), select)
            return
        if version == 1:
            check_tags(file)
        with warnings.catch_warnings(action="ignore"):
            variables = loadmat(file)
        yield from _read(
            (each for name, value in variables.items() if name[:2] != "__" for each in _walk(value, name)),
            select,
        )


def _read(found: Iterable[tuple[str, Array]], select: str | None) -> Iterator[Item]:
    arrays: dict[str, Array] = {}
    for path, array in found:
        arrays[path.lstrip("/")] = array
        check_count(len(arrays))
    has_numbers = any(each.is_numeric and max(each.shape, default=0) > 1 for each in arrays.values())
    if _OBJECT in arrays.values() and not has_numbers:
        raise UnreadableError(
            "the file holds a table or another object, which only MATLAB can read; "
            "export it with writetable, or save it as an array"
        )
    yield from read_arrays(FORMAT, arrays, select)


def _walk(value: Any, path: str) -> Iterator[tuple[str, Array]]:
    if isinstance(value, MatlabOpaque | MatlabFunction):
        yield path, _OBJECT
    elif not isinstance(value, np.ndarray) or path.count("/") > MAX_DEPTH:
        return
    elif not value.dtype.hasobject:
        yield path, in_memory(value)
    elif value.dtype.names:
        for place, element in _elements(value, path):
            for field in value.dtype.names:
                yield from _walk(element[field], f"{place}/{field}")
    elif all(isinstance(each, np.ndarray) and each.dtype.kind == "U" for each in value.flat):
        yield path, in_memory(np.array(["".join(each.flat) for each in value.flat], str))
    else:
        for place, element in _elements(value, path):
            yield from _walk(element, place)


def _elements(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Those of a cell or struct array, numbered as MATLAB does."""
    for number, element in enumerate(value.ravel("F"), 1):
        yield f"{path}/{number}" if value.size > 1 else path, element


def _walk_hdf5(node: Any, path: str, seen: set[object]) -> Iterator[tuple[str, Array]]:
    """MATLAB stores by column, so HDF5 shows each array transposed."""
    if node.id in seen or path.count("/") > MAX_DEPTH or "MATLAB_empty" in node.attrs:
        return
    seen.add(node.id)
    if "MATLAB_object_decode" in node.attrs:
        yield path, _OBJECT
    elif isinstance(node, h5py.Group):
        for name, member in members(node) if "MATLAB_sparse" not in node.attrs else ():
            if not name.startswith("#"):
                yield from _walk_hdf5(member, f"{path}/{name}", seen)
    elif h5py.check_ref_dtype(node.dtype):
        check_count(node.size)
        references = stored(node, ()).T
        cells = [(place, node.file[each]) for place, each in _elements(references, "") if each]
        cells = [(place, cell) for place, cell in cells if is_inside(cell)]
        if all(_class(cell) == "char" and cell.nbytes < MAX_LABEL_BYTES for _, cell in cells):
            yield path, in_memory(np.array([_string(cell) for _, cell in cells], str))
            return
        # A struct array is stored field by field, each as a cell array with no class.
        group, slash, field = path.rpartition("/") if not _class(node) else (path, "", "")
        for place, cell in cells:
            yield from _walk_hdf5(cell, f"{group}{place}{slash}{field}", seen)
    elif _class(node) != "char":
        yield path, Array(node.shape[::-1], node.dtype, lambda slices: stored(node, slices[::-1]).T)


def _class(node: Any) -> str:
    return text(node.attrs.get("MATLAB_class", ""))


def _string(cell: h5py.Dataset) -> str:
    return "" if "MATLAB_empty" in cell.attrs else "".join(map(chr, stored(cell, ()).flat))
