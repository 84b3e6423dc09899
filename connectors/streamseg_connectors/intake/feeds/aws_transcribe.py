"""Amazon Transcribe's streaming results, which repeat a growing guess until it is final."""

from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any
from streamseg_connectors.intake.feeds.steps import Final, Piece, Step, Trouble
from streamseg_connectors.intake.feeds.words import by_speaker

NAME = "Amazon Transcribe"

# From the outside in. Each SDK takes off more or fewer of them.
_WRAPPERS = ("TranscriptResultStream", "TranscriptEvent", "Transcript")
_EVENTS = ("TranscriptResultStream", "TranscriptEvent", "transcriptEvent", "transcript_event")
_ERRORS = (
    "BadRequestException",
    "ConflictException",
    "InternalFailureException",
    "LimitExceededException",
    "ServiceUnavailableException",
)


def sent(message: Message) -> bool:
    return (
        has_any(message, *_EVENTS, *_ERRORS)
        or has_any(message.get("Transcript") or message.get("transcript"), "Results", "results")
        or has_any(first_of(message.get("Results") or message.get("results")), "ResultId", "result_id")
        or message.get("Results") == []
    )


def steps(message: Fields) -> list[Step]:
    for wrapper in _WRAPPERS:
        if wrapper in message:
            message = message.child(wrapper)
    if error := next((each for each in _ERRORS if each in message), None):
        return [Trouble(f"{error} {message.child(error).text('Message')}")]
    message.require("Results")
    results = message.children("Results")
    for result in results:
        result.require("IsPartial")
    return [_final(result) for result in results if not result.flag("IsPartial")]


def _final(result: Fields) -> Final:
    result.require("ResultId", "Alternatives")
    best = result.best("Alternatives")
    start, end = result.number("StartTime"), result.number("EndTime")
    pieces = by_speaker(
        Piece(best.text("Transcript"), None, start, end), [*map(_item, best.children("Items"))]
    )
    if len(pieces) == 1 and None not in (start, end):
        pieces = [pieces[0]._replace(start=start, end=end)]
    name = (result.label("ResultId"), start)
    return Final(pieces, name, channel=result.label("ChannelId"), draft=name, revises=[name])


def _item(item: Fields) -> Piece:
    if "punctuation" in (item.get("Type"), item.get("item_type")):
        return Piece(item.text("Content"), attached=True)
    return Piece(
        item.text("Content"), item.label("Speaker"), item.number("StartTime"), item.number("EndTime")
    )
