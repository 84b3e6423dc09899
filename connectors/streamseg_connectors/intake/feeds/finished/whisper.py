"""A list of "segments" that are records of ours: Whisper, and OpenAI's verbose_json and diarized_json."""

from streamseg.records import is_guess, mark_of_guess
from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any
from streamseg_connectors.intake.feeds.finished.transcript import from_segments
from streamseg_connectors.intake.feeds.steps import Final, Guess, Piece, Step

NAME = "Whisper"


def sent(message: Message) -> bool:
    segments = message.get("segments")
    return has_any(first_of(segments), "text") or (segments == [] and _is_silence(message))


def _is_silence(message: Message) -> bool:
    return has_any(message, "text", "version", "language") and not (
        message.get("text") or message.get("words")
    )


def steps(message: Fields) -> list[Step]:
    pieces = [
        Piece(each.text("text").strip(), each.label("speaker"), each.number("start"), each.number("end"))
        for each in message.children("segments")
        if not is_guess(each.raw)
    ]
    guesses: list[Step] = [
        Guess(it.text("text"), mark) for it in message.children("segments") if (mark := mark_of_guess(it.raw))
    ]
    # Each keeps its index, even if it is empty.
    return guesses + (from_segments(pieces) if len(pieces) == 1 else [Final(pieces, unit="utterance")])
