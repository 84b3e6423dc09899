"""A stream session in a Kafka worker. Its store holds a snapshot, and a line for each message since."""

import json
import struct
from collections import deque
from typing import Any

from streamseg import StateError
from streamseg_connectors.kafka.envelope import Envelope
from streamseg_connectors.kafka.shelf import LARGEST_VALUE, Shelf
from streamseg_connectors.session.limits import MB
from streamseg_connectors.session.messages import Entry, Kind
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.session import Session
from streamseg_connectors.session.summary import Summary, compact

# A snapshot is due after so many frames or messages, or bytes. By then the lines weigh more than it does.
MOST_STEPS, STEPS_AN_UTTERANCE, MOST_BYTES = 5_000, 10, 4 * MB
# More than the bridge ever has of a stream's messages between MQTT's delivery and its acknowledgement.
MARKS = 2_048
# The offset, the time, the mark, and the size of the new profile that comes before the payload.
# A timer's line has no payload, and its `Kind` as a negative size.
_LINE = struct.Struct("<qdIi")


class Tenant:
    """`offset` and `time` are those of the last record that it took."""

    def __init__(self, name: str, shelf: Shelf, reports: Reports) -> None:
        self.name, self._shelf, self._metrics = name, shelf, reports.metrics
        seq, boundary = json.loads(shelf.get(f"counters/{name}") or "[0,0]")
        self.session = Session(name, reports, shelf.model, (seq, boundary))
        self._marks: deque[int] = deque(maxlen=MARKS)
        self._profile = b""
        self.offset, self.time = -1, 0.0
        # The lines since the snapshot: their number and bytes, and the stream's count of records before them.
        self._lines = self._bytes = self._records = 0
        try:
            with self.session.muted():
                self._restore()
        except StateError as error:
            self.session.summary.live = True  # The snapshot would have told.
            self.session.start_over(str(error))
            self._profile = b""
            self._store_news()
            self._save()

    def has_had(self, envelope: Envelope) -> bool:
        if self._is_behind(envelope.offset, envelope.time):
            return True
        # Where a broker soon reuses its numbers, a new message could pass for an old one that says the same.
        return envelope.is_resent and self._marks.count(envelope.mark) == 1

    def take(self, envelope: Envelope, profile: Profile) -> bool:
        """Says whether that ended the stream."""
        if self.offset < 0:
            self._save()  # The stored counters move on, and a replay must start from these.
        change = b"" if profile.spelled == self._profile else profile.spelled
        if change and profile.model:
            self._shelf.keep_model(profile.model)
        return self._add_line(envelope, len(change), change + envelope.payload)

    def expire(self, envelope: Envelope, kind: Kind) -> bool:
        """Says whether that ended the stream."""
        self._add_line(envelope._replace(mark=0), -kind, b"")
        return not self.session.stream.is_open

    def move_out(self) -> None:
        """Leave only the counters, and what a sender has asked of the next recording."""
        if (intake := self.session.stream.intake).has_wishes:
            intake.forget_messages()
            self.session.summary = Summary(*self.session.counters)
            self._marks.clear()
            self._save()
        else:
            self._shelf.drop_large(f"snapshot/{self.name}")
            self._drop_lines()

    def _add_line(self, envelope: Envelope, size: int, content: bytes) -> bool:
        line = _LINE.pack(envelope.offset, envelope.time, envelope.mark, size) + content
        counters = self.session.counters
        self._play(line)
        self._store_news()
        has_ended = self.session.counters > counters and not self.session.stream.is_open
        if has_ended or len(line) > LARGEST_VALUE or self._is_due():
            self._save()
        else:
            self._shelf.put(f"line/{self._lines}/{self.name}", line)
            self._lines += 1
        return has_ended

    def _play(self, line: bytes) -> None:
        self.offset, self.time, mark, size = _LINE.unpack_from(line)
        self._bytes += len(line)
        if mark:
            self._marks.append(mark)
        if size > 0:
            self._profile = line[_LINE.size : _LINE.size + size]
            self.session.step(Entry(self.offset, Kind.PROFILE, self.time, self._profile))
        entry = Entry(
            self.offset, -size if size < 0 else Kind.MESSAGE, self.time, line[_LINE.size + abs(size) :]
        )
        while not self.session.step(entry):
            pass

    def _is_behind(self, offset: int, time: float) -> bool:
        """A topic that was made anew starts its offsets again, but at a later time."""
        return offset <= self.offset and time <= self.time

    def _is_due(self) -> bool:
        intake = self.session.stream.intake
        steps = (intake.records - self._records) * (STEPS_AN_UTTERANCE if intake.kind == "text" else 1)
        return max(steps, self._lines) >= MOST_STEPS or self._bytes >= MOST_BYTES

    def _store_news(self) -> None:
        if self.session.publish_state():
            self._shelf.put(f"counters/{self.name}", compact(self.session.counters).encode())

    def _save(self) -> None:
        """Between recordings there is no segmenter to keep."""
        stream = self.session.stream
        document, segmenter, _ = stream.checkpoint() if stream.is_open else stream.remains()
        own = {"offset": self.offset, "time": self.time, "marks": list(self._marks)}
        own |= {"profile": self._profile.decode(), "summary": vars(self.session.summary)}
        self._shelf.put_large(f"snapshot/{self.name}", f"{compact(own)}\n{document}\n".encode() + segmenter)
        self._drop_lines()
        self._records = stream.intake.records
        self._metrics.checkpoints += 1

    def _drop_lines(self) -> None:
        for number in range(self._lines):
            self._shelf.drop(f"line/{number}/{self.name}")
        self._lines = self._bytes = 0

    def _restore(self) -> None:
        lines: list[bytes] = []
        while line := self._shelf.get(f"line/{len(lines)}/{self.name}"):
            lines.append(line)
        self._lines = len(lines)
        if snapshot := self._shelf.get_large(f"snapshot/{self.name}"):
            own, document, segmenter = snapshot.split(b"\n", 2)
            self.session.stream.restore(json.loads(document), segmenter)
            self._restore_own(json.loads(own))
        for number, line in enumerate(lines):
            # A store that missed a deletion has lines from before its snapshot.
            if self._is_behind(*_LINE.unpack_from(line)[:2]):
                self._lines = number
                break
            self._play(line)

    def _restore_own(self, own: dict[str, Any]) -> None:
        self.offset, self.time, self._profile = own["offset"], own["time"], own["profile"].encode()
        self.session.summary = Summary(**own["summary"])
        self._marks.extend(own["marks"])
        self._records = self.session.stream.intake.records
