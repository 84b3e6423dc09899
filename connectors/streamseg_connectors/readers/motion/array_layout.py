"""Which axis of an array is time, what its channels are called, and what clock or rate stands beside it."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamseg.column_roles import Role, column_roles, spoken
from streamseg.records import MAX_VALUES
from streamseg_connectors.intake.tables.cells import positive
from streamseg_connectors.readers.entries import UnreadableError

MAX_ARRAYS = 500_000
MAX_DEPTH = 32
# How many neighbours are asked about an array, so that a crowded group takes no quadratic time.
MAX_NEIGHBOURS = 200

_RATE = re.compile(r"\b(?:fs|sr|fps|hz|s?freq|frequency|(?:s|frame|sample|sampling)?rate|fsample|dt)\b")
_OF_ANY_RATE = {"frame", "sample", "sampling", "samp", "nominal", "control", "mocap", "capture", "data"}
_LABELS = re.compile(r"\b(?:label|name|channel|column|header|marker|joint|bodypart|keypoint|node)s?$")
_POINTS = re.compile(r"\b(?:marker|trajector|landmark|keypoint|point|pos\b|position)")


class Array(NamedTuple):
    """`read` takes a slice for each axis. A table has `columns`, and its frames come first."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read: Callable[[tuple[slice, ...]], NDArray[Any]]
    columns: Sequence[str] = ()

    @property
    def is_numeric(self) -> bool:
        return self.dtype.kind in "fiu" or bool(self.columns)

    def whole(self) -> NDArray[Any]:
        return np.ravel(self.read((slice(None),) * len(self.shape)))


def in_memory(values: NDArray[Any]) -> Array:
    return Array(values.shape, values.dtype, values.__getitem__)


def table(frames: int, fields: Mapping[str, Sequence[str]], read: Callable[[slice], Any]) -> Array:
    """`read` gives rows as a record array or a mapping, whose `fields` each hold the columns listed."""

    def block(slices: tuple[slice, ...]) -> NDArray[Any]:
        rows = read(slices[0])
        parts = [np.reshape(rows[field], (-1, len(names))) for field, names in fields.items()]
        parts = [np.char.decode(each, errors="replace") if each.dtype.kind == "S" else each for each in parts]
        return np.hstack(parts, dtype=object)

    columns = [name for names in fields.values() for name in names]
    return Array((frames, len(columns)), np.dtype(object if columns else bool), block, columns)


def records(frames: int, dtype: np.dtype[Any], read: Callable[[slice], Any]) -> Array:
    """A record array or a compound dataset, as a table."""
    fields = {
        name: [f"{name}_{index + 1}" for index in range(size)] if size > 1 else [name]
        for name in dtype.names or ()
        if dtype[name].base.kind in "fiuSU" and 0 < (size := math.prod(dtype[name].shape)) <= MAX_VALUES
    }
    return table(frames, fields, read)


def text(value: object) -> str:
    return (value.decode(errors="replace") if isinstance(value, bytes) else str(value)).strip()


def check_count(arrays: int) -> None:
    if arrays > MAX_ARRAYS:
        raise UnreadableError(f"the file has over {MAX_ARRAYS:,} arrays; save the motion by itself")


class Tree:
    def __init__(self, arrays: Mapping[str, Array]) -> None:
        self.arrays = arrays
        self._groups: defaultdict[str, list[str]] = defaultdict(list)
        for path in arrays:
            self._groups[path.rpartition("/")[0]].append(path)

    def beside(self, path: str) -> Iterator[tuple[str, str, Array]]:
        """The path, last name and array of its attributes, its siblings and those of the groups above."""
        parts = path.split("/")
        for depth in range(len(parts), -1, -1):
            for other in self._groups.get("/".join(parts[:depth]), [])[:MAX_NEIGHBOURS]:
                if other != path:
                    yield other, other.rpartition("/")[2], self.arrays[other]

    def vector_beside(self, path: str, frames: int, role: Role) -> str | None:
        found = [
            other
            for other, name, array in self.beside(path)
            if array.is_numeric and max(array.shape, default=0) == math.prod(array.shape) == frames
            if column_roles([name or "data"])[0] is role
        ]
        own = set(spoken(path).split())
        return max(found, key=lambda other: len(own & set(spoken(other).split())), default=None)

    def rate(self, path: str) -> float | None:
        """Frames a second. In a name such as fs_emg, the other words must be the array's."""
        own = set(spoken(path).split())
        rates = []
        for _, name, array in self.beside(path):
            if array.is_numeric and math.prod(array.shape) == 1 and _RATE.search(words := spoken(name)):
                rest = set(_RATE.sub("", words).split())
                if rest <= own | _OF_ANY_RATE and (value := positive(array.whole()[0])):
                    rates.append(
                        (len(rest & own - _OF_ANY_RATE), 1 / value if "dt" in words.split() else value)
                    )
        return max(rates, key=lambda rate: rate[0])[1] if rates else None

    def labels(self, path: str, count: int) -> list[str]:
        for _, name, array in self.beside(path):
            is_text = array.dtype.kind in "SUO" and not array.columns
            if is_text and math.prod(array.shape) == count and _LABELS.search(spoken(name)):
                return list(map(text, array.whole()))
        return []


class Layout(NamedTuple):
    """`order` lists the axes: frames, subjects, markers or channels, coordinates, and those of length 1."""

    path: str
    shape: tuple[int, ...]
    order: tuple[int, ...]
    labels: Sequence[str]

    @property
    def axis(self) -> int:
        return self.order[0]

    @property
    def sizes(self) -> list[int]:
        return [self.shape[axis] for axis in self.order[1:] if self.shape[axis] > 1]

    @property
    def width(self) -> int:
        return math.prod(self.sizes)

    @property
    def is_bare(self) -> bool:
        return not self.labels and len(self.sizes) < 2

    def names(self, stem: str, is_alone: bool) -> list[str]:
        is_points = bool(_POINTS.search(spoken(self.path)))
        if len(self.sizes) > 1:
            *subjects, count, size = self.sizes
            ends = [".x", ".y", ".z", ".residual"] if size < 4 or is_points else ["_1", "_2", "_3", "_4"]
            markers = self.labels or [f"{'marker' if is_alone else stem}{at + 1}" for at in range(count)]
            owners = [f"subject{at + 1}:" for at in range(subjects[0])] if subjects else [""]
            return [owner + name + end for owner in owners for name in markers for end in ends[:size]]
        if self.labels:
            return [label if is_alone else f"{stem}_{label}" for label in self.labels]
        if self.width == 3 and is_points and not is_alone:
            return [f"{stem}.{axis}" for axis in "xyz"]
        if self.width == 1:
            return [stem]
        # The channels of `time_series` are no clocks.
        stem = stem if column_roles([f"{stem}_1"])[0] is Role.MOTION else "channel"
        return [f"{stem}_{at + 1}" for at in range(self.width)]

    def frames_in(self, array: Array) -> int | None:
        """None if the array is not laid out like this."""
        ours, theirs = ((*shape[: self.axis], *shape[self.axis + 1 :]) for shape in (self.shape, array.shape))
        is_alike = ours == theirs and len(array.shape) == len(self.shape)
        return array.shape[self.axis] if is_alike and list(array.columns) in ([], self.labels) else None

    def block(self, array: Array, start: int, stop: int) -> NDArray[Any]:
        slices = [slice(start, stop) if axis == self.axis else slice(None) for axis in range(len(self.shape))]
        return array.read(tuple(slices)).transpose(self.order).reshape(-1, self.width)


def layout_of(paths: Collection[str], tree: Tree) -> Layout | None:
    """For an array, which has a path in each recording. None for a shape that is not read."""
    path = max(paths, key=lambda each: math.prod(tree.arrays[each].shape))
    shape, _, _, columns = tree.arrays[path]
    if columns:
        return Layout(path, shape, (0, 1), list(columns))
    axes = [axis for axis, size in enumerate(shape) if size > 1]
    shapes = {tree.arrays[each].shape for each in paths}
    varying = [axis for axis in axes if len({each[axis : axis + 1] for each in shapes}) > 1]
    time = _time_axis(path, varying or axes, tree)
    rest = [axis for axis in axes if axis != time]
    if len(rest) > 1:
        options = [axis for size in (3, 2, 4) for axis in reversed(rest) if shape[axis] == size]
        if not options or len(rest) > 3:
            return None
        # Three markers of two or four numbers each are told by their labels.
        unnamed = (axis for axis in options if not tree.labels(path, shape[axis]))
        coordinates = next(unnamed, min(options, key=shape.__getitem__))
        rest.sort(key=lambda axis: (axis == coordinates, shape[axis]))
    if math.prod(shape[axis] for axis in rest) > MAX_VALUES:
        return None
    order = (time, *rest, *(axis for axis in range(len(shape)) if axis not in axes))
    return Layout(path, shape, order, tree.labels(path, shape[rest[len(rest) == 3]]) if rest else [])


def _time_axis(path: str, axes: list[int], tree: Tree) -> int:
    """As long as a clock, or else as the neighbours; or else the first, unless another is twice as long."""
    if len(axes) == 1:
        return axes[0]
    shape, first = tree.arrays[path].shape, axes[0]
    if timed := [axis for axis in axes if tree.vector_beside(path, shape[axis], Role.TIME)]:
        return timed[0]
    others = (array.shape for _, _, array in tree.beside(path) if array.is_numeric and array.shape != shape)
    is_shared = any(other[0] == shape[first] for other in others if len(other) > 1 and min(other) > 1)
    is_shared |= bool(tree.vector_beside(path, shape[first], Role.LABEL))
    lead = 10 if is_shared and shape[first] > 4 else 2
    return max(axes, key=lambda axis: shape[axis] * (lead if axis == first else 1))
