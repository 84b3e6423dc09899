"""Messages of no known recogniser that hold no speech: a status, or a bare error."""

import re

from streamseg.records import MAPPINGS
from streamseg_connectors.intake.feeds.fields import Message, first_of, plain, tag

_SPEECH_KEYS = {"text", "transcript", "utterance", "sentence", "word", "body", "content", "displaytext"}
_LISTS_OF_SPEECH = {"values", "words", "segments", "utterances", "tokens"}
_MAX_DEPTH = 8
_CAUSES = ("error", "Error", "errors", "error_message", "errorMessage", "ErrorMessage", "Message", "detail")
_SIGNS_OF_ERROR = frozenset({*_CAUSES, "message"})
# The numbers that come with an error. Any other is a reading.
_OF_AN_ERROR = ("code", "status", "id", "seq", "ref", "time", "timestamp", "ts", "retryafter")
_NUMBER = re.compile(r"[-+]?[\d.]+")
_PROSE = re.compile(r"\w[.?!。？！]$|\w \w+ \w+ \w")


def holds_speech(value: object, depth: int = _MAX_DEPTH) -> bool:
    """Whether something in it is named as speech or as a frame, and so must not be passed over."""
    if isinstance(value, list) and depth:
        return any(holds_speech(each, depth - 1) for each in value)
    if not (isinstance(value, MAPPINGS) and depth):
        return False
    return any(
        (isinstance(part, str) and part != "" and plain(str(key)) in _SPEECH_KEYS)
        or (depth == _MAX_DEPTH and (key in ("text", "values") or (key in _LISTS_OF_SPEECH and part)))
        or holds_speech(part, depth - 1)
        for key, part in value.items()
    )


def could_hold_speech(value: object, depth: int = _MAX_DEPTH) -> bool:
    """Whether it has a sentence or a list of objects, as a result in a form that we do not know would."""
    if isinstance(value, MAPPINGS):
        return not depth or any(could_hold_speech(part, depth - 1) for part in value.values())
    return (
        bool(_PROSE.search(value[-200:])) if isinstance(value, str) else isinstance(first_of(value), MAPPINGS)
    )


def is_plainly_status(message: Message) -> bool:
    """Whether it is empty, or names its own kind and could hold no speech. No recogniser need have shown."""
    is_named = any(tag(message, key) for key in ("type", "event", "status", "message_type"))
    return not message or (is_named and not holds_speech(message) and not could_hold_speech(message))


def error_in(message: Message) -> str | None:
    """The cause, if this is nothing but an error.

    >>> error_in({"error": "No credit", "code": 402}), error_in({"error": "low battery", "thumb": 4})
    ('No credit', None)
    """
    if _SIGNS_OF_ERROR.isdisjoint(message) or holds_speech(message):
        return None
    others = (value for key, value in message.items() if not _goes_with_errors(plain(str(key))))
    return None if any(map(_could_be_reading, others)) else cause_in(message)


def cause_in(message: Message) -> str | None:
    """What a message says went wrong, whatever else it holds."""
    kinds = (tag(message, key).lower() for key in ("type", "status", "event", "level"))
    is_error = "code" in message or any(kind in ("error", "failed", "warning") for kind in kinds)
    for key in (*_CAUSES, "message") if is_error or message.get("error") is True else _CAUSES:
        cause = message.get(key)
        cause = cause[0] if isinstance(cause, list) and cause else cause
        if isinstance(cause, MAPPINGS):
            cause = next(
                filter(None, (tag(cause, each) for each in ("message", "Message", "msg", "code"))), ""
            )
        if isinstance(cause, str) and cause.strip() and not _NUMBER.fullmatch(cause):
            return cause
    return None


def _goes_with_errors(key: str) -> bool:
    return key in _OF_AN_ERROR or key.endswith(("code", "id", "error", "errors", "detail", "details"))


def _could_be_reading(value: object) -> bool:
    if isinstance(value, str):
        return bool(_NUMBER.fullmatch(value))
    return value is not None and not isinstance(value, bool)
