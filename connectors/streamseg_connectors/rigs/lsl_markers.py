"""Publishes boundaries as an LSL marker stream, each stamped with the time of its change."""

import socket
import time
from collections.abc import Sequence

import pylsl

from streamseg import Boundary, Event
from streamseg_connectors.intake.observer import Observer
from streamseg_connectors.rigs.sources import Source
from streamseg_connectors.writers.terminal import tell

# Seconds. liblsl drops what an outlet has not sent when it closes, and a recorder pulls twice a second.
LINGER = 1.0


class Markers(Observer):
    """A recorder measures the offset of each outlet's clock, so the stamps are on this machine's."""

    def __init__(self, source: Source) -> None:
        self._name = source.options.get("markers", f"{source.name}-streamseg")
        # With the same id, a recorder picks the stream up again after a restart.
        parts = "streamseg", socket.gethostname(), self._name, *source.options.values()
        info = pylsl.StreamInfo(self._name, "Markers", 1, pylsl.IRREGULAR_RATE, "string", ":".join(parts))
        info.desc().append_child_value("segmented_stream", source.place)
        self._outlet = pylsl.StreamOutlet(info)
        tell(f"boundaries go to the LSL stream {self._name!r}")

    def on_events(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Boundary) and isinstance(event.ref, float):
                self._outlet.push_sample([marker_text(event)], event.ref)

    def close(self) -> None:
        if self._outlet.have_consumers():
            time.sleep(LINGER)
        del self._outlet


def marker_text(event: Boundary) -> str:
    """Tags between slashes, by which MNE selects events. It has no id, so that like events have one text."""
    level = f"level{event.level}" if event.level > 1 else None
    return "/".join(filter(None, [event.type, level, event.movement]))
