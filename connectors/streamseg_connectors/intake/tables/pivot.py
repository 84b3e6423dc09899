"""Long tables, which have a row for each marker or sensor and moment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from streamseg.column_roles import names_source
from streamseg.records import MAX_VALUES
from streamseg_connectors.intake.tables.cells import is_missing, is_number, is_time


def key_columns(names: Sequence[str], cells: Sequence[Sequence[str]], moments: Sequence[str]) -> list[int]:
    """The columns that say whose readings a row holds; none unless the rows take turns.

    `cells` are the first of each column, and `moments` those of the clock or the frame counter, if any.
    """
    named = [place for place, name in enumerate(names) if names_source(name) and _are_keys(cells[place])]
    if any(_take_turns(cells[place]) for place in named):
        return [place for place in named if 3 * len(set(cells[place])) <= 2 * len(cells[place])]
    # Under another name, words must also come once in each moment.
    return [
        place
        for place, column in enumerate(cells)
        if not any(is_number(cell) or is_time(cell) for cell in column)
        and _take_turns(column)
        and 0 < 2 * len(set(moments)) <= len(moments) == len(set(zip(moments, column, strict=False)))
    ][:1]


def _are_keys(cells: Sequence[str]) -> bool:
    return not any(
        is_missing(cell) or (is_number(cell) and not cell.removesuffix(".0").isdigit()) for cell in cells
    )


def _take_turns(cells: Sequence[str]) -> bool:
    """A reading that only flickers does not come round in order, as ids do."""
    steps = list(pairwise(cells))
    changes = [(early, late) for early, late in steps if early != late]
    if 2 * len(changes) <= len(steps) or 3 * len(set(cells)) > 2 * len(cells):
        return False
    return not is_number(cells[0]) or (
        len(changes) == len(steps) and len(set(steps)) <= 1.2 * len(set(cells))
    )


@dataclass
class Pivot:
    """Gathers rows into a frame, until a row comes whose channels the frame has already."""

    values: dict[str, float] = field(default_factory=dict)
    time: float | None = None

    def add(self, key: str, values: Iterable[tuple[str, float]], time: float | None) -> "Pivot | None":
        """The frame that this row completes.

        >>> pivot = Pivot()
        >>> [pivot.add(key, [("x", 1.0)], 0.5) for key in ("wrist", "ankle", "wrist")]
        [None, None, Pivot(values={'wrist.x': 1.0, 'ankle.x': 1.0}, time=0.5)]
        """
        row = {f"{key}.{name}": value for name, value in values}
        is_full = len(self.values) + len(row) > MAX_VALUES or not self.values.keys().isdisjoint(row)
        whole = self.flush() if is_full else None
        if self.time is None:
            self.time = time
        self.values |= row
        return whole

    def flush(self) -> "Pivot | None":
        whole, self.values, self.time = Pivot(self.values, self.time), {}, None
        return whole if whole.values else None
