"""What all numeric code shares: array types, and a sliding array."""

from collections.abc import Sequence
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Flags: TypeAlias = NDArray[np.bool_]
Floats32: TypeAlias = NDArray[np.float32]
Rows: TypeAlias = NDArray[np.void]

_Item = TypeVar("_Item", bound=np.generic)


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

    __slots__ = ("_spare", "buffer", "end", "first")

    def __init__(self, dtype: type[_Item] | np.dtype[_Item], *row_shape: int, spare: int = 256) -> None:
        # Row `first` is its first. Kernels take it whole, with the room after `end`, which spares a slice.
        self.buffer: NDArray[_Item] = np.zeros((0, *row_shape), dtype)
        self._spare, self.first, self.end = spare, 0, 0

    @property
    def values(self) -> NDArray[_Item]:
        return self.buffer[: self.end - self.first]

    def at(self, row: int) -> Any:
        return self.buffer.item(row - self.first)

    def between(self, begin: int, end: int) -> NDArray[_Item]:
        return self.buffer[begin - self.first : end - self.first]

    def reserve(self, rows: int) -> NDArray[_Item]:
        """The buffer, with room for so many more rows. Raising `end` keeps what is written there."""
        if (kept := self.end - self.first) + rows > len(self.buffer):
            old = self.buffer[:kept]
            self.buffer = np.empty(((kept + rows) * 5 // 4 + self._spare, *old.shape[1:]), old.dtype)
            if old.size:
                # As bytes, since rows with fields copy far more slowly.
                self.buffer[:kept].view(np.uint8)[:] = old.view(np.uint8)
        return self.buffer

    def grow(self, rows: int) -> NDArray[_Item]:
        """Add rows and return them, for the caller to fill."""
        begin = self.end - self.first
        buffer = self.buffer if begin + rows <= len(self.buffer) else self.reserve(rows)
        self.end += rows
        return buffer[begin : begin + rows]

    def extend(self, rows: Sequence[Any] | NDArray[Any]) -> NDArray[_Item]:
        added = self.grow(len(rows))
        added[:] = rows
        return added

    def widen(self, places: Ints, fill: Any) -> None:
        """Insert `fill` along the last axis of every row."""
        self.buffer = inserted(self.buffer, places, fill)

    def keep_only(self, rows: Ints) -> None:
        """Keep these rows, and number them from zero."""
        kept = self.values.take(rows, axis=0)
        self.restart(0)
        self.extend(kept)

    def forget(self, before: int) -> None:
        if before > self.first:
            self.buffer, self.first = self.buffer[before - self.first :], before

    def rewind(self, end: int) -> None:
        """Drop the rows from `end` on, so that they can be written again."""
        self.first, self.end = min(self.first, end), end

    def restart(self, first: int) -> None:
        self.first = self.end = first
