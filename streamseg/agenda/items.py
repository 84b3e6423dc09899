"""A meeting's planned items, in order. `docs/chapters.md` says what may be typed."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from itertools import islice
from reprlib import repr as short_repr
from typing import Any

from streamseg.agenda.item import MAX_ITEMS, MAX_SIZE, AgendaItem
from streamseg.agenda.parsing.fields import item_of
from streamseg.errors import SettingsError

__all__ = ["OFF_AGENDA", "Agenda", "AgendaItem"]

OFF_AGENDA = 0


@dataclass(frozen=True, init=False)
class Agenda:
    """Events number its items from 1. A string item is a title, and is not parsed.

    >>> Agenda(["Roof", {"title": "Budget", "minutes": 10}]).items[1]
    AgendaItem(title='Budget', notes='', minutes=10.0)
    """

    items: tuple[AgendaItem, ...]

    def __init__(self, items: Iterable[AgendaItem | str | Mapping[str, Any]]) -> None:
        if isinstance(items, str | bytes | Mapping | Set) or not isinstance(items, Iterable):
            advice = "; Agenda.parse reads a text" * isinstance(items, str)
            raise SettingsError(f"an agenda takes a list of items, not {short_repr(items)}{advice}")
        given = list(islice(items, MAX_ITEMS + 1))
        if not given:
            raise SettingsError("the agenda has no items; give at least one")
        if len(given) > MAX_ITEMS:
            raise SettingsError(f"the agenda has more than {MAX_ITEMS} items; make the lesser ones notes")
        checked = tuple(_as_item(number, item) for number, item in enumerate(given, 1))
        if sum(len(item.title) + len(item.notes) for item in checked) > MAX_SIZE:
            raise SettingsError(f"the agenda has more than {MAX_SIZE:,} characters; shorten the notes")
        object.__setattr__(self, "items", checked)

    @classmethod
    def parse(cls, text: str) -> "Agenda":
        """Read a list as people type or paste it. A `SettingsError` names the line that is unclear.

        >>> Agenda.parse("Agenda\\n1. Roof (10 min)\\n   - gutters, tiles\\n2. 2027 budget").items[0]
        AgendaItem(title='Roof', notes='gutters, tiles', minutes=10.0)
        """
        # Loading the parser would slow every start-up.
        from streamseg.agenda.parsing.parser import parse

        return cls(parse(text).items)


def _as_item(number: int, item: object) -> AgendaItem:
    try:
        match item:
            case AgendaItem():
                return item
            case str():
                return AgendaItem(item)
            case Mapping():
                return item_of(item)
        raise SettingsError(f'expected a title or {{"title": ...}}, not {short_repr(item)}')
    except SettingsError as error:
        raise SettingsError(f"item {number}: {error}") from None
