"""A settled choice of channels and clock as plain data. The keys and the kinds are a stored format."""

from dataclasses import asdict
from typing import Any

from streamseg_connectors.intake.tables.clocks import RiseCheck, Scaled, Unwrapped, Written
from streamseg_connectors.intake.tables.columns import Column, RowReader
from streamseg_connectors.intake.tables.timing import Timing

_CLOCKS: dict[str, type[Any]] = {"scaled": Scaled, "unwrapped": Unwrapped, "written": Written}
_KINDS = {clock: kind for kind, clock in _CLOCKS.items()}


def saved_reader(reader: RowReader) -> dict[str, Any]:
    _, column, seconds, rise_check, _ = reader.timing
    return {
        "columns": list(map(list, reader.columns)),
        "decimal_comma": reader.decimal_comma,
        "time_column": column,
        "clock": [_KINDS[type(seconds)], dict(vars(seconds))] if seconds else None,
        "watch": asdict(rise_check) if rise_check else None,
    }


def restored_reader(saved: dict[str, Any], named: bool) -> RowReader:
    clock, rise_check = saved["clock"], saved["watch"]
    seconds = _CLOCKS[clock[0]](**clock[1]) if clock else None
    timing = Timing("", saved["time_column"], seconds, RiseCheck(**rise_check) if rise_check else None)
    reader = RowReader([Column(*column) for column in saved["columns"]], timing, named=named)
    reader.decimal_comma = saved["decimal_comma"]
    return reader
