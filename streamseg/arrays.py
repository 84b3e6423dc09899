"""What all numeric code shares: array types, the compiler's options, and a sliding array."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Item = TypeVar("_Item", bound=np.generic)


def kernel(function: _Function) -> _Function:
    """Compile a hot loop. Kernels call no kernel of another file, which numba's cache would not notice."""
    # NumPy's error model drops the test for division by zero, which would keep loops from vectorising.
    return cast(_Function, numba.njit(cache=True, error_model="numpy")(function))


def inserted(array: NDArray[_Item], places: Ints, fill: Any, axis: int = -1) -> NDArray[_Item]:
    """A copy, in the order that kernels are compiled for, with `fill` before each of `places`."""
    return np.ascontiguousarray(np.insert(array, places, fill, axis))


class Series(Generic[_Item]):
    """The rows `first` to `end` of an endless array: it grows at one end and forgets at the other.

    >>> series = Series(np.int64)
    >>> series.grow(3)[:] = 10, 11, 12
    >>> series.forget(before=1)
    >>> series.first, series.between(2, 3).tolist()
    (1, [12])
    """

    __slots__ = ("_buffer", "_origin", "_spare", "end", "first")

    def __init__(self, dtype: type[_Item] | np.dtype[_Item], *row_shape: int, spare: int = 256) -> None:
        self._spare = spare
        self._buffer: NDArray[_Item] = np.zeros((0, *row_shape), dtype)
        self._origin = self.first = self.end = 0

    @property
    def values(self) -> NDArray[_Item]:
        return self._buffer[self.first - self._origin : self.end - self._origin]

    def at(self, row: int) -> Any:
        return self._buffer.item(row - self._origin)

    def between(self, begin: int, end: int) -> NDArray[_Item]:
        return self._buffer[begin - self._origin : end - self._origin]

    def grow(self, rows: int) -> NDArray[_Item]:
        """Add rows and return them, for the caller to fill."""
        if self.end + rows - self._origin > len(self._buffer):
            kept = self.values
            self._buffer = np.zeros(((len(kept) + rows) * 5 // 4 + self._spare, *kept.shape[1:]), kept.dtype)
            self._buffer[: len(kept)] = kept
            self._origin = self.first
        self.end += rows
        return self._buffer[self.end - rows - self._origin : self.end - self._origin]

    def extend(self, rows: Sequence[Any] | NDArray[Any]) -> NDArray[_Item]:
        added = self.grow(len(rows))
        added[:] = rows
        return added

    def widen(self, places: Ints, fill: Any) -> None:
        """Insert `fill` along the last axis of every row."""
        self._buffer = inserted(self._buffer, places, fill)

    def keep_only(self, rows: Ints) -> None:
        """Keep these rows, and number them from zero."""
        kept = self.values.take(rows, axis=0)
        self.restart(0)
        self.extend(kept)

    def forget(self, before: int) -> None:
        self.first = max(self.first, before)

    def rewind(self, end: int) -> None:
        """Drop the rows from `end` on, so that they can be written again."""
        self.end = end
        if end <= self.first:
            self.restart(end)

    def restart(self, first: int) -> None:
        self._origin = self.first = self.end = first
