"""`streamseg watch`: prints a service's events and summaries, and tells of its errors and its status."""

import argparse
import asyncio
import json
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import fields
from typing import Any, TypeVar

from streamseg import Boundary, Correction, Current, End, Event, ItemReport, Segment, StreamsegError
from streamseg_connectors.cli.configuration import broker_of
from streamseg_connectors.mqtt.careful_client import CarefulClient, Message
from streamseg_connectors.mqtt.reconnecting import run_client
from streamseg_connectors.mqtt.status import COMPILING_NOTICE
from streamseg_connectors.mqtt.tasks import run_loop
from streamseg_connectors.mqtt.topics import Topics, safe_name
from streamseg_connectors.session.deliveries import MAX_RECENT
from streamseg_connectors.session.encoding import compact
from streamseg_connectors.summaries import SegmentSummary
from streamseg_connectors.writers.events import EventWriter
from streamseg_connectors.writers.terminal import tell

_KINDS: dict[str, type[Event]] = {
    **{"segment": Segment, "current": Current, "end": End, "merge": Correction, "rename": Correction},
    **dict.fromkeys(("alert", "move", "retract", "confirm"), Boundary),
}
# After a reconnection, a service sends its recent events again.
_MAX_SEEN = 2 * MAX_RECENT
# Seconds by which a stream's state may be ahead of its events.
_STATE_LEAD = 3.0

_Built = TypeVar("_Built", bound=Event | ItemReport | SegmentSummary)


class Watch:
    def __init__(self, options: argparse.Namespace, as_json: bool) -> None:
        self._broker, self._topics, self._as_json = broker_of(options), Topics(options.prefix), as_json
        self._streams = [*dict.fromkeys(map(safe_name, options.streams))] or ["+"]
        self._shown: OrderedDict[int, None] = OrderedDict()
        self._next_seq: dict[str, int] = {}
        self._connections = 0
        self._writer = EventWriter(as_json=False)

    def run(self) -> None:
        run_loop(run_client(self._broker, self._listen, tell, self._receive))

    async def _listen(self, client: CarefulClient) -> None:
        self._connections += 1
        channels = ("events", "errors", "state", "summaries")
        topics = [self._topics.of(stream, channel) for stream in self._streams for channel in channels]
        codes = await client.subscribe_each(topics := [*topics, self._topics.status], 1)
        for topic, code in zip(topics, codes, strict=True):
            if code not in (0, 1) and topic.endswith("/events"):
                raise StreamsegError(
                    f"the broker refuses a subscription to {topic}: {code}; check its access rules"
                )
        tell(f"watching {self._broker}")
        await asyncio.Event().wait()

    def _receive(self, message: Message) -> None:
        try:
            if message.payload:
                self._show(message, json.loads(message.payload))
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            tell(f"{message.topic}: passed over a message that is not streamseg's")

    def _show(self, message: Message, wire: dict[str, Any]) -> None:
        channel = message.topic.rpartition("/")[2]
        if channel == "status":
            tell(COMPILING_NOTICE if wire.get("compiling") else f"the service is {wire['status']}")
        elif channel == "errors":
            times = f" ({wire['count']:,} times)" if wire["count"] > 1 else ""
            tell(f"{wire['stream']}: {wire['type']}: {wire['cause']}{times}")
        elif channel == "state":
            self._on_state(wire["stream"], 0 if wire["seq"] is None else wire["seq"] + 1, message.is_retained)
        elif channel == "events":
            stream, seq = wire["stream"], wire["seq"]
            self._report_missed(stream, seq)
            # A service with a new folder counts from 0 again.
            self._next_seq[stream] = max(self._next_seq.get(stream, 0), seq + 1) if seq else 1
            if self._is_new(message):
                self._show_event(wire)
        elif channel == "summaries" and self._is_new(message):
            if self._as_json:
                print(compact(wire), flush=True)
            else:
                self._writer.write_summary(_built(SegmentSummary, wire))

    def _is_new(self, message: Message) -> bool:
        if is_new := hash(message.payload) not in self._shown:
            self._shown[hash(message.payload)] = None
            if len(self._shown) > _MAX_SEEN:
                self._shown.popitem(last=False)
        return is_new

    def _on_state(self, stream: str, next_seq: int, is_retained: bool) -> None:
        """A state that is ahead of the events reveals missed ones, even if no later event comes."""
        began_unseen = is_retained and self._connections > 1
        if next_seq > self._next_seq.setdefault(stream, 0 if began_unseen else next_seq):
            asyncio.get_running_loop().call_later(_STATE_LEAD, self._report_missed, stream, next_seq)

    def _report_missed(self, stream: str, before: int) -> None:
        if (first := self._next_seq.get(stream, before)) < before:
            self._next_seq[stream] = before
            tell(
                f"{stream}: missed the events from seq {first} to {before - 1}; "
                "`streamseg run STREAM --state DIR` gives them again"
            )

    def _show_event(self, wire: dict[str, Any]) -> None:
        kind = _KINDS.get(wire["type"])
        if self._as_json:
            print(compact(wire), flush=True)
        elif kind:
            if kind is End and wire.get("agenda"):
                wire["agenda"] = tuple(_built(ItemReport, each) for each in wire["agenda"])
            self._writer.write([_built(kind, wire)])


def _built(kind: type[_Built], wire: dict[str, Any]) -> _Built:
    """A later release may send more fields."""
    build: Callable[..., _Built] = kind
    return build(**{each.name: wire[each.name] for each in fields(kind) if each.name in wire})
