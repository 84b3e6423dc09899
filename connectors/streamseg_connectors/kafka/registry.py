"""A partition's live and recently ended streams, stored so that a new owner can run their timers."""

import json
from typing import NamedTuple
from zlib import crc32

from streamseg_connectors.kafka.store import StateStore
from streamseg_connectors.session.encoding import compact

# A store cannot list its keys, and one list of all names would be written again for every change.
_SHARDS = 256


class Status(NamedTuple):
    """`idle` is a live stream's idle timeout in seconds, and None for one that has recently ended."""

    idle: float | None
    takes_slot: bool = False
    has_gap: bool = False


class StreamRegistry:
    def __init__(self, store: StateStore) -> None:
        self._store = store
        self.streams: dict[str, Status] = {}
        self.live = self.slots = 0
        for shard in range(_SHARDS):
            self.streams |= self._read(shard)
        for status in self.streams.values():
            self._count(status, 1)

    def put(self, name: str, status: Status) -> None:
        if (before := self.streams.get(name)) != status:
            self._count(before or Status(None), -1)
            self._count(status, 1)
            self.streams[name] = status
            self._write(name)

    def remove(self, name: str) -> None:
        self._count(self.streams.pop(name), -1)
        self._write(name)

    def _count(self, status: Status, sign: int) -> None:
        self.live += sign * (status.idle is not None)
        self.slots += sign * status.takes_slot

    def _read(self, shard: int) -> dict[str, Status]:
        """Format 1 has only `idle`. The rest follows with the stream's next message."""
        entries = json.loads(self._store.get(f"roster/{shard}") or "{}")
        return {
            name: Status(*each) if isinstance(each, list) else Status(each) for name, each in entries.items()
        }

    def _write(self, name: str) -> None:
        entries = self._read(shard := crc32(name.encode()) % _SHARDS)
        if name in self.streams:
            entries[name] = self.streams[name]
        else:
            entries.pop(name, None)
        if entries:
            self._store.put(f"roster/{shard}", compact(entries).encode())
        else:
            self._store.drop(f"roster/{shard}")
