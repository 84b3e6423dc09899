"""The state folder's SQLite file: its schema, its migrations, and writes batched until a commit."""

import sqlite3
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from streamseg import StateError
from streamseg_connectors.service import checkpoint, watermarks

FORMAT = 6
FILE = "journal.sqlite"
RECOVERY_ADVICE = (
    "Restore the whole folder from a backup, or give --state a new one. There every seq starts again at 0, "
    "so also give a new --prefix, or have subscribers forget the numbers that they have had"
)

# The journal has no index by stream, which would multiply what each commit writes. It stays short instead.
_FIRST_TABLES = """
CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE streams (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    idle REAL NOT NULL,
    first_time REAL NOT NULL,
    last_time REAL NOT NULL,
    summary TEXT NOT NULL,                      -- stored with each event, as is the next
    told INTEGER NOT NULL DEFAULT 0,            -- the step up to which reports are stored
    checkpoint INTEGER NOT NULL DEFAULT 0,      -- counts its checkpoints, which set the rest
    checkpoint_bytes INTEGER NOT NULL DEFAULT 0,
    position INTEGER NOT NULL DEFAULT 0,        -- the last entry of the journal that is wholly in it
    is_open INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX streams_by_age ON streams (is_open, last_time);
CREATE TABLE journal (
    id INTEGER PRIMARY KEY, stream INTEGER NOT NULL, kind INTEGER NOT NULL, time REAL NOT NULL,
    payload BLOB NOT NULL
);
CREATE TABLE receipts (id INTEGER PRIMARY KEY, marks BLOB NOT NULL);
CREATE TABLE outbox (
    id INTEGER PRIMARY KEY AUTOINCREMENT, stream TEXT NOT NULL, channel TEXT NOT NULL, payload TEXT NOT NULL
);
CREATE TABLE archive (
    id INTEGER PRIMARY KEY AUTOINCREMENT, stream INTEGER NOT NULL, first_time REAL NOT NULL,
    records INTEGER NOT NULL, lines BLOB NOT NULL
);
CREATE INDEX archive_by_stream ON archive (stream);
CREATE INDEX archive_by_age ON archive (first_time);
CREATE TABLE counters (name_digest BLOB PRIMARY KEY, seq INTEGER NOT NULL, id INTEGER NOT NULL);
CREATE TABLE to_forget (name TEXT PRIMARY KEY);
"""
_MODEL_TABLES = """
CREATE TABLE models (digest TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE model_uses (
    digest TEXT NOT NULL,
    stream INTEGER NOT NULL,
    entry INTEGER,                              -- of the journal, or the position of a checkpoint
    lot INTEGER                                 -- or else of the archive
);
CREATE INDEX model_uses_by_digest ON model_uses (digest);
CREATE INDEX model_uses_by_stream ON model_uses (stream, lot);
CREATE TRIGGER lot_erased AFTER DELETE ON archive BEGIN
    DELETE FROM model_uses WHERE stream = old.stream AND lot = old.id;
END;
CREATE TRIGGER stream_erased AFTER DELETE ON streams BEGIN
    DELETE FROM model_uses WHERE stream = old.number;
END;
CREATE TRIGGER use_ended AFTER DELETE ON model_uses BEGIN
    DELETE FROM models WHERE digest = old.digest
    AND NOT EXISTS (SELECT 1 FROM model_uses WHERE digest = old.digest);
END;
"""
# Set with each checkpoint: the stream holds an agenda, and its meeting has not begun.
_AGENDA_COLUMN = "ALTER TABLE streams ADD COLUMN awaits_meeting INTEGER NOT NULL DEFAULT 0;"
_STORIES_TABLE = """
CREATE TABLE stories (
    id INTEGER PRIMARY KEY, stream INTEGER NOT NULL, began REAL NOT NULL, story BLOB NOT NULL
);
CREATE TRIGGER stories_erased AFTER DELETE ON streams BEGIN
    DELETE FROM stories WHERE stream = old.number;
END;
"""
# What each format adds to the one before. The fifth has joined sensors, and the sixth packed digests.
_MIGRATIONS = (_FIRST_TABLES, _MODEL_TABLES, _AGENDA_COLUMN, _STORIES_TABLE, "", "")


def check_journal(folder: Path) -> None:
    """Raises if a used folder has no journal, since a new one would delete the checkpoints."""
    path = folder / FILE
    if not (path.is_file() and path.stat().st_size):
        _refuse_if_used(folder)


def _refuse_if_used(folder: Path) -> None:
    log = folder / f"{FILE}-wal"
    signs = [(folder / watermarks.FILE).exists(), log.exists() and log.stat().st_size]
    if any(signs) or any((folder / checkpoint.FOLDER).glob("*.zst")):
        cause = "is missing or empty, though the folder has been used; nothing was changed"
        raise StateError(f"{folder / FILE} {cause}. {RECOVERY_ADVICE}")


class Database:
    """Reads see only what is committed. A commit that fails keeps its writes, to be tried again."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        check_journal(folder)
        path = folder / FILE
        if not create and not path.is_file():
            raise StateError(f"{folder} is no state folder; give the one that `streamseg serve --state` uses")
        if not path.exists():
            path.touch(mode=0o600)
        self._log = folder / f"{FILE}-wal"
        self._waiting: list[tuple[str, Sequence[Any]]] = []
        self._committer = ThreadPoolExecutor(1, "commits")
        self._connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
        self._connection.row_factory = sqlite3.Row
        found = self.value("PRAGMA user_version")
        if not found and any((folder / checkpoint.FOLDER).glob("*.zst")):
            _refuse_if_used(folder)
        if found > FORMAT:
            raise StateError(f"{folder} has format {found}; upgrade streamseg to open it")
        self._connection.executescript(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL;" * (not found)
            + "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4194304;"
        )
        # Only the folder's holder migrates it, as an older service may be running beside a reader.
        if found < FORMAT and (create or not found):
            self._connection.executescript(
                f"BEGIN; {''.join(_MIGRATIONS[found:])} PRAGMA user_version = {FORMAT}; COMMIT;"
            )

    def read(self, query: str, *values: object) -> sqlite3.Cursor:
        return self._connection.execute(query, values)

    def row(self, query: str, *values: object) -> Any:
        with closing(self.read(query, *values)) as rows:
            return rows.fetchone()

    def value(self, query: str, *values: object) -> Any:
        row = self.row(query, *values)
        return None if row is None else row[0]

    def write(self, statement: str, *values: object) -> None:
        self._waiting.append((statement, values))

    def commit(self) -> None:
        if not self._waiting:
            return
        with self._connection:
            self._write_waiting()
        self._waiting.clear()

    def try_commit(self, meanwhile: Callable[[], bool]) -> bool:
        """While the disk syncs, call `meanwhile` until it returns False. Its writes wait for the next.

        Says whether the commit was made.
        """
        try:
            self._write_waiting()
        except sqlite3.OperationalError:
            self._connection.rollback()
            return False
        written, committed = len(self._waiting), self._committer.submit(self._connection.commit)
        try:
            while not committed.done() and meanwhile():
                pass
        finally:
            failure = committed.exception()
        if failure:
            self._connection.rollback()
        else:
            del self._waiting[:written]
        return not failure

    def _write_waiting(self) -> None:
        self._connection.execute("BEGIN IMMEDIATE")
        for statement, alike in groupby(self._waiting, itemgetter(0)):
            self._connection.executemany(statement, [values for _, values in alike])

    def metadata(self, key: str) -> str | None:
        value: str | None = self.value("SELECT value FROM notes WHERE key = ?", key)
        return value

    def set_metadata(self, key: str, value: str) -> None:
        self.write("INSERT OR REPLACE INTO notes VALUES (?, ?)", key, value)

    def sizes(self) -> tuple[int, int]:
        """The bytes in use, and those that the file and its log hold beside them."""
        size, pages, free = (
            self.value(f"PRAGMA {name}") for name in ("page_size", "page_count", "freelist_count")
        )
        return size * (pages - free), size * free + (self._log.stat().st_size if self._log.exists() else 0)

    def shrink(self) -> None:
        """Give some free pages back to the file system."""
        self._connection.executescript("PRAGMA incremental_vacuum(1024)")

    def purge_log(self) -> bool:
        """Empty the write-ahead log, which holds copies of deleted rows. A reader can prevent it."""
        self.read("PRAGMA busy_timeout = 50")
        is_busy = self.value("PRAGMA wal_checkpoint(TRUNCATE)")
        self.read("PRAGMA busy_timeout = 5000")
        return not is_busy

    def close(self) -> None:
        self._committer.shutdown()
        self._connection.close()
