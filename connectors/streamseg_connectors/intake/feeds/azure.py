"""Azure Speech: a hypothesis has only a "Text", and a phrase has a "RecognitionStatus"."""

from streamseg import RecordError
from streamseg_connectors.intake.feeds.fields import Fields, Message, has_any, has_only, tag
from streamseg_connectors.intake.feeds.steps import Final, Piece, Step, Trouble
from streamseg_connectors.intake.feeds.words import by_speaker, end_of

NAME = "Azure"

_TICKS = 10_000_000
_QUIET = ("NoMatch", "InitialSilenceTimeout", "InitialBabbleTimeout", "BabbleTimeout", "EndOfDictation")
# The attributes of the SDK's result have a "reason" in place of the status.
_REASONS = ("RecognizingSpeech", "RecognizedSpeech", "NoMatch", "Canceled")


def sent(message: Message) -> bool:
    return (
        has_any(message, "RecognitionStatus", "recognition_status")
        or ("Text" in message and "Offset" in message and "Duration" in message)
        or ("offset" in message and tag(message, "reason").removeprefix("ResultReason.") in _REASONS)
        or has_any(message.get("context"), "serviceTag")
        or ("Offset" in message and has_only(message, "Offset", "Duration"))  # Speech starts or ends.
    )


def steps(message: Fields) -> list[Step]:
    status = message.text("RecognitionStatus") or message.text("reason").removeprefix("ResultReason.")
    if status in ("Success", "RecognizedSpeech"):
        return [_final(message)]
    if not status and ("DisplayText" in message or "NBest" in message):
        message.require("RecognitionStatus")
    return [] if status in ("", "RecognizingSpeech", *_QUIET) else [Trouble(status)]


def _final(phrase: Fields) -> Final:
    if not any(key in phrase for key in ("DisplayText", "NBest", "Text")):
        raise RecordError('it lacks "DisplayText" or "NBest"')
    best = phrase.best("NBest")
    text = phrase.text("DisplayText") or best.text("Display") or best.text("Lexical") or phrase.text("Text")
    start = phrase.number("Offset", _TICKS)
    end = end_of(start, phrase.number("Duration", _TICKS))
    whole = Piece(text, phrase.label("SpeakerId", ("Unknown",)), start, end)
    name = phrase.label("Id") or phrase.label("result_id")
    return Final(by_speaker(whole, []), name, channel=phrase.label("Channel"))
