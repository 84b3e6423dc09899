"""The bytes of one message, to the items in it: objects, arrays and separated lines."""

import json
import re
from contextlib import suppress
from reprlib import repr as short_repr
from typing import Any, TypeAlias

import orjson

from streamseg import RecordError
from streamseg_connectors.intake.detection.lines import could_be_row, is_header
from streamseg_connectors.intake.envelopes import named_values, unwrapped
from streamseg_connectors.intake.feeds import is_feed_message
from streamseg_connectors.intake.tables.json_rows import MAX_DEPTH, OWN_FRAME_KEYS, lower_keys
from streamseg_connectors.intake.times import Clock

__all__ = ["MAX_DEPTH", "MAX_DIGITS", "MAX_ITEMS", "Item", "items_in", "usual_object"]

Item: TypeAlias = dict[str, Any] | list[Any] | str

MAX_ITEMS = 10_000
MAX_DIGITS = 40

_OPENINGS = ("{", "[")
_LONE_NUMBER = re.compile(r"[-+]?(?:\d{1,40}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|nan|NaN")
_DIGITS_AS_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_TOO_MANY_DIGITS = b"0" * (MAX_DIGITS + 1)
_BEYOND_64_BITS = b"0" * 19
_TOO_DEEP = f"the JSON is nested more than {MAX_DEPTH} deep; send a flatter object"


def items_in(payload: bytes) -> list[Item]:
    """Raises RecordError if no part of the payload is of use. A bad part is left to be refused by itself.

    >>> items_in(b'[{"f1": 45}, {"Text": "Hello.", "start": "1.5"}]')
    [{'f1': 45}, {'text': 'Hello.', 'start': 1.5}]
    >>> items_in(b"t,f1\\r\\n20,45\\r\\n")
    ['t,f1', '20,45']
    """
    if (usual := usual_object(payload)) is not None:
        return [usual] if OWN_FRAME_KEYS.issuperset(usual) else _in_json(usual)
    try:
        text = payload.decode("utf-8-sig").strip("\0\r\n ")
    except UnicodeDecodeError as error:
        raise RecordError(
            f"the message is not UTF-8 at byte {error.start:,}; send JSON or comma-separated numbers as text"
        ) from None
    if not text.lstrip().startswith(_OPENINGS):
        return _in_text(text)
    try:
        value = _parsed(text)
    except RecordError:
        if not (_is_json_lines(lines := _lines(text)) or named_values(lines[0])):
            raise
        return _in_lines(lines)
    return _in_json(value)


def usual_object(payload: bytes) -> dict[str, Any] | None:
    """A shortcut for nearly every message. orjson is faster, but takes no NaN and rounds long integers."""
    is_shallow = payload.startswith(b"{") and payload.count(b"{") + payload.count(b"[") <= MAX_DEPTH
    if not is_shallow or _BEYOND_64_BITS in payload.translate(_DIGITS_AS_ZEROS):
        return None
    try:
        return orjson.loads(payload)  # type: ignore[no-any-return]
    except orjson.JSONDecodeError:
        return None


def _in_text(text: str) -> list[Item]:
    if not (lines := _lines(text)):
        raise RecordError("the message is empty; send JSON or comma-separated numbers")
    items = _in_lines(lines)
    if not any(not isinstance(item, str) or could_be_row(item) or is_header(item) for item in items):
        raise RecordError(
            f"{short_repr(text)} is neither JSON nor a row of numbers; "
            'send speech as {"text": ...}, and a frame as 1.5,-2 or {"values": [1.5, -2]}'
        )
    return items


def _lines(text: str) -> list[str]:
    # Not splitlines, which also splits at characters that a JSON string may hold.
    lines = [line.strip("\0\r ") for line in text.split("\n") if line.strip()]
    _check_count(len(lines))
    return lines


def _is_json_lines(lines: list[str]) -> bool:
    """The lines of one broken document are no records, though some may be JSON."""
    open_alike = len({line[:1] for line in lines}) == 1
    return len(lines) > 1 and any(map(_is_json, lines if open_alike else lines[:1]))


def _is_json(line: str) -> bool:
    try:
        _parsed(line)
    except RecordError:
        return False
    return True


def _in_lines(lines: list[str]) -> list[Item]:
    items: list[Item] = []
    for line in lines:
        items += _in_line(line)
        _check_count(len(items))
    return items


def _in_line(line: str) -> list[Item]:
    if line.lstrip().startswith(_OPENINGS):
        with suppress(RecordError):
            return _in_json(_parsed(line))
    return [[float(line)]] if _LONE_NUMBER.fullmatch(line) else [named_values(line) or line]


def _in_json(value: dict[str, Any] | list[Any]) -> list[Item]:
    if isinstance(value, dict):
        _check_count(len(frames := unwrapped(value)))
        return list(map(_tidied, frames))
    if not value:
        raise RecordError("the message is an empty list; send at least one record")
    if not isinstance(value[0], list) and dict not in map(type, value):
        return [value]
    _check_count(len(value))
    items = [
        item for each in value for item in (_in_json(each) if isinstance(each, dict) else [_element(each)])
    ]
    _check_count(len(items))
    return items


def _element(value: object) -> Item:
    # A stray number or string would pass for a frame or a line. No frame has a list for a cell.
    return value if isinstance(value, list) else [[value]]


def _tidied(message: dict[str, Any]) -> dict[str, Any]:
    """A control or an utterance gets keys in lower case and times in seconds."""
    keys = "".join(message).lower()
    if ("text" not in keys and "control" not in keys) or is_feed_message(message):
        return message
    fields = lower_keys(message)
    if "text" not in fields and not isinstance(fields.get("control"), str):
        return message
    return fields | {
        key: _seconds(fields[key]) for key in ("start", "end") if isinstance(fields.get(key), str)
    }


def _seconds(written: str) -> float | str | None:
    """What is not a time by itself stays as it is, to be refused with its record."""
    if not written.strip():
        return None
    with suppress(RecordError):
        clock = Clock()
        seconds = clock.seconds(written)
        if clock.origin is None:
            return seconds
    return written


def _parsed(text: str) -> Any:
    # A hook for whole numbers is slow, so it is set only where it can matter.
    has_long_number = _TOO_MANY_DIGITS in text.encode().translate(_DIGITS_AS_ZEROS)
    try:
        value = json.loads(text, parse_int=_whole_number if has_long_number else None)
    except json.JSONDecodeError as error:
        raise RecordError(
            f"not valid JSON at character {error.pos + 1:,} ({error.msg.removesuffix(' at')}); "
            "check that the sender's buffer holds the whole message, and write null for a missing value"
        ) from None
    except RecursionError:
        raise RecordError(_TOO_DEEP) from None
    if text.count("{") + text.count("[") > MAX_DEPTH:
        _check_depth(value)
    return value


def _whole_number(digits: str) -> int:
    if len(digits.lstrip("-")) > MAX_DIGITS:
        raise RecordError(
            f"a whole number has more than {MAX_DIGITS} digits; send it as a string if it is an id"
        )
    return int(digits)


def _check_depth(value: Any) -> None:
    level = [value]
    for _ in range(MAX_DEPTH):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        if not (level := [part for parts in inside for part in parts if type(part) in (dict, list)]):
            return
    raise RecordError(_TOO_DEEP)


def _check_count(items: int) -> None:
    if items > MAX_ITEMS:
        raise RecordError(f"the message holds more than {MAX_ITEMS:,} records; send them in several messages")
