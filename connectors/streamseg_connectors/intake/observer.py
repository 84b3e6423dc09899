"""Receives the records and events of streams, for the live page or an export."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from streamseg import Event, Frame, Segmenter, TracePoint, Utterance
from streamseg_connectors.summaries import SegmentSummary

# Recordings that have ended, and are still shown.
MOST_ENDED = 100


class SavedViews(NamedTuple):
    """A stream's live recording, and those that have ended, each with the Unix time at which it began."""

    live: bytes = b""
    ended: Sequence[tuple[float, bytes]] = ()


class Observer:
    """Is given each record once the segmenter has taken it, and then the events that it brought."""

    # `on_point` wants the trace from this probability up.
    least_traced = math.inf

    def on_record(self, record: Utterance | Frame, segmenter: Segmenter) -> None: ...
    def on_events(self, events: Sequence[Event]) -> None: ...
    def on_point(self, stream: str, point: TracePoint) -> None: ...
    def on_summary(self, summary: SegmentSummary) -> None: ...

    def on_break_over(self, stream: str) -> None:
        """The next record goes on with the meeting that last fell idle."""

    def saved(self, stream: str, retained_since: float) -> SavedViews:
        """What is new since the last call. Records from before that Unix time may not be stored."""
        return SavedViews()

    def restore(self, view: bytes, segmenter: Segmenter | None) -> None:
        """A live view comes with its segmenter, as it was when the view was saved."""

    def on_resume(
        self, segmenter: Segmenter, records: Sequence[Utterance | Frame], events: Iterable[dict[str, Any]]
    ) -> None:
        """A recording with no saved view goes on. These are the latest of its records and events."""

    def on_forget(self, stream: str) -> None:
        """Nothing of it may be kept."""
