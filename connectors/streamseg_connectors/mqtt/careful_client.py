"""An aiomqtt client that acknowledges only when told to. All use of aiomqtt's private parts is in this file.

As it comes, aiomqtt acknowledges a message on queueing it, so a crash loses the whole queue.
"""

import logging
import sys
from collections.abc import Callable
from typing import Any

import aiomqtt
from paho.mqtt.client import ConnectFlags, MQTTMessage
from paho.mqtt.reasoncodes import ReasonCode

log = logging.getLogger(__name__)


class CarefulClient(aiomqtt.Client):
    """`on_session` hears whether the broker has begun a new one, before any message comes."""

    def __init__(
        self, on_session: Callable[[bool], None], on_message: Callable[[MQTTMessage], None], **options: Any
    ) -> None:
        super().__init__(**options)
        self._hear_session, self._hear_message = on_session, on_message
        self._denied = False
        self.pending_calls_threshold = sys.maxsize
        # Stored messages follow the connection at once, so this cannot wait until then.
        self._client.manual_ack_set(True)
        self._client.disable_logger()

    def acknowledge(self, packet: int) -> None:
        self._client.ack(packet, 1)

    async def until_disconnected(self) -> None:
        """Raises `MqttError`, with the cause. No message ever reaches aiomqtt's own queue."""
        await anext(self.messages)

    def _on_connect(
        self, client: Any, userdata: Any, flags: ConnectFlags, reason_code: ReasonCode, properties: Any = None
    ) -> None:
        if not reason_code.is_failure and not self._connected.done():
            self._hear_session(not flags.session_present)
        super()._on_connect(client, userdata, flags, reason_code, properties)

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
