"""Reads items and agendas from JSON objects, under the field names that senders are likely to use."""

from collections.abc import Mapping
from reprlib import repr as short_repr
from typing import Any

from streamseg.agenda.item import AgendaItem
from streamseg.agenda.parsing.timing import minutes_in
from streamseg.errors import SettingsError

# Beyond this, a "duration" with no unit is as likely to be seconds.
LONGEST_BARE_DURATION = 120

_TITLE = ("title", "name", "topic", "subject", "label", "text", "item")
_NOTES = ("notes", "note", "description", "details")
_MINUTES = ("minutes", "mins", "min", "duration_minutes", "duration")
_CONTENT = ("items", "text", "agenda", "topics", "list", "markdown", "content", "body", "value", "data")


def item_of(given: Mapping[Any, Any]) -> AgendaItem:
    """Other fields, such as an owner, are ignored."""
    fields = _normalised(given)
    if not (titles := [fields[name] for name in _TITLE if name in fields]):
        raise SettingsError(f'there is no "title" among {short_repr(list(given))}; give the item one')
    notes = next((fields[name] for name in _NOTES if name in fields), "")
    if isinstance(notes, list | tuple) and all(isinstance(note, str) for note in notes):
        notes = "\n".join(notes)
    name, minutes = next(((name, fields[name]) for name in _MINUTES if name in fields), ("", None))
    if name == "duration" and isinstance(minutes, int | float) and minutes > LONGEST_BARE_DURATION:
        raise SettingsError(
            f'a "duration" of {short_repr(minutes)} may be seconds; give "minutes" in its place'
        )
    return AgendaItem(titles[0], notes, minutes_in(minutes[:100]) if isinstance(minutes, str) else minutes)


def content_of(message: Mapping[Any, Any]) -> Any:
    """The text or the list in a message, or in an object inside it. None if there is neither."""
    content = _first_content(message)
    return _first_content(content) if isinstance(content, Mapping) else content


def _first_content(message: Mapping[Any, Any]) -> Any:
    """A sender with a fixed form may leave the field that it does not use empty."""
    fields = _normalised(message)
    given = [fields[name] for name in _CONTENT if name in fields]
    return next(filter(None, given), given[0] if given else None)


def _normalised(given: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(name).strip().lower(): value for name, value in given.items() if value is not None}
