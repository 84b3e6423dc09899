"""Frames in JSON Lines, or in one JSON array."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from streamseg.errors import RecordError
from streamseg_connectors.intake.devices.form import Form
from streamseg_connectors.intake.devices.late_channels import remember
from streamseg_connectors.intake.tables.json_rows import Row, Table, lower_keys, row_of, stated_unit
from streamseg_connectors.intake.tables.sample import ClockHint, as_text, hold_back
from streamseg_connectors.readers.entries import Entry, Item, Problem, UnreadableError
from streamseg_connectors.readers.json_values import json_values
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames


class _Record(NamedTuple):
    line: int
    row: Row
    source: Any


def read(lines: Lines) -> Iterator[Item]:
    lines.put_back(first_line := list(islice(lines.filled(), 1)))
    opening = first_line[0][1] if first_line else ""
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
    try:
        form = Form(table, ClockHint(None, stated_unit(first.row)), False, ",")
    except RecordError as error:
        raise UnreadableError(str(error), first.line) from None

    def cells_of(item: _Record | Entry | Problem) -> list[Any] | None:
        return table.cells(item.row) if isinstance(item, _Record) else None

    if table.is_own_form:
        sample = [as_text(cells_of(first) or ())]
    else:
        sample, items = hold_back(items, cells_of, table.names + table.beside)
    frames = Frames(
        "JSON" if opening.startswith(("{", "[")) else "named values",
        first.line,
        *table.settle(sample, form.hint),
        named=table.keyed,
    )
    frames.has_every_channel, frames.tells_of_unit = (
        False,
        not table.leaves_unit_open(form.hint, frames.timing),
    )
    yield frames.notice()
    known: dict[str, None] = {}
    for item in items:
        yield from _frame(item, form, frames, known) if isinstance(item, _Record) else [*frames.flush(), item]
    yield from frames.flush()


def _record(line: int, value: object) -> _Record | Entry | Problem:
    if isinstance(value, dict) and isinstance((fields := lower_keys(value)).get("control"), str):
        return Entry(line, fields)
    try:
        return _Record(line, row_of(value), value)
    except RecordError as error:
        return Problem(line, str(error))


def _frame(record: _Record, form: Form, frames: Frames, known: dict[str, None]) -> list[Item]:
    line, row, source = record
    try:
        cells, _, late = form.read_row(source, row, frames.used, known)
    except RecordError as error:
        return [Problem(line, str(error))]
    items = frames.add(line, cells, late)
    if items and isinstance(frame := items[-1], Entry):
        remember(known, late)
        # The frames of a long table are not its rows, so a row's number and `ref` are not theirs.
        if ("ref" in row.fields or "seq" in row.fields) and not frames.keys:
            passed: dict[str, Any] = {key: row.fields[key] for key in ("ref", "seq") if key in row.fields}
            items[-1] = Entry(line, {**frame.message, **passed}, frame.origin)
    return items
