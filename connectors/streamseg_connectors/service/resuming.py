"""Tells an onlooker how far a recording had come when its stream was last saved."""

import json
from collections import deque
from collections.abc import Iterator

import zstandard

from streamseg import Frame, Segmenter, Utterance
from streamseg.records import as_record
from streamseg_connectors.intake.onlooker import Onlooker
from streamseg_connectors.service.database import Database
from streamseg_connectors.session.summary import Summary

# Reading these back is part of a restart's time.
MOST_RECORDS = 5_000


def resume(
    onlooker: Onlooker, database: Database, number: int, segmenter: Segmenter, summary: Summary
) -> None:
    """Later events and records are left to the replay of the journal."""
    records, wanted = deque[Utterance | Frame](), min(segmenter.seen, MOST_RECORDS)
    for _, record in zip(range(wanted), _latest_first(database, number), strict=False):
        records.appendleft(record)
    told = (each for each in (*summary.segments, *summary.open) if each["seq"] < segmenter._progress[0])
    onlooker.on_resume(segmenter, list(records), told)


def _latest_first(database: Database, number: int) -> Iterator[Utterance | Frame]:
    query, before = (
        "SELECT id, lines FROM archive WHERE stream = ? AND id < ? ORDER BY id DESC LIMIT 1",
        2**62,
    )
    while lot := database.row(query, number, before):
        before = lot["id"]
        messages = map(json.loads, reversed(zstandard.decompress(lot["lines"]).splitlines()))
        yield from (as_record(message) for message in messages if "control" not in message)
