"""C3D, decoded by py-c3d a frame at a time."""

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, BinaryIO

import c3d  # type: ignore[import-untyped]
import numpy as np

from streamseg_connectors.intake.tables.cells import positive
from streamseg_connectors.intake.tables.columns import Column, marker, with_fallback
from streamseg_connectors.intake.tables.timing import by_rate
from streamseg_connectors.readers.entries import Item, Notice, UnreadableError
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames, check_count

BLOCK = 512
MAX_COUNT = 65_535  # of frames, in the header's 16 bits

_COMPUTED = "computed, not a marker"


class _Reader(c3d.Reader):  # type: ignore[misc]
    """The library keeps the header's numbers in NumPy's narrow types.

    Its counts would overflow on long files, and its comparison of rates would refuse many at 59.94 Hz.
    """

    def __init__(self, file: "_Rewindable") -> None:
        super().__init__(file)
        self.header.data_block = int(self.header.data_block)

    @property
    def first_frame(self) -> int:
        if (field := self.get("TRIAL:ACTUAL_START_FIELD")) is None:
            return int(self.header.first_frame)
        low, high = map(int, field.uint16_array[:2])
        return low + (high << 16)

    @property
    def last_frame(self) -> int:
        return int(super().last_frame)

    @property
    def point_used(self) -> int:
        return int(super().point_used)

    @property
    def analog_used(self) -> int:
        return int(super().analog_used)

    @property
    def point_rate(self) -> float:
        return float(super().point_rate)

    @property
    def analog_rate(self) -> float:
        return int(self.header.analog_per_frame) * self.point_rate


class _Rewindable:
    """The library seeks about in the header, which a pipe cannot do. This keeps what it has read of that."""

    def __init__(self, stream: BinaryIO) -> None:
        self.keeping = True
        self.unread = 0
        self._stream, self._kept, self._position = stream, bytearray(), 0

    def tell(self) -> int:
        return self._position

    def seek(self, position: int, whence: int = os.SEEK_SET) -> None:
        if whence == os.SEEK_END:
            self.unread = sum(map(len, iter(lambda: self._stream.read(1 << 16), b"")))
            return
        if position < 0:
            raise ValueError("a block's number is 0")
        self._kept += self._stream.read(max(position - len(self._kept), 0))
        self._position = position

    def read(self, size: int) -> bytes:
        if size < 0:
            raise ValueError("a parameter's length is negative")
        data = bytes(self._kept[self._position : self._position + size])
        fresh = self._stream.read(size - len(data))
        if self.keeping:
            self._kept += fresh
        self._position += len(data) + len(fresh)
        return data + fresh


def read(stream: BinaryIO, select: str | None) -> Iterator[Item]:
    file = _Rewindable(stream)
    with _decoding("its header"):
        reader = _Reader(file)
        points = _point_columns(reader)
        analog = _labels(reader, "ANALOG", reader.analog_used)
        promised = _frame_count(reader)
        rate = positive(reader.point_rate if points else reader.analog_rate)
    file.keeping = False
    columns = with_fallback(points, _COMPUTED) or [Column(name.replace(".", "_")) for name in analog]
    frames = Frames("a C3D file", 0, columns, by_rate(rate))
    yield frames.notice(*[f"{len(analog):,} analog channels"] * bool(points and analog))
    decoded = reader.read_frames(copy=False)
    found = 0
    for found in count():
        with _decoding(f"frame {found + 1:,}"):
            if found == promised or not (frame := next(decoded, None)):
                break
            _, positions, samples = frame
            rows = (
                np.where(positions[:, 3:4] < 0, np.nan, positions[:, :3]).reshape(1, -1)
                if points
                else samples.T
            )
        yield from frames.read((0, row) for row in rows.tolist())
    check_count(found, promised)
    file.seek(0, os.SEEK_END)
    yield from _check_rest(reader, found, file.unread)


@contextmanager
def _decoding(part: str) -> Iterator[None]:
    """The library warns about harmless things, and reports damage with whatever exception comes of it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except UnreadableError:
        raise
    except Exception as error:
        raise UnreadableError(
            f"the C3D file is damaged or cut short in {part} ({str(error)[:100]}); export it again"
        ) from None


def _strings(reader: Any, name: str) -> list[str]:
    """A list of over 255 goes on in NAME2, NAME3 and so on."""
    strings: list[str] = []
    for suffix in ("", *map(str, range(2, 50))):
        if (parameter := reader.get(name + suffix)) is None:
            break
        if parameter.total_bytes:
            strings += [str(each).strip(" \0") for each in parameter.string_array.ravel()]
    return strings


def _labels(reader: Any, group: str, used: int) -> list[str]:
    check_width(used, 0)
    labels = _strings(reader, f"{group}:LABELS")[:used]
    return [label or f"*{index + 1}" for index, label in enumerate(labels + [""] * (used - len(labels)))]


def _point_columns(reader: Any) -> list[Column]:
    axes = {
        label: ("rx", "ry", "rz") if kind == "ANGLES" else ("1", "2", "3")
        for kind in ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")
        for label in _strings(reader, f"POINT:{kind}")
    }
    columns: list[Column] = []
    for label in _labels(reader, "POINT", reader.point_used):
        columns += [Column(f"{label}.{axis}", _COMPUTED) for axis in axes.get(label, ())] or marker(label)
    return columns


def _frame_count(reader: _Reader) -> int:
    # The library takes a count for the last frame's number: one too many in a file that starts at 0.
    stated = reader.get("POINT:FRAMES")
    is_count = (
        stated is not None and stated.bytes_per_element == 2 and stated.uint16_value == reader.last_frame
    )
    return max(reader.last_frame - (reader.first_frame or is_count) + 1, 0)


def _check_rest(reader: Any, found: int, unread: int) -> Iterator[Notice]:
    """Frames beyond the header's count must not be lost in silence. Up to a block may be padding."""
    words = 4 * reader.point_used + int(reader.header.analog_count)
    frames = unread // max(words * (4 if reader.point_scale < 0 else 2), 1)
    if unread <= BLOCK or not frames or reader.get("ROTATION") is not None:
        return
    message = f"the header counts {found:,} frames, and about {frames:,} more after them were not read"
    if reader.last_frame in (MAX_COUNT, MAX_COUNT // 2) or frames >= MAX_COUNT:
        raise UnreadableError(f"{message}; export the recording in parts, or as TRC")
    yield Notice(0, message)
