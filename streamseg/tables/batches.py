"""What a batch is: an array, a DataFrame or records. Every call that takes a batch reads it here."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from streamseg.errors import RecordError
from streamseg.motion.channels import numbered_markers
from streamseg.records import Record
from streamseg.tables.table import Table

# An array with fewer columns is never taken for a transposed one.
_WIDE = 100
# Values change less along time than across channels. One axis is plainly time at this ratio of their steps.
_SMOOTHER = 0.6
# Where the values cannot tell, a whole recording has fewer channels than so many for each frame.
_MOST_PER_FRAME = 16
_SAMPLED_ROWS, _SAMPLED_COLUMNS = 256, 2_048


Batch: TypeAlias = Table | Iterable[Record]


def read_batch(
    records: Any,
    kind: str,
    times: ArrayLike | None = None,
    *,
    known: Sequence[str] = (),
    is_whole: bool = False,
) -> Batch:
    """A table if `records` is an array or a data frame of motion, and otherwise the records one by one.

    `known` are the channels of a recording that is under way. With `is_whole` no more frames will come.

    >>> read_batch(np.zeros((50, 2, 3)), "auto").names[:4]
    ['marker1.x', 'marker1.y', 'marker1.z', 'marker2.x']
    """
    if isinstance(records, Table):
        return records
    if hasattr(records, "iloc"):
        from streamseg.tables.data_frames import read_data_frame  # Whoever has one has pandas.

        batch: Batch = read_data_frame(records, kind, known)
    elif isinstance(records, str) or hasattr(records, "keys"):
        # Iterating over a mapping gives its keys, which would pass for speech.
        raise TypeError("expected a list of records, an array or a DataFrame; put a single record in a list")
    elif kind != "text" and getattr(getattr(records, "dtype", None), "kind", "O") in "biuf":
        batch = Table(
            np.ma.filled(records.astype(float), np.nan) if np.ma.isMA(records) else np.asarray(records)
        )
    else:
        batch = records
    if not isinstance(batch, Table):
        if times is not None:
            raise TypeError("times go with an array of frames; other records carry their own")
        return batch
    if times is not None:
        batch = _timed(batch, times)
    if batch.names:
        return batch
    array = batch.values[:, None] if batch.values.ndim == 1 else batch.values
    _check_shape(array)
    if not known and _is_transposed(array, batch.times, is_whole):
        what, turned = ("channels", "array.T") if array.ndim == 2 else ("markers", "array.swapaxes(0, 1)")
        raise RecordError(
            f"an array of the shape {array.shape} looks transposed, as {what} x frames; pass {turned}, "
            f"or if it does have {array.shape[1]:,} {what}, give the times of its frames"
        )
    if array.ndim == 2:
        return replace(batch, values=array)
    names = numbered_markers(*array.shape[1:])
    return replace(batch, values=array.reshape(len(array), len(names)), names=names)


def _timed(table: Table, times: Any) -> Table:
    if hasattr(times, "to_numpy") and times.dtype.kind == "M":
        times = times.to_numpy("datetime64[ns]")  # With a time zone, they would be objects.
    unit = "s" if np.asarray(times).dtype.kind in "mM" else None
    return replace(table, times=times, unit=unit, time_column=None)


def _check_shape(array: Any) -> None:
    if array.ndim != 2 and not (array.ndim == 3 and array.shape[2] in (2, 3)):
        advice = "; if it is transposed, put the frames first and x, y, z last" * (array.ndim == 3)
        raise RecordError(
            f"an array must be frame x channel, or frame x marker x 3; "
            f"this one has the shape {array.shape}{advice}"
        )


def _is_transposed(array: Any, times: Any, is_whole: bool) -> bool:
    rows, columns = array.shape[:2]
    if times is not None:
        return bool(np.size(times) == columns > rows)
    if not 0 < rows < columns or columns < _WIDE:
        return False
    sample = np.array(array[:_SAMPLED_ROWS, :_SAMPLED_COLUMNS], np.float64).clip(-1e100, 1e100)
    across = _mean_steps(np.diff(sample, axis=1))
    # A row of one value, as a sensor sends while it starts, says nothing.
    sample, across = sample[across > 0], across[across > 0]
    if len(sample) > 1:
        down, along = np.median(_mean_steps(np.diff(sample, axis=0))), np.median(across)
        if min(down, along) < _SMOOTHER * max(down, along):
            return bool(along < down)
    return bool(is_whole and columns >= _MOST_PER_FRAME * rows)


def _mean_steps(steps: Any) -> Any:
    """For each row, of those that are not missing."""
    steps = abs(steps).reshape(len(steps), -1)
    return np.nansum(steps, axis=1) / np.isfinite(steps).sum(axis=1).clip(1)
