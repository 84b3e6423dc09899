"""A file for each segment, in a form that streamseg reads: CSV for motion, and JSON Lines for text."""

import csv
import hashlib
import io
import json
import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain
from pathlib import Path

from streamseg import Frame, Segment, StreamsegError, Utterance
from streamseg_connectors.exports.chapters import Chapter
from streamseg_connectors.exports.kept_frames import Columns
from streamseg_connectors.exports.tables import as_csv
from streamseg_connectors.writers.inputs import Fingerprint
from streamseg_connectors.writers.labels import Labels, label_of
from streamseg_connectors.writers.outputs import Earlier, Outputs, digest_of_clips
from streamseg_connectors.writers.replacing import encoded, write_text


class Clips:
    """It holds only the records of open segments. Corrections reach the files at the end."""

    def __init__(self, folder: Path, outputs: Outputs, holds_input: bool) -> None:
        self._folder, self._outputs, self._holds_input = folder, outputs, holds_input
        self._earlier: Earlier | None = None
        self._digests: dict[str, str] = {}
        self._records: list[Utterance | Frame] = []
        self._columns, self._is_motion = Columns(), False
        self._labels = Labels()
        # Each clip's first record, and the name of its file.
        self._written: dict[int, str] = {}

    def add(self, record: Utterance | Frame) -> None:
        self._is_motion = isinstance(record, Frame)
        self._records.append(record)

    def write(self, segment: Segment) -> None:
        count, wire = segment.end - segment.start, segment.to_dict()
        records, self._records = self._records[:count], self._records[count:]
        if not self._written:
            self._prepare_folder()
        label = label_of(wire, self._labels.kind_of(wire), self._is_motion)
        name = self._written[segment.start] = self._file_name(len(self._written) + 1, label, segment)
        if frames := [each for each in records if isinstance(each, Frame)]:
            self._save(name, self._table(frames))
        else:
            known = (
                {key: value for key, value in asdict(each).items() if value is not None} for each in records
            )
            self._save(name, "".join(f"{json.dumps(each)}\n" for each in known))

    def finish(self, chapters: Sequence[Chapter], inputs: list[Fingerprint]) -> None:
        """Join and rename the clips, to be these. A number only falls, so no name is still in use."""
        starts, names = list(self._written), list(self._written.values())
        for number, (segment, label, *_) in enumerate(chapters, 1):
            own = names[bisect_left(starts, segment.start) : bisect_left(starts, segment.end)]
            if own != [name := self._file_name(number, label, segment)]:
                texts = [(self._folder / each).read_bytes().decode() for each in own]
                self._save(name, _joined_tables(texts) if self._is_motion else "".join(texts))
                for each in set(own) - {name}:
                    (self._folder / each).unlink()
                    del self._digests[each]
        digest = digest_of_clips(self._digests)
        self._outputs.settle(self._folder, self._earlier, digest, inputs)

    def _file_name(self, number: int, label: str, segment: Segment) -> str:
        is_named = not self._is_motion or label == segment.title
        words = re.findall(r"\w+", label if is_named else label.partition(":")[0])
        return "-".join([f"{number:03}", *words])[:50].rstrip("-") + (".csv" if self._is_motion else ".jsonl")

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
        rows = [self._columns.row(frame) for frame in frames]
        is_timed = any(frame.time is not None for frame in frames)
        return as_csv([self._columns.header(is_timed), *(self._columns.cells(row, is_timed) for row in rows)])


def _joined_tables(texts: Sequence[str]) -> str:
    """A later one may have more channels, and any may lack times."""
    tables = [csv.DictReader(io.StringIO(text)) for text in texts]
    columns = dict.fromkeys(name for table in tables for name in table.fieldnames or ())
    header = sorted(columns, key=lambda name: name != "time")
    joined = csv.DictWriter(text := io.StringIO(), header, lineterminator="\n")
    joined.writeheader()
    joined.writerows(chain(*tables))
    return text.getvalue()
