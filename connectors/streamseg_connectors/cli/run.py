"""`streamseg run`: recordings in, events out."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from streamseg import Event
from streamseg_connectors.cli.playing import Player
from streamseg_connectors.cli.warm_up import warm_up
from streamseg_connectors.intake.intake import Intake, is_control
from streamseg_connectors.intake.remarks import Remark
from streamseg_connectors.readers import Entry, Recording
from streamseg_connectors.readers.entries import Item
from streamseg_connectors.writers.events import write_events
from streamseg_connectors.writers.trace import TraceWriter


@dataclass
class Run(Player):
    as_json: bool = True
    trace: TraceWriter | None = None

    def is_input(self, recording: Recording) -> bool:
        return not (self.trace and self.trace.is_at(recording.path))

    def taker(self, recording: Recording, remark: Callable[[Remark], None]) -> Intake:
        trace = partial(self.trace.write, recording.name) if self.trace else None
        return Intake(recording.name, self.settings, remark, trace)

    def show(self, events: Sequence[Event]) -> None:
        write_events(events, self.as_json)

    def items(self, recording: Recording) -> Iterator[Item]:
        path = recording.path
        is_warm = not self.follow and path is not None and path.is_file() and self.speed == math.inf
        for item in super().items(recording):
            if not is_warm and isinstance(item, Entry) and not is_control(item.message):
                warm_up(self.settings, is_motion="values" in item.message)
                is_warm = True
            yield item
