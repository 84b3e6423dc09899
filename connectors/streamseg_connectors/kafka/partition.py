"""The streams of one partition, for as long as a worker holds it. It knows nothing of Quix."""

import logging
import math
from collections.abc import Callable, Iterator

from streamseg_connectors.kafka.envelope import Envelope
from streamseg_connectors.kafka.roster import Roster, Status
from streamseg_connectors.kafka.shelf import Shelf
from streamseg_connectors.kafka.tenant import Tenant
from streamseg_connectors.session.limits import REFUSAL_SHOWN, Limits
from streamseg_connectors.session.messages import Kind
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.stream import Report
from streamseg_connectors.session.timers import Timers

# Seconds for which an ended stream still knows its last messages, in case they are delivered again.
REMEMBERING = 600.0

log = logging.getLogger(__name__)


class Partition:
    """`profile_of` takes a stream's name and its MQTT topic. Times called `now` are on the worker's clock."""

    def __init__(
        self,
        shelf: Shelf,
        reports: Reports,
        limits: Limits,
        profile_of: Callable[[str, str | None], Profile],
        now: float,
    ) -> None:
        self._shelf, self._reports, self._limits, self._profile_of = shelf, reports, limits, profile_of
        self.roster = Roster(shelf)
        self.evictions = 0
        self._tenants: dict[str, Tenant] = {}
        self._timers = {name: Timers(now) for name in self.roster.streams}
        for timers in self._timers.values():
            timers.restart(now)
        self._refused = -math.inf

    def take(self, name: str, envelope: Envelope, now: float) -> None:
        if envelope.quiet_since is not None:
            self._take_claim(name, envelope, now)
        elif envelope.is_retained and (name in self.roster.streams or self._shelf.get(f"counters/{name}")):
            log.info("passed over a retained message", extra={"stream": name})
        elif cause := envelope.fault or self._limits.excess_of(envelope.payload) or self._no_room(name, now):
            self._reports.add(name, Report("refused", cause, {}))
        elif (tenant := self._tenant(name, now)).has_had(envelope):
            self._reports.metrics.errors["repeat"] += 1
        else:
            profile = self._profile_of(name, envelope.mqtt_topic)
            self._reports.metrics.messages += 1
            self._enter(tenant, None if tenant.take(envelope, profile) else profile.idle, now)
        self._evict_unless_live(name)

    def claims(self, now: float) -> Iterator[tuple[str, int, bool]]:
        """Streams that seem to have waited long enough: since which offset, and whether for a missing record.

        Only the input topic can tell, since this worker may be behind. So the claim goes to that topic's end,
        and counts if the wait is still the same by the time that it comes back.
        """
        excess = self._excess()
        for name, (idle, _, has_gap) in self.roster.streams.items():
            if kind := self._timers[name].expired(now, 0 if name in excess else idle or REMEMBERING, has_gap):
                waits = self._tenant(name, now).session.stream.waits
                yield name, (waits.gap or 0) if kind == Kind.GAP else waits.idle, kind == Kind.GAP
                self._evict_unless_live(name)

    def is_refusing(self, now: float) -> bool:
        return now - self._refused < REFUSAL_SHOWN and self.roster.slots >= self._limits.max_streams

    def _excess(self) -> set[str]:
        if self.roster.live - self.roster.slots <= (most := self._limits.max_slotless):
            return set()
        slotless = (name for name, each in self.roster.streams.items() if each.idle and not each.takes_slot)
        return set(sorted(slotless, key=self._worth)[:-most])

    def _worth(self, name: str) -> tuple[int, float]:
        tenant = self._tenants.get(name)
        return tenant.session.stream.intake.segmenter.seen if tenant else 0, self._timers[name].heard

    def _take_claim(self, name: str, envelope: Envelope, now: float) -> None:
        if not (status := self.roster.streams.get(name)):
            return
        waits = (tenant := self._tenant(name, now)).session.stream.waits
        if envelope.quiet_since != (waits.gap if envelope.is_gap else waits.idle):
            return
        if status.idle:
            has_ended = tenant.expire(envelope, Kind.GAP if envelope.is_gap else Kind.IDLE)
            self._enter(tenant, None if has_ended else status.idle, now)
        else:
            tenant.move_out()
            self.roster.strike(name)

    def _no_room(self, name: str, now: float) -> str | None:
        if self.roster.slots < (cap := self._limits.max_streams):
            return None
        if (status := self.roster.streams.get(name)) and status.takes_slot:
            return None
        self._refused = now
        return f"this partition has {cap:,} live streams already; end some, or raise --max-streams"

    def _tenant(self, name: str, now: float) -> Tenant:
        if name not in self._tenants:
            self._tenants[name] = tenant = Tenant(name, self._shelf, self._reports)
            self._timers.setdefault(name, Timers(now)).note(tenant.session.stream.waits, now)
        return self._tenants[name]

    def _enter(self, tenant: Tenant, idle: float | None, now: float) -> None:
        stream = tenant.session.stream
        self._timers[tenant.name].note(stream.waits, now)
        self.roster.enter(tenant.name, Status(idle, stream.takes_slot, stream.waits.gap is not None))

    def _evict_unless_live(self, name: str) -> None:
        if not (status := self.roster.streams.get(name)):
            self._timers.pop(name, None)
        if not (status and status.idle) and name in self._tenants:
            del self._tenants[name]
            self.evictions += 1
