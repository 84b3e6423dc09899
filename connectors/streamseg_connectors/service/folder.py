"""A state folder, held by one process at a time, and the patience to wait out a full disk."""

import logging
import secrets
import sqlite3
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import Self, TypeVar

from filelock import FileLock, Timeout

from streamseg import StateError, state
from streamseg_connectors.intake.onlooker import Onlooker
from streamseg_connectors.service import checkpoint
from streamseg_connectors.service.database import Database
from streamseg_connectors.service.models import Models
from streamseg_connectors.service.outbox import Outbox
from streamseg_connectors.session.metrics import Metrics

RETRY_SECONDS = 0.5

_Result = TypeVar("_Result")
log = logging.getLogger(__name__)


class InUseError(StateError):
    """Another process holds the folder."""


def locked(path: Path) -> FileLock:
    """Makes the folder if need be. It is ours until the lock is released, or the process ends."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(path / "lock", thread_local=False)
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InUseError(f"another streamseg is using {path}; stop it, or give another --state") from None
    return lock


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.metrics = Metrics()
        self.onlooker: Onlooker | None = None
        self.impatient = Event()
        self._lock = locked(path)
        (path / checkpoint.FOLDER).mkdir(mode=0o700, exist_ok=True)
        self.database = database = Database(path, create=True)
        if int(database.note("engine_format") or 0) > state.FORMAT:
            raise StateError(f"{path} was last used by a newer release; upgrade streamseg to open it")
        self.identity = database.note("identity") or f"streamseg{secrets.token_hex(6)}"
        database.set_note("identity", self.identity)
        database.set_note("engine_format", str(state.FORMAT))
        database.commit()
        self.outbox, self.models = Outbox(database), Models(database)
        self._sweep_checkpoints()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()
        self._lock.release()

    def checkpoint_path(self, number: int, count: int) -> Path:
        return checkpoint.path_of(self.path, number, count)

    def commit(self) -> None:
        self.persist("journal", self.database.commit)

    def persist(self, what: str, action: Callable[[], _Result]) -> _Result:
        """Try until the disk allows it, or until the service is asked to stop."""
        failing = self.metrics.failing_writes
        while True:
            try:
                result = action()
            except (OSError, sqlite3.OperationalError) as error:
                if what not in failing:
                    log.error(f"cannot write the {what}; trying until it works", extra={"cause": str(error)})
                    failing.add(what)
                if self.impatient.wait(RETRY_SECONDS):
                    raise
            else:
                if what in failing:
                    log.info(f"can write the {what} again")
                    failing.remove(what)
                return result

    def _sweep_checkpoints(self) -> None:
        """A crash can leave files that the database does not name."""
        named = {
            self.checkpoint_path(*row) for row in self.database.read("SELECT number, checkpoint FROM streams")
        }
        for path in set((self.path / checkpoint.FOLDER).glob("*-*.zst")) - named:
            path.unlink()
