"""A row of units under a row of names."""

import re
from collections.abc import Sequence

from streamseg.column_roles import Role, column_roles

_UNIT = re.compile(
    r"[(\[].*[)\]]|(?:[mµμunck]?(?:[smgvtn]|sec)|(?:milli|micro|nano)?seconds|deg(?:rees?)?|°c?|rad|dps|hz|%|-+"
    r"|units?|a\.?u\.?|counts?|gauss)(?:[/*.·].{1,6})?",
    re.IGNORECASE,
)


def are_units(names: Sequence[str]) -> bool:
    filled = [name for name in names if name]
    return 2 * sum(bool(_UNIT.fullmatch(name)) for name in filled) > len(filled)


def with_time_units(names: Sequence[str], units: Sequence[str]) -> list[str]:
    """
    >>> with_time_units(["time", "bend"], ["[ms]", "deg"])
    ['time (ms)', 'bend']
    """
    timed = [role is Role.TIME for role in column_roles(names)]
    stated = list(names)
    for index, unit in enumerate(units[: len(names)]):
        if timed[index] and (bare := unit.strip("()[]-")):
            stated[index] += f" ({bare})"
    return stated
