"""Any sender whose speech lies deeper: one list of records or of timed words, or a result marked final."""

from reprlib import repr as short_repr
from typing import Any

from streamseg import RecordError
from streamseg.records import is_guess, mark_of_guess
from streamseg_connectors.intake.feeds.fields import Fields, Message, has_any, tag
from streamseg_connectors.intake.feeds.finished.transcript import from_segments, from_words, in_seconds
from streamseg_connectors.intake.feeds.sentences import with_own_spaces, words_of
from streamseg_connectors.intake.feeds.steps import Final, Guess, Piece, Step
from streamseg_connectors.intake.feeds.synonyms import (
    READINGS_OF_A_FRAME,
    readings_in,
    speaker_and_times,
    speech_in,
)
from streamseg_connectors.intake.times import Clock

NAME = "the recogniser"

_MAX_DEPTH = 4
_NESTED = frozenset({dict, list})
_FINAL = ("is_final", "isFinal", "final")


def sent(message: Message) -> bool:
    return len(_holders(message)) == 1 and readings_in(_flat_part(message)) < READINGS_OF_A_FRAME


def steps(message: Fields) -> list[Step]:
    ((holder, records),), clock = _holders(message.raw), Clock()
    if mark := mark_of_guess(holder):
        return [Guess(" ".join(_text(each) or "" for each in records), mark)]
    if _words_in(holder) is records:
        return from_words([(None, _words(holder, clock))])
    if _text(records[0]) is None:
        return from_words((None, _words(each, clock)) for each in records)
    guesses: list[Step] = [Guess(_text(it) or "", mark) for it in records if (mark := mark_of_guess(it))]
    pieces = in_seconds([_piece(each, clock) for each in records if not is_guess(each)])
    return guesses + (from_segments(pieces) if len(records) > 1 else [Final(pieces, unit="utterance")])


def _flat_part(message: Message) -> Message:
    return {key: value for key, value in message.items() if type(value) not in _NESTED}


def _holders(message: Message, depth: int = _MAX_DEPTH) -> list[tuple[Message, list[Message]]]:
    """Each list of records with speech, after the object that holds it."""
    if not depth or _NESTED.isdisjoint(map(type, message.values())):
        return []
    found: list[tuple[Message, list[Message]]] = []
    # An event of a live feed may only sum up or translate what was said, unless it is marked as a result.
    kind, is_marked = tag(message, "type") or tag(message, "event"), has_any(message, *_FINAL)
    for value in message.values():
        if type(value) is dict:
            if is_marked and speech_in(value):
                found.append((message, [value]))
            elif inner := _holders(value, depth - 1):
                found += [each for each in inner if not kind or has_any(each[0], *_FINAL)]
        elif type(value) is list and value and type(value[0]) is dict and not _are_numbers(value[0]):
            is_result = not kind or kind == "final" or is_guess(message)
            has_speech = speech_in(value[0]) is not None or _words_in(value[0]) or _are_words(value)
            if is_result and has_speech and all(type(each) is dict for each in value):
                found.append((message, value))
    return found


def _are_numbers(record: Message) -> bool:
    """As a frame's markers are, which come by the thousand."""
    return {int, float}.issuperset(map(type, record.values()))


def _words_in(record: Message) -> list[Message] | None:
    return next((value for value in record.values() if type(value) is list and _are_words(value)), None)


def _are_words(items: list[Any]) -> bool:
    """With a start and an end, or else with a type that says so, as the words of a guess have."""
    if not all(type(each) is dict and _text(each) is not None for each in items):
        return False
    phrases = sum(" " in str(_text(each)).strip() for each in items)
    return 4 * phrases <= len(items) and any(
        tag(each, "type") == "text" or "end" in speaker_and_times(each, Clock()) for each in items[:3]
    )


def _text(record: Message) -> str | None:
    text = speech_in(record)
    return (
        next((record[key] for key in ("word", "value") if tag(record, key)), None) if text is None else text
    )


def _words(turn: Message, clock: Clock) -> list[Piece]:
    if (words := _words_in(turn)) is None and [] not in turn.values():
        raise RecordError(f'a record has no timed words, only {short_repr(list(turn))}; give each a "text"')
    whole = _piece({**turn, "text": ""}, clock)
    return words_of(whole, in_seconds(with_own_spaces([_piece(each, clock) for each in words or ()])))


def _piece(record: Message, clock: Clock) -> Piece:
    if (text := _text(record)) is None:
        raise RecordError(f'a record has no speech, only {short_repr(list(record))}; give each a "text"')
    fields = speaker_and_times(record, clock)
    return Piece(text, Fields(fields).label("speaker"), fields.get("start"), fields.get("end"))
