"""Google Cloud Speech-to-Text's streaming responses, v1 and v2. Protobuf leaves out what is false or 0."""

from streamseg.records import MAPPINGS
from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any, has_only
from streamseg_connectors.intake.feeds.steps import Final, Piece, Step, Trouble
from streamseg_connectors.intake.feeds.words import by_speaker

NAME = "Google"

_OF_A_RESULT = ("alternatives", "isFinal", "is_final", "resultEndTime", "resultEndOffset")
_OF_A_STATUS = ("speechEventType", "speech_event_type", "totalBilledTime", "total_billed_time")


def sent(message: Message) -> bool:
    result = first_of(message.get("results"))
    if has_any(result, "type", "start_time"):  # Speechmatics' results have "alternatives" too.
        return False
    return (
        has_any(result, *_OF_A_RESULT)
        or has_any(message, *_OF_A_STATUS)
        or has_any(message.get("metadata"), "totalBilledDuration", "total_billed_duration")
        or (message.get("results") == [] and has_only(message, "results", "requestId", "metadata", "error"))
        or ("error" in message and "requestId" in message and has_only(message, "error", "requestId"))
    )


def steps(message: Fields) -> list[Step]:
    finals = [_final(result) for result in message.children("results") if result.flag("isFinal")]
    error = message.child("error")
    if code := error.label("code", ("0",)):
        return [*finals, Trouble(error.text("message") or f"error {code}")]
    return [*finals]


def _final(result: Fields) -> Final:
    best = result.best("alternatives")
    transcript, end = best.text("transcript"), seconds(result, "resultEnd")
    words = _last_words(best.children("words"), transcript)
    return Final(
        by_speaker(Piece(transcript, end=end), words), end, channel=result.label("channelTag", ("0",))
    )


def _last_words(words: list[Fields], transcript: str) -> list[Piece]:
    """With diarization the words go back to the session's start, while the transcript has only new ones."""
    last: list[Piece] = []
    letters = _letters(transcript)
    while words and letters > 0:
        last.append(word_of(words.pop()))
        letters -= _letters(last[-1].text)
    return last[::-1]


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def word_of(word: Fields) -> Piece:
    written = word.text("word").partition("|")[0]  # A Japanese word is followed by its readings.
    speaker = word.label("speakerLabel") or word.label("speakerTag", ("0",))
    start, end = seconds(word, "start"), seconds(word, "end")
    return Piece(written, speaker, 0.0 if start is None and end is not None else start, end)


def seconds(fields: Fields, name: str) -> float | None:
    """v1 has times and v2 has offsets. Either is "1.500s", or an object of seconds and nanoseconds."""
    key = f"{name}Time" if f"{name}Time" in fields else f"{name}Offset"
    if not isinstance(fields.get(key), MAPPINGS):
        return fields.number(key, suffix="s")
    duration = fields.child(key)
    return round((duration.number("seconds") or 0.0) + (duration.number("nanos", 1e9) or 0.0), 9)
