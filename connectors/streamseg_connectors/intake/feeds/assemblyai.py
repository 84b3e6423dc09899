"""AssemblyAI's v3 streaming API: a turn grows until it ends, and may then come again, formatted. And v2."""

from streamseg_connectors.intake.feeds.fields import Fields, Message, has_any, has_only, tag
from streamseg_connectors.intake.feeds.steps import Begin, Final, Piece, Step, Trouble
from streamseg_connectors.intake.feeds.words import by_speaker

NAME = "AssemblyAI"

# Other senders have a "type" too, so each comes with the fields that show it to be AssemblyAI's.
_TYPES = {
    "Turn": ("turn_order", "end_of_turn", "transcript"),
    "Begin": ("expires_at",),
    "Termination": ("audio_duration_seconds", "session_duration_seconds"),
    "Error": ("error",),
    "Warning": ("warning",),
    "Heartbeat": ("total_audio_received_ms",),
    "Silence": ("start_ms",),
    "SpeakerRevision": ("revisions",),
    "LLMGatewayResponse": ("turn_order",),
}
_BARE_TYPES = ("Begin", "Termination", "Terminate", "ForceEndpoint")
_NO_SPEAKER = ("UNKNOWN", "PENDING")
_MILLISECONDS = 1_000


def sent(message: Message) -> bool:
    if is_v2(message):
        return True
    if not (kind := tag(message, "type")):
        return "turn_order" in message and "end_of_turn" in message
    return has_any(message, *_TYPES.get(kind, ())) or (
        kind in _BARE_TYPES and has_only(message, "type", "id")
    )


def steps(message: Fields) -> list[Step]:
    if is_v2(message.raw):
        start, end = message.number("audio_start", _MILLISECONDS), message.number("audio_end", _MILLISECONDS)
        return [Final(by_speaker(Piece(message.text("text"), None, start, end), []))]
    match message.text("type") or "Turn":
        case "Turn":
            message.require("end_of_turn")
            return [_final(message)] if message.flag("end_of_turn") else []
        case "Begin":
            return [Begin(message.label("id"))]
        case "Error" | "Warning":
            return [Trouble(message.text("error") or message.text("warning"))]
    return []


def is_v2(message: Message) -> bool:
    return tag(message, "message_type") in ("FinalTranscript", "SessionBegins", "SessionTerminated")


def _final(turn: Fields) -> Final:
    turn.require("turn_order", "transcript")
    whole = Piece(turn.text("transcript"), turn.label("speaker_label", _NO_SPEAKER))
    pieces = by_speaker(whole, [_word(each) for each in turn.children("words")])
    order = turn.label("turn_order")
    # The plain turn is used at once: nothing tells whether a formatted one will follow.
    if turn.flag("turn_is_formatted"):
        return Final(pieces, (order, "formatted"), revises=[(order,)])
    return Final(pieces, order, draft=(order,))


def _word(word: Fields) -> Piece:
    start, end = word.number("start", _MILLISECONDS), word.number("end", _MILLISECONDS)
    return Piece(word.text("text"), word.label("speaker", _NO_SPEAKER), start, end)
