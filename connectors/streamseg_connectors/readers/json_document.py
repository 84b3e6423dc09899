"""One JSON document: Whisper's "segments", Google Meet's entries, an array, or a single message."""

import json
import re
from collections.abc import Iterable, Iterator
from reprlib import repr as short_repr
from typing import Any

from streamseg_connectors.intake.controls import has_control
from streamseg_connectors.intake.feeds import error_in, is_feed_message, is_list_of_records
from streamseg_connectors.intake.times import Clock
from streamseg_connectors.readers.entries import Entry, Problem, UnreadableError
from streamseg_connectors.readers.json_messages import FIELDS, as_entry, why_invalid
from streamseg_connectors.readers.lines import MAX_CHARACTERS, Line

_STRING_OR_BRACE = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[{}]')
_LISTS = ("segments", "transcriptentries", "transcript_entries")
_MEET_FIELDS: dict[object, str] = {
    "participant": "speaker",
    "startTime": "start",
    "start_time": "start",
    "endTime": "end",
    "end_time": "end",
}


def utterances_in(document: object) -> list[Any] | None:
    """The document's list of utterances, if it has one."""
    if not isinstance(document, dict) or has_control(document):
        return document if isinstance(document, list) else None
    if is_feed_message(document) and not is_list_of_records(document):
        return None
    items = next((value for key, value in document.items() if key.lower() in _LISTS), None)
    return items if isinstance(items, list) and (items or not document.get("text")) else None


def _is_one_message(document: dict[str, Any]) -> bool:
    fields = {key.strip().lower(): value for key, value in document.items()}
    is_record = fields.keys() <= FIELDS or isinstance(fields.get("text"), str)
    return is_record or is_feed_message(document) or has_control(document) or bool(error_in(document))


def read(lines: Iterable[Line]) -> Iterator[Entry | Problem]:
    text = _gather(lines)
    first_line = text.count("\n", 0, len(text) - len(text.lstrip())) + 1
    opening_lines = _opening_lines(text)
    line_of: dict[int, int] = {}

    def note_line(value: dict[str, Any]) -> dict[str, Any]:
        line_of[id(value)] = next(opening_lines)
        return value

    try:
        document = json.loads(text, object_hook=note_line)
    except (ValueError, RecursionError) as error:
        raise UnreadableError(
            f"{why_invalid(error)}; give one whole JSON document, or one object a line",
            getattr(error, "lineno", first_line),
        ) from None
    if (items := utterances_in(document)) is None:
        if not _is_one_message(document):
            raise UnreadableError(
                f'the JSON document is no transcript that streamseg knows: it has no "segments" list, no '
                f'"text" and no single list of speech, only {short_repr(list(document))}; '
                "give the recogniser's whole result, "
                "or export WebVTT or SRT",
                first_line,
            )
        items = [document]
    clock = Clock()
    for item in items:
        line = line_of[id(item)] if isinstance(item, dict) else first_line
        entry = as_entry(line, _as_message(item), clock)
        if (
            isinstance(entry, Entry)
            and isinstance(speech := entry.message.get("text"), str)
            and not has_control(entry.message)
        ):
            entry = Entry(line, {**entry.message, "text": speech.strip()})  # Whisper begins with a space.
        yield entry


def _as_message(item: object) -> object:
    match item:
        case str():
            return {"text": item}
        case {"name": str(name), **fields} if name.startswith("conferenceRecords/"):
            # Protobuf leaves out an empty text.
            return {"text": ""} | {_MEET_FIELDS.get(key, str(key)): value for key, value in fields.items()}
    return item


def _gather(lines: Iterable[Line]) -> str:
    """Join lines so that each keeps its number."""
    parts: list[str] = []
    size, previous = 0, 1
    for number, line in lines:
        parts.append("\n" * (number - previous) + line)
        size, previous = size + len(parts[-1]), number
        if size > MAX_CHARACTERS:
            raise UnreadableError(
                f"the JSON document is over the limit of {MAX_CHARACTERS:,} characters; use JSON Lines"
            )
    return "".join(parts)


def _opening_lines(text: str) -> Iterator[int]:
    """The line on which each object opens, in the order in which they close, as the decoder reports them."""
    open_objects: list[int] = []
    line, position = 1, 0
    for token in _STRING_OR_BRACE.finditer(text):
        if token[0] == "{":
            line += text.count("\n", position, token.start())
            position = token.start()
            open_objects.append(line)
        elif token[0] == "}":
            yield open_objects.pop()
