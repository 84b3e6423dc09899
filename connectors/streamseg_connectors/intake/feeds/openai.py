"""OpenAI's Realtime API, and the events of a transcription that is streamed."""

from streamseg_connectors.intake.feeds.fields import Fields, Message, has_any, tag
from streamseg_connectors.intake.feeds.sentences import sentences, spread
from streamseg_connectors.intake.feeds.steps import Final, Piece, Span, Step, Trouble
from streamseg_connectors.intake.feeds.words import by_speaker

NAME = "OpenAI"

_PREFIX = "conversation.item.input_audio_transcription."
_OWN_TYPES = (_PREFIX, "transcript.text.", "input_audio_buffer.", "transcription_session.")
# Other senders could have these too.
_TYPES = ("conversation.", "output_audio_buffer.", "rate_limits.", "response.", "session.")
_MILLISECONDS = 1_000


def sent(message: Message) -> bool:
    kind = tag(message, "type")
    return kind.startswith(_OWN_TYPES) or (
        kind.startswith(_TYPES) and has_any(message, "event_id", "response_id")
    )


def steps(event: Fields) -> list[Step]:
    item = event.label("item_id")
    match event.text("type").removeprefix(_PREFIX):
        case "input_audio_buffer.speech_started":
            return [Span(item, event.number("audio_start_ms", _MILLISECONDS), None)]
        case "input_audio_buffer.speech_stopped":
            return [Span(item, None, event.number("audio_end_ms", _MILLISECONDS))]
        case "segment" | "transcript.text.segment":
            whole = Piece(
                event.text("text"), event.label("speaker"), event.number("start"), event.number("end")
            )
            return [Final(by_speaker(whole, []), (item, event.label("id")), draft=(item,))]
        case "completed":
            event.require("transcript")
            return [Final(by_speaker(Piece(event.text("transcript")), []), item, revises=[(item,)])]
        case "transcript.text.done":
            said = sentences(spread(Piece(event.text("text"))))
            # One sentence may well be said twice. Several are the same message again.
            return [Final(said, "done" if len(said) > 1 else None, revises=[(item,)])]
        case "response.output_audio_transcript.done" | "response.audio_transcript.done":
            return [Final(by_speaker(Piece(event.text("transcript"), "assistant"), []), item)]
        case "failed":
            return [Trouble(event.child("error").text("message"))]
    return []
