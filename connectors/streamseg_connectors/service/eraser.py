"""Erases what was asked to be forgotten, what is too old to retain, and what there is no room for."""

import logging
import math
import time
from contextlib import closing
from itertools import islice

from streamseg_connectors.service import watermarks
from streamseg_connectors.service.checkpointer import Checkpointer
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.lanes import Lanes
from streamseg_connectors.session.limits import KB, Limits

# So much at a time, so that live streams hardly wait.
LOTS_AT_ONCE, STREAMS_AT_ONCE = 50, 20
# The journal goes in bites of this many bytes, or of this share of it, so as to keep up with any load.
BITE, BITE_SHARE = 300 * KB, 1 / 600
# The rest of the cap is left for what is written between two rounds.
FILL = 0.9
# Lots expire all the time, so their copies in the write-ahead log may stay this long.
PURGE_SECONDS = 10.0
# A journal that takes more of it is not left to shrink in its own time.
JOURNAL_SHARE = 0.2
# Seconds for which an agenda that awaits its meeting is spared by a shorter --retain.
LONGEST_NOTICE = 7 * 86_400

log = logging.getLogger(__name__)


class Eraser:
    def __init__(self, folder: Folder, limits: Limits, lanes: Lanes, checkpointer: Checkpointer) -> None:
        self._folder, self._database = folder, folder.database
        self._limits, self._lanes, self._checkpointer = limits, lanes, checkpointer
        # A crash may have come between an erasure and the purge.
        self._purge_at = 0.0

    def forget_requested(self) -> None:
        names = [name for (name,) in self._database.read("SELECT name FROM to_forget")]
        for name in names:
            self._forget(name, "on request")
        self._purge()
        # Whoever asked takes this for the sign that all is gone.
        for name in names:
            self._database.write("DELETE FROM to_forget WHERE name = ?", name)
        self._folder.commit()

    def trim_journal(self) -> bool:
        """Delete entries that checkpoints hold, and say whether there were any."""
        pins = [lane.pinned for lane in self._lanes.by_name.values() if lane.pinned is not None]
        first, through = self._first_entry(), min(pins, default=self._lanes.last_entry)
        if first is None or first > through:
            return False
        query = """
            WITH RECURSIVE bite (last, size) AS (
                VALUES (0, 0) UNION ALL
                SELECT id, size + length(payload) FROM bite JOIN journal
                ON id = (SELECT min(id) FROM journal WHERE id > last) WHERE size < ? AND id <= ?
            ) SELECT max(last), max(size) FROM bite
        """
        last, size = self._database.row(query, max(BITE, BITE_SHARE * self._lanes.journal_bytes), through)
        self._database.write("DELETE FROM journal WHERE id <= ?", last)
        self._lanes.journal_bytes -= int(size)
        self._folder.commit()
        return True

    def expire(self) -> None:
        if self._limits.retain is not None:
            before = time.time() - self._limits.retain
            self._erase_lots(before)
            self._erase_stories(before)
            self._forget_ended(before, "past --retain", STREAMS_AT_ONCE, time.time() - LONGEST_NOTICE)
            self._purge()

    def keep_to_cap(self) -> bool:
        """Make room if need be. False if there is none and nothing is left that may go."""
        allowed = FILL * self._limits.max_disk
        if self._used() > allowed and self._lanes.journal_bytes > JOURNAL_SHARE * allowed:
            self._checkpointer.save_all()
        while (excess := self._used() - allowed) > 0:
            # What the journal holds twice goes before any recording does.
            if not (
                self.trim_journal()
                or self._erase_stories(math.inf)
                or self._erase_lots(math.inf, excess)
                or self._forget_ended(math.inf, "for room", 1)
            ):
                break
        if self._folder.metrics.disk_bytes > self._limits.max_disk:
            self._folder.persist("journal", self._database.shrink)
            self._folder.purge_log()
            self._used()
        return excess <= 0

    def _used(self) -> int:
        used, free = self._database.sizes()
        self._folder.metrics.disk_bytes = used + free + self._checkpointer.bytes
        return used + self._checkpointer.bytes

    def _erase_lots(self, before: float, enough: float = math.inf) -> bool:
        query = "SELECT id, length(lines) FROM archive WHERE first_time < ? ORDER BY first_time LIMIT ?"
        lots = self._database.read(query, before, LOTS_AT_ONCE).fetchall()
        for lot, size in lots:
            self._database.write("DELETE FROM archive WHERE id = ?", lot)
            self._purge_at = min(self._purge_at, time.monotonic() + PURGE_SECONDS)
            if (enough := enough - size) <= 0:
                break
        self._folder.commit()
        return bool(lots)

    def _erase_stories(self, before: float) -> bool:
        """The oldest of those that the page keeps of ended recordings."""
        if oldest := self._database.value("SELECT min(id) FROM stories WHERE began < ?", before):
            self._database.write("DELETE FROM stories WHERE id = ?", oldest)
            self._purge_at = min(self._purge_at, time.monotonic() + PURGE_SECONDS)
            self._folder.commit()
        return bool(oldest)

    def _forget_ended(self, before: float, why: str, most: int, spared_since: float = math.inf) -> bool:
        query = (
            "SELECT name FROM streams WHERE is_open = 0 AND last_time < ? "
            "AND NOT (awaits_meeting AND last_time > ?) "
            "AND name NOT IN (SELECT stream FROM outbox) ORDER BY last_time"
        )
        with closing(self._database.read(query, before, spared_since)) as rows:
            names = [*islice((name for (name,) in rows if name not in self._lanes.by_name), most)]
        for name in names:
            self._forget(name, why)
        return bool(names)

    def _forget(self, name: str, why: str) -> None:
        folder, write = self._folder, self._database.write
        lane = self._lanes.by_name.get(name) or self._lanes.stored(name)
        if folder.observer:
            folder.observer.on_forget(name)
        if lane:
            self._checkpointer.drop(lane)
            self._lanes.close(lane)
            folder.outbox.erase(name)
            lane.abandon("forgotten")
            folder.outbox.add(name, "state", "")
            # Looking for a stream's entries takes a scan of the whole journal.
            if lane.last_entry >= (self._first_entry() or 0):
                query = "SELECT total(length(payload)) FROM journal WHERE stream = ?"
                self._lanes.journal_bytes -= int(self._database.value(query, lane.number))
                write("DELETE FROM journal WHERE stream = ?", lane.number)
            write("DELETE FROM archive WHERE stream = ?", lane.number)
            write("DELETE FROM streams WHERE number = ?", lane.number)
        folder.commit()
        self._purge_at = 0.0
        if lane:
            folder.checkpoint_path(lane.number, lane.checkpoint).unlink(missing_ok=True)
            self._checkpointer.bytes -= lane.checkpoint_bytes
            log.info(f"forgot a stream {why}", extra={"stream": name})

    def _purge(self) -> None:
        is_due = time.monotonic() >= self._purge_at or self._folder.watermarks.size > watermarks.LARGEST
        if is_due and self._folder.purge_log():
            self._purge_at = math.inf

    def _first_entry(self) -> int | None:
        first: int | None = self._database.value("SELECT min(id) FROM journal")
        return first
