"""Any sender that marks its results as final or not. A final one with a "text" is a record of ours."""

from streamseg.records import is_guess, mark_of_guess
from streamseg_connectors.intake.feeds import openai
from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any, tag
from streamseg_connectors.intake.feeds.steps import Final, Guess, Piece, Step
from streamseg_connectors.intake.feeds.synonyms import speech_in
from streamseg_connectors.intake.feeds.words import by_speaker

NAME = "the recogniser"

_SPEECH = ("text", "Text", "TEXT", "transcript", "Transcript", "delta")


def is_guessed_speech(message: Message) -> bool:
    has_speech = has_any(message, *_SPEECH) or has_any(first_of(message.get("alternatives")), "text")
    # A sensor may have a "delta".
    return has_speech and not isinstance(message.get("delta"), int | float) and is_guess(message)


def sent(message: Message) -> bool:
    is_final = any(message.get(key) is True for key in ("is_final", "isFinal", "final"))
    return is_final and isinstance(message.get("transcript"), str) and tag(message, "type") != "Turn"


def steps(message: Fields) -> list[Step]:
    if mark := mark_of_guess(message.raw):
        # OpenAI's deltas may be sound or a tool's arguments.
        text = "" if openai.sent(message.raw) else speech_in(message.raw) or tag(message.raw, "delta")
        return [Guess(text, mark)]
    speaker = message.label("speaker_id") or message.label("speaker")
    whole = Piece(message.text("transcript"), speaker, message.number("start"), message.number("end"))
    return [Final(by_speaker(whole, []), message.label("item_id") or message.number("created_at"))]
