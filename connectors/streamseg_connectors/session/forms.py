"""The form of a message: speech, rows of some width, or frames with named channels."""

from typing import TypeAlias

from streamseg import StreamsegError
from streamseg.records import MAX_VALUES, as_utterance
from streamseg_connectors.intake.devices.first_item import form_of as table_form_of
from streamseg_connectors.intake.devices.opening import Held, Opening, storable
from streamseg_connectors.intake.feeds import is_feed_message
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.intake.payloads import Item

SPEECH = "speech"
Form: TypeAlias = str | int | list[str]


def form_of(item: Item, intake: Intake) -> Form | None:
    """None if it could not begin a recording of this stream."""
    segmenter = intake.segmenter
    kind = segmenter.model.kind if segmenter.model else segmenter.settings.kind
    try:
        if isinstance(item, dict) and ((is_feed := is_feed_message(item)) or "text" in item):
            segmenter.settings.length.check_for_text()
            if not is_feed:
                as_utterance(item)
            return None if kind == "motion" else SPEECH
        form = table_form_of(item, intake.layout, [])
        reader = Opening(form, Held(storable(form.read(item, ())[0]), None, None), MAX_VALUES).first_look
    except StreamsegError:
        return None
    if kind == "text":
        return None
    return (
        [reader.columns[place].name for place in reader.used] if form.table.keyed else len(form.table.names)
    )


def agree(one: Form | None, other: Form | None) -> bool:
    """Channels may come and go, so one in common is enough."""
    if isinstance(one, list) and isinstance(other, list):
        return not set(one).isdisjoint(other)
    return one == other
