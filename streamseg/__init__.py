"""Tells, while it happens, where a meeting changes subject or a movement changes.

The names below are the public surface.
"""

from typing import TYPE_CHECKING

from streamseg.errors import RecordError, SettingsError, StateError, StreamsegError
from streamseg.events import Boundary, End, Event, OpenSegment, Segment, TracePoint
from streamseg.records import Frame, Utterance
from streamseg.settings import Settings

if TYPE_CHECKING:
    from streamseg.segmenter import Segmenter

__all__ = [
    "Boundary",
    "End",
    "Event",
    "Frame",
    "OpenSegment",
    "RecordError",
    "Segment",
    "Segmenter",
    "Settings",
    "SettingsError",
    "StateError",
    "StreamsegError",
    "TracePoint",
    "Utterance",
]


def __getattr__(name: str) -> object:
    # Importing numba takes longer than all of `streamseg --help` may.
    if name == "Segmenter":
        from streamseg.segmenter import Segmenter

        return Segmenter
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
