"""An aiomqtt client that acknowledges only when told to, and keeps to the limits that the broker states.

As it comes, aiomqtt acknowledges a message on queueing it, so a crash loses the whole queue, and it takes a
refusal for a success. No other file uses its private parts, or paho's.
"""

import asyncio
import math
import socket
import ssl
import struct
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeAlias, cast

import aiomqtt
from msgspec import Struct
from paho.mqtt.client import PUBACK, PUBLISH, ConnectFlags
from paho.mqtt.enums import MQTTErrorCode, MQTTProtocolVersion
from paho.mqtt.reasoncodes import ReasonCode

from streamseg_connectors.mqtt.inferred_limits import InferredLimits, Publication
from streamseg_connectors.session.deliveries import Refusal
from streamseg_connectors.session.messages import Packet

# In flight at once: publications, unless the broker allows fewer, and subscriptions.
MAX_INFLIGHT, MAX_SUBSCRIBES = 20, 8
# A connection that closes within so many seconds of a publication may have been closed for it.
SUSPECT_SECONDS = 5.0
# Bytes. While this process stalls, what fits here outlives a crash of the broker. The system may allow less.
RECEIVE_BUFFER = 4 << 20
TIMED_OUT = "Operation timed out"  # As aiomqtt says it.
_PUBACK = struct.Struct("!BBH")
_UNSUPPORTED = ("Unsupported protocol version", "Retain not supported")
# mosquitto answers with either to a message over its `message_size_limit`.
_TOO_LARGE = ("Packet too large", "Implementation specific error")


class Message(Struct, frozen=True, gc=False):
    topic: str
    payload: bytes
    packet: Packet | None
    is_retained: bool


Ack: TypeAlias = "asyncio.Future[Refusal | None]"
Receiver: TypeAlias = Callable[[Message], None]


class UnsupportedError(aiomqtt.MqttError):
    """The broker does not take this version of MQTT, or a retained will."""


class NoConnackError(aiomqtt.MqttError):
    """The broker closed the connection in place of an answer to CONNECT."""


class _BufferedSocket:
    """paho reads a message in four calls, and at each one this thread loses the interpreter to the worker.

    aiomqtt goes on reading while `pending` says so, as it must for TLS.
    """

    def __init__(self, inner: Any, on_broken: Callable[[], None]) -> None:
        inner.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError):
            inner.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
        self._inner, self._buffer, self._used, self._on_broken = inner, b"", 0, on_broken

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def recv(self, size: int) -> bytes:
        if self._used == len(self._buffer):
            # This is more than a TLS record holds, so none of one stays behind.
            self._buffer, self._used = self._inner.recv(1 << 16), 0
        part = self._buffer[self._used : self._used + size]
        self._used += len(part)
        return part

    def send(self, data: bytes) -> int:
        """paho closes the socket when a write fails, though it may hold a dead broker's last messages.

        Here only reading to its end does.
        """
        try:
            return int(self._inner.send(data))
        except (ConnectionError, ssl.SSLEOFError):
            self._on_broken()
            return len(data)

    def pending(self) -> int:
        return len(self._buffer) - self._used

    def publications(self) -> Iterator[tuple[int, bytes]]:
        """Between packets: the first byte and the body of each PUBLISH that is next, and here in full."""
        buffer = self._buffer
        while self._used < len(buffer) and (header := buffer[self._used]) & 0xF0 == PUBLISH:
            begin, end = _counted_span(buffer, self._used + 1)
            if end > len(buffer):
                return
            self._used = end
            yield header, buffer[begin:end]


def _counted_span(content: bytes, at: int) -> tuple[int, int]:
    """Of the bytes that the length at `at` counts. A length that is cut short gives no end here."""
    if at < len(content) and (length := content[at]) < 128:
        return at + 1, at + 1 + length
    length = 0
    for place, digit in enumerate(content[at : at + 4]):
        length |= (digit & 127) << 7 * place
        if digit < 128:
            return at + place + 1, at + place + 1 + length
    return at, len(content) + 1


class CarefulClient(aiomqtt.Client):
    """`on_session` is told whether the session is new, and returns the callback for messages."""

    def __init__(
        self, on_session: Callable[["CarefulClient", bool], Receiver], limits: InferredLimits, **options: Any
    ) -> None:
        super().__init__(max_inflight_messages=0, **options)
        self._on_session, self._inferred = on_session, limits
        self._receive: Receiver = lambda _: None
        self.is_reading, self._is_broken, self._is_resuming = True, False, False
        self.can_retain: bool = not options.get("will") or options["will"].retain
        self.max_packet: float = math.inf
        self._window, self._published_at = MAX_INFLIGHT, 0.0
        self._waiting: deque[tuple[Publication, Ack]] = deque()
        self._unacked: dict[int, tuple[Publication, Ack]] = {}
        paho: Any = self._client
        paho.disable_logger()
        self._has_properties = paho._protocol == MQTTProtocolVersion.MQTTv5
        self._read_packet, connect = paho._packet_read, paho._create_socket
        paho._handle_publish, paho._packet_read = self._handle_publish, self._read_packets
        paho._create_socket = lambda: _BufferedSocket(connect(), self._read_to_the_end)

    def enqueue(self, topic: str, payload: str | bytes, retain: bool = False) -> Ack:
        """Publish at QoS 1, in the order of the calls. The ack never comes if the connection is lost."""
        content = payload.encode() if isinstance(payload, str) else payload
        ack = self._loop.create_future()
        self._waiting.append((Publication(topic, content, retain and self.can_retain), ack))
        self._publish_waiting()
        return ack

    async def subscribe_each(self, filters: Sequence[str], qos: int) -> list[Any]:
        """Returns the broker's code for each. Brokers limit the filters in a packet, so each has its own."""
        codes = []
        for at in range(0, len(filters), MAX_SUBSCRIBES):
            # Answers queue behind the messages that the broker kept. The keep-alive sets the limit.
            calls = [self.subscribe(each, qos, timeout=math.inf) for each in filters[at:][:MAX_SUBSCRIBES]]
            codes += [code for (code,) in await asyncio.gather(*calls)]
        return codes

    def acknowledge(self, packets: Iterable[Packet | None]) -> None:
        """In one write, where paho's `ack` would take one each."""
        pubacks = b"".join(_PUBACK.pack(PUBACK, 2, packet.number) for packet in packets if packet)
        if pubacks and self._client.socket():
            self._client._packet_queue(PUBACK, pubacks, 0, 1)

    def set_reading(self, is_wanted: bool) -> None:
        """While nothing is read, the broker keeps what follows."""
        is_wanted |= self._is_broken
        if is_wanted != self.is_reading and (sock := self._client.socket()):
            self.is_reading = is_wanted
            if is_wanted:
                self._loop.add_reader(sock.fileno(), self.read)
            else:
                self._loop.remove_reader(sock.fileno())

    def read(self) -> None:
        """Take what has come, even while not reading."""
        sock: Any = self._client.socket()
        while sock and not self._client.loop_read() and sock.pending():
            pass

    def close(self) -> None:
        """aiomqtt leaves the socket open if a broker is slow to answer, and a late answer would count."""
        self._client._sock_close()
        if self._disconnected.done() and not self._disconnected.cancelled():
            self._disconnected.exception()  # Or asyncio would log that nobody has asked for it.

    async def until_disconnected(self) -> None:
        """Raises `MqttError`, with the cause. No message ever reaches aiomqtt's own queue."""
        await anext(self.messages)

    def _write(self) -> None:
        """The socket nearly always has room, and asking the event loop would take two more system calls."""
        self._client.loop_write()
        if self._client.want_write() and (sock := self._client.socket()):
            self._loop.add_writer(sock.fileno(), self._client.loop_write)

    def _read_to_the_end(self) -> None:
        self._is_broken = True
        self.set_reading(True)

    def _publish_waiting(self) -> None:
        inferred = self._inferred
        while self._waiting and len(self._unacked) < self._window and self._client.socket():
            publication, ack = self._waiting[0]
            if self._unacked and (
                inferred.is_suspect(publication) or inferred.is_suspect(next(iter(self._unacked.values()))[0])
            ):
                return
            self._waiting.popleft()
            if ack.cancelled():
                continue
            if publication.size > self.max_packet:
                ack.set_result(Refusal(f"it is over the broker's limit of {self.max_packet:,} bytes", True))
            elif refusal := inferred.refusal_of(publication):
                ack.set_result(refusal)
            else:
                sent = self._client.publish(publication.topic, publication.payload, 1, publication.retain)
                self._unacked[sent.mid], self._published_at = (publication, ack), time.monotonic()

    def _read_packets(self) -> MQTTErrorCode:
        """paho reads one. The messages behind it are taken here, in a third of the time."""
        sock: Any = self._client.socket()
        if not (outcome := self._read_packet()) and self._client.socket():
            for header, body in sock.publications():
                self._take_message(header, body)
        return cast(MQTTErrorCode, outcome)

    def _handle_publish(self) -> MQTTErrorCode:
        """In place of paho's, which builds an object for MQTT 5's properties even where there are none."""
        self._take_message(self._client._in_packet["command"], bytes(self._client._in_packet["packet"]))
        return MQTTErrorCode.MQTT_ERR_SUCCESS

    def _take_message(self, header: int, body: bytes) -> None:
        at = 2 + int.from_bytes(body[:2])
        topic, packet = body[2:at].decode(errors="replace"), None
        if header & 0b0110:
            # A broker that starts from an older save does not mark what it had not yet sent by then.
            packet = Packet(int.from_bytes(body[at : at + 2]), bool(header & 0b1000) or self._is_resuming)
            at += 2
        if self._has_properties:
            _, at = _counted_span(body, at)
        self._receive(Message(topic, body[at:], packet, bool(header & 0b0001)))

    def _on_connect(
        self, client: Any, userdata: Any, flags: ConnectFlags, reason_code: ReasonCode, properties: Any = None
    ) -> None:
        if self._connected.done():
            return
        if str(reason_code) in _UNSUPPORTED:
            self._connected.set_exception(UnsupportedError(str(reason_code)))
        elif not reason_code.is_failure:
            self.can_retain &= bool(getattr(properties, "RetainAvailable", True))
            self.max_packet = getattr(properties, "MaximumPacketSize", math.inf)
            self._window = min(self._window, getattr(properties, "ReceiveMaximum", self._window))
            self._is_resuming = flags.session_present
            self._receive = self._on_session(self, not flags.session_present)
        super()._on_connect(client, userdata, flags, reason_code, properties)

    def _on_disconnect(
        self, client: Any, userdata: Any, flags: Any, reason_code: ReasonCode, properties: Any = None
    ) -> None:
        is_silent = str(reason_code) == "Keep alive timeout"
        if not self._connected.done():
            closed = NoConnackError("the broker closed the connection without an answer")
            self._connected.set_exception(aiomqtt.MqttError(TIMED_OUT) if is_silent else closed)
        is_prompt = time.monotonic() - self._published_at < SUSPECT_SECONDS
        if reason_code.is_failure and not is_silent and is_prompt:
            self._inferred.on_unacked([publication for publication, _ in self._unacked.values()])
        self._unacked.clear()
        super()._on_disconnect(client, userdata, flags, reason_code, properties)

    def _on_subscribe(self, *arguments: Any, **named: Any) -> None:
        # What the broker had kept comes before this.
        self._is_resuming = False
        super()._on_subscribe(*arguments, **named)

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        """aiomqtt leaves this for later, when the socket may have closed. Only connecting needs that."""
        if self._connected.done():
            self._loop.call_soon(self._write)
        else:
            super()._on_socket_register_write(client, userdata, sock)

    def _on_publish(
        self, client: Any, userdata: Any, mid: int, reason_code: ReasonCode, properties: Any
    ) -> None:
        if mid not in self._unacked:
            return super()._on_publish(client, userdata, mid, reason_code, properties)
        publication, ack = self._unacked.pop(mid)
        self._inferred.on_acked(publication)
        if not ack.cancelled():
            cause = str(reason_code) if reason_code.is_failure else None
            ack.set_result(Refusal(cause, cause in _TOO_LARGE) if cause else None)
        # Not at once, as paho holds a lock that publishing needs.
        if self._waiting:
            self._loop.call_soon(self._publish_waiting)
