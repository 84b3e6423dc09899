"""Saves streams one at a time, so that a recovery has little to replay and the journal stays short."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from streamseg_connectors.intake.observer import SavedViews
from streamseg_connectors.service import checkpoint
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.handle import SessionHandle
from streamseg_connectors.service.views import store_ended
from streamseg_connectors.session.archive import ArchiveChunk

# Seconds: the most work that a recovery should have to replay for one stream, which is that of some fifty
# checkpoints; and the longest that a stream with new entries should go without one.
REPLAY_BUDGET, MAX_AGE = 0.25, 180.0
# Between checkpoints for the budget, since streams that began together reach it together.
MIN_INTERVAL = 0.16
# Checkpoints for their age take at most this share of the time, however many streams are overdue.
MAX_SHARE = 0.05


class _Written(NamedTuple):
    """The file's size, and what goes into the database, compressed."""

    size: int
    lines: bytes
    views: list[tuple[float, bytes]]


class _Job(NamedTuple):
    handle: SessionHandle
    position: int
    is_open: bool
    awaits_meeting: bool
    chunk: ArchiveChunk
    model_digests: set[str]
    written: Future[_Written]


class Checkpointer:
    """The snapshot is taken between time slices. Another thread compresses and writes it."""

    def __init__(self, folder: Folder, retain: float | None, on_written: Callable[[], None]) -> None:
        self._folder, self._retain, self._on_written = folder, retain, on_written
        self._writer = ThreadPoolExecutor(1, "checkpoints")
        self._job: _Job | None = None
        self._replaced: Path | None = None
        self._dirty_since: dict[SessionHandle, float] = {}
        self._costs: dict[SessionHandle, float] = {}
        self._last_oldest = self._next_oldest = self._next_costly = 0.0
        self._costly: dict[SessionHandle, None] = {}
        self._urgent: dict[SessionHandle, None] = {}
        self.bytes: int = folder.database.value("SELECT sum(checkpoint_bytes) FROM streams") or 0

    def add_replay_cost(self, handle: SessionHandle, seconds: float) -> None:
        if handle.pinned is not None:
            if handle not in self._dirty_since:
                self._dirty_since[handle], self._costs[handle] = time.monotonic(), 0.0
            self._costs[handle] += seconds
            if self._costs[handle] > REPLAY_BUDGET:
                self._costly[handle] = None

    def prioritise(self, handle: SessionHandle) -> None:
        if handle in self._dirty_since:
            self._urgent[handle] = None

    def advance(self, is_busy: bool) -> None:
        """Store or start a checkpoint. While messages wait, only one that is twice overdue is started."""
        self._delete_replaced()
        if self._job and self._job.written.done():
            self._store()
        if self._job:
            return
        if oldest := self._oldest_due(now := time.monotonic(), is_busy):
            began = time.thread_time()
            self._start(oldest)
            self._next_oldest = now + (time.thread_time() - began) / MAX_SHARE
        elif costly := self._costly_due(now, is_busy):
            self._start(costly)
        elif self._urgent:
            self._start(next(iter(self._urgent)))

    def save_all(self) -> None:
        self.finish()
        while self._dirty_since:
            self._start(next(iter(self._dirty_since)))
            self.finish()

    def finish(self) -> None:
        """Wait for the checkpoint under way, and make it the valid one."""
        self._delete_replaced()
        self._store()
        self._delete_replaced()

    def drop(self, handle: SessionHandle) -> None:
        """Make sure that nothing more is written of this stream, and that it has only one file."""
        self.finish()
        self._clear(handle)

    def _store(self) -> None:
        """It goes with the next commit, which spares one of its own."""
        if not self._job:
            return
        handle, position, is_open, awaits_meeting, chunk, model_digests, written = self._job
        self._job = None
        size, lines, views = written.result()
        folder, self._replaced = self._folder, self._folder.checkpoint_path(handle.number, handle.checkpoint)
        self.bytes += size - handle.checkpoint_bytes
        handle.checkpoint, handle.checkpoint_bytes = handle.checkpoint + 1, size
        handle.pinned = position if handle.last_entry > position else None
        values = handle.checkpoint, size, position, is_open, handle.idle, handle.last_time, awaits_meeting
        folder.database.write(
            "UPDATE streams SET checkpoint = ?, checkpoint_bytes = ?, position = ?, is_open = ?, idle = ?, "
            "last_time = ?, awaits_meeting = ? WHERE number = ?",
            *values,
            handle.number,
        )
        if lines:
            statement = "INSERT INTO archive (stream, first_time, records, lines) VALUES (?, ?, ?, ?)"
            folder.database.write(statement, handle.number, chunk.first_time, chunk.records, lines)
            folder.models.add_chunk_uses(handle.number, chunk.model_digests)
        for began, view in views:
            store_ended(folder.database, handle.number, began, view)
        folder.models.add_checkpoint_uses(handle.number, position, model_digests)

    def _delete_replaced(self) -> None:
        if self._replaced:
            self._folder.commit()
            self._replaced.unlink(missing_ok=True)
            self._replaced = None
            self._folder.metrics.checkpoints += 1

    def _oldest_due(self, now: float, is_busy: bool) -> SessionHandle | None:
        if now < self._next_oldest or not (oldest := next(iter(self._dirty_since), None)):
            return None
        since, streams = self._dirty_since[oldest], len(self._dirty_since)
        if is_busy and now - since <= 2 * MAX_AGE:
            return None
        # Streams take even turns, or thousands that began together would be due together.
        began, latest = max(since, self._last_oldest), next(reversed(self._dirty_since.values()))
        if now <= (turn := min(began + (latest + MAX_AGE - began) / streams, since + MAX_AGE)):
            return None
        self._last_oldest = turn
        return oldest

    def _costly_due(self, now: float, is_busy: bool) -> SessionHandle | None:
        if now < self._next_costly or not (first := next(iter(self._costly), None)):
            return None
        if is_busy and self._costs[first] <= 2 * REPLAY_BUDGET:
            return None
        self._next_costly = now + MIN_INTERVAL
        return first

    def _start(self, handle: SessionHandle) -> None:
        stream = handle.load().stream
        self._clear(handle)
        chunk, stream.chunk = stream.chunk or ArchiveChunk(), ArchiveChunk()
        observer, since = self._folder.observer, 0.0 if self._retain is None else time.time() - self._retain
        view, ended = observer.saved(handle.name, since) if observer else SavedViews()
        path = self._folder.checkpoint_path(handle.number, handle.checkpoint + 1)
        snapshot = stream.checkpoint()._replace(view=view)

        def write() -> _Written:
            return _Written(
                self._folder.retry_write("checkpoints", lambda: checkpoint.write(path, snapshot)),
                checkpoint.compressed(chunk.lines) if chunk.lines and self._retain != 0 else b"",
                [(began, checkpoint.compressed(each)) for began, each in ended],
            )

        written = self._writer.submit(write)
        flags = stream.is_open, stream.intake.agendas.awaits_meeting
        self._job = _Job(handle, handle.position, *flags, chunk, stream.model_digests, written)
        written.add_done_callback(lambda _: self._on_written())

    def _clear(self, handle: SessionHandle) -> None:
        for each in (self._costs, self._dirty_since, self._costly, self._urgent):
            each.pop(handle, None)
