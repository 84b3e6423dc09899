"""An operator's hints on how a device writes its frames."""

from dataclasses import dataclass
from reprlib import repr as short_repr

from streamseg import SettingsError
from streamseg.records import MAX_NAME_CHARACTERS, MAX_VALUES

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}
MAX_JOIN_WAIT = 600


@dataclass(frozen=True)
class Layout:
    """`columns` names the cells of bare arrays and lines. `time_field` is the clock, in `time_unit`."""

    columns: tuple[str, ...] = ()
    time_field: str | None = None
    time_unit: str | None = None
    # The seconds for which joined sensors wait for each other.
    join_wait: float = 5.0

    def __post_init__(self) -> None:
        columns, field, unit = self.columns, self.time_field, self.time_unit
        if not (isinstance(columns, list | tuple) and all(map(_is_name, columns))):
            raise SettingsError(
                f'columns must be a list of names, such as ["time", "thumb"], not {short_repr(columns)}'
            )
        if not len(columns) == len(set(columns)) <= MAX_VALUES:
            raise SettingsError(f"columns must all have different names, and be at most {MAX_VALUES:,}")
        if field is not None and not _is_name(field):
            raise SettingsError(f'time_field must be a name, such as "ts", not {short_repr(field)}')
        if unit not in (None, *PER_SECOND):
            raise SettingsError(f'time_unit must be "s", "ms", "us" or "ns", not {short_repr(unit)}')
        if type(self.join_wait) not in (int, float) or not 0 < self.join_wait <= MAX_JOIN_WAIT:
            raise SettingsError('join_wait must be a time above 0 and up to 10m, such as "5s"')
        object.__setattr__(self, "columns", tuple(columns))


def _is_name(name: object) -> bool:
    return isinstance(name, str) and bool(name.strip()) and len(name) <= MAX_NAME_CHARACTERS
