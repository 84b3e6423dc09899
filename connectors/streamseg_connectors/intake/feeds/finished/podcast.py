"""A Podcasting 2.0 transcript, whose segments may be single words."""

from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any
from streamseg_connectors.intake.feeds.finished.transcript import from_segments
from streamseg_connectors.intake.feeds.steps import Piece, Step

NAME = "a podcast's transcript"


def sent(message: Message) -> bool:
    first = first_of(message.get("segments"))
    return has_any(first, "body") and has_any(first, "startTime", "start_time", "speaker")


def steps(message: Fields) -> list[Step]:
    pieces, speaker = [], None
    for each in message.children("segments"):
        speaker = each.label("speaker") or speaker  # Some name a speaker only at a change.
        pieces.append(Piece(each.text("body"), speaker, each.number("startTime"), each.number("endTime")))
    return from_segments(pieces)
