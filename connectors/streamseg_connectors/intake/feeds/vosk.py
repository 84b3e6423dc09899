"""Vosk. Without word times its final is a bare {"text": ...}, which is a record of ours as it stands."""

from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any, has_only
from streamseg_connectors.intake.feeds.steps import Final, Piece, Step
from streamseg_connectors.intake.feeds.words import by_speaker

NAME = "Vosk"


def sent(message: Message) -> bool:
    if "text" in message:
        return has_any(first_of(message.get("result")), "word")
    return isinstance(message.get("partial"), str) or has_any(first_of(message.get("alternatives")), "text")


def is_silence(message: Message) -> bool:
    return message.get("text") == "" and has_only(message, "text", "result", "spk", "spk_frames")


def steps(message: Fields) -> list[Step]:
    best = message.best("alternatives") if "alternatives" in message else message
    if "partial" in message and "text" not in best:
        return []
    best.require("text")
    words = [
        Piece(each.text("word"), None, each.number("start"), each.number("end"))
        for each in best.children("result")
    ]
    return [Final(by_speaker(Piece(best.text("text")), words))]
