"""The form of a recording's first frame, and the cells of the items that keep to it."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from reprlib import repr as short_repr
from typing import Any, Self

from streamseg import RecordError
from streamseg_connectors.intake.detection.lines import row_shape
from streamseg_connectors.intake.detection.messages import unrecognised
from streamseg_connectors.intake.devices.late_channels import check_lists, late_values
from streamseg_connectors.intake.naming import few
from streamseg_connectors.intake.payloads import Item
from streamseg_connectors.intake.tables.cells import is_missing, split, without_overflows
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
        return self.read_with_late(item, channels, ())[:2]

    def read_with_late(
        self, item: Item, channels: Sequence[int], known: Collection[str]
    ) -> tuple[list[Any], object, dict[str, float]]:
        """Also the values of channels that the first frame lacked, of which `known` have come before."""
        row = Row(self._split(item), {}) if isinstance(item, str) else row_of(item)
        return self.read_row(item, row, channels, known)

    def read_row(
        self, item: Any, row: Row, channels: Sequence[int], known: Collection[str]
    ) -> tuple[list[Any], object, dict[str, float]]:
        if (cells := self.table.cells(row)) is None:
            raise self._unlike(item, row)
        late: dict[str, float] = {}
        if isinstance(row.values, dict) and list(row.values) != self.table.names:
            late = self._check_keys(item, row.values, row.fields, channels, known)
        return cells, row.fields.get("ref"), late

    def _split(self, line: str) -> list[str]:
        cells, width = split(without_overflows(line), self.separator), len(self.table.names)
        # A trailing separator makes no column.
        return cells if len(cells) <= width or "".join(cells[width:]).strip() else cells[:width]

    def _unlike(self, item: Item, row: Row) -> RecordError:
        if isinstance(item, str) and not row_shape(item):
            return unrecognised(item)
        if isinstance(row.values, dict) != self.table.keyed:
            return RecordError(f"{short_repr(item)} has another form; write every frame like the first")
        width = len(self.table.names)
        return RecordError(
            f"a frame has {width:,} value{'s' * (width > 1)} and this one has {len(row.values):,}; "
            "give every channel a value, and write null or NaN for one that is missing"
        )

    def _check_keys(
        self,
        item: dict[str, Any],
        values: dict[str, Any],
        fields: dict[str, Any],
        channels: Sequence[int],
        known: Collection[str],
    ) -> dict[str, float]:
        """A frame may leave channels out and add others, but a stray message has none of ours."""
        names, parts = self.table.names, fields.get("values", item)
        late = late_values(values, names, known)
        if any(name not in known for name in late):
            check_lists(parts, _paths(names))
        absent = [name for place in channels if (name := names[place]) not in values]
        paths = _paths(absent) - (values.keys() & names)  # "index" may be a channel beside "index_tip"
        _check_gaps("", parts.items(), paths)
        if len(absent) < len(channels) or not values.keys().isdisjoint(known):
            return late
        # A whole marker may be null, here or in the first frame.
        if not late and (not paths.isdisjoint(parts) or ("values" in fields and not parts)):
            return late
        if late and not parts.keys().isdisjoint(absent):
            return late
        if not late:
            raise unrecognised(item)
        raise RecordError(
            f"this has {few(list(late))}, and none of the recording's channels, {few(absent)}; "
            'send {"control": "end"} to begin a recording with other channels'
        )


def _paths(names: Iterable[str]) -> set[str]:
    return {path for name in names for path in accumulate(name.split("_"), "{}_{}".format)}


def _check_gaps(prefix: str, parts: Iterable[tuple[object, Any]], paths: set[str]) -> None:
    """`paths` lead to the absent channels. A shorter list does not say which of its values is missing."""
    for key, value in parts:
        if (path := f"{prefix}{key}") not in paths:
            continue
        is_plain = isinstance(value, list) and value and not isinstance(value[0], dict | list)
        if is_plain and f"{path}_{len(value) + 1}" in paths:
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
