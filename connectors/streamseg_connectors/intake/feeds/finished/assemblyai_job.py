"""AssemblyAI's transcript, and its lists of sentences and of paragraphs."""

from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any, tag
from streamseg_connectors.intake.feeds.finished.transcript import from_words, in_seconds, no_transcript
from streamseg_connectors.intake.feeds.sentences import words_of
from streamseg_connectors.intake.feeds.steps import Piece, Step

NAME = "AssemblyAI"

_LISTS = ("utterances", "sentences", "paragraphs")
_UNFINISHED = ("queued", "processing", "error")


def sent(message: Message) -> bool:
    if "status" in message and has_any(message, "audio_url", "audio_duration"):
        return "words" in message or _status(message) in _UNFINISHED or _has_list(message)
    return _has_list(message)


def steps(job: Fields) -> list[Step]:
    if (status := _status(job.raw)) in _UNFINISHED:
        return no_transcript(status, job.text("error"))
    # Others have "utterances" too, in seconds.
    per_second = 1_000 if "audio_url" in job or "audio_duration" in job else 1
    runs: list[tuple[str | None, list[Piece]]] = []
    turns = next(filter(None, map(job.children, _LISTS)), [])
    for turn in turns:
        words = [_piece(each, per_second) for each in turn.children("words")]
        runs.append((turn.label("channel"), words_of(_piece(turn, per_second), words)))
    if not turns:
        runs = [(each.label("channel"), [_piece(each, per_second)]) for each in job.children("words")]
    if per_second == 1:
        scaled = iter(in_seconds([word for _, words in runs for word in words]))
        runs = [(channel, [next(scaled) for _ in words]) for channel, words in runs]
    return from_words(runs or [(None, words_of(Piece(job.text("text")), []))])


def _has_list(message: Message) -> bool:
    return any(has_any(first_of(message[key]), "text") for key in _LISTS if key in message)


def _status(job: Message) -> str:
    return tag(job, "status").removeprefix("TranscriptStatus.")


def _piece(fields: Fields, per_second: int) -> Piece:
    start, end = fields.number("start", per_second), fields.number("end", per_second)
    return Piece(fields.text("text"), fields.label("speaker"), start, end)
