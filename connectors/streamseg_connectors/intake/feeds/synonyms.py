"""A record's speech, speaker and times under the names that a table's columns may have."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from streamseg import RecordError
from streamseg.records import MAX_NAME_CHARACTERS, MAX_SECONDS, OWN_KEYS
from streamseg.units import PER_SECOND, unix_unit
from streamseg_connectors.intake.detection.transcript_headers import Name, meanings_of
from streamseg_connectors.intake.feeds.fields import Message, plain, tag
from streamseg_connectors.intake.tables.cells import is_number, is_speech
from streamseg_connectors.intake.times import Clock, has_unit

MAX_KEYS = 64
# Logs, statuses and single words have these.
_NOT_UTTERANCES = ("message", "line", "word", "words")
_STATUSES = {"status", "error", "warning", "info", "log", "debug", "system", "ping", "heartbeat"}
_NO_READINGS = ("id", "index", "seq", "confidence", "score", "duration", "channel", "turn")
READINGS_OF_A_FRAME = 3
# These are as often a sender and a receiver, so they are times only as a pair that is this close.
_PREPOSITIONS, _LONGEST_SPAN = ("from", "in"), 600_000


def speech_in(message: Message) -> str | None:
    """What a flat record says, unless it is a status or a frame with a label.

    >>> speech_in({"role": "Ann", "content": "Yes"}), speech_in({"thumb": 4, "content": "cup"})
    ('Yes', None)
    """
    for key, name in _named(message, "text"):
        if isinstance(text := message[key], str) and name.synonym not in _NOT_UTTERANCES:
            speakers = [each.synonym for _, each in _named(message, "speaker") if each.synonym != "name"]
            if name.synonym == "text" or any(each.startswith("speaker") for each in speakers):
                return text
            is_status = "level" in message or tag(message, "type").lower() in _STATUSES
            is_frame = readings_in(message) >= (READINGS_OF_A_FRAME if speakers or is_speech(text) else 1)
            return None if is_status or is_frame else text
    return None


def readings_in(message: Message) -> int:
    """How many of its fields could be a sensor's."""
    known = {key for meaning in ("speaker", "start", "end") for key, _ in _named(message, meaning)}
    return sum(
        _is_reading(value)
        for key, value in message.items()
        if key not in known and not plain(str(key)).endswith(_NO_READINGS)
    )


def _is_reading(value: object, depth: int = 2) -> bool:
    if isinstance(value, list | dict):
        parts = value.values() if isinstance(value, dict) else value[:1]
        return depth > 0 and any(_is_reading(part, depth - 1) for part in parts)
    return type(value) in (int, float) or (
        isinstance(value, str) and value[-1:].isdigit() and is_number(value)
    )


def speaker_and_times(message: Message, clock: Clock) -> dict[str, Any]:
    """Those that it has, under our keys. A value that cannot be used is left out.

    >>> speaker_and_times({"user": "Ann", "start_ms": 1500, "to": "Bob"}, Clock())
    {'speaker': 'Ann', 'start': 1.5, 'time_unit': 's'}
    """
    fields: dict[str, Any] = {}
    for key, _ in _named(message, "speaker"):
        name = value.get("name") if isinstance(value := message[key], dict) else value
        is_number = type(name) is int and abs(name) < 2**64
        if is_number or (isinstance(name, str) and 0 < len(name) <= MAX_NAME_CHARACTERS):
            fields["speaker"] = name
            break
    for start, is_seconds, synonym in _times(message, "start", clock):
        ends = (time for time, is_known, _ in _times(message, "end", clock) if is_known == is_seconds)
        end = next((time for time in ends if time >= start), None)
        if synonym not in _PREPOSITIONS or (end is not None and end - start < _LONGEST_SPAN):
            times = {"start": start, "end": end, "time_unit": "s" if is_seconds else None}
            return fields | {key: value for key, value in times.items() if value is not None}
    return fields


def with_own_keys(message: Message, clock: Clock) -> Message:
    """The record itself, if synonyms add nothing. Our own keys overrule them."""
    if OWN_KEYS.issuperset(message):
        return message
    found = speaker_and_times(message, clock)
    if "text" not in message:
        return {key: message[key] for key in ("ref", "time_unit") if key in message} | {
            **found,
            "text": speech_in(message),
        }
    own = [key for key in ("start", "end") if key in message]
    if any(message[key] != found.get(key) for key in own):
        found = {key: value for key, value in found.items() if key == "speaker"}
    added = {key: value for key, value in found.items() if key not in message or key == "time_unit"}
    return {**message, **added} if added.keys() - {"time_unit"} else message


def has_synonyms(keys: Iterable[str]) -> bool:
    """Whether any of them could name a speaker or a time."""
    return not _by_meaning(tuple(keys)).keys().isdisjoint(("speaker", "start", "end"))


def _times(message: Message, meaning: str, clock: Clock) -> Iterator[tuple[float, bool, str]]:
    """Each usable one, whether it is known to be in seconds, and its name."""
    for key, name in _named(message, meaning):
        value = message[key]
        value = value.get("relative") if isinstance(value, dict) else value
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            continue
        with suppress(RecordError, OverflowError):
            if isinstance(value, str):
                time, is_seconds = clock.seconds(value, per_second=name.per_second or 1), has_unit(value)
            else:
                time, is_seconds = value / (name.per_second or 1), False
            if unit := unix_unit(time):
                time, is_seconds = time / PER_SECOND[unit], True
            if 0 <= time < MAX_SECONDS:
                yield time, is_seconds or bool(name.per_second), name.synonym


def _named(message: Message, meaning: str) -> list[tuple[str, Name]]:
    return _by_meaning(tuple(message)).get(meaning, []) if len(message) <= MAX_KEYS else []


@lru_cache(maxsize=64)
def _by_meaning(keys: tuple[str, ...]) -> dict[str, list[tuple[str, Name]]]:
    meanings = meanings_of(str(key)[:MAX_NAME_CHARACTERS] for key in keys)
    return {meaning: [(keys[name.place], name) for name in names] for meaning, names in meanings.items()}
