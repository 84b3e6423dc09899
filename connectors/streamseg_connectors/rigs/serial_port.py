"""Whole lines from a serial port, through pyserial. A port that goes is opened again when it returns."""

import errno
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress

from serial import Serial
from serial.tools.list_ports import comports

from streamseg_connectors.intake.detection.lines import MAX_LINE_CHARACTERS
from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.rigs.reception import POLL, Receiver, Reception
from streamseg_connectors.rigs.serial_frames import SerialFrames
from streamseg_connectors.rigs.sources import Source

BAUD = 115_200

_LINE_END = re.compile(rb"[\r\n]")
_ADVICE = {
    errno.EACCES: "on Linux, join the group dialout",
    errno.EAGAIN: "close the program that has it",
    errno.EBUSY: "close the program that has it",
}


def read(source: Source, reception: Reception) -> Iterator[Item]:
    frames, baud = SerialFrames(reception), int(source.options.get("baud", BAUD))
    advice = f"check that the device prints lines at {baud} baud, or add ?baud=N"
    for lines, arrival in reception.packets(_receive(source.place, baud, reception), advice):
        for line in filter(bytes.strip, _LINE_END.split(lines)):
            yield from frames.add(line, arrival)
    yield from frames.flush()


def _receive(device: str, baud: int, reception: Reception) -> Receiver[bytes]:
    try:
        port = Serial(device, baud, timeout=POLL, exclusive=True)
    except (OSError, ValueError) as error:
        number = getattr(error, "errno", None)
        ports = ", ".join(sorted(each.device for each in comports())) or "none"
        advice = _ADVICE.get(number or 0, f"this machine's ports are: {ports}")
        raise UnreadableError(
            f"cannot open {device!r} ({os.strerror(number) if number else error}); {advice}"
        ) from None
    while True:
        reception.tell(f"reading {device} at {baud} baud")
        with suppress(OSError), port:
            yield from _whole_lines(port, reception)
        reception.tell("the port is gone; waiting for it to return")
        while not port.is_open:
            yield None
            time.sleep(POLL)
            with suppress(OSError, ValueError):
                port.open()


def _whole_lines(port: Serial, reception: Reception) -> Receiver[bytes]:
    """The port may open in mid-line. A first line is whole if silence came before it, as after a reset."""
    held, is_whole = b"", None
    while True:
        data = port.read(port.in_waiting or 1)
        is_whole = not data if is_whole is None else is_whole
        if not is_whole:
            _, *after = _LINE_END.split(data, 1)
            data, is_whole = b"".join(after), bool(after)
        if end := max(data.rfind(b"\n"), data.rfind(b"\r")) + 1:
            yield held + data[:end], len(held) + end
            held = data[end:]
            continue
        if len(held := held + data) > MAX_LINE_CHARACTERS:
            reception.lose(f"lines of over {MAX_LINE_CHARACTERS:,} bytes", "end each frame with a newline")
            held, is_whole = b"", False
        yield None
