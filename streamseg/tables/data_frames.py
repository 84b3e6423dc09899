"""A pandas DataFrame or Series, as a table of frames or as utterances.

Names and types say what a column is, as far as they can, so that every batch of a stream is read alike.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from reprlib import repr as short_repr
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from streamseg.arrays import Floats
from streamseg.column_roles import Role, channel_name, column_roles, is_measured, names_source, per_second
from streamseg.errors import RecordError
from streamseg.records import Record
from streamseg.tables.table import Table
from streamseg.units import unix_unit

_SAMPLED_ROWS = 256
_NO_NAME = re.compile(r"Unnamed: \d+_level_\d+|nan|")
_NUMBER = re.compile(r"\s*[-+−]?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?\s*")
_CLOCK = re.compile(r"\s*(?:[\d/.-]{8,10}[T ])?\d+:\d\d:\d\d.*")
_ISO_DATE = re.compile(r"\s*\d{4}-\d\d-\d\d")


class _Column(NamedTuple):
    name: str
    role: Role
    cells: Any


def read_data_frame(data: Any, kind: str, known: Sequence[str]) -> Table | list[Record]:
    """`known` are the channels of a recording that is under way."""
    if not len(data):
        return []
    is_indexed_by_words = _holds_words(data.index.to_series()) and not _is_clock(data.index.to_series())
    if data.ndim == 1:
        if is_indexed_by_words:
            raise TypeError("this Series looks like one row; give it to `update`, or pass a DataFrame")
        data = data.to_frame("text" if _holds_words(data) else data.name)
    if is_indexed_by_words and data.columns.dtype.kind in "iufmM" and data.shape[1] > len(data):
        raise RecordError("this DataFrame looks transposed, with a row for each channel; pass its .T")
    columns, index = _columns(data, known), _index_columns(data.index)
    if kind == "text" or (kind == "auto" and _is_transcript(columns)):
        return _utterances(columns, _clock(index + columns))
    clock = _clock(index + columns)
    _check_one_recording(index + columns, clock)
    channels = [channel for column in columns if column.role is Role.MOTION for channel in _channels(column)]
    if not channels:
        raise RecordError(
            f"none of the columns {short_repr([each.name for each in columns])} is a channel of motion; give "
            'sensor values as numbers, or name the column of speech "text"'
        )
    names = [name for name, _ in channels]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise RecordError(f"several columns are called {short_repr(repeated[0])}; rename them")
    # Columns that are only numbered are those of an array.
    is_named = not data.columns.equals(pd.RangeIndex(len(names)))
    left_out = tuple(each.name for each in columns if each.role is not Role.MOTION and each is not clock)
    values = np.column_stack([values for _, values in channels])
    table = Table(values, names if is_named else None, left_out=left_out)
    if not clock:
        return table
    times, unit = _times(clock)
    return replace(table, times=times, unit=unit, time_column=clock.name)


def _columns(data: Any, known: Sequence[str]) -> list[_Column]:
    levels = [_levels(label) for label in data.columns]
    # Of three levels, the first is no part of a name if all share it, as they do DeepLabCut's scorer.
    owners = {each[0] for each in levels if len(each) > 2}
    names = [channel_name(["", *each] if len(each) > 2 and len(owners) > 1 else each) for each in levels]
    names = [name.removeprefix("_") if len(owners) > 1 else name for name in names]
    columns = []
    roles = zip(column_roles(names), column_roles([each[-1] for each in levels]), strict=True)
    for name, (role, last_role), (_, cells) in zip(names, roles, data.items(), strict=True):
        role = last_role if role is Role.MOTION else role
        if _is_clock(cells):
            role = Role.DATE if role is Role.DATE else Role.TIME
        elif name in known or (role is not Role.MOTION and _is_reading(name, cells)):
            role = Role.MOTION
        elif role is Role.MOTION and _is_label(cells):
            role = Role.LABEL
        columns.append(_Column(name, role, cells))
    return columns


def _levels(label: Any) -> list[str]:
    parts = [str(part).strip() for part in (label if isinstance(label, tuple) else [label])]
    return [part for part in parts if not _NO_NAME.fullmatch(part)] or [""]


def _index_columns(index: Any) -> list[_Column]:
    columns = []
    for level, name in enumerate(index.names):
        cells = (values := index.get_level_values(level)).to_series()
        role = Role.MOTION if name is None else column_roles([str(name)])[0]
        if _is_clock(cells) or (role is Role.MOTION and _could_be_times(values)):
            role = Role.TIME
        columns.append(_Column("index" if name is None else str(name), role, cells))
    return columns


def _could_be_times(index: Any) -> bool:
    """Whole numbers are those of the rows, unless they are Unix times or all far apart."""
    if index.dtype.kind not in "iu" or isinstance(index, pd.RangeIndex):
        return bool(index.dtype.kind == "f" or (index.dtype.kind in "iu" and unix_unit(index[0])))
    return bool(unix_unit(index[0]) or (len(index) > 1 and np.diff(index.to_numpy(float)).min() > 1))


def _sample(cells: Any) -> list[Any]:
    return list(cells.dropna().iloc[:_SAMPLED_ROWS]) if cells.dtype.kind in "OU" else []


def _holds_words(cells: Any) -> bool:
    sample = _sample(cells)
    return 2 * sum(isinstance(each, str) and not _NUMBER.fullmatch(each) for each in sample) > len(sample)


def _holds_lists(cells: Any) -> bool:
    return any(isinstance(each, list | tuple | np.ndarray) for each in _sample(cells)[:1])


def _is_clock(cells: Any) -> bool:
    return cells.dtype.kind in "mM" or any(_CLOCK.fullmatch(str(each)) for each in _sample(cells)[:1])


def _is_label(cells: Any) -> bool:
    if cells.dtype.kind == "b" or isinstance(cells.dtype, pd.CategoricalDtype) or _holds_words(cells):
        return True
    return any(isinstance(each, bool | np.bool_ | dict | bytes) for each in _sample(cells)[:1])


def _is_reading(name: str, cells: Any) -> bool:
    """Whether the values overrule the name, as they do in a file."""
    if cells.dtype.kind not in "iuf":
        return _holds_lists(cells) and is_measured(name, [0.5])
    values = cells.dropna().iloc[:_SAMPLED_ROWS].astype(float)
    if name.lower() in ("index", "count", "sample"):
        return bool(not values.is_monotonic_increasing and (values % 1).any())
    return is_measured(name, values.tolist())


def _channels(column: _Column) -> Iterator[tuple[str, Floats]]:
    """A column of lists, as LeRobot's are, has a channel for each place in them."""
    name, _, cells = column
    if not _holds_lists(cells):
        yield name, _numbers(column)
        return
    try:
        values = np.array(cells.tolist(), np.float64).reshape(len(cells), -1)
    except (ValueError, TypeError):
        raise RecordError(f"the lists in {short_repr(name)} must be of numbers, and of one length") from None
    yield from ((f"{name}_{place + 1}", each) for place, each in enumerate(values.T))


def _numbers(column: _Column) -> Floats:
    name, _, cells = column
    if cells.dtype.kind not in "biuf":
        given, cells = cells, pd.to_numeric(cells.astype(object), errors="coerce")
        is_bad = cells.isna() & given.notna() & ~given.astype(str).str.strip().str.lower().isin(["", "nan"])
        if is_bad.any() or cells.dtype.kind not in "biuf":
            row = int(is_bad.argmax())
            raise RecordError(
                f"{short_repr(given.iloc[row])} in {short_repr(name)}, row {row:,}, is not a number; "
                "write one such as -1234.5, or NaN if it is missing, or drop the column"
            )
    return np.asarray(cells.to_numpy(np.float64, na_value=np.nan))


def _clock(columns: list[_Column]) -> _Column | None:
    """The one with the finest steps, and of those the first."""
    clocks = [each for each in columns if each.role is Role.TIME and each.cells.notna().any()]
    clocks = [each for each in clocks if each.name.lower() != "date"] or clocks
    return max(clocks, key=lambda each: each.cells.iloc[:_SAMPLED_ROWS].nunique(), default=None)


def _times(column: _Column) -> tuple[Floats, str | None]:
    """Seconds and "s" if the type or the name gives the unit, and otherwise the numbers as they are."""
    name, _, cells = column
    if not _is_clock(cells):
        scale = per_second(name)
        return _numbers(column) / (scale or 1), "s" if scale else None
    if cells.dtype.kind not in "mM":
        text = cells.astype(str).where(cells.notna())
        try:
            is_date = _ISO_DATE.match(str(_sample(cells)[0]))
            cells = pd.to_datetime(text, utc=True, format="ISO8601") if is_date else pd.to_timedelta(text)
        except (ValueError, OverflowError):
            raise RecordError(
                f"cannot read the times in {short_repr(name)}; convert them with pandas.to_datetime"
            ) from None
    if cells.dtype.kind == "M":
        cells = pd.to_datetime(cells, utc=True) - pd.Timestamp(0, tz="UTC")
    return np.asarray((cells / pd.Timedelta(seconds=1)).to_numpy(np.float64, na_value=np.nan)), "s"


def _check_one_recording(columns: list[_Column], clock: _Column | None) -> None:
    """Rows of several sensors or episodes would pass for one signal that jumps."""
    for name, role, cells in columns:
        if role is Role.EPISODE and cells.nunique() > 1:
            raise RecordError(f"{short_repr(name)} has several episodes; group by it, and pass each alone")
    moments = clock or next((each for each in columns if each.role is Role.COUNTER), None)
    for name, role, cells in columns:
        is_named = names_source(name) and cells.dtype.kind != "f"
        if (is_named or role is Role.LABEL) and _takes_turns(cells, moments, is_named):
            raise RecordError(
                f"this is a long table, with a row for each {short_repr(name)} and moment; give each its own "
                f"columns, as with pivot(index={moments.name if moments else 'time'!r}, columns={name!r})"
            )


def _takes_turns(keys: Any, moments: _Column | None, is_named: bool) -> bool:
    """Whether the rows of a moment differ in this key. Sensors with their own clocks only alternate."""
    first = keys.iloc[:_SAMPLED_ROWS].astype(str).fillna("").to_numpy()
    if (
        is_named
        and _holds_words(keys)
        and 3 * len(set(first)) < len(first) < 4 * (first[1:] != first[:-1]).sum()
    ):
        return True
    if not moments:
        return False
    pairs = pd.DataFrame({"moment": moments.cells.to_numpy(), "key": keys.astype(str).to_numpy()}).dropna()
    count = pairs["moment"].nunique()
    return bool(count and 1.5 * count <= len(pairs) and len(pairs.drop_duplicates()) >= 0.99 * len(pairs))


def _is_transcript(columns: list[_Column]) -> bool:
    """A column of text may as well hold remarks beside a sensor's channels."""
    by_name = {each.name.lower(): each for each in columns}
    if "text" not in by_name or not _holds_words(texts := by_name["text"].cells):
        return False
    if "speaker" in by_name or "start" in by_name or all(each.role is not Role.MOTION for each in columns):
        return True
    return bool(2 * texts.nunique() > len(texts))


def _utterances(columns: list[_Column], clock: _Column | None) -> list[Record]:
    by_name = {each.name.lower(): each for each in columns}
    if "text" not in by_name:
        raise RecordError(f'a transcript needs a column "text"; this one has {short_repr(list(by_name))}')
    # All other columns are kept, since one may mark a recogniser's guesses.
    fields = {
        name: each.cells.astype(object).where(each.cells.notna(), None) for name, each in by_name.items()
    }
    fields["text"] = ["" if each is None else str(each) for each in fields["text"]]
    for name, column in (("start", by_name.get("start", clock)), ("end", by_name.get("end"))):
        if column:
            times, unit = _times(column)
            fields |= {name: times.tolist()} | ({"time_unit": [unit] * len(times)} if unit else {})
    return [dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)]
