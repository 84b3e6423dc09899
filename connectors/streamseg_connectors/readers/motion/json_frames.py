"""Frames in JSON Lines, or in one JSON array."""

from collections.abc import Iterator
from itertools import chain
from reprlib import repr as short_repr
from typing import Any, NamedTuple

from streamseg.errors import RecordError
from streamseg_connectors.intake.tables.json_rows import Row, Table, flattened, lower_keys, row_of
from streamseg_connectors.intake.tables.sample import as_text, hold_back
from streamseg_connectors.readers.entries import Entry, Item, Problem
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.readers.motion.json_values import json_values


class _Record(NamedTuple):
    line: int
    row: Row
    source: Any


def read(lines: Lines) -> Iterator[Item]:
    items: Iterator[_Record | Entry | Problem] = (
        each if isinstance(each, Problem) else _record(*each) for each in json_values(lines)
    )
    for first in items:
        if isinstance(first, _Record):
            break
        yield first
    else:
        return
    check_width(len(first.row.values), first.line)
    table, items = Table.like(first.row), chain([first], items)

    def cells_of(item: _Record | Entry | Problem) -> list[Any] | None:
        return table.cells(item.row) if isinstance(item, _Record) else None

    if table.is_own_form:
        sample = [as_text(cells_of(first) or ())]
    else:
        sample, items = hold_back(items, cells_of, table.names + table.beside)
    frames = Frames("JSON", first.line, *table.settle(sample), named=table.keyed)
    yield frames.notice()
    for item in items:
        yield _frame(item, table, frames) if isinstance(item, _Record) else item


def _record(line: int, value: object) -> _Record | Entry | Problem:
    if isinstance(value, dict) and isinstance((fields := lower_keys(value)).get("control"), str):
        return Entry(line, fields)
    try:
        return _Record(line, row_of(value), value)
    except RecordError as error:
        return Problem(line, str(error))


def _frame(record: _Record, table: Table, frames: Frames) -> Entry | Problem:
    line, row, _ = record
    cells, odd = table.cells(row), _odd_keys(record, table, frames)
    if cells is None or odd:
        differing = f", differing at {short_repr(odd[0])}" if odd else ""
        return Problem(
            line,
            f"the first frame has {len(table.names):,} values and this one has {len(row.values):,}"
            f"{differing}; write every frame like the first, with null for a value that is missing",
        )
    frame = frames.frame(line, cells)
    if isinstance(frame, Entry) and ("ref" in row.fields or "seq" in row.fields):
        passed: dict[str, Any] = {key: row.fields[key] for key in ("ref", "seq") if key in row.fields}
        return Entry(line, {**frame.message, **passed})
    return frame


def _odd_keys(record: _Record, table: Table, frames: Frames) -> list[str]:
    """The channels that a record lacks or adds. Where the channels lie shallow, deep extras are none."""
    _, (values, fields), source = record
    if not (table.keyed and isinstance(values, dict)) or list(values) == table.names:
        return []
    channels = {table.names[index] for index in frames.used}
    shallow = flattened(fields.get("values", source), depth=1)
    added = table.added_channels(shallow if channels <= shallow.keys() else values)
    return sorted([*channels - values.keys(), *added])
