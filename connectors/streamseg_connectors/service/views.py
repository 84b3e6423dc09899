"""Stores the page's views through a restart. The database and the checkpoints call a view a "story".

A live recording's view is part of its stream's checkpoint. An ended one is stored in the same commit as the
next checkpoint, so a replay of the journal adds just what came after either.
"""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from itertools import islice

import zstandard

from streamseg import Frame, StateError, Utterance
from streamseg.records import as_record
from streamseg_connectors.intake.observer import MOST_ENDED, Observer
from streamseg_connectors.service.database import Database
from streamseg_connectors.session.session import StreamSession

# Reading these back is part of a restart's time.
MAX_RECORDS = 5_000

log = logging.getLogger(__name__)


def store_ended(database: Database, number: int, began: float, view: bytes) -> None:
    """`view` is compressed."""
    database.write("INSERT INTO stories VALUES (NULL, ?, ?, ?)", number, began, view)
    database.write("DELETE FROM stories WHERE id <= (SELECT max(id) FROM stories) - ?", MOST_ENDED)


def restore_ended(observer: Observer, database: Database) -> None:
    for (view,) in database.read("SELECT story FROM stories ORDER BY id"):
        with _logging_damage():
            observer.restore(zstandard.decompress(view), None)


def restore_live(
    observer: Observer, database: Database, number: int, session: StreamSession, view: bytes
) -> None:
    """With no stored `view`, as when --web is new, it is rebuilt from the latest archived records."""
    segmenter, summary = session.stream.intake.segmenter, session.summary
    with _logging_damage():
        if view:
            observer.restore(view, segmenter)
            return
    if (times := copy(segmenter.times)).held and not times.unit:
        return  # They are shown once their unit is known.
    latest = [*islice(_latest_first(database, number), min(segmenter.seen, MAX_RECORDS))]
    # Those that the segmenter holds are shown when it uses them.
    used, times.held, times.recent = latest[len(times.held) :][::-1], [], None
    records = times.take(used, segmenter.settings) + times.flush(segmenter.settings)
    events = [*summary.segments, *summary.open, *filter(None, [summary.current])]
    observer.on_resume(segmenter, records, [each for each in events if each["seq"] < segmenter.progress[0]])


@contextmanager
def _logging_damage() -> Iterator[None]:
    try:
        yield
    except (StateError, zstandard.ZstdError) as error:
        log.warning("cannot show a stored view", extra={"cause": str(error)})


def _latest_first(database: Database, number: int) -> Iterator[Utterance | Frame]:
    query = "SELECT id, lines FROM archive WHERE stream = ? AND id < ? ORDER BY id DESC LIMIT 1"
    before = 2**62
    while chunk := database.row(query, number, before):
        before = chunk["id"]
        messages = map(json.loads, reversed(zstandard.decompress(chunk["lines"]).splitlines()))
        yield from (as_record(message) for message in messages if "control" not in message)
