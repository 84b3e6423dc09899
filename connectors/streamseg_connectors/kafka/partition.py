"""The streams of one partition, for as long as a worker holds it. It knows nothing of Quix."""

import logging
from collections.abc import Callable, Iterator

from streamseg_connectors.kafka.envelope import Envelope
from streamseg_connectors.kafka.roster import Roster
from streamseg_connectors.kafka.shelf import Shelf
from streamseg_connectors.kafka.tenant import Tenant
from streamseg_connectors.session.limits import Limits
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.reports import Reports
from streamseg_connectors.session.stream import Report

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
        self._heard = dict.fromkeys(self.roster.idle, now)

    def take(self, name: str, envelope: Envelope, now: float) -> None:
        if envelope.quiet_since is not None:
            self._take_silence(name, envelope, now)
        elif envelope.is_retained and (name in self.roster.idle or self._shelf.get(f"counters/{name}")):
            log.info("passed over a retained message", extra={"stream": name})
        elif cause := envelope.fault or self._limits.excess_of(envelope.payload) or self._no_room_for(name):
            self._reports.add(name, Report("refused", cause, {}))
        elif (tenant := self._tenant(name)).has_had(envelope):
            self._reports.metrics.errors["repeat"] += 1
            self._evict_unless_live(name)
        else:
            profile = self._profile_of(name, envelope.mqtt_topic)
            self._reports.metrics.messages += 1
            self._enter(name, None if tenant.take(envelope, profile) else profile.idle, now)

    def silent(self, now: float) -> Iterator[tuple[str, int]]:
        """Streams that seem to be over, with their last offsets.

        Only the input topic can tell, since this worker may be behind. So the claim goes to that topic's end,
        and counts if the stream has had nothing by the time that it comes back.
        """
        for name, idle in self.roster.idle.items():
            if now - self._heard[name] >= (idle or REMEMBERING):
                self._heard[name] = now
                yield name, self._tenant(name).offset
                self._evict_unless_live(name)

    def _take_silence(self, name: str, envelope: Envelope, now: float) -> None:
        if name not in self.roster.idle:
            return
        if (tenant := self._tenant(name)).offset != envelope.quiet_since:
            self._evict_unless_live(name)
        elif self.roster.idle[name]:
            tenant.end_idle(envelope)
            self._enter(name, None, now)
        else:
            tenant.move_out()
            self.roster.strike(name)
            del self._heard[name]
            self._evict_unless_live(name)

    def _no_room_for(self, name: str) -> str | None:
        if self.roster.idle.get(name) or self.roster.live < (cap := self._limits.max_streams):
            return None
        return f"this partition has {cap:,} live streams already; end one, or raise --max-streams"

    def _tenant(self, name: str) -> Tenant:
        if name not in self._tenants:
            self._tenants[name] = Tenant(name, self._shelf, self._reports)
        return self._tenants[name]

    def _enter(self, name: str, idle: float | None, now: float) -> None:
        self._heard[name] = now
        self.roster.enter(name, idle)
        self._evict_unless_live(name)

    def _evict_unless_live(self, name: str) -> None:
        if not self.roster.idle.get(name):
            del self._tenants[name]
            self.evictions += 1
