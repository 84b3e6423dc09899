"""Deepgram's result for recorded audio."""

from streamseg_connectors.intake.feeds.deepgram import word_of
from streamseg_connectors.intake.feeds.fields import Fields, Message, has_any
from streamseg_connectors.intake.feeds.finished.transcript import from_words
from streamseg_connectors.intake.feeds.sentences import words_of
from streamseg_connectors.intake.feeds.steps import Piece, Step

NAME = "Deepgram"


def sent(message: Message) -> bool:
    return has_any(message.get("results"), "channels", "utterances")


def steps(message: Fields) -> list[Step]:
    results = message.child("results")
    parts = [(str(at), each.best("alternatives")) for at, each in enumerate(results.children("channels"))]
    if not any(part.get("words") for _, part in parts):
        parts = [(each.label("channel") or "0", each) for each in results.children("utterances")] or parts
    return from_words((channel, _words(part)) for channel, part in parts)


def _words(part: Fields) -> list[Piece]:
    whole = Piece(part.text("transcript"), part.label("speaker"), part.number("start"), part.number("end"))
    return words_of(whole, [word_of(each) for each in part.children("words")])
