"""Settles from a table's names and first rows which columns are motion, and which gives the time."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, pairwise
from statistics import median
from typing import Any, NamedTuple, TypeAlias, TypeVar

from streamseg_connectors.intake.detection.column_roles import Role, column_roles
from streamseg_connectors.intake.tables import timing
from streamseg_connectors.intake.tables.cells import CLOCK_TIME, is_missing, is_time, is_word
from streamseg_connectors.intake.tables.clocks import Watch
from streamseg_connectors.intake.tables.columns import WORDS, Column, with_fallback
from streamseg_connectors.intake.tables.timing import Timing, numbers_in, step_of

FIRST_ROWS = 8
# A slow movement rises too, so a column with no telling name is watched for longer.
RISING_ROWS = 64
# Enough for stamps in whole seconds to change twice at 2 kHz.
MAX_HELD_ROWS = 4096
MAX_HELD_CELLS = 1_000_000
LEADING_COLUMNS = 4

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
    sample = list(map(as_text, rows))
    if clocks := _clocks(column_roles(names), hint):
        distinct = max(len({row[index] for row in sample if not is_missing(row[index])}) for index in clocks)
        return not 0 < distinct < 3
    return len(sample) >= RISING_ROWS or not _never_falls(numbers_in([row[0] for row in sample]))


def settle(
    names: Sequence[str], sample: Sample, rate: float | None = None, hint: ClockHint = NO_HINT
) -> tuple[list[Column], Timing]:
    """Give each column its use. A column's name may be empty, and all are where there is no header."""
    cells = [[row[index] for row in sample] for index in range(len(names))]
    has_header = any(names)
    roles = column_roles(names) if has_header else [Role.MOTION] * len(names)
    labels = [name or f"column {index + 1}" for index, name in enumerate(names)]
    for index, name in enumerate(names):
        # These are also the names of a finger and of readings.
        if name.lower() in ("index", "count", "sample") and not _never_falls(numbers_in(cells[index])):
            roles[index] = Role.MOTION
        if any(map(CLOCK_TIME.fullmatch, cells[index][:1])) or index == hint.column:
            roles[index] = Role.TIME
    guessed = [] if Role.TIME in roles else _guess_clocks(names, cells, roles)
    columns = [
        Column(label, _why_left_out(role, column, nameless=has_header and not name))
        for name, label, role, column in zip(names, labels, roles, cells, strict=True)
    ]
    chosen = choose_timing(labels, roles, cells, rate, hint)
    for index, role in enumerate(roles):
        if role is Role.TIME and chosen.column != index and step_of(numbers_in(cells[index]) or [0]) == 1:
            columns[index] = Column(labels[index], "steps by 1, so a counter; if it is a time, name its unit")
    for index in guessed:
        columns[index] = Column(labels[index], f"rises steadily, so a {roles[index].value}")
        if chosen.column == index:
            chosen = chosen._replace(description=f"{chosen.description}, as it rises steadily", watch=Watch())
    return with_fallback(columns), chosen


def choose_timing(
    names: Sequence[str],
    roles: Sequence[Role],
    cells: Sequence[Sequence[str]],
    rate: float | None,
    hint: ClockHint = NO_HINT,
) -> Timing:
    """`cells` are the first of each column."""
    candidates = sorted(_clocks(roles, hint), key=lambda index: -len(set(cells[index])))
    clocks = (timing.by_clock(names[index], index, cells[index], hint.per_second) for index in candidates)
    clock = next(filter(None, clocks), None)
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


def _why_left_out(role: Role, cells: Sequence[str], nameless: bool) -> str:
    if role is not Role.MOTION:
        return str(role.value)
    filled = [cell for cell in cells[:RISING_ROWS] if not is_missing(cell)]
    if 2 * sum(map(is_word, filled)) > len(filled):
        return "date" if is_time(filled[0]) else WORDS
    return "empty" if nameless and not filled else ""


def _guess_clocks(names: Sequence[str], cells: Sequence[Sequence[str]], roles: list[Role]) -> list[int]:
    """Change the roles of a leading clock, a leading counter or one of each, and say which they are."""
    guessed: list[int] = []
    for index in range(min(LEADING_COLUMNS, len(names) - 1)):
        values = numbers_in(cells[index])
        if not names[index] and len(set(values)) < 2:
            continue  # An id or a label may come first.
        role = Role.COUNTER if step_of(values) == 1 and not timing.epoch_unit(values[0]) else Role.TIME
        if roles[index] is not Role.MOTION and (names[index] or role is Role.COUNTER):
            continue
        if role in roles[:index] or not _rises_steadily(values, named=bool(names[index])):
            break
        roles[index] = role
        guessed.append(index)
    return guessed


def _never_falls(values: Sequence[float]) -> bool:
    return all(early <= late for early, late in pairwise(values))


def _rises_steadily(values: Sequence[float], named: bool) -> bool:
    """A column that has a name of its own must rise like a ruler. One without may jitter and drop frames."""
    if len(values) < (RISING_ROWS if named else 3) or not _never_falls(values) or values[0] == values[-1]:
        return False
    if timing.epoch_unit(values[0]):
        return True
    steps = [late - early for early, late in pairwise(values)]
    usual = step_of(values)
    if named:
        return all(math.isclose(step, usual, rel_tol=0.02) for step in steps)
    if 0 in steps and values[0] != 0:
        return False
    # A movement gathers or loses speed, where a clock keeps its pace. Gaps are no part of the pace.
    steps = [step for step in steps if step < 1.9 * median(filter(None, steps))]
    half = len(steps) // 2
    early, late = sum(steps[:half]), sum(steps[len(steps) - half :])
    jitter = 4 * (max(steps) - min(steps)) + 1e-6 * early
    return len(steps) >= 0.75 * (len(values) - 1) and abs(early - late) <= min(0.1 * early, jitter)
