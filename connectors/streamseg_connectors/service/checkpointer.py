"""Saves streams one at a time, so that a recovery has little to replay and the journal stays short."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

from streamseg_connectors.intake.observer import Stories
from streamseg_connectors.service import checkpoint
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.lane import Lane
from streamseg_connectors.service.stories import store_ended
from streamseg_connectors.session.archive import Lot

# Seconds: the live work since their checkpoints that all streams may have between them, which a recovery does
# again; and the longest wait for any.
REPLAY_BUDGET = 3.0
LONGEST_WAIT = 180.0
# Under overload, checkpoints that are not urgent would add to the load that calls for them.
SHORTEST_PAUSE = 0.08


class _Written(NamedTuple):
    """The file's size, and what goes into the database, compressed."""

    size: int
    lines: bytes
    stories: list[tuple[float, bytes]]


class _Job(NamedTuple):
    lane: Lane
    position: int
    is_open: bool
    awaits_meeting: bool
    lot: Lot
    model_digests: set[str]
    written: Future[_Written]


class Checkpointer:
    """The snapshot is taken between turns. Compressing and writing it are left to another thread."""

    def __init__(self, folder: Folder, retain: float | None, on_written: Callable[[], None]) -> None:
        self._folder, self._retain, self._on_written = folder, retain, on_written
        self._writer = ThreadPoolExecutor(1, "checkpoints")
        self._job: _Job | None = None
        self._since: dict[Lane, float] = {}
        self._costs: dict[Lane, float] = {}
        self._total_cost = self._started = 0.0
        self._urgent: dict[Lane, None] = {}
        self.bytes: int = folder.database.value("SELECT sum(checkpoint_bytes) FROM streams") or 0

    def note_work(self, lane: Lane, seconds: float) -> None:
        if lane.pinned is not None:
            if lane not in self._since:
                self._since[lane], self._costs[lane] = time.monotonic(), 0.0
            self._costs[lane] += seconds
            self._total_cost += seconds

    def hurry(self, lane: Lane) -> None:
        if lane in self._since:
            self._urgent[lane] = None

    def advance(self, is_busy: bool) -> None:
        """While messages wait, a checkpoint may too, up to twice its usual bounds."""
        if self._job and self._job.written.done():
            self.finish()
        if not self._job and (lane := self._most_due(2 if is_busy else 1)):
            self._start(lane)

    def save_all(self) -> None:
        self.finish()
        while self._since:
            self._start(next(iter(self._since)))
            self.finish()

    def finish(self) -> None:
        """Wait for the checkpoint under way, and make it the valid one."""
        if not self._job:
            return
        (lane, position, is_open, awaits_meeting, lot, model_digests, written), self._job = self._job, None
        size, lines, stories = written.result()
        folder, earlier = self._folder, self._folder.checkpoint_path(lane.number, lane.checkpoint)
        self.bytes += size - lane.checkpoint_bytes
        lane.checkpoint, lane.checkpoint_bytes = lane.checkpoint + 1, size
        lane.pinned = position if lane.last_entry > position else None
        folder.database.write(
            "UPDATE streams SET checkpoint = ?, checkpoint_bytes = ?, position = ?, is_open = ?, idle = ?, "
            "last_time = ?, awaits_meeting = ? WHERE number = ?",
            *(
                lane.checkpoint,
                size,
                position,
                is_open,
                lane.idle,
                lane.last_time,
                awaits_meeting,
                lane.number,
            ),
        )
        if lines:
            statement = "INSERT INTO archive (stream, first_time, records, lines) VALUES (?, ?, ?, ?)"
            folder.database.write(statement, lane.number, lot.first_time, lot.records, lines)
            folder.models.note_lot(lane.number, lot.model_digests)
        for began, story in stories:
            store_ended(folder.database, lane.number, began, story)
        folder.models.note_checkpoint(lane.number, position, model_digests)
        folder.commit()
        earlier.unlink(missing_ok=True)
        folder.metrics.checkpoints += 1

    def drop(self, lane: Lane) -> None:
        """Make sure that nothing more is written of this lane."""
        if self._job and self._job.lane is lane:
            self.finish()
        self._clear(lane)

    def _most_due(self, slack: int) -> Lane | None:
        oldest, now = next(iter(self._since), None), time.monotonic()
        if oldest and now - self._started >= SHORTEST_PAUSE:
            # Every other one goes to the oldest, so that busy streams cannot keep the journal from shrinking.
            is_over_budget = self._total_cost > slack * REPLAY_BUDGET
            if now - self._since[oldest] > slack * LONGEST_WAIT and (
                not is_over_budget or self._folder.metrics.checkpoints % 2
            ):
                return oldest
            if is_over_budget:
                # Evening out cost times age meets the budget with the fewest checkpoints.
                return max(self._costs, key=lambda lane: self._costs[lane] * (now - self._since[lane]))
        return next(iter(self._urgent), None)

    def _start(self, lane: Lane) -> None:
        stream = lane.load().stream
        self._clear(lane)
        self._started = time.monotonic()
        lot, stream.lot = stream.lot or Lot(), Lot()
        observer, since = self._folder.observer, 0.0 if self._retain is None else time.time() - self._retain
        story, ended = observer.saved(lane.name, since) if observer else Stories()
        path = self._folder.checkpoint_path(lane.number, lane.checkpoint + 1)
        snapshot = stream.checkpoint()._replace(story=story)

        def write() -> _Written:
            return _Written(
                self._folder.persist("checkpoints", lambda: checkpoint.write(path, snapshot)),
                checkpoint.compressed(lot.lines) if lot.lines and self._retain != 0 else b"",
                [(began, checkpoint.compressed(each)) for began, each in ended],
            )

        written = self._writer.submit(write)
        is_open, awaits_meeting = stream.is_open, stream.intake.agendas.awaits_meeting
        self._job = _Job(lane, lane.position, is_open, awaits_meeting, lot, stream.model_digests, written)
        written.add_done_callback(lambda _: self._on_written())

    def _clear(self, lane: Lane) -> None:
        self._total_cost -= self._costs.pop(lane, 0.0)
        self._since.pop(lane, None)
        self._urgent.pop(lane, None)
