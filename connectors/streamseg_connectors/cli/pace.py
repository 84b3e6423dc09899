"""Holds a recording's messages back until they are due, as if it were happening now."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from streamseg import Frame, Settings, StreamsegError, Utterance
from streamseg.features.times import Times
from streamseg.records import as_record
from streamseg_connectors.intake.controls import control_of, is_control
from streamseg_connectors.intake.feeds import Feeds
from streamseg_connectors.intake.position import Position
from streamseg_connectors.readers import Entry
from streamseg_connectors.readers.entries import Item
from streamseg_connectors.readers.live import Stop


def paced(items: Iterable[Item], speed: float, settings: Settings, stop: Stop) -> Iterator[Item]:
    clock, began = RecordingClock(settings), None
    for item in items:
        if isinstance(item, Entry):
            due = clock.advance(item.message) / speed
            began = began or time.monotonic() - due
            wait_until(began + due, stop)
            if stop.requested:
                return
        yield item


def wait_until(moment: float, stop: Stop) -> None:
    with stop.waiting():
        while not stop.requested and (early := moment - time.monotonic()) > 0:
            time.sleep(min(early, 60))


class RecordingClock:
    """The seconds from a recording's start to each message. An utterance is due when it has been said.

    >>> clock = RecordingClock(Settings())
    >>> [clock.advance({"text": "", "start": start, "time_unit": "s"}) for start in (590, 596, 1)]
    [0.0, 6.0, 6.0]
    >>> clock.advance({"text": "five words and no times"})
    8.0
    """

    def __init__(self, settings: Settings) -> None:
        self._settings, self._position, self._feeds = settings, Position(settings), Feeds(lambda _: None)
        self._times = Times()
        # The length of a file's earlier recordings.
        self._earlier = 0.0

    def advance(self, message: Mapping[str, Any]) -> float:
        if control_of(message) in ("end", "begin"):
            self._earlier, self._position = self._earlier + self._position.end, Position(self._settings)
            self._times = Times()
        for record in self._records_in(message):
            self._position.advance(record)
        return self._earlier + self._position.end

    def _records_in(self, message: Mapping[str, Any]) -> Sequence[Utterance | Frame]:
        if is_control(message):
            return []
        try:
            heard = self._feeds.decode(message)
            return self._times.take([as_record(message)] if heard is None else heard, self._settings)
        except StreamsegError:
            return []
