"""A broker's address, credentials and TLS settings, for every command that connects to one."""

import logging
import os
import re
import secrets
import socket
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

import aiomqtt
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from streamseg import SettingsError

USER, PASSWORD = "STREAMSEG_MQTT_USER", "STREAMSEG_MQTT_PASSWORD"
_PORTS = {"mqtt": 1883, "mqtts": 8883}
_NEVER_EXPIRES = 0xFFFFFFFF
# Messages past this many unacknowledged ones wait at the broker, where its crash would lose them.
_WINDOW = 5_000
# paho logs the failures that it also raises.
_SILENT = logging.Logger("mqtt", logging.CRITICAL)


@dataclass(frozen=True, kw_only=True)
class Broker:
    host: str
    port: int
    version: str = "auto"
    keepalive: int = 30
    tls: ssl.SSLContext | None = None
    user: str | None = field(default=None, repr=False)
    password: str | None = field(default=None, repr=False)

    @classmethod
    def at(
        cls,
        url: str,
        version: str,
        keepalive: int,
        credentials: Path | None,
        ca_file: Path | None,
        cert_file: Path | None,
        key_file: Path | None,
    ) -> Self:
        scheme, host, port = _split(url)
        if scheme == "mqtt" and (ca_file or cert_file or key_file):
            raise SettingsError("certificates need an encrypted connection; write the broker as mqtts://HOST")
        tls = _tls(ca_file, cert_file, key_file) if scheme == "mqtts" else None
        user, password = _credentials(credentials)
        return cls(
            host=host, port=port, version=version, keepalive=keepalive, tls=tls, user=user, password=password
        )

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"

    def client_options(self, version: str, session: str | None = None) -> dict[str, Any]:
        """For `aiomqtt.Client`. With the name of a `session`, the broker keeps messages while we are away."""
        options: dict[str, Any] = {
            "hostname": self.host,
            "port": self.port,
            "username": self.user,
            "password": self.password,
            "tls_context": self.tls,
            "keepalive": self.keepalive,
            "logger": _SILENT,
            "identifier": session or f"streamseg{secrets.token_hex(6)}",
            # With Nagle's algorithm an answer takes 40 ms longer.
            "socket_options": [(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)],
        }
        if version != "5":
            return options | {"clean_session": not session}
        options |= {"protocol": aiomqtt.ProtocolVersion.V5, "clean_start": not session}
        if session:
            options["properties"] = properties = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
            properties.SessionExpiryInterval, properties.ReceiveMaximum = _NEVER_EXPIRES, _WINDOW
        return options


def cause_of(error: aiomqtt.MqttError) -> str:
    return re.sub(r"\[(code:|Errno )-?\d+\] ", "", str(error.__cause__ or error)).replace(
        "Unspecified error", "the connection was closed"
    )


def port_is_closed(error: aiomqtt.MqttError) -> bool:
    return isinstance(error.__context__, ConnectionRefusedError)


def _split(url: str) -> tuple[str, str, int]:
    # No message here quotes the address, which may hold a password.
    if "@" in url:
        raise SettingsError(
            f"other users can read a command line, so keep credentials out of the broker's address; "
            f"set {USER} and {PASSWORD}, or use --credentials-file"
        )
    try:
        parts = urlsplit(url.strip() if "://" in url else f"mqtt://{url.strip()}")
        if (
            parts.scheme in _PORTS
            and parts.hostname
            and parts.hostname.encode("idna")
            and parts.path in ("", "/")
            and not parts.query
        ):
            return parts.scheme, parts.hostname, parts.port or _PORTS[parts.scheme]
    except ValueError:
        pass
    raise SettingsError("write the broker as mqtt://HOST:PORT, or as mqtts://HOST:PORT for TLS")


def _credentials(path: Path | None) -> tuple[str | None, str | None]:
    if path is None:
        user, password = os.environ.get(USER) or None, os.environ.get(PASSWORD) or None
        if password and not user:
            raise SettingsError(f"{PASSWORD} is set and {USER} is not; set both")
        return user, password
    try:
        lines = path.read_text(encoding="utf-8-sig").strip("\n").splitlines()
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"{path}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None
    if len(lines) != 1 or ":" not in lines[0]:
        raise SettingsError(f"{path}: write one line, USER:PASSWORD")
    user, _, password = lines[0].partition(":")
    return user, password


def _tls(ca_file: Path | None, cert_file: Path | None, key_file: Path | None) -> ssl.SSLContext:
    if key_file and not cert_file:
        raise SettingsError("--key-file needs its certificate in --cert-file")
    files = [ca_file]
    try:
        context = ssl.create_default_context(cafile=ca_file)
        if cert_file:
            files = [cert_file, key_file]
            context.load_cert_chain(cert_file, key_file)
    except OSError as error:
        named = " and ".join(str(file) for file in files if file)
        raise SettingsError(f"cannot load {named}: {error.strerror}; give files in PEM form") from None
    return context
