"""Azure's batch transcription and its fast transcription."""

import re

from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any, tag
from streamseg_connectors.intake.feeds.finished.transcript import from_words, no_transcript
from streamseg_connectors.intake.feeds.sentences import words_of
from streamseg_connectors.intake.feeds.steps import Piece, Step
from streamseg_connectors.intake.feeds.words import end_of

NAME = "Azure"

_LISTS = ("recognizedPhrases", "RecognizedPhrases", "recognized_phrases")
_COMBINED = ("combinedRecognizedPhrases", "combinedPhrases", "combined_phrases")
_DURATION = re.compile(r"PT(?:(\d{1,6})H)?(?:(\d{1,6})M)?(?:(\d{1,9}(?:\.\d{1,9})?)S)?")


def sent(message: Message) -> bool:
    return (
        has_any(message, *_LISTS, *_COMBINED)
        or has_any(first_of(message.get("phrases")), "offsetMilliseconds", "offset_milliseconds")
        or "/speechtotext/" in tag(message, "self")
    )


def steps(message: Fields) -> list[Step]:
    if "self" in message and "status" in message:
        return no_transcript(
            message.text("status"), message.child("properties").child("error").text("message")
        )
    phrases = next(filter(None, map(message.children, ("recognizedPhrases", "phrases", *_COMBINED))), [])
    runs = [(each.label("channel"), _words(each)) for each in phrases]
    # A batch lists its phrases in the order in which they were recognised.
    return from_words(sorted((run for run in runs if run[1]), key=lambda run: run[1][0].start or 0.0))


def _words(phrase: Fields) -> list[Piece]:
    best = phrase.best("nBest") if "nBest" in phrase else phrase
    text = best.text("display") or best.text("text") or best.text("lexical")
    words = [
        Piece(each.text("displayText") or each.text("text") or each.text("word"), None, *_times(each))
        for each in best.children("displayWords") or best.children("words")
    ]
    return words_of(Piece(text, phrase.label("speaker"), *_times(phrase)), words)


def _times(fields: Fields) -> tuple[float | None, float | None]:
    start = _seconds(fields, "offset")
    return start, end_of(start, _seconds(fields, "duration"))


def _seconds(fields: Fields, name: str) -> float | None:
    for key, per_second in ((f"{name}InTicks", 1e7), (f"{name}Milliseconds", 1e3)):
        if key in fields:
            return fields.number(key, per_second)
    if isinstance(written := fields.get(name), str) and (parts := _DURATION.fullmatch(written)):
        return sum(float(part or 0) * unit for part, unit in zip(parts.groups(), (3600, 60, 1), strict=True))
    return fields.number(name, 1e3)
