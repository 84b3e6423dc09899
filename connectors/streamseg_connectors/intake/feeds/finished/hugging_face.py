"""The "chunks" of a Hugging Face pipeline: segments, words or characters."""

from streamseg import RecordError
from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any
from streamseg_connectors.intake.feeds.finished.transcript import from_segments
from streamseg_connectors.intake.feeds.steps import Piece, Step

NAME = "a Hugging Face pipeline"


def sent(message: Message) -> bool:
    chunks = message.get("chunks")
    is_silence = chunks == [] and message.get("text") == ""
    return is_silence or (has_any(first_of(chunks), "timestamp") and has_any(first_of(chunks), "text"))


def steps(message: Fields) -> list[Step]:
    # insanely-fast-whisper lists the chunks again, with their speakers.
    is_diarised = has_any(first_of(message.get("speakers")), "timestamp")
    return from_segments([_chunk(each) for each in message.children("speakers" if is_diarised else "chunks")])


def _chunk(chunk: Fields) -> Piece:
    match chunk.get("timestamp") or [None, None]:
        case [start, end]:
            times = Fields({"start": start, "end": end})
            return Piece(
                chunk.text("text"), chunk.label("speaker"), times.number("start"), times.number("end")
            )
    raise RecordError('"timestamp" must be a start and an end, such as [0.0, 2.5]')
