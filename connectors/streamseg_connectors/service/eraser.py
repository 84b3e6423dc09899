"""Retention: erases forgotten streams, data past --retain, and the oldest data at --max-disk."""

import logging
import math
import time
from contextlib import closing
from itertools import islice

from streamseg_connectors.service import watermarks
from streamseg_connectors.service.checkpointer import Checkpointer
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.scheduler import Scheduler
from streamseg_connectors.session.limits import KB, Limits

# Batch sizes, small so that live streams hardly wait.
CHUNKS_AT_ONCE, STREAMS_AT_ONCE = 50, 20
# Each trim deletes this many bytes of the journal, or this share of it if more, to keep up with any load.
TRIM_BYTES, TRIM_SHARE = 300 * KB, 1 / 600
# The share of --max-disk to fill. The rest is left for what is written between two checks.
FILL = 0.9
# Chunks expire all the time, so their copies in the write-ahead log may stay this long.
PURGE_SECONDS = 10.0
# A journal over this share of the cap forces a checkpoint of every stream, so that it can be trimmed.
JOURNAL_SHARE = 0.2
# How long an agenda that awaits its meeting is exempt from a shorter --retain.
AGENDA_GRACE_SECONDS = 7 * 86_400

log = logging.getLogger(__name__)


class Eraser:
    def __init__(
        self, folder: Folder, limits: Limits, scheduler: Scheduler, checkpointer: Checkpointer
    ) -> None:
        self._folder, self._database = folder, folder.database
        self._limits, self._scheduler, self._checkpointer = limits, scheduler, checkpointer
        # A crash may have come between an erasure and the purge.
        self._purge_at = 0.0

    def forget_requested(self) -> None:
        names = [name for (name,) in self._database.read("SELECT name FROM to_forget")]
        for name in names:
            self._forget(name, "on request")
        self._purge()
        # `forget` takes the deletion of its request as confirmation.
        for name in names:
            self._database.write("DELETE FROM to_forget WHERE name = ?", name)
        self._folder.commit()

    def trim_journal(self) -> bool:
        """Delete entries that checkpoints hold, and say whether there were any."""
        pins = [handle.pinned for handle in self._scheduler.by_name.values() if handle.pinned is not None]
        first, through = self._first_entry(), min(pins, default=self._scheduler.last_entry)
        if first is None or first > through:
            return False
        query = """
            WITH RECURSIVE batch (last, size) AS (
                VALUES (0, 0) UNION ALL
                SELECT id, size + length(payload) FROM batch JOIN journal
                ON id = (SELECT min(id) FROM journal WHERE id > last) WHERE size < ? AND id <= ?
            ) SELECT max(last), max(size) FROM batch
        """
        max_bytes = max(TRIM_BYTES, TRIM_SHARE * self._scheduler.journal_bytes)
        last, size = self._database.row(query, max_bytes, through)
        self._database.write("DELETE FROM journal WHERE id <= ?", last)
        self._scheduler.journal_bytes -= int(size)
        self._folder.commit()
        return True

    def expire(self) -> None:
        if self._limits.retain is not None:
            before = time.time() - self._limits.retain
            self._erase_chunks(before)
            self._erase_views(before)
            self._forget_ended(before, "past --retain", STREAMS_AT_ONCE, time.time() - AGENDA_GRACE_SECONDS)
            self._purge()

    def enforce_cap(self) -> bool:
        """Make room if need be. False if there is none and nothing is left that may go."""
        allowed = FILL * self._limits.max_disk
        if self._used() > allowed and self._scheduler.journal_bytes > JOURNAL_SHARE * allowed:
            self._checkpointer.save_all()
        while (excess := self._used() - allowed) > 0:
            # Entries that a checkpoint already holds go before any recording does.
            if not (
                self.trim_journal()
                or self._erase_views(math.inf)
                or self._erase_chunks(math.inf, excess)
                or self._forget_ended(math.inf, "for room", 1)
            ):
                break
        if self._folder.metrics.disk_bytes > self._limits.max_disk:
            self._folder.retry_write("journal", self._database.shrink)
            self._folder.purge_log()
            self._used()
        return excess <= 0

    def _used(self) -> int:
        used, free = self._database.sizes()
        self._folder.metrics.disk_bytes = used + free + self._checkpointer.bytes
        return used + self._checkpointer.bytes

    def _erase_chunks(self, before: float, enough: float = math.inf) -> bool:
        query = "SELECT id, length(lines) FROM archive WHERE first_time < ? ORDER BY first_time LIMIT ?"
        chunks = self._database.read(query, before, CHUNKS_AT_ONCE).fetchall()
        for chunk, size in chunks:
            self._database.write("DELETE FROM archive WHERE id = ?", chunk)
            self._purge_at = min(self._purge_at, time.monotonic() + PURGE_SECONDS)
            if (enough := enough - size) <= 0:
                break
        self._folder.commit()
        return bool(chunks)

    def _erase_views(self, before: float) -> bool:
        """Erase the oldest stored view of an ended recording."""
        if oldest := self._database.value("SELECT min(id) FROM stories WHERE began < ?", before):
            self._database.write("DELETE FROM stories WHERE id = ?", oldest)
            self._purge_at = min(self._purge_at, time.monotonic() + PURGE_SECONDS)
            self._folder.commit()
        return bool(oldest)

    def _forget_ended(self, before: float, why: str, limit: int, spared_since: float = math.inf) -> bool:
        query = (
            "SELECT name FROM streams WHERE is_open = 0 AND last_time < ? "
            "AND NOT (awaits_meeting AND last_time > ?) "
            "AND name NOT IN (SELECT stream FROM outbox) ORDER BY last_time"
        )
        with closing(self._database.read(query, before, spared_since)) as rows:
            names = [*islice((name for (name,) in rows if name not in self._scheduler.by_name), limit)]
        for name in names:
            self._forget(name, why)
        return bool(names)

    def _forget(self, name: str, why: str) -> None:
        folder, write = self._folder, self._database.write
        handle = self._scheduler.by_name.get(name) or self._scheduler.stored(name)
        if folder.observer:
            folder.observer.on_forget(name)
        if folder.summaries:
            folder.summaries.forget(name)
        if handle:
            self._checkpointer.drop(handle)
            folder.outbox.erase(name)
            handle.abandon("forgotten")
            self._scheduler.close(handle)
            folder.outbox.add(name, "state", "")
            # Looking for a stream's entries takes a scan of the whole journal.
            if handle.last_entry >= (self._first_entry() or 0):
                query = "SELECT total(length(payload)) FROM journal WHERE stream = ?"
                self._scheduler.journal_bytes -= int(self._database.value(query, handle.number))
                write("DELETE FROM journal WHERE stream = ?", handle.number)
            write("DELETE FROM archive WHERE stream = ?", handle.number)
            write("DELETE FROM streams WHERE number = ?", handle.number)
        folder.commit()
        self._purge_at = 0.0
        if handle:
            folder.checkpoint_path(handle.number, handle.checkpoint).unlink(missing_ok=True)
            self._checkpointer.bytes -= handle.checkpoint_bytes
            log.info(f"forgot a stream {why}", extra={"stream": name})

    def _purge(self) -> None:
        is_due = time.monotonic() >= self._purge_at or self._folder.watermarks.size > watermarks.MAX_BYTES
        if is_due and self._folder.purge_log():
            self._purge_at = math.inf

    def _first_entry(self) -> int | None:
        first: int | None = self._database.value("SELECT min(id) FROM journal")
        return first
