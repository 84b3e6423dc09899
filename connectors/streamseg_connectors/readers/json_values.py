"""The values of JSON Lines, or the items of one JSON array, each as soon as it is complete."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from reprlib import repr as short_repr
from typing import Any

from streamseg_connectors.intake.envelopes import named_values, rows_of, unwrapped
from streamseg_connectors.intake.tables.cells import is_blank
from streamseg_connectors.readers.entries import Problem, UnreadableError
from streamseg_connectors.readers.json_messages import why_invalid
from streamseg_connectors.readers.lines import MAX_CHARACTERS, Line

# An unfinished item is decoded again at each line that could end it.
MAX_ATTEMPTS = 1000
MIN_COLUMN_LENGTH = 32

_ARRAY = re.compile(r"\s*\[\s*(?:[\[{]|$)")
_GAP = re.compile(r"[\s,]*")
_decoder = json.JSONDecoder()


def json_values(lines: Iterator[Line]) -> Iterator[tuple[int, Any] | Problem]:
    """Frames are taken out of their envelopes, and a line of names and values counts as an object."""
    values = _values(lines)
    opening = list(islice(values, 1))
    # Long lists that are all there is are channels, and not one frame.
    if opening and isinstance(first := opening[0], tuple) and isinstance(first[1], dict):
        rows = rows_of(first[1])
        opening += islice(values, len(rows) >= MIN_COLUMN_LENGTH)
        if (
            len(rows) >= MIN_COLUMN_LENGTH
            and len(opening) == 1
            and isinstance(next(iter(rows[0].values())), int | float)
        ):
            opening = [(first[0], row) for row in rows]
    for each in chain(opening, values):
        if isinstance(each, Problem) or not isinstance(each[1], dict):
            yield each
        else:
            yield from ((each[0], frame) for frame in unwrapped(each[1]))


def _values(lines: Iterator[Line]) -> Iterator[tuple[int, Any] | Problem]:
    filled = (line for line in lines if line[1].strip())
    if not (first := next(filled, None)):
        return
    if _ARRAY.match(first[1]):
        yield from _items(chain([(first[0], first[1].lstrip()[1:])], filled))
        return
    if first[1].strip() == "{":
        yield from _indented(chain([first], filled))
        return
    is_named = bool(named_values(first[1]))
    for number, line in chain([first], filled):
        try:
            yield number, _decoder.decode(line)
        except (ValueError, RecursionError) as error:
            if frame := named_values(line):
                yield number, frame
            elif not is_named:
                yield Problem(number, f"{why_invalid(error)}; write one frame a line")
            elif not is_blank(line):
                yield Problem(
                    number, f"{short_repr(line)} is no frame; write names and numbers, as thumb:45,index:12"
                )


def _indented(lines: Iterator[Line]) -> Iterator[tuple[int, Any]]:
    """Objects that are spread over lines, each up to a brace at the margin."""
    parts: list[str] = []
    size = start = 0
    for number, line in lines:
        start = start if parts else number
        parts.append(line)
        if (size := size + len(line)) > MAX_CHARACTERS:
            raise UnreadableError("a JSON object is too long; write one frame a line", start)
        if line.rstrip() == "}":
            try:
                yield start, _decoder.decode("\n".join(parts))
            except (ValueError, RecursionError) as error:
                raise UnreadableError(f"{why_invalid(error)}; write one frame a line", start) from None
            parts, size = [], 0
    if parts:
        raise UnreadableError("the JSON object is cut short; copy or export it again", start)


def _items(lines: Iterator[Line]) -> Iterator[tuple[int, Any]]:
    unfinished: list[str] = []
    size = start = attempts = number = 0
    for number, line in lines:
        start = start if unfinished else number
        unfinished.append(line)
        if (size := size + len(line)) > MAX_CHARACTERS or attempts > MAX_ATTEMPTS:
            raise UnreadableError("an item of the JSON array is too long; write one frame a line", start)
        if len(unfinished) > 1 and "]" not in line and "}" not in line:
            continue
        text, position = "\n".join(unfinished), 0
        while (position := _skip_gap(text, position)) < len(text):
            if text[position] == "]":
                if text[position + 1 :].strip() or next(lines, None):
                    raise UnreadableError(
                        "more follows the JSON array; write one array of frames, or one flat frame a line",
                        number,
                    )
                return
            try:
                item, position = _decoder.raw_decode(text, position)
            except (ValueError, RecursionError) as error:
                if getattr(error, "pos", 0) < len(text.rstrip()):
                    raise UnreadableError(f"{why_invalid(error)}; write one frame a line", start) from None
                attempts += 1
                break
            yield start, item
            start, attempts = number, 0
        size = len(text) - position
        unfinished = [text[position:]] if size else []
    raise UnreadableError("the JSON array is cut short; copy or export it again", number)


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position
