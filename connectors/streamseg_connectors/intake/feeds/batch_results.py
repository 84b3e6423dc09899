"""The recognisers' JSON that is not read, and could pass for one long utterance or for a guess."""

from streamseg import RecordError
from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any
from streamseg_connectors.intake.feeds.steps import Step

NAME = "a recogniser"


def sent(message: Message) -> bool:
    return _what(message) is not None


def steps(message: Fields) -> list[Step]:
    raise RecordError(
        f"it looks like {_what(message.raw)}, which streamseg does not read; export WebVTT or SRT, "
        'or write each utterance as {"text": ..., "start": ..., "end": ...}'
    )


def _what(message: Message) -> str | None:
    results = message.get("results")
    if "audio_start" in message and message.get("message_type") in ("PartialTranscript", "FinalTranscript"):
        return "AssemblyAI's v2 streaming"
    if "text" in message and (has_any(first_of(message.get("utterances")), "text") or _is_job(message)):
        return "AssemblyAI's batch result"
    if has_any(first_of(message.get("monologues")), "terms"):
        return "Vosk's batch result"
    if has_any(message, "text", "Text"):
        return None
    if has_any(message, "recognizedPhrases", "combinedRecognizedPhrases", "combinedPhrases"):
        return "Azure's batch result"
    if has_any(results, "channels", "utterances"):
        return "Deepgram's batch result"
    if has_any(results, "transcripts"):
        return "Amazon Transcribe's batch result"
    if has_any(first_of(results), "start_time") and not has_any(message, "message") and not _is_live(results):
        return "Speechmatics' batch result"
    if has_any(message.get("response"), "results") or _is_scored_but_not_live(results):
        return "Google's batch result"
    return None


def _is_job(message: Message) -> bool:
    return "audio_url" in message and "status" in message and "words" in message


def _is_live(results: object) -> bool:
    return has_any(first_of(results), "isFinal", "is_final", "stability", "is_partial")


def _is_scored_but_not_live(results: object) -> bool:
    """Like a guess, Google's batch result has no "isFinal". Unlike one, it has a confidence or words."""
    match first_of(results):
        case {"alternatives": [{"transcript": _} as best, *_]}:
            return bool(best.get("confidence") or best.get("words")) and not _is_live(results)
    return False
