"""The ways in. Each takes messages, and gives each record's fields and the errors that were told."""

import io
import json

from streamseg import Settings
from streamseg_connectors.feeds import Feed
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.readers import Entry, read_recording


def fields(utterances):
    return [(each.text, each.speaker, each.start, each.end) for each in utterances]


def through_intake(give):
    records, remarks = [], []
    intake = Intake("s", Settings(), remarks.append, on_record=records.append)
    give(intake)
    intake.end("end")
    return fields(records), [remark.text for remark in remarks if "reports" in remark.text]


def python(messages):
    told = []
    feed = Feed(told.append)
    return fields([each for message in messages for each in feed.decode(message)] + feed.flush()), told


def broker(messages):
    def give(intake):
        for arrival, message in enumerate(messages):
            for item in intake.unpack(json.dumps(message).encode()):
                intake.take_item(item, float(arrival))

    return through_intake(give)


def text_file(content, suffix):
    def give(intake):
        for item in read_recording(io.BytesIO(content.encode()), suffix):
            assert isinstance(item, Entry) or "status message" in item.message
            if isinstance(item, Entry):
                intake.take(item.message)

    return through_intake(give)


def pipe(messages):
    return text_file("\n".join(map(json.dumps, messages)), "")


def indented_file(messages):
    return text_file(json.dumps(messages[0] if len(messages) == 1 else messages, indent=2), ".json")


WAYS = [python, broker, pipe, indented_file]
