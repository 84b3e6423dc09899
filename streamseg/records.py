"""What goes in: utterances and frames, checked once at the door."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from reprlib import repr as short_repr
from typing import Any, TypeAlias

from streamseg.errors import RecordError
from streamseg.units import as_unit

MAX_TEXT_CHARACTERS = 200_000
MAX_NAME_CHARACTERS = 256
MAX_SECONDS = 1e11
# A time whose unit is yet to be found may be a Unix time in nanoseconds.
MAX_STAMP = 1e19
MAX_VALUES = 10_000
# Of those, the most that are used.
MAX_USED = 2_000

Ref: TypeAlias = str | int | float | None

# The usual type comes first, since a test against an abstract class is ten times slower.
MAPPINGS = (dict, Mapping)
_ROWS = (list, tuple)
_VALUES = _ROWS + MAPPINGS
# Filling in a blank record takes half as long as its constructor.
_new = object.__new__
_NUMBERS: tuple[type[Any], ...] = (float, int, Real)

# How a sender marks a guess. Keys are in lower case, without "_", "-" and a leading "is".
_FLAGS_OF_A_GUESS = {"final": False, "definite": False, "partial": True, "interim": True}
_KIND_KEY = re.compile(r"(?:message|msg|event|result|transcript)?type|event")
_KIND_OF_GUESS = re.compile(
    r"(?:^|[\W_]|(?<=[a-z])(?=[A-Z]))(?i:(?:partial|interim|delta|recognizing|preflight|non_?final)"
    r"(?:[\W_]?(?:transcript(?:ion)?|results?|text|speech))?)$"
)
OWN_KEYS = frozenset({"text", "speaker", "start", "end", "ref", "seq", "time_unit"})


# Records are not frozen, since that would take five times as long to make one. The engine copies them.
@dataclass(slots=True, unsafe_hash=True)
class _Timed:
    """The unit is the recording's, and no part of what makes two records the same."""

    time_unit: str | None = field(default=None, kw_only=True, repr=False, compare=False)


@dataclass(slots=True, unsafe_hash=True)
class Utterance(_Timed):
    """One thing said. `ref` is the sender's own id, which events echo.

    Times are seconds, unless they evidently are not, or a recording's first has another `time_unit`.
    """

    text: str
    speaker: str | None = None
    start: float | None = None
    end: float | None = None
    ref: Ref = None


@dataclass(slots=True, unsafe_hash=True)
class Frame(_Timed):
    """One reading of every channel: numbers in a row, or by name. None and NaN are missing."""

    values: Collection[Any]
    time: float | None = None
    ref: Ref = None
    # Beside a table's first time, where no unit is stated: its column, for an error to name.
    time_column: str | None = field(default=None, kw_only=True, repr=False, compare=False)


class EveryChannel(dict[str, Any]):
    """The values of a first frame that is known to name every channel, as the row of a table does."""


_RECORDS = Utterance, Frame, list, str
Record: TypeAlias = str | Mapping[str, Any] | Utterance | Frame | Collection[Any]


def as_record(record: Record, kind: str = "auto") -> Utterance | Frame:
    """Check a record of either kind. A frame's values are left for its stream, which knows their number.

    >>> as_record({"values": [0.5, None], "time": 2})
    Frame(values=[0.5, None], time=2.0, ref=None)
    """
    if type(record) is dict or (type(record) not in _RECORDS and isinstance(record, Mapping)):
        if kind != "motion" and "text" in record:
            return as_utterance(record, MAX_STAMP)
        if "values" not in record:
            return _as_speech(kind, record)
        values, time, ref = record["values"], record.get("time"), record.get("ref")
        unit, column = record.get("time_unit"), record.get("time_column")
    elif isinstance(record, Utterance) and kind != "motion":
        return as_utterance(record, MAX_STAMP)
    elif isinstance(record, Frame):
        values, time, ref = record.values, record.time, record.ref
        unit, column = record.time_unit, record.time_column
    elif isinstance(record, _ROWS) or getattr(record, "ndim", 0) == 1:
        values, time, ref, unit, column = record, None, None, None, None
    else:
        return _as_speech(kind, record)
    if kind == "text":
        raise RecordError('this is a frame and the kind is set to text; an utterance has a "text"')
    if type(values) is not list and not isinstance(values, _VALUES):
        values = _other_values(values)
    if time is not None and not (type(time) is float and -MAX_STAMP < time < MAX_STAMP):
        time = _seconds("time", time, MAX_STAMP)
    checked = _new(Frame)
    checked.values, checked.time, checked.ref = values, time, None if ref is None else _identifier("ref", ref)
    checked.time_unit = None if unit is None else as_unit(unit)
    checked.time_column = column[:MAX_NAME_CHARACTERS] if type(column) is str else None
    return checked


def _other_values(values: Any) -> Any:
    if getattr(values, "ndim", 0) != 1:
        raise RecordError(
            f'"values" must be a list of numbers or an object of them, not {short_repr(values)}'
        )
    # A data frame's row has names, and is no mapping.
    return {str(name): value for name, value in values.items()} if hasattr(values, "items") else values


def _as_speech(kind: str, record: Record) -> Utterance:
    if kind == "motion":
        raise RecordError(f'the kind is set to motion, and a frame has "values"; got {short_repr(record)}')
    return as_utterance(record, MAX_STAMP)


def as_utterance(record: Record, limit: float = MAX_SECONDS) -> Utterance:
    """Check a record and give its fields plain types. Fields that we do not know are ignored.

    >>> as_utterance({"text": "Next item.", "speaker": 2, "start": 61})
    Utterance(text='Next item.', speaker='2', start=61.0, end=None, ref=None)
    """
    text: Any
    if type(record) is dict or (type(record) not in _RECORDS and isinstance(record, Mapping)):
        if "text" not in record:
            raise RecordError(
                f'a record needs a "text" or a "values" field; this one has {short_repr(list(record))}; '
                'write each utterance as {"text": ...}, or export the transcript as WebVTT, SRT or CSV'
            )
        if not OWN_KEYS.issuperset(record) and is_guess(record):
            raise RecordError(
                "this is marked as a recogniser's guess, which a final result will replace; leave it out, "
                "or pass every message through streamseg_connectors.feeds.Feed"
            )
        text = record["text"]
        speaker = record.get("speaker")
        start = record.get("start")
        end = record.get("end")
        ref, unit = record.get("ref"), record.get("time_unit")
    elif isinstance(record, Utterance):
        text, speaker, start, end = record.text, record.speaker, record.start, record.end
        ref, unit = record.ref, record.time_unit
    elif isinstance(record, str):
        text, speaker, start, end, ref, unit = record, None, None, None, None, None
    else:
        raise RecordError(
            'expected a string, a row of numbers, or an object with "text" or "values", '
            f"not {short_repr(record)}"
        )

    if not isinstance(text, str):
        raise RecordError(f'"text" must be a string, not {short_repr(text)}')
    if len(text) > MAX_TEXT_CHARACTERS:
        raise RecordError(
            f'"text" has {len(text):,} characters and the limit is {MAX_TEXT_CHARACTERS:,}; '
            "split it into sentences or turns"
        )
    # The usual values are tested here, since a call for each would cost more than the tests.
    if speaker is not None and not (type(speaker) is str and len(speaker) <= MAX_NAME_CHARACTERS):
        speaker = "" if (name := _identifier("speaker", speaker)) is None else str(name)
    if start is not None and not (type(start) is float and -limit < start < limit):
        start = _seconds("start", start, limit)
    if end is not None and not (type(end) is float and -limit < end < limit):
        end = _seconds("end", end, limit)
    checked = _new(Utterance)
    checked.text = text
    checked.speaker = (speaker and speaker.strip()) or None
    checked.start = start
    checked.end = end
    checked.ref = None if ref is None else _identifier("ref", ref)
    checked.time_unit = None if unit is None else as_unit(unit)
    return checked


def is_guess(message: Mapping[str, Any]) -> bool:
    """Whether a message says of itself that it is not final. Such a one is never an utterance.

    >>> [is_guess(each) for each in ({"isFinal": False}, {"type": "text.delta"}, {"partial": False})]
    [True, True, False]
    """
    return not OWN_KEYS.issuperset(message) and mark_of_guess(message) is not None


def mark_of_guess(message: Mapping[str, Any]) -> str | None:
    """The key that makes a message a guess."""
    return next((key for key, value in message.items() if _marks_guess(str(key), value)), None)


def _marks_guess(key: str, value: object) -> bool:
    key = key.lower().replace("_", "").replace("-", "").removeprefix("is")
    if (flag := _FLAGS_OF_A_GUESS.get(key)) is not None:
        if isinstance(value, str):
            return value.lower() == str(flag).lower()
        # A data frame's flags are NumPy's, which have no dimension.
        return (isinstance(value, int) or getattr(value, "ndim", 1) == 0) and bool(value == flag)
    if not isinstance(value, str) or " " in value:
        return False
    # A "status" of "partial" may as well be that of a review or an upload.
    if key == "status":
        return value.lower() in ("interim", "recognizing")
    return bool(_KIND_KEY.fullmatch(key) and _KIND_OF_GUESS.search(value))


def _seconds(field: str, value: Any, limit: float) -> float | None:
    if value is None or (type(value) is float and -limit < value < limit):
        return value
    if isinstance(value, _NUMBERS) and type(value) is not bool and abs(value) < limit:
        return float(value)
    if is_missing(value):
        return None
    raise RecordError(f'"{field}" must be a number of seconds below {MAX_SECONDS:g}, not {short_repr(value)}')


def _identifier(field: str, value: Any) -> Ref:
    if value is None or (isinstance(value, str) and len(value) <= MAX_NAME_CHARACTERS):
        return value
    if isinstance(value, _NUMBERS) and type(value) is not bool and abs(value) < 2**128:
        return int(value) if isinstance(value, Integral) else float(value)
    if is_missing(value):
        return None
    raise RecordError(
        f'"{field}" must be a number or a string of at most {MAX_NAME_CHARACTERS} characters, '
        f"not {short_repr(value)}"
    )


def is_missing(value: Any) -> bool:
    """A data frame spells a missing value as NaN."""
    return value is None or (isinstance(value, _NUMBERS) and not isinstance(value, int) and math.isnan(value))
