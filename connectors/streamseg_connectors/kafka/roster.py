"""The streams of a partition that will need a worker's attention even if no message comes."""

import json
from typing import NamedTuple
from zlib import crc32

from streamseg_connectors.kafka.shelf import Shelf
from streamseg_connectors.session.summary import compact

# A store cannot list its keys, and one list of all names would be written again for every change.
_PAGES = 256


class Status(NamedTuple):
    """`idle` is the silence that ends a live stream, and None for one that has lately ended."""

    idle: float | None
    takes_slot: bool = False
    has_gap: bool = False


class Roster:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self.streams: dict[str, Status] = {}
        self.live = self.slots = 0
        for page in range(_PAGES):
            self.streams |= self._read(page)
        for status in self.streams.values():
            self._count(status, 1)

    def enter(self, name: str, status: Status) -> None:
        if (before := self.streams.get(name)) != status:
            self._count(before or Status(None), -1)
            self._count(status, 1)
            self.streams[name] = status
            self._write(name)

    def strike(self, name: str) -> None:
        self._count(self.streams.pop(name), -1)
        self._write(name)

    def _count(self, status: Status, sign: int) -> None:
        self.live += sign * (status.idle is not None)
        self.slots += sign * status.takes_slot

    def _read(self, page: int) -> dict[str, Status]:
        """Format 1 has only `idle`. The rest follows with the stream's next message."""
        entries = json.loads(self._shelf.get(f"roster/{page}") or "{}")
        return {
            name: Status(*each) if isinstance(each, list) else Status(each) for name, each in entries.items()
        }

    def _write(self, name: str) -> None:
        entries = self._read(page := crc32(name.encode()) % _PAGES)
        if name in self.streams:
            entries[name] = self.streams[name]
        else:
            entries.pop(name, None)
        if entries:
            self._shelf.put(f"roster/{page}", compact(entries).encode())
        else:
            self._shelf.drop(f"roster/{page}")
