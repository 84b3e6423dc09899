"""Whether an item can be a recording's first frame, and the form that it then sets for the rest."""

from dataclasses import replace
from reprlib import repr as short_repr
from typing import Any

from streamseg import RecordError
from streamseg.records import MAX_NAME_CHARACTERS, MAX_VALUES
from streamseg_connectors.intake.detection.headers import header_among
from streamseg_connectors.intake.detection.lines import row_shape
from streamseg_connectors.intake.detection.messages import kind_of, unrecognised
from streamseg_connectors.intake.devices.form import Form
from streamseg_connectors.intake.devices.layout import PER_SECOND, Layout
from streamseg_connectors.intake.naming import few
from streamseg_connectors.intake.payloads import Item
from streamseg_connectors.intake.tables.json_rows import (
    Table,
    row_of,
    stated_unit,
)
from streamseg_connectors.intake.tables.sample import ClockHint


def form_of(first: Item, layout: Layout, headers: list[str]) -> Form:
    """Raises RecordError if the item is no frame."""
    separator: str | None = ","
    if isinstance(first, str):
        table, separator = _table_of_line(first, layout, headers)
    elif isinstance(first, list):
        table = _table_of_array(first, layout)
    else:
        table = _table_of_object(first, layout)
    _check_size(table)
    unit = PER_SECOND.get(layout.time_unit or "")
    unit = unit or (stated_unit(row_of(first)) if isinstance(first, dict) else None)
    hint = ClockHint(_clock_column(table, layout.time_field), unit)
    return Form(table, hint, isinstance(first, str), separator)


def _table_of_line(line: str, layout: Layout, headers: list[str]) -> tuple[Table, str | None]:
    if not (shape := row_shape(line)):
        raise unrecognised(line)
    names = list(layout.columns) or header_among(headers, shape)
    # With no names to go by, "Sensors,5" is likelier a banner than a frame with a label.
    if not names and shape.words >= shape.numbers:
        raise unrecognised(line)
    separator = shape.separator if len(shape.cells) > 1 else ","
    return Table(names or [""] * len(shape.cells), False, []), separator


def _table_of_array(array: list[Any], layout: Layout) -> Table:
    if layout.columns:
        return Table(list(layout.columns), False, [])
    if kind_of(array) != "motion":
        raise unrecognised(array)
    return Table([""] * len(array), False, [])


def _table_of_object(item: dict[str, Any], layout: Layout) -> Table:
    row = row_of(item)
    table = Table.like(row)
    _check_size(table)  # The roles of very many names are slow to find.
    if kind_of(item) != "motion":
        raise unrecognised(item)
    clocks = [key for key in row.fields if key != "values" and _plain(key) == _plain(layout.time_field or "")]
    return replace(table, beside=clocks[:1]) if table.beside and clocks and layout.time_field else table


def _check_size(table: Table) -> None:
    if len(table.names) > MAX_VALUES:
        raise RecordError(
            f"a frame has {len(table.names):,} values, over the limit of {MAX_VALUES:,}; send fewer channels"
        )
    for name in table.names + table.beside:
        if len(name) > MAX_NAME_CHARACTERS:
            raise RecordError(
                f"the name {short_repr(name)} is over {MAX_NAME_CHARACTERS} characters; shorten it"
            )


def _clock_column(table: Table, time_field: str | None) -> int | None:
    if time_field is None:
        return None
    names, field = list(map(_plain, table.names + table.beside)), _plain(time_field)
    # Senders of streamseg's own form may share a route with devices.
    if table.is_own_form and (field == "time" or field not in names):
        return None
    if field not in names:
        found = f"among {few(table.names)}" if any(names) else "as the cells have no names"
        raise RecordError(f"there is no time_field {time_field!r} {found}; correct it, or set columns")
    return names.index(field)


def _plain(name: str) -> str:
    return name.strip().lower().replace(".", "_")
