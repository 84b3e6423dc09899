"""ElevenLabs' real-time API, which may send a result again with the times of its words."""

from streamseg_connectors.intake.feeds.fields import Fields, Message, tag
from streamseg_connectors.intake.feeds.sentences import letters_of
from streamseg_connectors.intake.feeds.steps import Begin, Final, Piece, Step, Trouble
from streamseg_connectors.intake.feeds.words import by_speaker

NAME = "ElevenLabs"

# Each may say again what an earlier one has said.
_STAGES = [
    "final_transcript",
    "final_transcript_with_timestamps",
    "committed_transcript",
    "committed_transcript_with_timestamps",
]
_OTHERS = (
    "session_started",
    "committed_transcript_entities",
    "diarized_transcript",
    "edited_transcript",
    "redacted_transcript",
    "speaker_names",
    "speakers_merged",
)


def sent(message: Message) -> bool:
    kind = tag(message, "message_type")
    return kind in _STAGES or kind in _OTHERS or (kind == "warning" and "warning" in message)


def steps(message: Fields) -> list[Step]:
    match kind := message.text("message_type"):
        case "session_started":
            return [Begin(message.label("session_id"), message.child("config").flag("include_timestamps"))]
        case "warning":
            return [Trouble(message.text("warning"))]
    if kind not in _STAGES:
        return []
    message.require("text")
    words = [
        Piece(each.text("text"), each.label("speaker_id"), each.number("start"), each.number("end"))
        for each in message.children("words")
        if each.text("type") != "spacing"
    ]
    pieces = by_speaker(Piece(message.text("text")), words)
    *earlier, this = ((letters_of(message.text("text")), it) for it in _STAGES[: _STAGES.index(kind) + 1])
    return [Final(pieces, draft=this, revises=earlier, waits=not kind.endswith("timestamps"))]
