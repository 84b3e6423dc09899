"""Amazon Transcribe's transcript file, in which punctuation is an item of its own."""

from streamseg_connectors.intake.feeds.fields import Fields, Message, has_any
from streamseg_connectors.intake.feeds.finished.transcript import from_words, no_transcript
from streamseg_connectors.intake.feeds.sentences import spread
from streamseg_connectors.intake.feeds.steps import Piece, Step

NAME = "Amazon Transcribe"


def sent(message: Message) -> bool:
    return has_any(message.get("results"), "transcripts", "audio_segments") or "TranscriptionJob" in message


def steps(message: Fields) -> list[Step]:
    if "results" not in message:
        job = message.child("TranscriptionJob")
        return no_transcript(job.text("TranscriptionJobStatus"), job.text("FailureReason"))
    results = message.child("results")
    speakers = _speakers(results)
    channels = results.child("channel_labels").children("channels") or [results]
    runs = [
        (item.label("channel_label") or channel.label("channel_label"), [_item(item, speakers)])
        for channel in channels
        for item in channel.children("items")
    ]
    parts = results.children("audio_segments") or results.children("transcripts")
    return from_words(runs or [(None, spread(_piece(each.text("transcript"), each, {}))) for each in parts])


def _speakers(results: Fields) -> dict[float | None, str | None]:
    """By the start of each word. Older jobs name them only here."""
    is_list = isinstance(results.get("speaker_labels"), list)
    labels = results.children("speaker_labels") if is_list else [results.child("speaker_labels")]
    return {
        item.number("start_time"): item.label("speaker_label") or segment.label("speaker_label")
        for each in labels
        for segment in each.children("segments")
        for item in segment.children("items")
    }


def _item(item: Fields, speakers: dict[float | None, str | None]) -> Piece:
    text = item.best("alternatives").text("content")
    return Piece(text, attached=True) if item.text("type") == "punctuation" else _piece(text, item, speakers)


def _piece(text: str, fields: Fields, speakers: dict[float | None, str | None]) -> Piece:
    start = fields.number("start_time")
    return Piece(text, fields.label("speaker_label") or speakers.get(start), start, fields.number("end_time"))
