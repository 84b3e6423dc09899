"""A list of timed "words", with or without the whole "text": OpenAI's verbose_json and ElevenLabs."""

from collections import defaultdict

from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any, tag
from streamseg_connectors.intake.feeds.finished.transcript import from_words, in_seconds
from streamseg_connectors.intake.feeds.sentences import with_own_spaces, words_of
from streamseg_connectors.intake.feeds.steps import Piece, Step

NAME = "a recogniser with timed words"


def sent(message: Message) -> bool:
    result = _unwrapped(message)
    first = first_of(result.get("words"))
    return (
        (has_any(first, "word", "text") and has_any(first, "start", "speaker_id", "startTime", "start_time"))
        or ("text" in result and result.get("words") == [] and has_any(result, "language_code", "duration"))
        or has_any(first_of(result.get("transcripts")), "words")
    )


def steps(message: Fields) -> list[Step]:
    result = Fields(_unwrapped(message.raw))
    runs: list[tuple[str | None, list[Piece]]] = []
    for place, part in enumerate(result.children("transcripts") or [result]):
        channels: defaultdict[str | None, list[Piece]] = defaultdict(list)
        own = part.label("channel_index") or str(place)
        for word in part.children("words"):
            if word.text("type") != "audio_event":
                channels[word.label("channel_index") or word.label("channel") or own].append(_word(word))
        # The text of several channels is that of none.
        whole = Piece(part.text("text") if len(channels) == 1 or not part.get("words") else "")
        for channel, words in (channels or {own: []}).items():
            runs.append((channel, words_of(whole, in_seconds(with_own_spaces(words)))))
    return from_words(runs)


def _unwrapped(message: Message) -> Message:
    """ElevenLabs' webhook."""
    if tag(message, "type") == "speech_to_text_transcription":
        match message.get("data"):
            case {"transcription": dict(result)}:
                return result
    return message


def _word(word: Fields) -> Piece:
    text = word.text("punctuated_word") or word.text("word") or word.text("text")
    start, end = (word.number(key if key in word else f"{key}_time") for key in ("start", "end"))
    return Piece(text, word.label("speaker_id") or word.label("speaker"), start, end)
