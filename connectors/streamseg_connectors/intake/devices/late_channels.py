"""The channels that a recording's first frame did not name. Its table has no column for them."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from streamseg import RecordError
from streamseg.column_roles import Role, column_roles
from streamseg.records import MAX_NAME_CHARACTERS, MAX_USED, MAX_VALUES
from streamseg_connectors.intake.naming import few
from streamseg_connectors.intake.tables.cells import is_missing, is_number
from streamseg_connectors.intake.tables.columns import number_in

# What firmware adds to a frame now and then.
_DIAGNOSTIC = re.compile(r"(?:debug|diag(?:nostics?)?|meta(?:data)?|sys(?:tem)?)(?:_|$)", re.IGNORECASE)


def late_values(values: Mapping[str, Any], names: list[str], known: Collection[str]) -> dict[str, float]:
    """The readings of the channels that are not among `names`. Labels and the like may come and go."""
    first = frozenset(names)
    extra = {name: cell for name, cell in values.items() if name not in first and not is_missing(cell)}
    if len(extra) > MAX_VALUES:
        raise RecordError(f"a frame has over {MAX_VALUES:,} values; send fewer channels")
    has_fingers = any(name.lower() == "index" for name in extra) and _has_fingers([*values, *names])
    return {
        name: number_in(cell, name, False)
        for name, cell in extra.items()
        if name in known or (is_number(str(cell)) and _is_channel(name, has_fingers))
    }


def remember(known: dict[str, None], late: Iterable[str]) -> None:
    """Note late channels in `known`, which forgets the oldest beyond the most that a recording can use."""
    known.update(dict.fromkeys(late))
    while len(known) > MAX_USED:
        del known[next(iter(known))]


def check_lists(parts: Mapping[str, Any], paths: Collection[str]) -> None:
    """`paths` lead to the first frame's values. A longer list does not say which of its values is new."""
    for path, length in _lists("", parts.items()):
        if length and f"{path}_1" in paths and f"{path}_{length}" not in paths:
            raise RecordError(
                f"{few([path])} is longer than in the first frame; keep its length, and write null for a "
                "value that is missing, or else give each value a name"
            )


def _lists(prefix: str, parts: Iterable[tuple[object, Any]]) -> Iterator[tuple[str, int]]:
    for key, value in parts:
        if len(path := f"{prefix}{key}") > MAX_NAME_CHARACTERS:
            continue
        if isinstance(value, list):
            # A second hand or body comes as a whole, so only a list of plain values is in doubt.
            if not (value and isinstance(value[0], dict | list)):
                yield path, len(value)
            yield from _lists(f"{path}_", enumerate(value, 1))
        elif isinstance(value, dict):
            yield from _lists(f"{path}_", value.items())


def _has_fingers(names: list[str]) -> bool:
    return column_roles([*(name for name in names if name.lower() != "index"), "index"])[-1] is Role.MOTION


@lru_cache(MAX_VALUES)
def _is_channel(name: str, has_fingers: bool) -> bool:
    """A name's role depends on its neighbours, for which one stands in."""
    if len(name) > MAX_NAME_CHARACTERS or _DIAGNOSTIC.match(name):
        return False
    return column_roles(["thumb" if has_fingers else "x", name])[1] is Role.MOTION
