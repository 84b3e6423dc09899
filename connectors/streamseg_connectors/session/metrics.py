"""What a service counts, and what makes it unhealthy."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

# A worker whose loop has not run for this long is unhealthy.
STUCK_SECONDS = 60.0
_EVENTS = ("alert", "move", "retract", "confirm", "segment", "merge", "rename", "current", "end")
_ERRORS = ("refused", "gap", "restart", "repeat", "warning", "lost")
_COUNTERS = {
    "messages": "Messages journalled",
    "records": "Utterances and frames used",
    "checkpoints": "Checkpoints written",
    "lost_sessions": "Times that the MQTT broker had lost the session",
}
_GAUGES = {
    "live_streams": "Streams with a recording under way or messages waiting",
    "lag_seconds": "How long the oldest message that is not yet used has waited",
    "backlog_messages": "Messages journalled and not yet used",
    "unsent_messages": "Events, states and errors stored and not yet taken by the broker",
    "refused_messages": "Events, states and errors that are kept because the broker refuses them",
    "disk_bytes": "The size of the state folder",
    "connected": "1 while connected to the broker",
    "compiling": "1 while the engine is being compiled for this machine",
    "ready": "1 once the engine is loaded and every live stream is recovered",
}


@dataclass(eq=False)
class Metrics:
    """The worker's thread writes these, and others only read them."""

    messages: int = 0
    records: int = 0
    checkpoints: int = 0
    lost_sessions: int = 0
    events: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_EVENTS, 0))
    errors: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_ERRORS, 0))
    live_streams: int = 0
    lag_seconds: float = 0.0
    backlog_messages: int = 0
    unsent_messages: int = 0
    refused_messages: int = 0
    # Why the broker refuses the oldest of those.
    broker_refusal: str | None = None
    disk_bytes: int = 0
    connected: bool = False
    compiling: bool = False
    ready: bool = False
    failing_writes: set[str] = field(default_factory=set)
    # The flag of the limit that refused a new stream, while it is still reached.
    refusing_for: str | None = None
    updated: float = field(default_factory=time.monotonic)

    def problems(self) -> list[str]:
        return [
            *["not connected to the broker"] * (not self.connected),
            *(f"cannot write the {what}" for what in sorted(self.failing_writes.copy())),
            *[f"refusing new streams for {self.refusing_for}"] * bool(self.refusing_for),
            *[f"the broker refuses a message: {self.broker_refusal}"] * bool(self.broker_refusal),
            *["the worker is stuck"] * (time.monotonic() - self.updated > STUCK_SECONDS),
        ]

    def collect(self) -> Iterator[Metric]:
        for name, description in _COUNTERS.items():
            yield CounterMetricFamily(f"streamseg_{name}", description, getattr(self, name))
        for name, description in _GAUGES.items():
            yield GaugeMetricFamily(f"streamseg_{name}", description, float(getattr(self, name)))
        for name, counts in (("events", self.events), ("errors", self.errors)):
            family = CounterMetricFamily(f"streamseg_{name}", f"{name.title()}, by type", labels=["type"])
            for kind, count in counts.items():
                family.add_metric([kind], count)
            yield family
