"""The JSON of whisper.cpp. With --max-len 1 its segments are tokens."""

import re

from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any
from streamseg_connectors.intake.feeds.finished.transcript import from_segments
from streamseg_connectors.intake.feeds.steps import Piece, Step

NAME = "whisper.cpp"

_MARK = re.compile(r"\[(?:BLANK_AUDIO|SPEAKER_TURN|_[A-Z]+_\d*)\]")


def sent(message: Message) -> bool:
    segments = message.get("transcription")
    return has_any(first_of(segments), "offsets") or (segments == [] and has_any(message, "model", "result"))


def steps(message: Fields) -> list[Step]:
    return from_segments([_segment(each) for each in message.children("transcription")])


def _segment(segment: Fields) -> Piece:
    offsets = segment.child("offsets")
    return Piece(
        _MARK.sub("", segment.text("text")),
        segment.label("speaker", ("?",)),
        offsets.number("from", 1_000),
        offsets.number("to", 1_000),
        closes=segment.flag("speaker_turn_next"),
    )
