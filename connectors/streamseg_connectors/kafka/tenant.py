"""A stream in a worker's memory, and on the shelf: a snapshot, and a line for each message since.

The engine is deterministic, so the next owner of the partition replays those lines to the same state.
"""

import json
import struct
from collections import deque
from typing import Any

from streamseg import Agenda, End, Event, Frame, Segmenter, StateError, Utterance
from streamseg_connectors.kafka.envelope import Envelope
from streamseg_connectors.kafka.shelf import LARGEST_VALUE, Shelf
from streamseg_connectors.session.archive import Lot
from streamseg_connectors.session.limits import MB
from streamseg_connectors.session.messages import Entry, Kind
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.stream import Report, Stream
from streamseg_connectors.session.summary import Summary, compact

# A snapshot is due after so many frames or messages, or bytes. By then the lines weigh more than it does.
MOST_STEPS, STEPS_AN_UTTERANCE, MOST_BYTES = 5_000, 10, 4 * MB
# More than the bridge ever has of a stream's messages between MQTT's delivery and its acknowledgement.
MARKS = 2_048
# The offset, the time, the mark, and the size of the new profile that comes before the payload.
_LINE = struct.Struct("<qdII")


class _Tally(Lot):
    """The input topic is the archive, so this only counts what a replay would cost."""

    def add(self, record: Utterance | Frame, segmenter: Segmenter, time: float) -> None:
        self.records += STEPS_AN_UTTERANCE if isinstance(record, Utterance) else 1

    def change_agenda(self, agenda: Agenda | None, time: float) -> None:
        pass

    def end(self, time: float) -> None:
        pass


class Tenant:
    """`offset` and `time` are those of the last record that it took."""

    def __init__(self, name: str, shelf: Shelf, reports: Reports) -> None:
        self.name, self._shelf, self._reports = name, shelf, reports
        seq, boundary = json.loads(shelf.get(f"counters/{name}") or "[0,0]")
        self._counters = seq, boundary
        self._lines = 0
        self._begin_from_counters()
        self._is_replaying = True
        try:
            self._restore()
        except StateError as error:
            self._start_over(str(error))
        self._is_replaying = False

    @property
    def is_open(self) -> bool:
        return self._stream.intake.is_open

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
        line = _LINE.pack(envelope.offset, envelope.time, envelope.mark, len(change))
        line += change + envelope.payload
        self._has_ended, records = False, self._stream.intake.records
        self._play(line)
        self._reports.metrics.records += self._stream.intake.records - records
        self._tell_state()
        has_ended = self._has_ended and not self.is_open
        if has_ended or len(line) > LARGEST_VALUE or self._is_due():
            self._save()
        else:
            self._shelf.put(f"line/{self._lines}/{self.name}", line)
            self._lines += 1
        return has_ended

    def end_idle(self, envelope: Envelope) -> None:
        self.offset, self.time = envelope.offset, envelope.time
        self._stream.step(Entry(envelope.offset, Kind.IDLE, envelope.time, b""))
        self._tell_state()
        self._save()

    def move_out(self) -> None:
        """Leave only the counters, and what a sender has asked of the next recording."""
        if self._stream.intake.has_wishes:
            self._stream.intake.forget_messages()
            self._summary = Summary(*self._counters)
            self._marks.clear()
            self._save()
        else:
            self._shelf.drop_large(f"snapshot/{self.name}")

    def on_begin(self) -> None:
        self._summary.begin()
        self._has_news |= not self._is_replaying

    def on_event(self, event: Event) -> None:
        self._summary.add(wire := event.to_dict())
        self._has_ended |= event.type == "end"
        # After an upgrade, a replay may bring more events than were told.
        if event.seq >= self._counters[0]:
            self._reports.outbox.add(self.name, "events", compact(wire))
            self._reports.metrics.events[event.type] += 1
            self._has_news = True

    def on_report(self, report: Report) -> None:
        if not self._is_replaying:
            self._reports.add(self.name, report)

    def _begin_from_counters(self) -> None:
        self._stream = Stream(self.name, self, self._shelf.model, self._counters)
        self._stream.lot, self._bytes = _Tally(), 0
        self._summary = Summary(*self._counters)
        self._marks: deque[int] = deque(maxlen=MARKS)
        self._profile = b""
        self._has_news = self._has_ended = False
        self.offset, self.time = -1, 0.0

    def _play(self, line: bytes) -> None:
        self.offset, self.time, mark, size = _LINE.unpack_from(line)
        self._bytes += len(line)
        if mark:
            self._marks.append(mark)
        if size:
            self._profile = line[_LINE.size : _LINE.size + size]
            self._stream.step(Entry(self.offset, Kind.PROFILE, self.time, self._profile))
        entry = Entry(self.offset, Kind.MESSAGE, self.time, line[_LINE.size + size :])
        while not self._stream.step(entry):
            pass

    def _is_behind(self, offset: int, time: float) -> bool:
        """A topic that was made anew starts its offsets again, but at a later time."""
        return offset <= self.offset and time <= self.time

    def _is_due(self) -> bool:
        return max(self._stream.lot.records, self._lines) >= MOST_STEPS or self._bytes >= MOST_BYTES

    def _tell_state(self) -> None:
        if self._has_news:
            self._has_news = False
            self._reports.outbox.add(self.name, "state", self._summary.published(self.name))
            self._counters = max(self._counters, (self._summary.next_seq, self._summary.next_id))
            self._shelf.put(f"counters/{self.name}", compact(self._counters).encode())

    def _save(self) -> None:
        """Between recordings there is no segmenter to keep."""
        document, segmenter = self._stream.checkpoint() if self.is_open else self._stream.remains()
        own = {"offset": self.offset, "time": self.time, "marks": list(self._marks)}
        own |= {"profile": self._profile.decode(), "summary": vars(self._summary)}
        self._shelf.put_large(f"snapshot/{self.name}", f"{compact(own)}\n{document}\n".encode() + segmenter)
        for number in range(self._lines):
            self._shelf.drop(f"line/{number}/{self.name}")
        self._lines = self._bytes = self._stream.lot.records = 0
        self._reports.metrics.checkpoints += 1

    def _restore(self) -> None:
        lines: list[bytes] = []
        while line := self._shelf.get(f"line/{len(lines)}/{self.name}"):
            lines.append(line)
        self._lines = len(lines)
        if snapshot := self._shelf.get_large(f"snapshot/{self.name}"):
            own, document, segmenter = snapshot.split(b"\n", 2)
            self._stream.restore(json.loads(document), segmenter)
            self._restore_own(json.loads(own))
        for number, line in enumerate(lines):
            # A store that missed a deletion has lines from before its snapshot.
            if self._is_behind(*_LINE.unpack_from(line)[:2]):
                self._lines = number
                break
            self._play(line)

    def _restore_own(self, own: dict[str, Any]) -> None:
        self.offset, self.time, self._profile = own["offset"], own["time"], own["profile"].encode()
        self._summary = Summary(**own["summary"])
        self._marks.extend(own["marks"])

    def _start_over(self, cause: str) -> None:
        self._reports.add(self.name, Report("lost", f"{cause}; a new recording begins", {}))
        self._begin_from_counters()
        self.on_event(End(stream=self.name, seq=self._counters[0], seen=0, reason="error"))
        self._tell_state()
        self._begin_from_counters()
        self._save()
