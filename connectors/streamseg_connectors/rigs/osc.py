"""OSC over UDP: the socket, and its datagrams' messages through python-osc."""

import re
import socket
import struct
from collections.abc import Iterator

from pythonosc.osc_message import OscMessage, ParseError

from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.rigs.osc_frames import Bundle, OscFrames
from streamseg_connectors.rigs.reception import POLL, Receiver, Reception
from streamseg_connectors.rigs.sources import Source

LOCAL_HOST = "127.0.0.1"
MAX_DATAGRAM, SOCKET_BYTES, MAX_DEPTH = 65_535, 4 << 20, 8

_BUNDLE = b"#bundle\0"
# python-osc only logs a type that it does not know, and then misreads the arguments after it.
_KNOWN_TYPES = re.compile(rb"/[^\0]*\0+(?:,[ihfdsbrmtTFN\[\]]*\0|\Z)")


def read(source: Source, reception: Reception) -> Iterator[Item]:
    host, _, port = source.place.rstrip("/").rpartition(":")
    host, frames = host.strip("[]") or LOCAL_HOST, OscFrames(reception)
    advice = f"for a sender on another machine, give osc://0.0.0.0:{port}"
    receiver = _receive(host, int(port), reception)
    for datagram, arrival in reception.packets(
        receiver, advice if host == LOCAL_HOST else "check the firewall"
    ):
        try:
            bundles = list(bundles_in(datagram))
        except (ParseError, ValueError, struct.error):
            reception.lose("datagrams that are no OSC that we read", repr(datagram[:40]))
            continue
        for bundle in bundles:
            yield from frames.add(bundle, arrival)
    yield from frames.flush()


def _receive(host: str, port: int, reception: Reception) -> Receiver[bytes]:
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_DGRAM) as listener:
        try:
            listener.bind((host, port))
        except (OSError, OverflowError, TypeError) as error:
            cause = getattr(error, "strerror", None) or error
            raise UnreadableError(
                f"cannot listen on {host}:{port} ({cause}); give a free port, and an address of this machine"
            ) from None
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, SOCKET_BYTES)
        listener.settimeout(POLL)
        reception.tell(f"listening for OSC on UDP {host}:{listener.getsockname()[1]}")
        while True:
            try:
                datagram = listener.recv(MAX_DATAGRAM)
            except TimeoutError:
                yield None
            else:
                yield datagram, len(datagram)


def bundles_in(packet: bytes, tag: float | None = None, depth: int = 0) -> Iterator[Bundle]:
    """A message by itself is a bundle with no time tag.

    python-osc's `OscPacket` replaces a tag that is past by the present, and its `OscBundle` never returns
    from an element with a negative size.
    """
    if not packet.startswith(_BUNDLE):
        yield Bundle(None, [_message(packet)])
        return
    (ticks,) = struct.unpack_from(">Q", packet, len(_BUNDLE))
    tag = ticks / 2**32 if ticks > 1 else tag  # 1 is "at once".
    messages, at = [], len(_BUNDLE) + 8
    while at < len(packet):
        (size,) = struct.unpack_from(">I", packet, at)
        element, at = packet[at + 4 : at + 4 + size], at + 4 + size
        if len(element) < size or depth > MAX_DEPTH:
            raise ValueError("the bundle is cut short, or nested too deep")
        if not element.startswith(_BUNDLE):
            messages.append(_message(element))
            continue
        yield Bundle(tag, messages)
        yield from bundles_in(element, tag, depth + 1)
        messages = []
    yield Bundle(tag, messages)


def _message(packet: bytes) -> tuple[str, list[object]]:
    if len(packet) % 4 or not _KNOWN_TYPES.match(packet):
        raise ValueError("not a message")
    message = OscMessage(packet)
    return message.address, message.params
