"""A file for each segment, in a form that streamseg reads: CSV for motion, and JSON Lines for text."""

import hashlib
import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from streamseg import Frame, StreamsegError, Utterance
from streamseg.interface import Channels
from streamseg_connectors.exports.chapters import Chapter
from streamseg_connectors.exports.tables import as_csv
from streamseg_connectors.writers.outputs import Earlier, Outputs, digest_of_clips
from streamseg_connectors.writers.replacing import encoded, write_text


class Clips:
    """It holds only the records of the segments that are still open."""

    def __init__(self, folder: Path, outputs: Outputs, holds_input: bool) -> None:
        self._folder, self._outputs, self._holds_input = folder, outputs, holds_input
        self._earlier: Earlier | None = None
        self._digests: dict[str, str] = {}
        self._records: list[Utterance | Frame] = []
        self._names: list[str] = []

    def add(self, record: Utterance | Frame) -> None:
        if isinstance(record, Frame) and not self._names:
            self._names = Channels.of(record.values, ()).names
        self._records.append(record)

    def write(self, number: int, chapter: Chapter) -> None:
        count = chapter.segment.end - chapter.segment.start
        records, self._records = self._records[:count], self._records[count:]
        if number == 1:
            self._prepare_folder()
        words = re.findall(r"\w+", chapter.label.partition(":")[0] if self._names else chapter.label)
        stem = "-".join([f"{number:03}", *words])[:50].rstrip("-")
        if frames := [each for each in records if isinstance(each, Frame)]:
            self._save(f"{stem}.csv", self._table(frames))
        else:
            known = (
                {key: value for key, value in asdict(each).items() if value is not None} for each in records
            )
            self._save(f"{stem}.jsonl", "".join(f"{json.dumps(each)}\n" for each in known))

    def finish(self) -> None:
        digest = digest_of_clips(self._digests)
        self._outputs.settle(self._folder, self._earlier, digest, self._outputs.inputs.latest())

    def _prepare_folder(self) -> None:
        """Move an earlier run's clips aside, or they would pass for this one's."""
        if self._holds_input:
            raise StreamsegError(f"{self._folder} holds an input; give --out another name")
        self._folder.mkdir(exist_ok=True)
        self._earlier = self._outputs.set_aside(self._folder)

    def _save(self, name: str, text: str) -> None:
        write_text(self._folder / name, text)
        self._digests[name] = hashlib.sha256(encoded(text)).hexdigest()

    def _table(self, frames: Sequence[Frame]) -> str:
        # A channel may first be named by any frame, and has a column from that clip on.
        named = (name for frame in frames if isinstance(frame.values, Mapping) for name in frame.values)
        self._names = list(dict.fromkeys(chain(self._names, named)))
        is_timed = any(frame.time is not None for frame in frames)

        def row(frame: Frame) -> list[float | None]:
            values = map(frame.values.get, self._names) if isinstance(frame.values, Mapping) else frame.values
            numbers = (math.nan if value is None else float(value) for value in values)
            cells = [None if math.isnan(each) else each for each in numbers]
            return [frame.time] * is_timed + cells + [None] * (len(self._names) - len(cells))

        return as_csv([["time"] * is_timed + self._names, *map(row, frames)])
