"""An aiomqtt client that acknowledges only when told to. No other file uses its private parts, or paho's.

As it comes, aiomqtt acknowledges a message on queueing it, so a crash loses the whole queue.
"""

import logging
import socket
import struct
import sys
from collections.abc import Callable, Iterable
from typing import Any

import aiomqtt
from paho.mqtt.client import PUBACK, ConnectFlags, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

_PUBACK = struct.Struct("!BBH")

log = logging.getLogger(__name__)


class _BufferedSocket:
    """paho reads a message in four calls, and at each one this thread loses the interpreter to the worker.

    aiomqtt goes on reading while `pending` says so, as it must for TLS.
    """

    def __init__(self, inner: Any) -> None:
        inner.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._inner, self._buffer, self._used = inner, b"", 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)

    def recv(self, size: int) -> bytes:
        if self._used == len(self._buffer):
            # This is more than a TLS record holds, so none of one stays behind.
            self._buffer, self._used = self._inner.recv(1 << 16), 0
        part = self._buffer[self._used : self._used + size]
        self._used += len(part)
        return part

    def pending(self) -> int:
        return len(self._buffer) - self._used


class CarefulClient(aiomqtt.Client):
    """`on_session` hears whether the broker has begun a new one, before any message comes."""

    def __init__(
        self, on_session: Callable[[bool], None], on_message: Callable[[MQTTMessage], None], **options: Any
    ) -> None:
        super().__init__(**options)
        self._hear_session, self._hear_message = on_session, on_message
        self._denied, self._is_reading = False, True
        self.pending_calls_threshold = sys.maxsize
        # Stored messages follow the connection at once, so this cannot wait until then.
        self._client.manual_ack_set(True)
        self._client.disable_logger()
        connect = self._client._create_socket
        self._client._create_socket = lambda: _BufferedSocket(connect())  # type: ignore[method-assign]

    def acknowledge(self, packets: Iterable[int]) -> None:
        """In one write, where paho's `ack` would take one each."""
        if answers := b"".join(_PUBACK.pack(PUBACK, 2, number) for number in packets):
            self._client._packet_queue(PUBACK, answers, 0, 1)

    def set_reading(self, is_wanted: bool) -> None:
        """While nothing is read, the broker keeps what follows."""
        if is_wanted != self._is_reading and (opened := self._client.socket()):
            self._is_reading = is_wanted
            if is_wanted:
                self._loop.add_reader(opened.fileno(), self._read, opened)
            else:
                self._loop.remove_reader(opened.fileno())

    def close(self) -> None:
        """aiomqtt leaves the socket open if a broker is slow to answer, and a late answer would count."""
        self._client._sock_close()

    async def until_disconnected(self) -> None:
        """Raises `MqttError`, with the cause. No message ever reaches aiomqtt's own queue."""
        await anext(self.messages)

    def _read(self, opened: Any) -> None:
        while not self._client.loop_read() and opened.pending():
            pass

    def _on_connect(
        self, client: Any, userdata: Any, flags: ConnectFlags, reason_code: ReasonCode, properties: Any = None
    ) -> None:
        if not reason_code.is_failure and not self._connected.done():
            self._hear_session(not flags.session_present)
        super()._on_connect(client, userdata, flags, reason_code, properties)

    def _on_socket_register_write(self, client: Any, userdata: Any, sock: Any) -> None:
        """aiomqtt leaves this for later, when the socket may have closed. Only connecting needs that."""
        if self._connected.done():
            self._loop.add_writer(sock.fileno(), client.loop_write)
        else:
            super()._on_socket_register_write(client, userdata, sock)

    def _on_message(self, client: Any, userdata: Any, message: MQTTMessage) -> None:
        self._hear_message(message)

    def _on_publish(
        self, client: Any, userdata: Any, mid: int, reason_code: ReasonCode, properties: Any
    ) -> None:
        if reason_code.is_failure and not self._denied:
            self._denied = True
            log.error(
                "the broker refuses what we publish; check its access rules",
                extra={"cause": str(reason_code)},
            )
        super()._on_publish(client, userdata, mid, reason_code, properties)
