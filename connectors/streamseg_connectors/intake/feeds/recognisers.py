"""The list of recognisers, and the choice of one for a message."""

from functools import lru_cache
from typing import Protocol

from streamseg.records import OWN_KEYS, is_guess
from streamseg_connectors.intake.controls import has_control
from streamseg_connectors.intake.feeds import (
    assemblyai,
    aws_transcribe,
    azure,
    deepgram,
    elevenlabs,
    google,
    livekit,
    marked,
    nested,
    openai,
    soniox,
    speechmatics,
    vosk,
    whisperlive,
)
from streamseg_connectors.intake.feeds.fields import Fields, Message, has_any
from streamseg_connectors.intake.feeds.finished import (
    assemblyai_job,
    aws_job,
    azure_job,
    deepgram_job,
    google_job,
    hugging_face,
    podcast,
    speechmatics_job,
    timed_words,
    vosk_job,
    whisper,
    whisper_cpp,
)
from streamseg_connectors.intake.feeds.lone_record import is_overlong
from streamseg_connectors.intake.feeds.steps import Step
from streamseg_connectors.intake.feeds.synonyms import MAX_KEYS, has_synonyms, speech_in


class Recogniser(Protocol):
    """A recogniser's module."""

    NAME: str

    def sent(self, message: Message) -> bool:
        """Whether this is one of its messages, well formed or not. Never raises."""

    def steps(self, message: Fields) -> list[Step]: ...


# The first that fits wins. With each: whether its messages can have a "text", as our own records do.
_LISTED: list[tuple[Recogniser, bool]] = [
    (openai, True),
    (elevenlabs, True),
    (livekit, True),
    (soniox, True),
    (assemblyai_job, True),
    (aws_job, False),
    (azure_job, False),
    (deepgram_job, False),
    (google_job, False),
    (speechmatics_job, False),
    (vosk_job, True),
    (hugging_face, True),
    (podcast, True),
    (whisper_cpp, True),
    (assemblyai, False),
    (aws_transcribe, False),
    (azure, True),
    (deepgram, False),
    (google, False),
    (speechmatics, False),
    (vosk, True),
    (whisperlive, False),
    (whisper, True),
    (timed_words, True),
    (marked, False),
]
RECOGNISERS = [each for each, _ in _LISTED]
_WITH_TEXT = [each for each, has_text in _LISTED if has_text]

_TEXT = ("text", "Text", "TEXT")
_BESIDE_OUR_TEXT = ("speaker", "start", "end", "Speaker", "Start", "End", "SPEAKER", "START", "END")
_STRUCTURAL = ("control", "values", "segments", "type")
_NUMBERS = frozenset({int, float})


def is_utterance(message: Message) -> bool:
    """Whether its keys alone show a record of ours, with nothing to rename or decode.

    >>> [is_utterance({"text": "Hi.", "start": 1, key: 2}) for key in ("end", "mood", "final", "stop")]
    [True, True, False, False]
    """
    return "text" in message and (
        OWN_KEYS.issuperset(message) or (len(message) <= MAX_KEYS and _are_other_keys_inert(tuple(message)))
    )


@lru_cache(maxsize=64)
def _are_other_keys_inert(keys: tuple[str, ...]) -> bool:
    others = [key for key in keys if key not in OWN_KEYS]
    return (
        any(key in _BESIDE_OUR_TEXT for key in keys)
        and all(key == str(key).strip().lower() and key not in _STRUCTURAL for key in others)
        and not any(is_guess(dict.fromkeys(others, mark)) for mark in (True, False, "interim"))
        and not has_synonyms(others)
    )


def recogniser_of(message: Message) -> Recogniser | None:
    return None if _is_plain(message) else _chosen(message)


def _is_plain(message: Message) -> bool:
    # Frames come by the thousand, so they leave early.
    if "values" in message or (_NUMBERS.issuperset(map(type, message.values())) and "Offset" not in message):
        return True
    return OWN_KEYS.issuperset(message) or has_control(message)


def _chosen(message: Message) -> Recogniser | None:
    if marked.is_guessed_speech(message):
        return marked
    candidates = RECOGNISERS
    if has_any(message, *_TEXT):
        if len(message) == 1 or has_any(message, *_BESIDE_OUR_TEXT):
            return openai if openai.sent(message) else None
        candidates = [assemblyai] if assemblyai.is_v2(message) else _WITH_TEXT
    for each in candidates:
        if each.sent(message):
            return each
    if candidates is not RECOGNISERS:
        return None
    if speech_in(message) is not None:
        return marked if is_guess(message) else None
    return nested if nested.sent(message) else None


def is_feed_message(message: Message) -> bool:
    """Whether a message is a recogniser's, by its own look, or speech that is no record as it stands.

    >>> is_feed_message({"partial": "good mor"}), is_feed_message({"text": "Hello.", "partial": "no"})
    (True, False)
    """
    if _is_plain(message):
        return is_overlong(message)
    return _chosen(message) is not None or is_overlong(message) or has_other_speech(message)


def has_other_speech(message: Message) -> bool:
    """Whether it is a flat record with a synonym of "text"."""
    if "text" in message or speech_in(message) is None:
        return False
    return not any(str(key).strip().lower() == "text" for key in message)


def is_list_of_records(message: Message) -> bool:
    """Whether each of its "segments" is a record of ours, to which a reader can give its own line."""
    return recogniser_of(message) in (whisper, nested, None)
