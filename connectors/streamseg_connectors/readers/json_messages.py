"""One decoded JSON value to an entry."""

import json
from reprlib import repr as short_repr
from typing import Any

from streamseg.errors import RecordError
from streamseg_connectors.readers.entries import Entry, Problem, UnreadableError
from streamseg_connectors.readers.times import Clock

FIELDS = frozenset({"text", "speaker", "start", "end", "ref", "seq", "control"})

# The recognisers whose messages have a "text" or "segments", and so could pass for a transcript.
_FEED_KEYS = {
    "AssemblyAI": {"text", "utterances"},
    "Azure": {"Offset", "Duration"},
    "Vosk": {"result", "text"},
    "WhisperLive": {"uid", "segments"},
}


def as_entry(line: int, value: object, clock: Clock) -> Entry | Problem:
    """Put an object's keys in lower case and its times in seconds."""
    if not isinstance(value, dict):
        return Problem(line, f'expected a JSON object such as {{"text": "Hello."}}, not {short_repr(value)}')
    if not value.keys() <= FIELDS:
        refuse_feed(line, value)
        value = {key.strip().lower(): field for key, field in value.items()}
        if isinstance(value.get("segments"), list):
            return Problem(line, 'a document with "segments" must be alone; give it a file of its own')
    for key in ("start", "end"):
        if isinstance(time := value.get(key), str):
            try:
                value[key] = clock.seconds(time) if time.strip() else None
            except RecordError as error:
                return Problem(line, f'"{key}": {error}')
    return Entry(line, value)


def refuse_feed(line: int, message: dict[str, Any]) -> None:
    """Stop at a recogniser's own messages, whose guesses and repeats would be taken for speech."""
    for name, keys in _FEED_KEYS.items():
        if keys <= message.keys():
            raise UnreadableError(
                f"this looks like {name}'s own JSON, which streamseg does not read; "
                'write each final result as {"text": ..., "start": ..., "end": ...}',
                line,
            )


def why_invalid(error: ValueError | RecursionError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON at column {error.colno} ({error.msg.removesuffix(' at')})"
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    return "a number in the JSON has too many digits"
