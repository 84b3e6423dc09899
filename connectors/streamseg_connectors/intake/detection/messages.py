"""What a JSON value is: a control, speech, a frame, or none of them."""

import re
from collections.abc import Iterable, Mapping
from reprlib import repr as short_repr
from typing import Any, Literal

from streamseg import RecordError
from streamseg.column_roles import Role, column_roles, per_second, spoken
from streamseg_connectors.intake.controls import has_control
from streamseg_connectors.intake.envelopes import BATCH_KEYS
from streamseg_connectors.intake.feeds import error_in, is_feed_message
from streamseg_connectors.intake.tables.cells import is_number, is_speech, is_time
from streamseg_connectors.intake.tables.json_rows import MAX_DEPTH, flattened, lower_keys

Kind = Literal["control", "text", "motion"]

RUN_OF_FRAMES = 8
# More than this are a sensor of their own, and not for us to leave out.
_FEW = 3
_SPEECH_KEYS = {
    "text",
    "segments",
    "speaker",
    "transcript",
    "utterance",
    "word",
    "words",
    "partial",
    "tokens",
}
_EVENT_KEYS = ("type", "event", "message_type", "msg_type", "kind")
_STATUS_EVENT = re.compile(
    r"\b(?:ack|audio|boot|config|(?:dis)?connect(?:ed)?|error|heartbeat|hello|info|keep ?alive|log|metadata"
    r"|ping|pong|ready|session|speech|stats|status)\b"
)


def kind_of(value: object) -> Kind | None:
    """None for a status message, and for whatever else shows neither speech nor readings.

    >>> [kind_of(each) for each in ({"Text": "Hi."}, {"thumb": 4}, [1, 2], {"heap": 900, "waited_ms": 20})]
    ['text', 'motion', 'motion', None]
    """
    if not isinstance(value, dict):
        return "motion" if _is_array_of_numbers(value) else None
    if has_control(value):
        return "control"
    if is_speech_message(lowered := lower_keys(value)) or (lowered is not value and is_feed_message(value)):
        return "text"
    return "motion" if _has_readings(value) or _has_quoted_readings(value) else None


def first_records(values: Iterable[tuple[int, object]]) -> tuple[Kind | None, set[int]]:
    """The kind that numbered values prove to be, and the numbers of the status messages before the proof.

    A status message can look like a frame, so flat objects prove motion only as a run that shares channels.
    """
    statuses: set[int] = set()
    # Above speech these stay, to be told with their cause.
    errors: set[int] = set()
    frames: list[tuple[int, set[str]]] = []
    for number, value in values:
        kind = kind_of(value)
        if kind == "text" or isinstance(value, str):
            is_feed = isinstance(value, dict) and is_feed_message(value)
            return "text", statuses.union(number for number, _ in frames) - errors if is_feed else set()
        # A lone whole number may be what is left of a line that was joined halfway.
        if kind == "control" or type(value) is int:
            continue
        if isinstance(value, dict) and error_in(value):
            errors.add(number)
        if kind is None:
            statuses.add(number)
            continue
        is_flat = isinstance(value, dict) and "values" not in lower_keys(value)
        frames.append((number, _channels_in(value) if isinstance(value, dict) else set()))
        run = frames[-RUN_OF_FRAMES:] if is_flat else frames[-1:]
        if not is_flat or (len(run) == RUN_OF_FRAMES and all(run[0][1] & names for _, names in run)):
            channels = set().union(*(names for _, names in run))
            odd = [number for number, names in frames[: -len(run)] if names.isdisjoint(channels)]
            return "motion", statuses.union(odd if len(odd) <= _FEW else ())
    return ("motion", statuses) if frames else (None, set())


def is_speech_message(message: Mapping[str, Any]) -> bool:
    """An utterance, or any message of a recogniser. Its keys are in lower case if it is an utterance."""
    return "text" in message or is_feed_message(message)


def unrecognised(item: object) -> RecordError:
    if isinstance(item, str) and item.lstrip().startswith("{"):
        return RecordError(f"{short_repr(item)} is not valid JSON; write one whole object a line")
    return RecordError(
        f'{short_repr(item)} is neither a frame nor an utterance; send one frame as {{"thumb": 1.5}}, '
        '{"values": [1.5, -2]}, [1.5, -2] or 1.5,-2, and speech as {"text": ...}'
    )


def _channels_in(message: dict[str, Any]) -> set[str]:
    names = list(flattened(message))
    return {name for name, role in zip(names, column_roles(names), strict=True) if role is Role.MOTION}


def _is_array_of_numbers(value: object) -> bool:
    items = _unquoted(value) if isinstance(value, list) else [value]
    return bool(items) and all(map(_is_reading, items))


def _is_reading(value: object) -> bool:
    return value is None or type(value) in (int, float)


def _has_readings(message: dict[str, Any]) -> bool:
    fields = lower_keys(message)
    if "values" in fields or not _SPEECH_KEYS.isdisjoint(fields):
        return fields.get("values") is not None
    if any(_STATUS_EVENT.search(spoken(str(fields[key])[:100])) for key in _EVENT_KEYS if key in fields):
        return False
    if "level" in fields and any(isinstance(fields.get(key), str) for key in ("msg", "message")):
        return False  # A program's log.
    flat = flattened(message)
    if _wraps_records(message, flat) or any(
        isinstance(value, dict | list) or is_speech(str(value)) for value in flat.values()
    ):
        return False
    # A number of milliseconds is a position in the audio or a delay, unless real channels stand beside it.
    return any(
        role is Role.MOTION and _is_reading(value) and (per_second(name) or 1) == 1
        for role, (name, value) in zip(column_roles(list(flat)), flat.items(), strict=True)
    )


def _wraps_records(message: dict[str, Any], flat: dict[str, Any]) -> bool:
    """Whether what lies deep in an object is a recogniser's result or several frames, and no channels."""
    deep = flat.keys() - flattened(message, depth=1).keys()
    if any(_SPEECH_KEYS.intersection(name.lower().split("_")) for name in deep):
        return True
    lists = ((key, item) for key, item in lower_keys(message).items() if isinstance(item, list))
    return any(
        (key in BATCH_KEYS and isinstance(part, dict | list))
        or (isinstance(part, dict) and Role.TIME in column_roles(list(part)))
        for key, parts in lists
        for part in parts[:1]
    )


def _has_quoted_readings(message: dict[str, Any]) -> bool:
    """Some firmware quotes its numbers. Just one is likelier a version than a reading."""
    quoted = [name for name, value in flattened(message).items() if _is_quoted(value) and not is_time(value)]
    return column_roles(quoted).count(Role.MOTION) > 1 and _has_readings(_unquoted(message))


def _unquoted(value: Any, depth: int = MAX_DEPTH + 1) -> Any:
    """With a number in place of each quoted one."""
    if isinstance(value, dict) and depth:
        return {key: _unquoted(part, depth - 1) for key, part in value.items()}
    if isinstance(value, list) and depth:
        return [_unquoted(part, depth - 1) for part in value]
    return 0 if _is_quoted(value) else value


def _is_quoted(cell: object) -> bool:
    return isinstance(cell, str) and any(map(str.isdigit, cell)) and (is_number(cell) or is_time(cell))
