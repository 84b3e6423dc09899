"""The streams of one partition, for as long as a worker holds it. It knows nothing of Quix."""

import logging
import math
from collections.abc import Callable, Iterator

from streamseg_connectors.kafka.input_record import InputRecord
from streamseg_connectors.kafka.registry import Status, StreamRegistry
from streamseg_connectors.kafka.session import KafkaSession
from streamseg_connectors.kafka.store import StateStore
from streamseg_connectors.session.limits import RECENT_REFUSAL, Limits
from streamseg_connectors.session.messages import Kind
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reporter import ErrorReporter
from streamseg_connectors.session.stream import ErrorReport
from streamseg_connectors.session.timers import Timers

# How long an ended stream keeps its fingerprints, in case its last messages are redelivered.
DEDUP_WINDOW = 600.0

log = logging.getLogger(__name__)


class Partition:
    """`profile_of` takes a stream's name and its MQTT topic. Times called `now` are on the worker's clock."""

    def __init__(
        self,
        store: StateStore,
        reporter: ErrorReporter,
        limits: Limits,
        profile_of: Callable[[str, str | None], Profile],
        now: float,
    ) -> None:
        self._store, self._reporter, self._limits, self._profile_of = store, reporter, limits, profile_of
        self.registry = StreamRegistry(store)
        self._sessions: dict[str, KafkaSession] = {}
        self._timers = {name: Timers(now) for name in self.registry.streams}
        for timers in self._timers.values():
            timers.restart(now)
        self._refused = -math.inf

    def take(self, name: str, record: InputRecord, now: float) -> None:
        if record.quiet_since is not None:
            self._take_timeout(name, record, now)
        elif record.is_retained and (name in self.registry.streams or self._store.get(f"counters/{name}")):
            log.info("passed over a retained message", extra={"stream": name})
        elif cause := record.fault or self._limits.size_error(record.payload) or self._slot_error(name, now):
            self._reporter.add(name, ErrorReport("refused", cause, {}))
        elif (session := self._session(name, now)).is_duplicate(record):
            self._reporter.metrics.errors["repeat"] += 1
        else:
            profile = self._profile_of(name, record.mqtt_topic)
            self._reporter.metrics.messages += 1
            self._register(session, None if session.take(record, profile) else profile.idle, now)
        self._evict_unless_live(name)

    def due_timeouts(self, now: float) -> Iterator[tuple[str, int, bool]]:
        """Streams whose timer has expired: the name, the offset at which the wait began, and if for a gap.

        This worker may just be lagging. So it writes a timeout marker to the end of the input topic, which
        counts only if the same wait is still on when the marker is consumed.
        """
        excess = self._excess()
        for name, (idle, _, has_gap) in self.registry.streams.items():
            timeout = 0 if name in excess else idle or DEDUP_WINDOW
            if kind := self._timers[name].expired(now, timeout, has_gap):
                waits = self._session(name, now).stream.waits
                yield name, (waits.gap or 0) if kind == Kind.GAP else waits.idle, kind == Kind.GAP
                self._evict_unless_live(name)

    def is_refusing(self, now: float) -> bool:
        return now - self._refused < RECENT_REFUSAL and self.registry.slots >= self._limits.max_streams

    def _excess(self) -> set[str]:
        if self.registry.live - self.registry.slots <= (most := self._limits.max_slotless):
            return set()
        slotless = (name for name, each in self.registry.streams.items() if each.idle and not each.takes_slot)
        return set(sorted(slotless, key=self._eviction_rank)[:-most])

    def _eviction_rank(self, name: str) -> tuple[int, float]:
        session = self._sessions.get(name)
        return session.stream.intake.segmenter.seen if session else 0, self._timers[name].last_active

    def _take_timeout(self, name: str, record: InputRecord, now: float) -> None:
        if not (status := self.registry.streams.get(name)):
            return
        waits = (session := self._session(name, now)).stream.waits
        if record.quiet_since != (waits.gap if record.is_gap else waits.idle):
            return
        if status.idle:
            has_ended = session.expire(record, Kind.GAP if record.is_gap else Kind.IDLE)
            self._register(session, None if has_ended else status.idle, now)
        else:
            session.drop_state()
            self.registry.remove(name)

    def _slot_error(self, name: str, now: float) -> str | None:
        if self.registry.slots < (cap := self._limits.max_streams):
            return None
        if (status := self.registry.streams.get(name)) and status.takes_slot:
            return None
        self._refused = now
        return f"this partition has {cap:,} live streams already; end some, or raise --max-streams"

    def _session(self, name: str, now: float) -> KafkaSession:
        if name not in self._sessions:
            self._sessions[name] = session = KafkaSession(name, self._store, self._reporter)
            self._timers.setdefault(name, Timers(now)).update(session.stream.waits, now)
        return self._sessions[name]

    def _register(self, session: KafkaSession, idle: float | None, now: float) -> None:
        stream = session.stream
        self._timers[session.name].update(stream.waits, now)
        self.registry.put(session.name, Status(idle, stream.takes_slot, stream.waits.gap is not None))

    def _evict_unless_live(self, name: str) -> None:
        if not (status := self.registry.streams.get(name)):
            self._timers.pop(name, None)
        if not (status and status.idle) and name in self._sessions:
            self._sessions.pop(name).close()
