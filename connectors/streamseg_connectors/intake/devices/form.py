"""The form of a recording's first frame, and the cells of the items that keep to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from reprlib import repr as short_repr
from typing import Any, Self

from streamseg import RecordError
from streamseg_connectors.intake.naming import few
from streamseg_connectors.intake.payloads import Item
from streamseg_connectors.intake.separated_lines import cells_in, row_shape
from streamseg_connectors.intake.tables.cells import is_missing
from streamseg_connectors.intake.tables.json_rows import Row, Table, row_of
from streamseg_connectors.intake.tables.sample import ClockHint


@dataclass(frozen=True)
class Form:
    """Arrays and lines are one form, since a lone number is both."""

    table: Table
    hint: ClockHint
    is_text: bool
    separator: str | None

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> Self:
        table = Table(list(saved["names"]), saved["keyed"], list(saved["beside"]))
        return cls(table, ClockHint(*saved["hint"]), saved["is_text"], saved["separator"])

    def saved(self) -> dict[str, Any]:
        return {
            "names": list(self.table.names),
            "keyed": self.table.keyed,
            "beside": list(self.table.beside),
            "hint": list(self.hint),
            "is_text": self.is_text,
            "separator": self.separator,
        }

    @property
    def names(self) -> list[str]:
        """One for each cell."""
        return self.table.names + self.table.beside

    @property
    def is_named(self) -> bool:
        return self.table.keyed or any(self.table.names)

    def without_last_column(self) -> Self:
        return replace(self, table=replace(self.table, names=self.table.names[:-1]))

    def read(self, item: Item, channels: Sequence[int]) -> tuple[list[Any], object]:
        """An item's cells and its `ref`. `channels` are the places of the cells that are motion."""
        row = Row(self._split(item), {}) if isinstance(item, str) else row_of(item)
        if (cells := self.table.cells(row)) is None:
            raise self._unlike(item, row)
        if isinstance(row.values, dict) and list(row.values) != self.table.names:
            assert isinstance(item, dict)
            self._check_keys(item, row.values, row.fields, channels)
        return cells, row.fields.get("ref")

    def _split(self, line: str) -> list[str]:
        cells, width = cells_in(line, self.separator), len(self.table.names)
        # A trailing separator makes no column.
        return cells if len(cells) <= width or "".join(cells[width:]).strip() else cells[:width]

    def _unlike(self, item: Item, row: Row) -> RecordError:
        if isinstance(item, str) and not row_shape(item):
            return not_a_frame(item)
        if isinstance(row.values, dict) != self.table.keyed:
            return RecordError(f"{short_repr(item)} has another form; write every frame like the first")
        width = len(self.table.names)
        return RecordError(
            f"a frame has {width:,} value{'s' * (width > 1)} and this one has {len(row.values):,}; "
            "give every channel a value, and write null or NaN for one that is missing"
        )

    def _check_keys(
        self, item: dict[str, Any], values: dict[str, Any], fields: dict[str, Any], channels: Sequence[int]
    ) -> None:
        """A frame may leave channels out, and a status message has none."""
        if added := self.table.added_channels(values):
            raise RecordError(
                f"{few(added)} did not come in the first frame, which must name every channel; "
                'send {"control": "end"} to begin a recording with other channels'
            )
        absent = [name for place in channels if (name := self.table.names[place]) not in values]
        paths = {path for name in absent for path in accumulate(name.split("_"), "{}_{}".format)}
        paths -= values.keys() & self.table.names  # "index" may be a channel beside "index_tip"
        _check_gaps("", fields.get("values", item).items(), paths)
        if len(absent) == len(channels) and "values" not in fields and paths.isdisjoint(item):
            raise not_a_frame(item)


def _check_gaps(prefix: str, parts: Iterable[tuple[object, Any]], paths: set[str]) -> None:
    """`paths` lead to the absent channels. A shorter list does not say which of its values is missing."""
    for key, value in parts:
        if (path := f"{prefix}{key}") not in paths:
            continue
        if isinstance(value, list) and value and f"{path}_{len(value) + 1}" in paths:
            raise RecordError(
                f"{few([path])} is shorter than in the first frame; write null for a value that is missing"
            )
        if isinstance(value, dict | list):
            _check_gaps(f"{path}_", value.items() if isinstance(value, dict) else enumerate(value, 1), paths)
        elif not is_missing(value):
            raise RecordError(
                f"{few([path])} is {short_repr(value)} and had parts in the first frame; "
                "write null if they are missing"
            )


def not_a_frame(item: Item) -> RecordError:
    if isinstance(item, str) and item.lstrip().startswith("{"):
        return RecordError(f"{short_repr(item)} is not valid JSON; write one whole object a line")
    return RecordError(
        f'{short_repr(item)} is neither a frame nor an utterance; send one frame as {{"thumb": 1.5}}, '
        '{"values": [1.5, -2]}, [1.5, -2] or 1.5,-2, and speech as {"text": ...}'
    )
