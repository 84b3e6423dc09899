"""Runs the stages that turn typed text or JSON into items."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from reprlib import repr as short_repr
from typing import Any, NamedTuple

from streamseg.agenda.item import MAX_ITEMS, MAX_TEXT, AgendaItem
from streamseg.agenda.parsing.bare_numbers import add_colons, take_bracketed_minutes
from streamseg.agenda.parsing.drafts import drafts_of
from streamseg.agenda.parsing.fields import content_of
from streamseg.agenda.parsing.lines import Draft, Line, LineError
from streamseg.agenda.parsing.markers import mark
from streamseg.agenda.parsing.markup import lines_of
from streamseg.agenda.parsing.preamble import list_lines
from streamseg.agenda.parsing.table import Table, drafts_in, table_in
from streamseg.agenda.parsing.timing import minutes_between
from streamseg.errors import SettingsError

# Not "[ ] Roof", "[10 min] Roof" or "{Bosun} Roof".
_JSON = re.compile(r"""\{\s*["'}]|\[\s*["'{]|\[\s*\]$""")
_AROUND_JSON = re.compile(r"^(?://|```).*", re.MULTILINE)
_YAML_KEY = re.compile("(?:title|name): ")


class Parsed(NamedTuple):
    """`items` are `AgendaItem`s if the text was typed, and still unchecked values if it was JSON."""

    items: Sequence[Any]
    passed_over: Sequence[Line] = ()


def parse(text: str) -> Parsed:
    if not isinstance(text, str):
        raise SettingsError(f"an agenda's text must be a string, not {short_repr(text)}")
    if len(text) > MAX_TEXT:
        raise SettingsError(f"the agenda has more than {MAX_TEXT:,} characters; give only the list of items")
    bare = _AROUND_JSON.sub("", text.replace("\ufeff", ""))
    return _from_json(bare) if _JSON.match(bare.strip()) else _from_text(text)


def parse_content(content: object) -> Parsed:
    """Parse the text or the list that `content_of` found in a message."""
    if isinstance(content, str):
        return parse(content)
    if isinstance(content, list):
        return Parsed(content)
    raise SettingsError('there is no agenda in this; give "text", as typed, or a list of "items"')


def _from_json(text: str) -> Parsed:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        cause = f"not valid JSON at column {error.colno} ({error.msg.removesuffix(' at')})"
        raise LineError(error.lineno, f"{cause}; mend it, or write one item a line") from None
    except (ValueError, RecursionError):
        raise SettingsError("the JSON is nested too deeply, or has too long a number") from None
    content = content_of(value) if isinstance(value, dict) else value
    if not isinstance(content, str):
        return parse_content(content)
    try:
        return _from_text(content)
    except LineError as error:
        raise SettingsError(f'in its "text", {error}') from None


def _from_text(text: str) -> Parsed:
    lines = lines_of(text)
    add_colons(lines)
    mark(lines)
    drafts, others = _drafts(lines)
    if not drafts:
        raise SettingsError(
            "the agenda has no items; write one a line, after a blank line if there is a heading"
        )
    if all(_YAML_KEY.match(draft.title) for draft in drafts):
        raise LineError(drafts[0].line.number, 'this looks like YAML; write "Roof (10 min)" a line, or JSON')
    if len(drafts) > MAX_ITEMS:
        cause = f"an agenda may have {MAX_ITEMS} items; indent the lesser ones, which makes them notes"
        raise LineError(drafts[MAX_ITEMS].line.number, cause)
    take_bracketed_minutes(drafts)
    for draft, following in pairwise(drafts):
        if draft.minutes is None and draft.start is not None and following.start is not None:
            draft.minutes = minutes_between(draft.start, following.start)
    return Parsed(list(map(_item, drafts)), sorted(others, key=lambda line: line.number))


def _drafts(lines: list[Line]) -> tuple[list[Draft], list[Line]]:
    """The items, and the lines that are passed over."""
    listed = list_lines(lines)
    table = table_in(lines)
    if table and table.rows and not _is_within_a_list(table, listed):
        (drafts, others), used = drafts_in(table), table.lines
    else:
        (drafts, others), used = drafts_of(listed) if listed else ([], []), set(listed)
    return drafts, others + [line for line in lines if line not in used]


def _is_within_a_list(table: Table, listed: list[Line]) -> bool:
    """Whether the table is only one item's notes. Above CSV rows, "#" begins a comment, not a heading."""
    is_markdown = "|" in table.rows[0].line.typed
    outside = (line for line in listed if line not in table.lines)
    levels = Counter(line.level for line in outside if line.style or (line.heading and is_markdown))
    return max(levels.values(), default=0) > 1


def _item(draft: Draft) -> AgendaItem:
    try:
        return AgendaItem(draft.title, "\n".join(draft.notes), draft.minutes)
    except SettingsError as error:
        raise LineError(draft.line.number, str(error)) from None
