"""Speechmatics' real-time API: a few words each time, with punctuation as items, or whole segments."""

from streamseg_connectors.intake.feeds.fields import Fields, Message, has_any, tag
from streamseg_connectors.intake.feeds.sentences import ends_sentence
from streamseg_connectors.intake.feeds.steps import Begin, Final, Pause, Piece, Step, Trouble
from streamseg_connectors.intake.feeds.words import by_speaker

NAME = "Speechmatics"

_MESSAGES = {
    "RecognitionStarted",
    "AddTranscript",
    "AddPartialTranscript",
    "EndOfUtterance",
    "EndOfTranscript",
    "AudioAdded",
    "ChannelAudioAdded",
    "AudioEventStarted",
    "AudioEventEnded",
    "AddTranslation",
    "AddPartialTranslation",
    "SpeakersResult",
    "LanguageInfo",
    "AddSegment",
    "AddPartialSegment",
    "SpeakerStarted",
    "SpeakerEnded",
    "StartOfTurn",
    "EndOfTurn",
    "EndOfTurnPrediction",
    "SmartTurnResult",
    "VadStatus",
    "SessionMetrics",
    "SpeakerMetrics",
    "Diagnostics",
}


def sent(message: Message) -> bool:
    kind = tag(message, "message")
    return kind in _MESSAGES or (kind in ("Info", "Warning", "Error") and has_any(message, "type", "reason"))


def steps(message: Fields) -> list[Step]:
    match kind := message.text("message"):
        case "AddTranscript":
            return _fragment(message)
        case "AddSegment":
            segments = [message.child("segment")] if "segment" in message else message.children("segments")
            return [_segment(each, message) for each in segments]
        case "EndOfUtterance" | "EndOfTurn" | "EndOfTranscript":
            channel, time = message.label("channel"), message.child("metadata").number("end_time")
            return [Pause((kind, channel, time), channel, time)]
        case "RecognitionStarted":
            return [Begin(message.label("id"))]
        case "Warning" | "Error":
            return [Trouble(message.text("reason") or message.text("type"))]
    return []


def _fragment(message: Fields) -> list[Step]:
    if "metadata" not in message:
        message.require("results")
    channel = message.label("channel")
    metadata, items = message.child("metadata"), message.children("results")
    pieces = pieces_of(items, channel) if items else _without_items(metadata, channel)
    start = metadata.number("start_time")
    return [Final(pieces, start, channel=channel, closes=False, form="words")] if pieces else []


def _segment(segment: Fields, message: Fields) -> Final:
    places = (segment, segment.child("metadata"), message.child("metadata"))
    times = next((each for each in places if "start_time" in each), segment)
    speaker = segment.label("speaker_id", ("UU",)) or segment.label("speaker", ("UU",))
    text = segment.text("text") or segment.text("transcript")
    whole = Piece(text, speaker, times.number("start_time"), times.number("end_time"))
    return Final(by_speaker(whole, []), form="segments")


def pieces_of(items: list[Fields], channel: str | None) -> list[Piece]:
    pieces: list[Piece] = []
    opening: list[str] = []  # punctuation that waits for its word
    after_hyphen = False
    for item in items:
        best, side = item.best("alternatives"), item.text("attaches_to")
        text, closes = best.text("content").strip(), item.flag("is_eos")
        start, end = item.number("start_time"), item.number("end_time")
        if side == "next":
            opening.append(text)
        elif side != "none" and item.text("type") == "punctuation":
            pieces.append(Piece(text, start=start, attached=True, closes=closes))
        else:
            speaker = best.label("speaker", ("UU",)) or channel
            pieces.append(Piece("".join(opening) + text, speaker, start, end, after_hyphen, closes))
            opening = []
        after_hyphen = side == "both"
    return pieces


def _without_items(metadata: Fields, channel: str | None) -> list[Piece]:
    text = metadata.text("transcript").strip()
    start, end = metadata.number("start_time"), metadata.number("end_time")
    return [Piece(text, channel, start, end, closes=ends_sentence(text))] if text else []
