"""`streamseg watch`: prints a service's events from the broker, and tells of its errors and its status."""

import argparse
import json
from collections import deque
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

import aiomqtt

from streamseg import Boundary, Current, End, Event, ItemReport, Segment
from streamseg_connectors.cli.configuration import broker_of
from streamseg_connectors.mqtt.tasks import run_loop
from streamseg_connectors.mqtt.topics import Topics, fit_name
from streamseg_connectors.mqtt.visit import visit
from streamseg_connectors.session.summary import compact
from streamseg_connectors.writers.events import Unrepeated, write_events
from streamseg_connectors.writers.terminal import tell

_KINDS: dict[str, type[Event]] = {"segment": Segment, "current": Current, "end": End} | dict.fromkeys(
    ("alert", "move", "retract", "confirm"), Boundary
)
# A service that restarts sends again at most the events that were on their way.
_REMEMBERED = 2_000

_Built = TypeVar("_Built", bound=Event | ItemReport)


class Watch:
    def __init__(self, options: argparse.Namespace, as_json: bool) -> None:
        self._broker, self._topics, self._as_json = broker_of(options), Topics(options.prefix), as_json
        self._streams = [*dict.fromkeys(map(fit_name, options.streams))] or ["+"]
        self._shown: deque[int] = deque(maxlen=_REMEMBERED)
        self._unrepeated = Unrepeated()

    def run(self) -> None:
        run_loop(visit(self._broker, self._listen, tell))

    async def _listen(self, client: aiomqtt.Client) -> None:
        topics = [
            self._topics.of(stream, channel) for stream in self._streams for channel in ("events", "errors")
        ]
        await client.subscribe([(topic, 1) for topic in (*topics, self._topics.status)])
        tell(f"watching {self._broker}")
        async for message in client.messages:
            try:
                self._show(message.topic.value.rpartition("/")[2], message.payload)
            except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
                tell(f"{message.topic.value}: passed over a message that is not streamseg's")

    def _show(self, channel: str, payload: bytes) -> None:
        wire = json.loads(payload)
        if channel == "status":
            tell(f"the service is {wire['status']}")
        elif channel == "errors":
            times = f" ({wire['count']:,} times)" if wire["count"] > 1 else ""
            tell(f"{wire['stream']}: {wire['type']}: {wire['cause']}{times}")
        elif hash(payload) not in self._shown:
            self._shown.append(hash(payload))
            self._show_event(wire)

    def _show_event(self, wire: dict[str, Any]) -> None:
        kind = _KINDS.get(wire["type"])
        if self._as_json:
            print(compact(wire), flush=True)
        elif kind:
            if kind is End and wire.get("agenda"):
                wire["agenda"] = tuple(_built(ItemReport, each) for each in wire["agenda"])
            write_events(self._unrepeated([_built(kind, wire)]), False)


def _built(kind: type[_Built], wire: dict[str, Any]) -> _Built:
    """A later release may send more fields."""
    build: Callable[..., _Built] = kind
    return build(**{each.name: wire[each.name] for each in fields(kind) if each.name in wire})
