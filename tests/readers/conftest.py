import io
import math
from typing import NamedTuple

import pytest

from streamseg import Settings
from streamseg.records import as_record
from streamseg.times.converter import Times
from streamseg_connectors.readers import Entry, Notice, read_recording


@pytest.fixture(scope="session")
def read():
    """Everything that the readers yield for a text or for bytes."""

    def read(content, suffix="", kind="auto"):
        data = content.encode() if isinstance(content, str) else content
        return list(read_recording(io.BytesIO(data), suffix, kind))

    return read


@pytest.fixture(scope="session")
def said(read):
    """The (speaker, start, end, text) of each utterance, in a text that has no bad record."""

    def said(content, suffix=""):
        items = read(content, suffix)
        assert [item for item in items if not isinstance(item, Entry)] == []
        return [tuple(map(item.message.get, ("speaker", "start", "end", "text"))) for item in items]

    return said


def in_seconds(messages):
    """Frames whose unit the reader has left open get it from the engine, as under default settings."""
    frames, times = list(map(as_record, messages)), Times()
    if any(frame.time_column for frame in frames):
        return times.take(frames, Settings()) + times.flush(Settings())
    return frames


class Motion(NamedTuple):
    """What a file of frames gave. A missing value or time is None, so that results can be compared."""

    names: list[str] | None
    rows: list[list[float | None]]
    times: list[float | None]
    notice: str


@pytest.fixture(scope="session")
def moved(read):
    """The frames of a file that has no bad record."""

    def moved(content, suffix="", kind="auto"):
        items = read(content, suffix, kind)
        assert isinstance(items[0], Notice)
        assert [item for item in items if not isinstance(item, Entry | Notice)] == []
        frames = [item.message for item in items if isinstance(item, Entry)]
        values = [frame["values"] for frame in frames]
        names = list(values[0]) if values and isinstance(values[0], dict) else None
        if names:
            assert all(list(each) == names for each in values)
            values = [each.values() for each in values]
        assert all(type(value) is float for each in values for value in each)
        return Motion(
            names,
            [[None if math.isnan(value) else value for value in each] for each in values],
            [frame.time and round(frame.time, 6) for frame in in_seconds(frames)],
            "\n".join(item.message for item in items if isinstance(item, Notice)),
        )

    return moved
