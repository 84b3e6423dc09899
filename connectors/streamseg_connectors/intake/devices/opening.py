"""A recording's first rows, held back until they show which cells are motion and what the clock counts."""

from collections.abc import Mapping
from reprlib import repr as short_repr
from typing import Any, NamedTuple

from streamseg import RecordError
from streamseg.records import MAX_STAMP, Ref
from streamseg_connectors.intake.devices.form import Form
from streamseg_connectors.intake.tables.cells import (
    CLOCK_TIME,
    allow_decimal_comma,
    is_missing,
    is_number,
    number,
)
from streamseg_connectors.intake.tables.columns import RowReader, number_in
from streamseg_connectors.intake.tables.sample import as_text, is_enough

LONGEST_CELL = 100
MAX_HELD_CELLS = 500_000


class Held(NamedTuple):
    cells: list[str | bool | None]
    ref: Ref
    arrival: float | None
    late: Mapping[str, str] = {}


class Opening:
    """Raises RecordError if the first row has no channels, or too many."""

    def __init__(self, form: Form, first: Held, max_channels: int) -> None:
        self.form, self.rows, self._max_channels = form, [first], max_channels
        self.first_look = self._reader(form)
        self.check(first.cells)

    @property
    def is_complete(self) -> bool:
        width = len(self.form.names) + len(self.rows[-1].late)
        if self._is_own_form or len(self.rows) * width >= MAX_HELD_CELLS:
            return True
        return is_enough([row.cells for row in self.rows], self.form.names, self.form.hint)

    @property
    def _is_own_form(self) -> bool:
        return self.form.table.is_own_form and self.form.hint.column is None

    def check(self, cells: list[Any]) -> None:
        """Refuse what is sure to be refused later: a word where the first row has a number or a time."""
        look, first = self.first_look, self.rows[0].cells
        clock = look.width - 1 if self._is_own_form else look.timing.column
        for place, (name, left_out, _) in enumerate(look.columns):
            if is_missing(first[place]) or is_missing(cell := cells[place]):
                continue
            if not left_out and not isinstance(cell, bool):
                number_in(cell, name, look.decimal_comma)
            elif place == clock and not _is_stamp(str(cell).strip()):
                raise RecordError(
                    f"cannot read the time {short_repr(cell)}; write a number or an ISO date and time"
                )

    def settle(self) -> tuple[Form, RowReader]:
        form = self.form
        has_trailing_separator = all(row.cells[-1] == "" for row in self.rows)
        if form.is_text and has_trailing_separator and not any(form.names):
            form = form.without_last_column()
        return form, self._reader(form)

    def _reader(self, form: Form) -> RowReader:
        sample = [as_text(row.cells) for row in self.rows]
        reader = RowReader(*form.table.settle(sample, form.hint), named=form.is_named)
        reader.decimal_comma = form.is_text and allow_decimal_comma(sample, form.separator)
        if not reader.used:
            raise RecordError(
                f"this has no channels of motion{reader.left_out()}; send sensor values as numbers"
            )
        if len(reader.used) > self._max_channels:
            raise RecordError(
                f"there are {len(reader.used):,} channels, over the limit of {self._max_channels:,}; "
                "send fewer"
            )
        return reader


def storable(cells: list[Any]) -> list[str | bool | None]:
    """Cells that read the same and are small, strict JSON. A long one is no number, quoted or not."""
    texts = (cell if cell is None or isinstance(cell, bool) else str(cell) for cell in cells)
    return [
        short_repr(text) if isinstance(text, str) and len(text) > LONGEST_CELL else text for text in texts
    ]


def _is_stamp(cell: str) -> bool:
    return bool(CLOCK_TIME.fullmatch(cell)) or (is_number(cell) and abs(number(cell)) < MAX_STAMP)
