"""Receives on a thread, so that a busy engine neither loses what comes nor delays its time of arrival."""

import time
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, TypeAlias, TypeVar

from streamseg_connectors.readers.entries import Item
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.rigs.sources import Source
from streamseg_connectors.writers.terminal import tell

MAX_WAITING_BYTES = 64 << 20
# What Python spends on a waiting packet beside its content.
_OVERHEAD_BYTES = 256
# Seconds: the longest wait in a receiver, a silence worth telling, and the last reading after Ctrl-C.
POLL, SILENCE, LAST_READING = 0.1, 5.0, 0.3

_Content = TypeVar("_Content")
# Gives each packet with its bytes, and None whenever it has waited in vain.
Receiver: TypeAlias = Generator[tuple[_Content, int] | None, None, None]


def read_source(source: Source, stop: Stop, has_rate: bool = False) -> Iterator[Item]:
    """Its frames until the user stops it, and then those that had come by then."""
    reception = Reception(source.name, stop, has_rate)
    try:
        yield from source.load().read(source, reception)
    finally:
        reception.tell_losses()


class Reception:
    """With `has_rate`, the user has given a rate, which overrules times of arrival."""

    def __init__(self, name: str, stop: Stop, has_rate: bool = False) -> None:
        self._name, self._stop, self.has_rate = name, stop, has_rate
        self._losses = Counter[str]()
        # Each thread writes only one of them.
        self._bytes_in = self._bytes_out = 0

    def tell(self, message: str) -> None:
        tell(f"{self._name}: {message}")

    def lose(self, what: str, cause: str = "") -> None:
        """The first of each kind is told at once, and their number at the end."""
        self._losses[what] += 1
        if self._losses[what] == 1:
            self.tell(f"leaving out {what}" + f": {cause}" * bool(cause))

    def tell_losses(self) -> None:
        for what, count in list(self._losses.items()):
            self.tell(f"left out {what}: {count:,} in all")

    def packets(self, receiver: Receiver[_Content], advice: str) -> Iterator[tuple[_Content, float]]:
        """Each with its time of arrival, in seconds. `advice` is for a source that has never sent."""
        waiting, is_over = SimpleQueue[Any](), Event()
        thread = Thread(target=self._receive, args=(receiver, waiting, is_over), daemon=True)
        thread.start()
        last, is_silent, advice = time.monotonic(), False, f"; {advice}"
        try:
            while True:
                try:
                    packet = waiting.get(timeout=POLL)
                except Empty:
                    if not is_silent and (is_silent := time.monotonic() - last > SILENCE):
                        self.tell(f"nothing has come for {SILENCE:g} s; waiting until Ctrl-C{advice}")
                    continue
                if packet is None:
                    return
                if isinstance(packet, Exception):
                    raise packet
                content, size, arrival = packet
                self._bytes_out += size
                if is_silent:
                    self.tell(f"receiving, after {arrival - last:,.0f} s")
                last, is_silent, advice = arrival, False, ""
                yield content, arrival
        finally:
            is_over.set()
            thread.join()

    def _receive(self, receiver: Receiver[Any], waiting: SimpleQueue[Any], is_over: Event) -> None:
        running_at = time.monotonic()
        try:
            with closing(receiver):
                for packet in receiver:
                    now = time.monotonic()
                    if packet and self._bytes_in - self._bytes_out > MAX_WAITING_BYTES:
                        self.lose("packets that came too fast", "send fewer frames or channels")
                    elif packet:
                        self._bytes_in += (size := packet[1] + _OVERHEAD_BYTES)
                        waiting.put((packet[0], size, now))
                    if not self._stop.requested:
                        running_at = now
                    elif not packet or now - running_at > LAST_READING:
                        break
                    if is_over.is_set():
                        break
        except Exception as error:
            waiting.put(error)
        waiting.put(None)
