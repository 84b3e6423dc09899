"""XDF, the recordings of Lab Streaming Layer, through pyxdf."""

import io
import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from pyxdf.pyxdf import load_xdf, parse_chunks, parse_xdf

from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.motion import choice
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.choice import Candidate
from streamseg_connectors.readers.motion.decoded import SECONDS, check_size, opened, read_recordings

FORMAT = "an XDF file"

_BYTES = {"int8": 1, "int16": 2, "int32": 4, "int64": 8, "float32": 4, "double64": 8}
_SAMPLES = 3


class _Borrowed(io.BufferedIOBase):
    """pyxdf closes its file, reads as much as any header claims, and takes a short read for a sample."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self.size = file, file.seek(0, io.SEEK_END)
        self.seek, self.tell = file.seek, file.tell  # type: ignore[method-assign]
        file.seek(0)

    def read(self, size: int | None = -1) -> bytes:
        return self._file.read(min(-1 if size is None else size, self.size))

    def readinto(self, buffer: Any) -> int:
        if len(data := self._file.read(len(buffer))) < len(buffer):
            raise EOFError("the file is cut short")
        buffer[:] = data
        return len(data)


def read(stream: BinaryIO, select: str | None) -> Iterator[Item]:
    with opened(stream, FORMAT) as file:
        with _errors() as errors:
            streams = _streams(file)
            used = choice.choose_one(list(streams), select)
            check_width(used.width, 0)
            check_size(repr(used.name), 8 * used.frames * used.width)
            [data], _ = load_xdf(_Borrowed(file), select_streams=[streams[used]])
        stamps, values = data["time_stamps"], data["time_series"]
        names = _labels(data["info"], used.width) or [f"channel_{at + 1}" for at in range(used.width)]
        rows = (
            [time, *row.tolist()] for time, row in zip((stamps - stamps[:1]).tolist(), values, strict=True)
        )
        remark, origin = choice.remark([used], list(streams)), float(stamps[:1].sum())
        yield from read_recordings(FORMAT, [SECONDS, *names], [rows], remark, origin=origin)
        if errors:
            raise UnreadableError(
                "a part of the file is damaged or cut short, and was left out; copy it again"
            )


@contextmanager
def _errors() -> Iterator[list[logging.LogRecord]]:
    """pyxdf skips what is damaged, and only logs that it did."""
    logger, errors = logging.getLogger("pyxdf.pyxdf"), list[logging.LogRecord]()

    def keep(record: logging.LogRecord) -> bool:
        errors.extend([record] * (record.levelno >= logging.ERROR and not errors))
        return False

    logger.addFilter(keep)
    try:
        with np.errstate(all="ignore"):
            yield errors
    finally:
        logger.removeFilter(keep)


def _streams(file: BinaryIO) -> dict[Candidate, int]:
    """The id of each stream of numbers. Its frames are estimated from its bytes."""
    chunks = parse_xdf(source := _Borrowed(file))
    sizes = Counter[int]()
    for chunk in chunks:
        if chunk["tag"] == _SAMPLES:
            sizes[chunk["stream_id"]] += min(chunk["nbytes"], source.size)
    headers = [each for each in parse_chunks(chunks) if each["channel_format"] in _BYTES]
    uses = Counter(each["name"] for each in headers)
    streams = {}
    for each in headers:
        number, width, name, type = each["stream_id"], each["channel_count"], each["name"], each["type"] or ""
        name = name if name and uses[name] == 1 else f"{name or 'stream'}#{number}"
        frames = sizes[number] // (max(width, 1) * _BYTES[each["channel_format"]] + 1)
        # Here a marker is an event, and no point on a body.
        streams[
            Candidate(name, frames, width, "event" if type.lower() in ("marker", "markers") else type)
        ] = number
    return streams


def _labels(info: dict[str, Any], width: int) -> list[str]:
    try:
        labels = [each["label"][0].strip() for each in info["desc"][0]["channels"][0]["channel"]]
    except (LookupError, TypeError, AttributeError):
        return []
    return labels if len(labels) == width else []
