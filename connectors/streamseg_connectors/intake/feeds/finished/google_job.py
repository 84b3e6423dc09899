"""Google's results for recorded audio, v1 and v2, bare or in their operation."""

from collections import defaultdict

from streamseg import RecordError
from streamseg.records import MAPPINGS
from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any, tag
from streamseg_connectors.intake.feeds.finished.transcript import from_words, no_transcript
from streamseg_connectors.intake.feeds.google import seconds, word_of
from streamseg_connectors.intake.feeds.sentences import letters_of, words_of
from streamseg_connectors.intake.feeds.steps import Piece, Step

NAME = "Google"

_OF_A_STREAM = ("isFinal", "is_final", "stability")
_OF_A_FILE = (
    "transcript",
    "inlineResult",
    "inline_result",
    "cloudStorageResult",
    "cloud_storage_result",
    "error",
)
_OF_A_BILL = ("totalBilledTime", "total_billed_time", "totalBilledDuration", "total_billed_duration")
_OPENING_WORDS = 5


def sent(message: Message) -> bool:
    results = message.get("results")
    if "name" in message or "response" in message:
        kinds = (
            tag(part, "@type") for key in ("response", "metadata") if _is_object(part := message.get(key, 0))
        )
        is_operation = "done" in message and has_any(message, "response", "error")
        return is_operation or has_any(message.get("response"), "results") or ".speech." in "".join(kinds)
    if isinstance(results, dict):
        return has_any(next(iter(results.values()), None), *_OF_A_FILE)
    if not isinstance(results, list) or has_any(first_of(results), "type", "start_time"):
        return False
    # Like a guess, a finished result has no "isFinal". Unlike one, it has a confidence, words, a bill
    # or others beside it, and never a stability.
    is_sure = has_any(message, *_OF_A_BILL) or has_any(message.get("metadata"), *_OF_A_BILL)
    return (
        any(has_any(each, "alternatives") for each in results)
        and not any(has_any(each, *_OF_A_STREAM) for each in results)
        and (is_sure or len(results) > 1 or any(map(_is_scored, results)))
    )


def steps(message: Fields) -> list[Step]:
    if cause := message.child("error").text("message"):
        return no_transcript("failed", cause)
    if "name" in message and "response" not in message and "results" not in message:
        return no_transcript("done" if message.flag("done") else "running")
    response = message.child("response") if "response" in message else message
    if not _is_object(response.get("results")):
        return _transcript(response.children("results"))
    files = response.child("results")
    if len(files.raw) != 1:
        raise RecordError(f"it has the results of {len(files.raw):,} recordings; give each a file of its own")
    file = files.child(str(next(iter(files.raw))))
    transcript = (file.child("inlineResult") if "inlineResult" in file else file).child("transcript")
    if not transcript.get("results"):
        place = file.child("cloudStorageResult").text("uri") or file.text("uri")
        if cause := file.child("error").text("message") or (place and f"the transcript is in {place}"):
            return no_transcript("done", cause)
    return _transcript(transcript.children("results"))


def _is_object(value: object) -> bool:
    return isinstance(value, MAPPINGS)


def _is_scored(result: object) -> bool:
    match result:
        case {"alternatives": [{"transcript": _} as best, *_]}:
            return bool(best.get("confidence") or best.get("words"))
    return False


def _transcript(results: list[Fields]) -> list[Step]:
    channels: defaultdict[str | None, list[Piece]] = defaultdict(list)
    ends: dict[str | None, float] = {}
    for result in results:
        best, channel = result.best("alternatives"), result.label("channelTag", ("0",))
        end = seconds(result, "resultEnd")
        whole = Piece(best.text("transcript"), None, None if end is None else ends.get(channel, 0.0), end)
        words = [word_of(each) for each in best.children("words")]
        # The result that repeats may name no channel.
        owner = next(iter(channels)) if channel is None and len(channels) == 1 else channel
        if _repeats(words, channels[owner]):
            channels[owner] = words
        else:
            channels[channel] += words_of(whole, words)
        ends[channel] = end or ends.get(channel, 0.0)
    return from_words(channels.items())


def _repeats(words: list[Piece], earlier: list[Piece]) -> bool:
    """With diarization, v1 ends with all the words again, now with their speakers."""
    if not (words and earlier and words[0].speaker) or 2 * len(words) < len(earlier):
        return False
    count = min(_OPENING_WORDS, len(words), len(earlier))
    again, first = (letters_of("".join(it.text for it in each[:count])) for each in (words, earlier))
    is_later = earlier[0].speaker is not None and (words[0].start or 0.0) > (earlier[0].start or 0.0)
    return (again.startswith(first) or first.startswith(again)) and not is_later
