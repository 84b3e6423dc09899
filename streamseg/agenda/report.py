"""What a meeting's time went on, for the report on its agenda."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from streamseg.agenda.items import OFF_AGENDA, Agenda
from streamseg.events import ItemReport, ItemStatus

# Beyond this many stretches, the older half is summed up by item.
_MOST_STRETCHES = 400


class Stretch(NamedTuple):
    """A finished segment, in units. `item` is None if no agenda was there to tell."""

    begin: int
    end: int
    item: int | None
    seconds: float | None
    words: int

    def plus(self, other: "Stretch") -> "Stretch":
        seconds = (
            None if self.seconds is other.seconds is None else (self.seconds or 0) + (other.seconds or 0)
        )
        return self._replace(seconds=seconds, words=self.words + other.words)


class AgendaReport:
    """It is kept with no agenda too, since one may come late."""

    def __init__(self) -> None:
        self.stretches: list[Stretch] = []

    @property
    def words(self) -> int:
        return sum(stretch.words for stretch in self.stretches)

    def add(self, stretch: Stretch) -> None:
        self.stretches.append(stretch)
        if len(self.stretches) > _MOST_STRETCHES:
            older = slice(_MOST_STRETCHES // 2)
            self.stretches[older] = _by_item(self.stretches[older]).values()

    def revise(
        self, old: Agenda | None, new: Agenda | None, item_of: Callable[[int, int], int | None]
    ) -> None:
        """Time stays with a title that the new agenda has too. `item_of` places the rest, where it can."""
        numbers = {item.title: number for number, item in reversed([*enumerate(new.items if new else (), 1)])}
        kept = {number: numbers.get(item.title) for number, item in enumerate(old.items if old else (), 1)}
        if old and new and old.items == new.items[: len(old.items)]:
            kept = {number: number for number in kept}
        self.stretches = [
            each._replace(item=kept.get(each.item or OFF_AGENDA) or item_of(each.begin, each.end))
            for each in self.stretches
        ]

    def rows(self, agenda: Agenda) -> tuple[ItemReport, ...]:
        stretches = [each._replace(item=each.item or OFF_AGENDA) for each in self.stretches]
        totals, in_order = _by_item(stretches), _in_order(stretches)
        is_timed = any(each.seconds is not None for each in stretches)

        def row(number: int, title: str | None, minutes: float | None, status: ItemStatus) -> ItemReport:
            *_, seconds, words = totals.get(number, Stretch(0, 0, number, None, 0))
            return ItemReport(
                item=number,
                title=title,
                status=status,
                planned_seconds=None if minutes is None else 60.0 * minutes,
                seconds=round(seconds or 0.0, 3) if is_timed else None,
                words=words,
            )

        def status(number: int) -> ItemStatus:
            return "in_order" if number in in_order else "out_of_order" if number in totals else "skipped"

        rows = [
            row(number, item.title, item.minutes, status(number))
            for number, item in enumerate(agenda.items, 1)
        ]
        return *rows, row(OFF_AGENDA, None, None, "off_agenda")


def _by_item(stretches: Sequence[Stretch]) -> dict[int | None, Stretch]:
    """In the order in which they were first taken up."""
    totals: dict[int | None, Stretch] = {}
    for each in stretches:
        totals[each.item] = totals[each.item].plus(each) if each.item in totals else each
    return totals


def _in_order(stretches: Sequence[Stretch]) -> tuple[int, ...]:
    """The most items that were taken up in rising order. Of two such rows, the one with more talk."""
    rows: dict[int, tuple[int, int, tuple[int, ...]]] = {OFF_AGENDA: (0, 0, ())}
    for _, _, item, _, words in stretches:
        if item:
            count, talk, row = max(best for last, best in rows.items() if last < item)
            rows[item] = max(rows.get(item, rows[OFF_AGENDA]), (count + 1, talk + words, (*row, item)))
    return max(rows.values())[2]
