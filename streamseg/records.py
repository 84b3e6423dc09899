"""What goes in: utterances, checked once at the door."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from reprlib import repr as short_repr
from typing import Any, TypeAlias

from streamseg.errors import RecordError

MAX_TEXT_CHARACTERS = 200_000
MAX_NAME_CHARACTERS = 256
MAX_SECONDS = 1e11

Ref: TypeAlias = str | int | float | None

# The usual type comes first, since a test against an abstract class is ten times slower.
_MAPPINGS, _NUMBERS = (dict, Mapping), (float, int, Real)


@dataclass(frozen=True, slots=True)
class Utterance:
    """One thing said. Times are seconds; `ref` is the sender's own id, which events echo."""

    text: str
    speaker: str | None = None
    start: float | None = None
    end: float | None = None
    ref: Ref = None


Record: TypeAlias = str | Mapping[str, Any] | Utterance


def as_utterance(record: Record) -> Utterance:
    """Check a record and give its fields plain types. Fields that we do not know are ignored.

    >>> as_utterance({"text": "Next item.", "speaker": 2, "start": 61})
    Utterance(text='Next item.', speaker='2', start=61.0, end=None, ref=None)
    """
    if isinstance(record, Utterance):
        return _checked(record.text, record.speaker, record.start, record.end, record.ref)
    if isinstance(record, _MAPPINGS):
        if "text" not in record:
            raise RecordError(f'an utterance needs a "text" field; this one has {short_repr(list(record))}')
        get = record.get
        return _checked(record["text"], get("speaker"), get("start"), get("end"), get("ref"))
    if isinstance(record, str):
        return _checked(record, None, None, None, None)
    raise RecordError(f'expected a string or an object with "text", not {short_repr(record)}')


def _checked(text: object, speaker: object, start: object, end: object, ref: object) -> Utterance:
    if not isinstance(text, str):
        raise RecordError(f'"text" must be a string, not {short_repr(text)}')
    if len(text) > MAX_TEXT_CHARACTERS:
        raise RecordError(
            f'"text" has {len(text):,} characters and the limit is {MAX_TEXT_CHARACTERS:,}; '
            "split it into sentences or turns"
        )
    name = None if speaker is None else str(_identifier("speaker", speaker)).strip()
    return Utterance(
        text,
        name or None,
        None if start is None else _seconds("start", start),
        None if end is None else _seconds("end", end),
        None if ref is None else _identifier("ref", ref),
    )


def _seconds(field: str, value: object) -> float:
    # NaN fails the comparison too.
    if isinstance(value, _NUMBERS) and not isinstance(value, bool) and abs(value) < MAX_SECONDS:
        return float(value)
    raise RecordError(f'"{field}" must be a number of seconds below {MAX_SECONDS:g}, not {short_repr(value)}')


def _identifier(field: str, value: object) -> str | int | float:
    if isinstance(value, str):
        if len(value) <= MAX_NAME_CHARACTERS:
            return value
    elif isinstance(value, float | Integral) and not isinstance(value, bool) and abs(value) < 2**128:
        return float(value) if isinstance(value, float) else int(value)
    raise RecordError(
        f'"{field}" must be a number or a string of at most {MAX_NAME_CHARACTERS} characters, '
        f"not {short_repr(value)}"
    )
