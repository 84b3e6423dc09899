"""The form of a message: speech, rows of some width, or frames with named channels."""

from typing import Any, NamedTuple, Self

from streamseg import StreamsegError
from streamseg.column_roles import Role
from streamseg.records import MAX_VALUES, as_utterance
from streamseg_connectors.intake.detection.messages import is_speech_message
from streamseg_connectors.intake.devices.first_item import form_of as table_form_of
from streamseg_connectors.intake.devices.opening import Held, Opening, storable
from streamseg_connectors.intake.feeds import is_feed_message
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.intake.naming import few
from streamseg_connectors.intake.payloads import Item


class Form(NamedTuple):
    """`width` is 0 for speech. `timed_by` is the time field, "values" for our own format, or empty."""

    width: int = 0
    channels: tuple[str, ...] = ()
    timed_by: str = ""

    @classmethod
    def restored(cls, saved: list[Any]) -> Self:
        width, channels, timed_by = saved
        return cls(width, tuple(channels), timed_by)

    def __str__(self) -> str:
        if self.channels:
            return f"frames of {few(self.channels)}"
        return f"rows of {self.width:,} value{'s' * (self.width > 1)}" if self.width else "speech"

    def agrees_with(self, other: "Form | None") -> bool:
        """Channels may come and go, so one in common is enough."""
        if other and self.channels and other.channels:
            return self.timed_by == other.timed_by and not set(self.channels).isdisjoint(other.channels)
        return self == other


SPEECH = Form()


def form_of(item: Item, intake: Intake) -> Form | None:
    """The item's form, or None if it could not begin a recording of this stream."""
    segmenter = intake.segmenter
    kind = segmenter.model.kind if segmenter.model else segmenter.settings.kind
    try:
        if isinstance(item, dict) and is_speech_message(item):
            segmenter.settings.length.check_for_text()
            if not is_feed_message(item):
                as_utterance(item)
            return None if kind == "motion" else SPEECH
        first = table_form_of(item, intake.layout, [])
        reader = Opening(first, Held(storable(first.read(item, ())[0]), None, None), MAX_VALUES).first_look
    except StreamsegError:
        return None
    if kind == "text":
        return None
    if not first.table.keyed:
        return Form(len(first.table.names))
    clocks = (name for name, left_out, _ in reader.columns if left_out == Role.TIME.value)
    timed_by = "values" if first.table.beside else next(clocks, "")
    return Form(len(reader.used), tuple(reader.columns[place].name for place in reader.used), timed_by)
