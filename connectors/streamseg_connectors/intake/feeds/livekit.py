"""LiveKit: a room's segments and text streams, and an agent's speech events."""

from streamseg.records import is_guess
from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any, tag
from streamseg_connectors.intake.feeds.finished.transcript import in_seconds
from streamseg_connectors.intake.feeds.steps import Final, Piece, Step
from streamseg_connectors.intake.feeds.words import by_speaker

NAME = "LiveKit"

_PARTICIPANT = (
    "participant_identity",
    "participantIdentity",
    "transcribed_participant_identity",
    "transcribedParticipantIdentity",
)
_EVENTS = ("final_transcript", "start_of_speech", "end_of_speech", "recognition_usage")
_IS_FINAL = "lk.transcription_final"


def sent(message: Message) -> bool:
    return (
        _is_segment(message)
        or _is_segment(first_of(message.get("segments")))
        or ("segments" in message and has_any(message, *_PARTICIPANT))
        or has_any(message.get("attributes"), _IS_FINAL)
        or (tag(message, "type") in _EVENTS and "alternatives" in message)
    )


def steps(message: Fields) -> list[Step]:
    speaker = next(filter(None, map(message.label, _PARTICIPANT)), None)
    if _IS_FINAL in (attributes := message.child("attributes")):
        if is_guess({"final": attributes.get(_IS_FINAL)}):
            return []
        return [_final(message, speaker, attributes.label("lk.segment_id"))]
    if "alternatives" in message:
        best = message.best("alternatives")
        return [_final(best, best.label("speaker_id"), None)] if message.text("type") == _EVENTS[0] else []
    segments = message.children("segments") if "segments" in message else [message]
    # Protobuf leaves out a "final" that is false.
    return [_final(each, speaker, each.label("id")) for each in segments if each.flag("final")]


def _is_segment(value: object) -> bool:
    if not (isinstance(value, dict) and "id" in value and "text" in value) or "start" in value:
        return False
    return tag(value, "id").startswith("SG_") or (
        "final" in value and has_any(value, "language", "start_time", "startTime")
    )


def _final(segment: Fields, speaker: str | None, name: str | None) -> Final:
    start, end = segment.number("start_time"), segment.number("end_time")
    times = (start or 0.0, end) if end else (None, None)  # Agents send 0 for both.
    return Final(by_speaker(in_seconds([Piece(segment.text("text"), speaker, *times)])[0], []), name)
