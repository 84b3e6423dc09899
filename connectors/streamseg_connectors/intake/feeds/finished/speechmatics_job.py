"""Speechmatics' transcript in json-v2, whose items are those of its real-time API."""

from collections import defaultdict

from streamseg_connectors.intake.feeds.fields import Fields, Message, first_of, has_any
from streamseg_connectors.intake.feeds.finished.transcript import from_words, no_transcript
from streamseg_connectors.intake.feeds.speechmatics import pieces_of
from streamseg_connectors.intake.feeds.steps import Step

NAME = "Speechmatics"


def sent(message: Message) -> bool:
    first = first_of(message.get("results"))
    is_item = has_any(first, "start_time") and has_any(first, "alternatives", "type")
    return "message" not in message and (is_item or has_any(message.get("job"), "data_name"))


def steps(message: Fields) -> list[Step]:
    if "results" not in message:
        job = message.child("job")
        return no_transcript(job.text("status"), job.best("errors").text("message"))
    channels: defaultdict[str | None, list[Fields]] = defaultdict(list)
    for item in message.children("results"):
        channels[item.label("channel")].append(item)
    return from_words((channel, pieces_of(items, channel)) for channel, items in channels.items())
