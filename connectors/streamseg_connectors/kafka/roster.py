"""The streams of a partition that will need a worker's attention even if no message comes."""

import json
from zlib import crc32

from streamseg_connectors.kafka.shelf import Shelf
from streamseg_connectors.session.summary import compact

# A store cannot list its keys, and one list of all names would be written again for every change.
_PAGES = 256


class Roster:
    """`idle` has the silence that ends each live stream, and None for one that has lately ended."""

    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf
        self.idle: dict[str, float | None] = {}
        for page in range(_PAGES):
            self.idle |= self._read(page)
        self.live = sum(each is not None for each in self.idle.values())

    def enter(self, name: str, idle: float | None) -> None:
        if name not in self.idle or self.idle[name] != idle:
            self.live += (idle is not None) - (self.idle.get(name) is not None)
            self.idle[name] = idle
            self._write(name)

    def strike(self, name: str) -> None:
        self.live -= self.idle.pop(name) is not None
        self._write(name)

    def _read(self, page: int) -> dict[str, float | None]:
        return dict(json.loads(self._shelf.get(f"roster/{page}") or "{}"))

    def _write(self, name: str) -> None:
        entries = self._read(page := crc32(name.encode()) % _PAGES)
        if name in self.idle:
            entries[name] = self.idle[name]
        else:
            entries.pop(name, None)
        if entries:
            self._shelf.put(f"roster/{page}", compact(entries).encode())
        else:
            self._shelf.drop(f"roster/{page}")
