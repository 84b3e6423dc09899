"""Settles from a table's names and first rows which columns are motion, and which gives the time."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple, TypeAlias, TypeVar

from streamseg.column_roles import Role, column_roles, is_measured, names_source
from streamseg.units import step_of
from streamseg_connectors.intake.detection.clock_columns import (
    RISING_ROWS,
    clock_parts,
    guess_clocks,
    may_be_clock,
    never_falls,
)
from streamseg_connectors.intake.tables import timing
from streamseg_connectors.intake.tables.cells import (
    CLOCK_TIME,
    is_missing,
    is_number,
    is_time,
    is_word,
    number,
)
from streamseg_connectors.intake.tables.clocks import RiseCheck, Scaled
from streamseg_connectors.intake.tables.columns import SPEECH, WORDS, Column, with_fallback
from streamseg_connectors.intake.tables.pivot import key_columns
from streamseg_connectors.intake.tables.timing import Timing, numbers_in

FIRST_ROWS = 8
# Enough for stamps in whole seconds to change twice at 2 kHz.
MAX_HELD_ROWS = 4096
MAX_HELD_CELLS = 1_000_000

Item = TypeVar("Item")
Sample: TypeAlias = list[list[str]]  # rows of stripped cells


class ClockHint(NamedTuple):
    """What the user has said of the clock, which overrules what names and numbers suggest."""

    column: int | None = None
    per_second: float | None = None


NO_HINT = ClockHint()


def hold_back(
    items: Iterator[Item], cells_of: Callable[[Item], Sequence[Any] | None], names: Sequence[str]
) -> tuple[Sample, Iterator[Item]]:
    """The first good rows, and all the items again. `names` are empty where there is no header."""
    held: list[Item] = []
    sample: Sample = []
    for item in items:
        held.append(item)
        if cells := cells_of(item):
            sample.append(as_text(cells))
            if is_enough(sample, names):
                break
        if len(held) >= MAX_HELD_ROWS:
            break
    return sample, chain(held, items)


def as_text(cells: Sequence[Any]) -> list[str]:
    return [str(cell).strip() for cell in cells]


def is_enough(rows: Sequence[Sequence[Any]], names: Sequence[str], hint: ClockHint = NO_HINT) -> bool:
    """Whether these first rows settle the table. They are looked at only when their number has doubled."""
    if len(rows) < FIRST_ROWS or len(rows).bit_count() > 1:
        return False
    if len(rows) >= MAX_HELD_ROWS or 2 * len(rows) * len(names) > MAX_HELD_CELLS:
        return True
    cells, roles = list(zip(*map(as_text, rows), strict=False)), column_roles(names) if any(names) else []
    clocks = _clocks(roles, hint)
    if clocks and 0 < max(len({cell for cell in cells[at] if not is_missing(cell)}) for at in clocks) < 3:
        return False
    # A long table shows itself only once its first row's marker or sensor has come round again.
    is_first_moment = any(role is Role.COUNTER and len(set(cells[at])) < 3 for at, role in enumerate(roles))
    for name, column in zip(names, cells, strict=False):
        may_wait = is_first_moment or (len(rows) < RISING_ROWS and not is_number(column[0]))
        if may_wait and names_source(name) and 3 * len(set(column)) > 2 * len(column):
            return False
    if len(rows) >= RISING_ROWS:
        return True
    channels = (
        column
        for at, column in enumerate(cells)
        if at not in clocks and (not roles or roles[at] is Role.MOTION)
    )
    return bool(clocks or not never_falls(numbers_in(cells[0]))) and not any(map(may_be_clock, channels))


def settle(
    names: Sequence[str], sample: Sample, rate: float | None = None, hint: ClockHint = NO_HINT
) -> tuple[list[Column], Timing]:
    """Give each column its use. A column's name may be empty, and all are where there is no header."""
    cells = [[row[index] for row in sample] for index in range(len(names))]
    has_header = any(names)
    labels = [name or f"column {index + 1}" for index, name in enumerate(names)]
    roles = _roles_by_name(names, cells, hint)
    parts = {} if hint.column is not None else clock_parts(names, cells)
    for index in parts:
        roles[index] = Role.DATE
    moments = next((cells[at] for at, role in enumerate(roles) if role in (Role.TIME, Role.COUNTER)), [])
    if keys := key_columns(names, cells, moments) if has_header else []:
        # The clock keeps its pace from frame to frame, and not from row to row.
        cells = [
            [cell for cell, key in zip(column, cells[keys[-1]], strict=True) if key == cells[keys[-1]][0]]
            for column in cells
        ]
    for index in keys:
        roles[index] = Role.KEY
    guessed = {} if parts and Role.TIME not in roles else guess_clocks(names, cells, roles)
    roles = [guessed.get(index, role) for index, role in enumerate(roles)]
    columns = [
        Column(label, _why_left_out(role, column, nameless=has_header and not name))
        for name, label, role, column in zip(names, labels, roles, cells, strict=True)
    ]
    chosen = choose_timing(labels, roles, cells, rate, hint)
    if parts and chosen.column is None:
        first = sum(number(cells[index][0]) * seconds for index, seconds in parts.items())
        chosen = Timing(
            f"time from {labels[min(parts)]!r} to {labels[max(parts)]!r}", max(parts), Scaled(1, first)
        )
        for index, seconds in parts.items():
            columns[index] = Column(labels[index], Role.TIME.value, seconds)
    for index, role in enumerate(roles):
        if role is Role.TIME and chosen.column != index and step_of(numbers_in(cells[index]) or [0]) == 1:
            columns[index] = Column(labels[index], "steps by 1, so a counter; if it is a time, name its unit")
    for index, role in guessed.items():
        what = "counter" if role is Role.COUNTER else "clock"
        columns[index] = Column(labels[index], f"rises steadily, so a {what}")
        if chosen.column == index:
            chosen = chosen._replace(
                description=f"{chosen.description}, as it rises steadily", rise_check=RiseCheck()
            )
    return with_fallback(columns), chosen


def _roles_by_name(names: Sequence[str], cells: Sequence[Sequence[str]], hint: ClockHint) -> list[Role]:
    roles = column_roles(names) if any(names) else [Role.MOTION] * len(names)
    # These are also the names of a finger and of readings.
    doubtful = [index for index, name in enumerate(names) if name.lower() in ("index", "count", "sample")]
    for index in doubtful:
        if Role.EPISODE not in roles and not never_falls(numbers_in(cells[index])):
            roles[index] = Role.MOTION
    for index, column in enumerate(cells):
        if is_measured(names[index], numbers_in(column)):
            roles[index] = Role.MOTION
        if any(map(CLOCK_TIME.fullmatch, column[:1])) or index == hint.column:
            roles[index] = Role.TIME
    return roles


def choose_timing(
    names: Sequence[str],
    roles: Sequence[Role],
    cells: Sequence[Sequence[str]],
    rate: float | None,
    hint: ClockHint = NO_HINT,
) -> Timing:
    """`cells` are the first of each column."""
    candidates = sorted(_clocks(roles, hint), key=lambda index: -len(set(cells[index])))
    clocks = (
        timing.by_clock(names[index], index, cells[index], hint.per_second, rate) for index in candidates
    )
    found = [clock for clock in clocks if clock]
    # Numbers with no unit that step by 1 are a counter, where a stated rate or another clock gives the time.
    others = (
        clock
        for clock in found
        if not (clock.open_column and step_of(numbers_in(cells[clock.column or 0])) == 1)
    )
    clock = next(others, found[0] if found and not rate else None)
    counters = (
        index
        for index, role in enumerate(roles)
        if role is Role.COUNTER or (role is Role.TIME and not clock)
        if _counts_frames(numbers_in(cells[index]))
    )
    counter = next(counters, None)
    if rate and counter is not None and (not clock or _is_only_rounded(clock, names, cells, counter, rate)):
        return timing.by_counter(names[counter], counter, rate)
    return clock or timing.by_rate(rate)


def _clocks(roles: Sequence[Role], hint: ClockHint) -> list[int]:
    if hint.column is not None:
        return [hint.column]
    return [index for index, role in enumerate(roles) if role is Role.TIME]


def _counts_frames(values: Sequence[float]) -> bool:
    """It may skip, and overflow once. A count of sub-frames keeps starting again."""
    steps = [late - early for early, late in pairwise(values)]
    return 1 in steps and sum(step <= 0 for step in steps) <= 1


def _is_only_rounded(
    clock: Timing, names: Sequence[str], cells: Sequence[Sequence[str]], counter: int, rate: float
) -> bool:
    """Whether a clock agrees with the counter and the rate, and so adds nothing but its rounding."""
    assert clock.column is not None
    assert clock.seconds
    times, counts = numbers_in(cells[clock.column]), numbers_in(cells[counter])
    # The counter of an Xsens DOT is the receiver's, and does not show dropped frames.
    if timing.XSENS_CLOCK.fullmatch(names[clock.column]) or len(times) != len(counts):
        return False
    elapsed = clock.seconds(times[-1]) - clock.seconds(times[0])
    return math.isclose(elapsed, (counts[-1] - counts[0]) / rate, rel_tol=0.2)


def _are_spoken(words: Sequence[str]) -> bool:
    """A label lasts for many rows, and has few values."""
    changes = sum(early != late for early, late in pairwise(words))
    is_plain = not any(character.isdigit() for word in words for character in word[:100])
    return is_plain and len(set(words)) >= 6 and 4 * changes >= 3 * len(words)


def _why_left_out(role: Role, cells: Sequence[str], nameless: bool) -> str:
    if role is not Role.MOTION:
        return str(role.value)
    filled = [cell for cell in cells[:RISING_ROWS] if not is_missing(cell)]
    if 2 * sum(map(is_word, filled)) > len(filled):
        return "date" if is_time(filled[0]) else SPEECH if _are_spoken(filled) else WORDS
    return "empty" if nameless and not filled else ""
