"""A stream's retained state, for a late subscriber. It is derived from the events alone."""

import json
from dataclasses import dataclass, field
from typing import Any, Self

from streamseg.events import EVENT_VERSION
from streamseg_connectors.session.encoding import as_json
from streamseg_connectors.session.wire import corrected_wire

# Of each level.
RECENT_SEGMENTS = 20
RECENT_CORRECTIONS = 100


def _level(event: dict[str, Any]) -> int:
    """Events that were stored before there were levels have none."""
    return int(event.get("level", 1))


@dataclass
class Summary:
    """`open` holds the latest event of each boundary that is not settled, and `current` the last such.

    `segments` holds the `segment` events, and among them the corrections that may bear on them.
    """

    next_seq: int = 0
    next_id: int = 0
    live: bool = False
    seen: int = 0
    segments: list[dict[str, Any]] = field(default_factory=list)
    open: list[dict[str, Any]] = field(default_factory=list)
    current: dict[str, Any] | None = None

    @classmethod
    def from_json(cls, saved: str) -> Self:
        return cls(**json.loads(saved))

    def to_json(self) -> str:
        return as_json(vars(self))

    def begin(self) -> None:
        self.live, self.seen, self.segments, self.open = True, 0, [], []

    def skip_to(self, seq: int, id: int, live: bool) -> None:
        """Skip the counters past events that were published and then lost."""
        if seq > self.next_seq:
            self.next_seq, self.next_id, self.live = seq, id, live

    def add(self, event: dict[str, Any]) -> None:
        self.next_seq, self.seen = event["seq"] + 1, event["seen"]
        # An end names no item, and nor does any event of the first level once the agenda is withdrawn.
        if _level(event) == 1 and event.get("item") is None and event.get("topic") is None:
            self.current = None
        if event["type"] == "end":
            self.live, self.open = False, []
        elif event["type"] == "current":
            self.current = event
        elif event["type"] == "segment":
            alike = [each for each in self.segments if "start" in each and _level(each) == _level(event)]
            self._keep(event, dropped=alike[: 1 - RECENT_SEGMENTS])
        elif event["type"] in ("merge", "rename"):
            # A title for the next recording is in the events of that.
            if self.live:
                self._keep(event, dropped=self._corrections()[: 1 - RECENT_CORRECTIONS])
        elif "id" in event:
            self.next_id = max(self.next_id, event["id"] + 1)
            others = [each for each in self.open if each["id"] != event["id"]]
            self.open = sorted(
                others + [event] * (event["type"] in ("alert", "move")), key=lambda each: each["index"]
            )

    def state_payload(self, stream: str) -> str:
        head = {"v": EVENT_VERSION, "stream": stream, "seq": self.next_seq - 1 if self.next_seq else None}
        body = {"live": self.live, "seen": self.seen, "segments": self.segments, "open": self.open}
        if corrections := self._corrections():
            body |= {"segments": corrected_wire(self.segments), "corrections": corrections}
        return as_json(head | body | ({"current": self.current} if self.current else {}))

    def _keep(self, event: dict[str, Any], dropped: list[dict[str, Any]]) -> None:
        self.segments = [*(each for each in self.segments if each not in dropped), event]

    def _corrections(self) -> list[dict[str, Any]]:
        return [each for each in self.segments if each["type"] != "segment"]
