"""WhisperLive, which sends its last completed segments again in every message."""

from streamseg import RecordError
from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any, tag
from streamseg_connectors.intake.feeds.steps import Final, Piece, Step, Trouble
from streamseg_connectors.intake.feeds.words import by_speaker

NAME = "WhisperLive"

_TROUBLES = ("WAIT", "WARNING", "ERROR")


def sent(message: Message) -> bool:
    return (
        tag(message, "message") == "SERVER_READY"
        or has_any(first_of(message.get("segments")), "completed")
        or ("uid" in message and _is_about_a_client(message))
    )


def _is_about_a_client(message: Message) -> bool:
    # A body tracker may have a "uid" and "segments" too.
    return (
        message.get("segments") == []
        or has_any(first_of(message.get("segments")), "text")
        or has_any(message, "translated_segments", "language_prob")
        or tag(message, "message") == "DISCONNECT"
        or (tag(message, "status") in _TROUBLES and "message" in message)
    )


def steps(message: Fields) -> list[Step]:
    if (status := message.text("status")) in _TROUBLES:
        return [Trouble("the server is full" if status == "WAIT" else message.text("message"))]
    segments = message.children("segments")
    if segments and not any("completed" in segment for segment in segments):
        raise RecordError(
            'no segment says whether it is "completed", so guesses cannot be told from finals; '
            "use a newer server, with the faster_whisper backend"
        )
    return [_final(segment, message.label("uid")) for segment in segments if segment.flag("completed")]


def _final(segment: Fields, client: str | None) -> Final:
    segment.require("text", "start", "end")
    whole = Piece(
        segment.text("text"), segment.label("speaker"), segment.number("start"), segment.number("end")
    )
    return Final(by_speaker(whole, []), session=client)
