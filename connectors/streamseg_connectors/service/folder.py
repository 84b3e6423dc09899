"""A state folder, held by one process at a time, which retries its writes while the disk is full."""

import logging
import secrets
import sqlite3
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Event
from typing import Self, TypeVar

from filelock import FileLock, Timeout

from streamseg import StateError
from streamseg.interface import STATE_FORMAT
from streamseg_connectors.intake.observer import Observer
from streamseg_connectors.llm import SummaryQueue
from streamseg_connectors.service import checkpoint, watermarks
from streamseg_connectors.service.database import FILE, Database, check_journal
from streamseg_connectors.service.models import Models
from streamseg_connectors.service.outbox import Outbox
from streamseg_connectors.service.watermarks import Watermarks
from streamseg_connectors.session.metrics import Metrics

RETRY_SECONDS = 0.5

_Result = TypeVar("_Result")
log = logging.getLogger(__name__)


class InUseError(StateError):
    """Another process holds the folder."""


def locked(path: Path) -> FileLock:
    """Lock the folder, making it if need be, until the lock is released or the process ends."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(path / "lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InUseError(f"another streamseg is using {path}; stop it, or give another --state") from None
    return lock


def _make_private(path: Path) -> None:
    """Restrict our files to their owner, as a copy may not be; and the folder, if it holds only those."""
    names = (FILE, f"{FILE}-wal", f"{FILE}-shm", watermarks.FILE, checkpoint.FOLDER, "lock")
    ours = [each for each in path.iterdir() if each.name in names]
    for each in [*ours, *[path] * (len(ours) == len([*path.iterdir()]))]:
        with suppress(FileNotFoundError, PermissionError):
            each.chmod(stat.S_IMODE(each.stat().st_mode) & stat.S_IRWXU)


class Folder:
    """`losses` are the messages and events missing with a lost write-ahead log, by stream."""

    def __init__(self, path: Path, metrics: Metrics | None = None) -> None:
        self.path = path
        self.metrics = metrics or Metrics()
        self.observer: Observer | None = None
        self.summaries: SummaryQueue | None = None
        self.stop_retrying = Event()
        check_journal(path)
        self._lock = locked(path)
        (path / checkpoint.FOLDER).mkdir(mode=0o700, exist_ok=True)
        self.database = database = Database(path, create=True)
        if int(database.metadata("engine_format") or 0) > STATE_FORMAT:
            raise StateError(f"{path} was last used by a newer release; upgrade streamseg to open it")
        self._commits = int(database.metadata("commits") or 0)
        self.watermarks = Watermarks(path)
        if self._commits and not (path / watermarks.FILE).exists():
            cause = "if the write-ahead log is gone too, messages are lost and a seq may be used again"
            log.warning(f"the folder's file {watermarks.FILE} is missing", extra={"cause": cause})
        self.losses = self.watermarks.losses_after(self._commits)
        _make_private(path)
        self.identity = database.metadata("identity") or f"streamseg{secrets.token_hex(6)}"
        database.set_metadata("identity", self.identity)
        database.set_metadata("engine_format", str(STATE_FORMAT))
        database.commit()
        self.outbox, self.models = Outbox(database), Models(database)
        self._sweep_checkpoints()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
        self.watermarks.close()
        self._lock.release()

    def checkpoint_path(self, number: int, count: int) -> Path:
        return checkpoint.path_of(self.path, number, count)

    def commit(self, meanwhile: Callable[[], bool] | None = None) -> None:
        """`meanwhile` is work to do while the disk syncs. What that writes needs another commit."""
        mark = None
        if self.watermarks.is_dirty:
            self._commits += 1
            self.database.set_metadata("commits", str(self._commits))
            mark = self.watermarks.take(self._commits)
        if not (meanwhile and self.database.try_commit(meanwhile)):
            self.retry_write("journal", self.database.commit)
        if mark:
            self.retry_write("journal", lambda: self.watermarks.append(mark))

    def purge_log(self) -> bool:
        """Empty the write-ahead log, and with it the watermarks. A reader can prevent it."""
        self.commit()
        if is_purged := self.retry_write("journal", self.database.purge_log):
            self.retry_write("journal", lambda: self.watermarks.restart(self._commits))
        return is_purged

    def skip_lost_commits(self) -> None:
        """Call this in the commit that handles the `losses`, so that they are handled only once."""
        self._commits = max(self._commits, self.watermarks.last_commit)
        self.database.set_metadata("commits", str(self._commits))

    def retry_write(self, what: str, action: Callable[[], _Result]) -> _Result:
        """Retry `action` until the disk allows it, or until the service is asked to stop."""
        failing = self.metrics.failing_writes
        while True:
            try:
                result = action()
            except (OSError, sqlite3.OperationalError) as error:
                if what not in failing:
                    log.error(f"cannot write the {what}; trying until it works", extra={"cause": str(error)})
                    failing.add(what)
                if self.stop_retrying.wait(RETRY_SECONDS):
                    raise
            else:
                if what in failing:
                    log.info(f"can write the {what} again")
                    failing.remove(what)
                return result

    def _sweep_checkpoints(self) -> None:
        """Delete the files, left by a crash, that the database does not name."""
        named = {
            self.checkpoint_path(*row) for row in self.database.read("SELECT number, checkpoint FROM streams")
        }
        for path in set((self.path / checkpoint.FOLDER).glob("*-*.zst")) - named:
            path.unlink()
