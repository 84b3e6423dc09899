"""What a meeting means to take up, in order. `docs/agenda.md` says what may be typed."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from itertools import islice
from numbers import Real
from reprlib import repr as short_repr
from typing import Any

from streamseg.errors import SettingsError

# The filter keeps a number for each pair of items.
MAX_ITEMS = 200
OFF_AGENDA = 0
# Characters: of a title, of one item's notes, and of all of them together.
MAX_TITLE, MAX_NOTES, MAX_SIZE = 2_000, 100_000, 250_000
MAX_MINUTES = 1_440


@dataclass(frozen=True, slots=True)
class AgendaItem:
    """The words of `title` and `notes` say what to listen for. `minutes` is the plan, for the report."""

    title: str
    notes: str = ""
    minutes: float | None = None

    def __post_init__(self) -> None:
        _check_text("the title", self.title, MAX_TITLE, "move the rest to the notes")
        _check_text("the notes", self.notes, MAX_NOTES, "keep the most telling words")
        if not self.title.strip():
            raise SettingsError("the title is empty; name the item in a few words")
        if self.minutes is not None:
            object.__setattr__(self, "minutes", _checked_minutes(self.minutes))


@dataclass(frozen=True, init=False)
class Agenda:
    """Events count its items from 1. A string is taken for a title as it stands.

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
        from streamseg.agenda.parsing.reading import read

        return read(text).agenda


def _as_item(number: int, item: object) -> AgendaItem:
    try:
        match item:
            case AgendaItem():
                return item
            case str():
                return AgendaItem(item)
            case Mapping():
                from streamseg.agenda.parsing.fields import item_of

                return item_of(item)
        raise SettingsError(f'expected a title or {{"title": ...}}, not {short_repr(item)}')
    except SettingsError as error:
        raise SettingsError(f"item {number}: {error}") from None


def _check_text(name: str, text: object, limit: int, advice: str) -> None:
    if not isinstance(text, str):
        raise SettingsError(f"{name} must be text, not {short_repr(text)}")
    if len(text) > limit:
        raise SettingsError(f"{name} may have {limit:,} characters, not {len(text):,}; {advice}")


def _checked_minutes(minutes: Any) -> float:
    is_number: bool = isinstance(minutes, Real) and not isinstance(minutes, bool)
    if not (is_number and 0 <= minutes <= MAX_MINUTES):
        raise SettingsError(f"minutes must be a number from 0 to {MAX_MINUTES:,}, not {short_repr(minutes)}")
    return float(minutes)
