"""Reads what a service has recorded, whether or not it is running."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from reprlib import repr as short_repr
from typing import Any, NamedTuple

import zstandard

from streamseg import Event, Model, StateError
from streamseg_connectors.service import checkpoint
from streamseg_connectors.service.database import Database
from streamseg_connectors.service.models import Models
from streamseg_connectors.session.archive import ArchiveChunk
from streamseg_connectors.session.messages import Entry, Kind
from streamseg_connectors.session.stream import ErrorReport, Stream
from streamseg_connectors.session.summary import Summary


class Recorded(NamedTuple):
    """Times are those of arrival. `records` are archived, and `messages` are journalled after them."""

    stream: str
    live: bool
    first_time: float
    last_time: float
    records: int
    messages: int
    events: int


def list_streams(folder: Path) -> list[Recorded]:
    query = """
        SELECT name, summary, first_time, max(last_time, coalesce(latest, 0)), coalesce(waiting, 0),
            (SELECT total(records) FROM archive WHERE stream = number)
        FROM streams LEFT JOIN (
            SELECT number, max(time) AS latest, sum(kind IN (?, ?)) AS waiting
            FROM journal CROSS JOIN streams ON number = stream WHERE id > position GROUP BY number
        ) USING (number) ORDER BY name
    """
    with closing(Database(folder)) as database:
        rows = database.read(query, Kind.MESSAGE, Kind.MESSAGE_BEFORE_FORMAT_3).fetchall()
    summaries = [Summary.from_json(row["summary"]) for row in rows]
    return [
        Recorded(name, summary.live, first, last, int(records), waiting, summary.next_seq)
        for (name, _, first, last, waiting, records), summary in zip(rows, summaries, strict=True)
    ]


def find_stream(folder: Path, database: Database, name: str) -> Any:
    if (row := database.row("SELECT * FROM streams WHERE name = ?", name)) is None:
        raise StateError(f"{folder} has no stream {short_repr(name)}; `streamseg streams` lists them")
    return row


def messages_of(folder: Path, name: str) -> Iterator[dict[str, Any]]:
    """The records that the stream used, in streamseg's own form, with its settings, agendas and ends."""
    with closing(Database(folder)) as database:
        for lines in _chunks(folder, database, name):
            yield from map(json.loads, lines.splitlines())


def recorded_model(folder: Path, digest: str) -> Model:
    """The model that one of those settings names."""
    with closing(Database(folder)) as database:
        return Models(database).get(digest)


def _chunks(folder: Path, database: Database, name: str) -> Iterator[bytes]:
    """Reads each chunk in its own transaction, since a long one would block truncating the log."""
    last, failed = 0, None
    while True:
        with _snapshot(database):
            row = find_stream(folder, database, name)
            query = "SELECT id, lines FROM archive WHERE stream = ? AND id > ? ORDER BY id LIMIT 1"
            chunk = database.row(query, row["number"], last)
            query = "SELECT id, kind, time, payload FROM journal WHERE id > ? AND stream = ? ORDER BY id"
            rows = () if chunk else database.read(query, row["position"], row["number"])
            entries = [Entry(*each) for each in rows]
        if chunk:
            last = chunk["id"]
            yield zstandard.decompress(chunk["lines"])
            continue
        try:
            if entries:
                yield _replayed(folder, Models(database), row, entries)
            return
        except StateError:
            # A running service may just have replaced the checkpoint.
            if failed == row["checkpoint"]:
                raise
            failed = row["checkpoint"]


@contextmanager
def _snapshot(database: Database) -> Iterator[None]:
    database.read("BEGIN")
    try:
        yield
    finally:
        database.read("ROLLBACK")


class _NullListener:
    def on_begin(self) -> None: ...
    def on_event(self, event: Event) -> None: ...
    def on_report(self, report: ErrorReport) -> None: ...


def _replayed(folder: Path, models: Models, row: Any, entries: list[Entry]) -> bytes:
    """The archive lines of entries that are not yet archived. Only a replay shows which were used."""
    stream = Stream(row["name"], _NullListener(), models.get)
    stream.chunk = chunk = ArchiveChunk()
    if row["checkpoint"]:
        stream.restore(*checkpoint.read(checkpoint.path_of(folder, row["number"], row["checkpoint"]))[:2])
    for entry in entries:
        while not stream.step(entry):
            pass
    return bytes(chunk.lines)
