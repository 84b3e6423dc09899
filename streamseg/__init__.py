"""Tells, while it happens, where a meeting changes subject or a movement changes.

The names below are the public surface.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from streamseg.agenda.items import Agenda, AgendaItem
from streamseg.errors import RecordError, SettingsError, StateError, StreamsegError
from streamseg.events import (
    Boundary,
    Correction,
    Current,
    End,
    Event,
    ItemReport,
    OpenSegment,
    Segment,
    TracePoint,
)
from streamseg.records import Frame, Utterance
from streamseg.rows import corrected, frame_labels, segment_rows
from streamseg.settings import Settings

if TYPE_CHECKING:
    from streamseg.model import Model
    from streamseg.offline.fitting import fit
    from streamseg.offline.hindsight import chapters
    from streamseg.segmenter import Segmenter

__all__ = [
    "Agenda",
    "AgendaItem",
    "Boundary",
    "Correction",
    "Current",
    "End",
    "Event",
    "Frame",
    "ItemReport",
    "Model",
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
    "chapters",
    "corrected",
    "fit",
    "frame_labels",
    "segment_rows",
]

# Importing numba takes longer than all of `streamseg --help` may.
_LOADED_LATE = {
    "Model": "model",
    "Segmenter": "segmenter",
    "chapters": "offline.hindsight",
    "fit": "offline.fitting",
}


def __getattr__(name: str) -> object:
    if name in _LOADED_LATE:
        return getattr(import_module(f"streamseg.{_LOADED_LATE[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
