"""Frames in JSON: an object with "values", a flat object of numbers, or a bare array."""

from collections.abc import Iterator
from itertools import chain
from reprlib import repr as short_repr
from typing import Any, NamedTuple

from streamseg_connectors.intake.column_roles import Role, column_roles
from streamseg_connectors.readers.entries import Entry, Item, Problem
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion import timing
from streamseg_connectors.readers.motion.cells import check_width, is_speech, positive
from streamseg_connectors.readers.motion.frames import Column, Frames
from streamseg_connectors.readers.motion.json_values import json_values
from streamseg_connectors.readers.motion.sample import choose_timing, hold_back, settle

_SPEECH_KEYS = {"text", "segments", "speaker", "transcript", "utterance", "words", "partial"}


class _Record(NamedTuple):
    line: int
    values: list[Any] | dict[str, Any]
    fields: dict[str, Any]  # the object's own keys, in lower case


def is_frame(value: object) -> bool:
    """Whether the first record of a stream shows it to be one of motion."""
    if not isinstance(value, dict):
        items = value if isinstance(value, list) else [value]
        return bool(items) and all(item is None or type(item) in (int, float) for item in items)
    keys = {key.strip().lower() for key in value}
    if keys & _SPEECH_KEYS or "values" in keys:
        return "values" in keys and "text" not in keys
    flat = _flattened(value)
    if any(isinstance(item, dict | list) or is_speech(str(item)) for item in flat.values()):
        return False
    roles = zip(column_roles(list(flat)), flat.values(), strict=True)
    return any(role is Role.MOTION and (item is None or type(item) in (int, float)) for role, item in roles)


def read(lines: Lines) -> Iterator[Item]:
    items = (each if isinstance(each, Problem) else _record(*each) for each in json_values(lines))
    for first in items:
        if isinstance(first, _Record):
            break
        yield first
    else:
        return
    check_width(len(first.values), first.line)
    table = _Table(first)
    frames, items_again = table.settle(chain([first], items))
    yield frames.notice()
    for item in items_again:
        yield table.frame(item, frames) if isinstance(item, _Record) else item


def _record(line: int, value: object) -> _Record | Entry | Problem:
    if not isinstance(value, dict):
        return _Record(line, value if isinstance(value, list) else [value], {})
    fields = {key.strip().lower(): field for key, field in value.items()}
    if "control" in fields and isinstance(fields["control"], str):
        return Entry(line, fields)
    values = fields.get("values", value)
    if isinstance(fields.get("time", fields.get("timestamp")), list):
        return Problem(
            line, 'this holds a list of times; write one frame a line, as {"time": 0.1, "values": [1, 2]}'
        )
    if isinstance(values, dict):
        return _Record(line, _flattened(values), fields)
    return _Record(line, values if isinstance(values, list) else [values], fields)


def _flattened(values: dict[str, Any]) -> dict[str, Any]:
    """{"acc": [1, 2]} as {"acc_1": 1, "acc_2": 2}."""
    if {dict, list}.isdisjoint(map(type, values.values())):
        return values
    flat: dict[str, Any] = {}
    for name, value in values.items():
        if isinstance(value, dict | list):
            parts = value.items() if isinstance(value, dict) else enumerate(value, 1)
            flat.update((f"{name}_{part}", item) for part, item in parts)
        else:
            flat[name] = value
    return flat


class _Table:
    """Lays records out as rows like the first: its values, then any times that stand beside "values"."""

    def __init__(self, first: _Record) -> None:
        self._first = first
        self._named = isinstance(first.values, dict)
        self._names = list(first.values) if self._named else [""] * len(first.values)
        self._wrapped = "values" in first.fields
        keys = list(first.fields) * self._wrapped
        times = [key for key, role in zip(keys, column_roles(keys), strict=True) if role is Role.TIME]
        self._beside = ["time"] if "time" in times or (self._wrapped and not times) else times
        self._channels: set[str] = set()

    def settle(self, items: Iterator[_Record | Entry | Problem]) -> tuple[Frames, Iterator[Any]]:
        names, first, width = self._names + self._beside, self._first, len(self._names)
        if self._beside == ["time"]:
            sample = [[str(cell) for cell in self._cells(first) or ()]]
        else:
            sample, items = hold_back(items, self._cells, names)
        if not self._wrapped:
            columns, clock = settle(names, sample)
        else:
            # Whoever writes "values" has kept the clock out of them.
            columns = [Column(f"value {index + 1}") for index in range(width)]
            if self._named:
                columns = settle(self._names, [row[:width] for row in sample[:1]])[0]
            columns += [Column(key, Role.TIME.value) for key in self._beside]
            clock = self._timing_beside([[row[index] for row in sample] for index in range(len(names))])
        self._channels = {name for name, column in zip(names, columns, strict=True) if not column.left_out}
        return Frames("JSON", first.line, columns, clock, named=self._named), items

    def frame(self, record: _Record, frames: Frames) -> Entry | Problem:
        cells = self._cells(record)
        if cells is None or (self._named and self._odd_keys(record.values)):
            odd = self._odd_keys(record.values) if self._named else []
            differing = f", differing at {short_repr(odd[0])}" if odd else ""
            return Problem(
                record.line,
                f"the first frame has {len(self._names):,} values and this one has {len(record.values):,}"
                f"{differing}; write every frame like the first, with null for a value that is missing",
            )
        frame = frames.frame(record.line, cells)
        if isinstance(frame, Entry) and ("ref" in record.fields or "seq" in record.fields):
            passed: dict[str, Any] = {
                key: record.fields[key] for key in ("ref", "seq") if key in record.fields
            }
            return Entry(record.line, {**frame.message, **passed})
        return frame

    def _timing_beside(self, cells: list[list[str]]) -> timing.Timing:
        width = len(self._names)
        if self._beside != ["time"]:
            roles = [Role.MOTION] * width + [Role.TIME] * len(self._beside)
            return choose_timing(self._names + self._beside, roles, cells, None)
        # "time" beside "values" is streamseg's own form, and is in seconds unless it plainly cannot be.
        first = cells[width][0]
        if ":" in first or (timing.epoch_unit(positive(first) or 0) or 1) > 1:
            return timing.by_clock("time", width, [first]) or timing.Timing("no times")
        description = (
            "time from 'time' in seconds" if "time" in self._first.fields else "no time in the first frame"
        )
        return timing.Timing(description, width, float)

    def _cells(self, record: _Record | Entry | Problem) -> list[Any] | None:
        if not isinstance(record, _Record) or isinstance(record.values, dict) != self._named:
            return None
        values = record.values
        cells = [*map(values.get, self._names)] if isinstance(values, dict) else values
        return [*cells, *map(record.fields.get, self._beside)] if len(cells) == len(self._names) else None

    def _odd_keys(self, values: list[Any] | dict[str, Any]) -> list[str]:
        """The channels that a record lacks or adds. Labels and the like may come and go."""
        if not isinstance(values, dict) or list(values) == self._names:
            return []
        added = [key for key in values.keys() - self._names if type(values[key]) in (int, float)]
        motion = [key for key, role in zip(added, column_roles(added), strict=True) if role is Role.MOTION]
        return sorted([*self._channels - values.keys(), *motion])
