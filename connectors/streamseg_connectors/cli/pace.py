"""Holds a recording's messages back until they are due, as if it were happening now."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from streamseg import Frame, Settings, StreamsegError, Utterance
from streamseg.interface import Times
from streamseg.records import as_record
from streamseg_connectors.intake.controls import ends_recording, is_control
from streamseg_connectors.intake.feeds import Feeds
from streamseg_connectors.intake.position import Position
from streamseg_connectors.readers import Entry, UnreadableError
from streamseg_connectors.readers.entries import Item
from streamseg_connectors.readers.live import Stop


def paced(items: Iterable[Item], speed: float, settings: Settings, stop: Stop) -> Iterator[Item]:
    began = None
    for item, seconds in scheduled(items, settings):
        if isinstance(item, Entry):
            began = began or time.monotonic() - seconds / speed
            wait_until(began + seconds / speed, stop)
            if stop.requested:
                return
        yield item


def wait_until(moment: float, stop: Stop) -> None:
    with stop.waiting():
        while not stop.requested and (early := moment - time.monotonic()) > 0:
            time.sleep(min(early, 60))


def scheduled(items: Iterable[Item], settings: Settings) -> Iterator[tuple[Item, float]]:
    """Each item, and the seconds from the start until it is due. An utterance is due when it has been said.

    >>> messages = [{"text": "Yes.", "start": start} for start in (590, 596, 1, 7)] + [{"text": "a b c d e"}]
    >>> [seconds for _, seconds in scheduled([Entry(1, each) for each in messages], Settings())]
    [0.0, 6.0, 6.0, 12.0, 14.0]
    """
    clock = _RecordingClock(settings, 0.0)
    try:
        for item in items:
            if isinstance(item, Entry) and ends_recording(item.message):
                yield from clock.flush()
                clock = _RecordingClock(settings, clock.seconds)
            yield from clock.take(item)
    except UnreadableError:
        yield from clock.flush()
        raise
    yield from clock.flush()


class _RecordingClock:
    """Items wait with their records, for as long as the engine would hold those."""

    def __init__(self, settings: Settings, start: float) -> None:
        self._settings, self._start, self._position = settings, start, Position(settings)
        self._times, self._feeds = Times(), Feeds(lambda _: None)
        # Each with the number of its records.
        self._waiting: list[tuple[Item, int]] = []
        self._ready: list[Utterance | Frame] = []

    @property
    def seconds(self) -> float:
        return self._start + self._position.end

    def take(self, item: Item) -> list[tuple[Item, float]]:
        try:
            self._ready += self._times.take(records := self._records_in(item), self._settings)
        except StreamsegError:
            records = []
        self._waiting.append((item, len(records)))
        return [] if self._times.held else self.flush()

    def flush(self) -> list[tuple[Item, float]]:
        records, timed = iter(self._ready + self._times.flush(self._settings)), []
        for item, count in self._waiting:
            self._position.advance([*islice(records, count)])
            timed.append((item, self.seconds))
        self._waiting, self._ready = [], []
        return timed

    def _records_in(self, item: Item) -> list[Utterance | Frame]:
        if not isinstance(item, Entry) or is_control(item.message):
            return []
        decoded = self._feeds.decode(item.message)
        records: Sequence[Utterance | Frame] = [as_record(item.message)] if decoded is None else decoded
        # The engine's clock goes by starts, so an end stands in for a missing one.
        return [
            replace(each, start=each.end) if isinstance(each, Utterance) and each.start is None else each
            for each in records
        ]
