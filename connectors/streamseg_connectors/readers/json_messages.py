"""One decoded JSON value to an entry."""

import json
from reprlib import repr as short_repr

from streamseg.errors import RecordError
from streamseg.records import OWN_KEYS
from streamseg_connectors.intake.controls import has_control
from streamseg_connectors.intake.feeds import error_in, is_feed_message, is_utterance
from streamseg_connectors.intake.feeds.fields import first_of
from streamseg_connectors.intake.times import Clock, has_unit
from streamseg_connectors.readers.entries import Entry, Problem

FIELDS = OWN_KEYS | {"control"}


def as_entry(line: int, value: object, clock: Clock) -> Entry | Problem:
    """Put an object's keys in lower case and its times in seconds. A recogniser's is left as it is."""
    if not isinstance(value, dict):
        return Problem(line, f'expected a JSON object such as {{"text": "Hello."}}, not {short_repr(value)}')
    if not (FIELDS.issuperset(value) or is_utterance(value)):
        if is_feed_message(value) or error_in(value):
            return Entry(line, value)
        fields = {key.strip().lower(): field for key, field in value.items()}
        if fields.keys().isdisjoint(("text", "values", "control", "segments")):
            return Entry(line, value)  # Its refusal shows the keys as they are spelled.
        value = fields
        if first_of(value.get("segments")) is not None and not (has_control(value) or is_feed_message(value)):
            return Problem(line, 'a document with "segments" must be alone; give it a file of its own')
    for key in ("start", "end"):
        if isinstance(time := value.get(key), str) and not has_control(value):
            try:
                value[key] = clock.seconds(time) if time.strip() else None
                if time.strip() and has_unit(time):
                    value["time_unit"] = "s"
            except RecordError as error:
                return Problem(line, f'"{key}": {error}')
    return Entry(line, value)


def why_invalid(error: ValueError | RecursionError) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON at column {error.colno} ({error.msg.removesuffix(' at')})"
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    return "a number in the JSON has too many digits"
