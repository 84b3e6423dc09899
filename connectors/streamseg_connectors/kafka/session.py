"""A stream session in a Kafka worker. Its store holds a snapshot, and a delta for each message since."""

import json
import struct
from collections import deque
from typing import Any

from streamseg import StateError
from streamseg_connectors.kafka.input_record import InputRecord
from streamseg_connectors.kafka.store import MAX_VALUE_BYTES, StateStore
from streamseg_connectors.session.encoding import compact
from streamseg_connectors.session.limits import MB
from streamseg_connectors.session.messages import Entry, Kind
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reporter import ErrorReporter
from streamseg_connectors.session.session import StreamSession
from streamseg_connectors.session.summary import Summary

# A snapshot is due after so many frames or messages, or bytes. By then the deltas are larger than it is.
MAX_STEPS, STEPS_PER_UTTERANCE, MAX_BYTES = 5_000, 10, 4 * MB
# More than the bridge ever has of a stream's messages between MQTT's delivery and its acknowledgement.
MAX_FINGERPRINTS = 2_048
# The offset, the time, the fingerprint, and the size of any new profile, which comes before the payload. A
# timeout's delta has no payload, and its `Kind` as a negative size.
_DELTA = struct.Struct("<qdIi")


class KafkaSession(StreamSession):
    """`offset` and `time` are those of the last record that it took."""

    def __init__(self, name: str, store: StateStore, reporter: ErrorReporter) -> None:
        self._store = store
        seq, boundary = json.loads(store.get(f"counters/{name}") or "[0,0]")
        super().__init__(name, reporter, store.model, (seq, boundary))
        self._fingerprints: deque[int] = deque(maxlen=MAX_FINGERPRINTS)
        self._profile = b""
        self.offset, self.time = -1, 0.0
        # The deltas since the snapshot: their number and bytes, and the record count before them.
        self._deltas = self._bytes = self._records = 0
        try:
            with self.muted():
                self._restore()
        except StateError as error:
            self.summary.live = True  # So that the lost recording gets an `end`.
            self.start_over(str(error))
            self._profile = b""
            self._store_progress()
            self._snapshot()

    def is_duplicate(self, record: InputRecord) -> bool:
        if self._is_behind(record.offset, record.time):
            return True
        # Where a broker soon reuses its numbers, a new message could pass for an old one that says the same.
        return record.is_resent and self._fingerprints.count(record.fingerprint) == 1

    def take(self, record: InputRecord, profile: Profile) -> bool:
        """Returns whether that ended the stream."""
        if self.offset < 0:
            self._snapshot()  # The stored counters move on, and a replay must start from these.
        change = b"" if profile.encoded == self._profile else profile.encoded
        if change and profile.model:
            self._store.put_model(profile.model)
        return self._add_delta(record, len(change), change + record.payload)

    def expire(self, record: InputRecord, kind: Kind) -> bool:
        """Returns whether that ended the stream."""
        self._add_delta(record._replace(fingerprint=0), -kind, b"")
        return not self.stream.is_open

    def drop_state(self) -> None:
        """Delete all but the counters, and any settings, agenda or title sent for the next recording."""
        if (intake := self.stream.intake).has_overrides or self.stream.needs_segmenter:
            intake.forget_messages()
            self.summary = Summary(*self.counters)
            self._fingerprints.clear()
            self._snapshot()
        else:
            self._store.drop_large(f"snapshot/{self.name}")
            self._drop_deltas()

    def _add_delta(self, record: InputRecord, size: int, content: bytes) -> bool:
        delta = _DELTA.pack(record.offset, record.time, record.fingerprint, size) + content
        counters = self.counters
        self._apply(delta)
        self._store_progress()
        has_ended = self.counters > counters and not self.stream.is_open
        if has_ended or len(delta) > MAX_VALUE_BYTES or self._is_due():
            self._snapshot()
        else:
            self._store.put(f"line/{self._deltas}/{self.name}", delta)
            self._deltas += 1
        return has_ended

    def _apply(self, delta: bytes) -> None:
        self.offset, self.time, fingerprint, size = _DELTA.unpack_from(delta)
        self._bytes += len(delta)
        if fingerprint:
            self._fingerprints.append(fingerprint)
        if size > 0:
            self._profile = delta[_DELTA.size : _DELTA.size + size]
            self.step(Entry(self.offset, Kind.PROFILE, self.time, self._profile))
        kind = -size if size < 0 else Kind.MESSAGE
        self.consume(Entry(self.offset, kind, self.time, delta[_DELTA.size + abs(size) :]))

    def _is_behind(self, offset: int, time: float) -> bool:
        """Whether it was already applied. A recreated topic restarts its offsets, but at a later time."""
        return offset <= self.offset and time <= self.time

    def _is_due(self) -> bool:
        intake = self.stream.intake
        steps = (intake.records - self._records) * (STEPS_PER_UTTERANCE if intake.kind == "text" else 1)
        return max(steps, self._deltas) >= MAX_STEPS or self._bytes >= MAX_BYTES

    def _store_progress(self) -> None:
        if self.publish_state():
            self._store.put(f"counters/{self.name}", compact(self.counters).encode())

    def _snapshot(self) -> None:
        """Between recordings there is no segmenter to keep."""
        stream = self.stream
        document, segmenter, _ = stream.checkpoint() if stream.needs_segmenter else stream.light_checkpoint()
        own = {"offset": self.offset, "time": self.time, "marks": list(self._fingerprints)}
        own |= {"profile": self._profile.decode(), "summary": vars(self.summary)}
        self._store.put_large(f"snapshot/{self.name}", f"{compact(own)}\n{document}\n".encode() + segmenter)
        self._drop_deltas()
        self._records = stream.intake.records
        self._reporter.metrics.checkpoints += 1

    def _drop_deltas(self) -> None:
        for number in range(self._deltas):
            self._store.drop(f"line/{number}/{self.name}")
        self._deltas = self._bytes = 0

    def _restore(self) -> None:
        deltas: list[bytes] = []
        while delta := self._store.get(f"line/{len(deltas)}/{self.name}"):
            deltas.append(delta)
        self._deltas = len(deltas)
        if snapshot := self._store.get_large(f"snapshot/{self.name}"):
            own, document, segmenter = snapshot.split(b"\n", 2)
            self.stream.restore(json.loads(document), segmenter)
            self._restore_own(json.loads(own))
        for number, delta in enumerate(deltas):
            # A store that missed a tombstone has deltas from before its snapshot.
            if self._is_behind(*_DELTA.unpack_from(delta)[:2]):
                self._deltas = number
                break
            self._apply(delta)

    def _restore_own(self, own: dict[str, Any]) -> None:
        self.offset, self.time, self._profile = own["offset"], own["time"], own["profile"].encode()
        self.summary = Summary(**own["summary"])
        self._fingerprints.extend(own["marks"])
        self._records = self.stream.intake.records
