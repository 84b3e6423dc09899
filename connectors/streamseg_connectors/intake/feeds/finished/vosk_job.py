"""The JSON of vosk-transcriber: a monologue for each stretch of speech."""

from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any
from streamseg_connectors.intake.feeds.finished.transcript import from_words
from streamseg_connectors.intake.feeds.sentences import words_of
from streamseg_connectors.intake.feeds.steps import Piece, Step

NAME = "Vosk"


def sent(message: Message) -> bool:
    return message.get("monologues") == [] or has_any(first_of(message.get("monologues")), "terms")


def steps(message: Fields) -> list[Step]:
    return from_words((None, _words(each)) for each in message.children("monologues"))


def _words(monologue: Fields) -> list[Piece]:
    speaker = monologue.child("speaker")
    words = [
        Piece(each.text("text"), None, each.number("start"), each.number("end"))
        for each in monologue.children("terms")
    ]
    return words_of(Piece("", speaker.label("name") or speaker.label("id", ("unknown",))), words)
