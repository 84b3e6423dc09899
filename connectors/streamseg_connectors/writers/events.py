"""Events to standard output, flushed at once: JSON Lines for programs, readable lines for people."""

import json
import os
import sys
from collections import deque
from collections.abc import Iterable

from streamseg import Boundary, Correction, Current, End, Event, Segment, corrected
from streamseg_connectors.summaries import SegmentSummary
from streamseg_connectors.writers.terminal import (
    correction_line,
    event_lines,
    label_of,
    length_line,
    promotion_line,
    renaming_line,
    summary_line,
)

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
# So many of the latest confirms, segments and corrections are kept, to show what a correction changes.
_RECENT = 300


class _Told:
    """What people have been told of one recording, so that no line says it again."""

    def __init__(self) -> None:
        self._lengths: dict[int, str] = {}
        self._alerted_label: str | None = None
        # Where the open segment of each level starts.
        self._starts: dict[int, int] = {}
        # The latest event of each unsettled boundary, and whether it has had a line.
        self._open: dict[int, tuple[Boundary, bool]] = {}
        self._recent = deque[Boundary | Segment | Correction](maxlen=_RECENT)

    def lines(self, event: Event) -> list[str]:
        if isinstance(event, Correction) or (
            isinstance(event, Boundary | Segment)
            and event.level == 1
            and event.type in ("confirm", "segment")
        ):
            self._recent.append(event)
        match event:
            case Boundary():
                return self._with_length(event, self._boundary_lines(event))
            case Segment():
                return self._with_length(event, self._segment_lines(event))
            case Correction():
                return self._correction_lines(event)
            case Current():
                label, self._alerted_label = self._alerted_label, None
                return [] if label_of(event) == label else event_lines(event)
            case _:
                return event_lines(event)

    def _with_length(self, event: Boundary | Segment, lines: list[str]) -> list[str]:
        if not lines or event.segment_length in (None, self._lengths.get(event.level)):
            return lines
        self._lengths[event.level] = str(event.segment_length)
        return [length_line(event), *lines]

    def _segment_lines(self, event: Segment) -> list[str]:
        """An only part is left to the coarser segment, which follows at once."""
        self._starts[event.level] = event.end
        if event.level == 1:
            return event_lines(corrected(self._recent)[-1])
        coarser_ends = (each.index for each, _ in self._open.values() if each.level < event.level)
        is_first = event.start == self._starts.get(event.level - 1, 0)
        return [] if is_first and event.end in (event.seen, *coarser_ends) else event_lines(event)

    def _correction_lines(self, event: Correction) -> list[str]:
        """A finished segment that it changes is shown again."""
        earlier = [*(each for each, _ in self._open.values()), *self._recent]
        places = {each.index: each for each in earlier if isinstance(each, Boundary)}
        changed = [each for each in corrected(self._recent) if each.start <= event.index < each.end]
        again = [line for each in changed for line in event_lines(each)]
        return [correction_line(event, places.get(event.index)), *again]

    def _boundary_lines(self, event: Boundary) -> list[str]:
        """A boundary that is on several levels is shown on the coarsest."""
        if event.level == 1 and event.type in ("alert", "retract"):
            self._alerted_label = label_of(event) if event.type == "alert" else None
        before, was_shown = self._open.pop(event.id, (event, event.type != "alert"))
        here = [(each, shown) for each, shown in self._open.values() if each.index == event.index]
        is_coarsest = all(each.level >= event.level for each, _ in here)
        is_shown = (
            was_shown if event.type == "retract" else is_coarsest or (was_shown and event.type == "move")
        )
        if event.type in ("alert", "move"):
            self._open[event.id] = event, is_shown or was_shown
        if not is_shown:
            return []
        if event.type != "retract" and event.movement != before.movement:
            return [renaming_line(event)]
        finer = [each.id for each, shown in here if shown and each.level > event.level]
        return [promotion_line(event, finer[0])] if finer and event.type == "alert" else event_lines(event)


class EventWriter:
    def __init__(self, as_json: bool) -> None:
        self._as_json = as_json
        self._told: dict[str, _Told] = {}

    def write(self, events: Iterable[Event]) -> None:
        print("".join(f"{line}\n" for event in events for line in self._lines(event)), end="", flush=True)

    def write_summary(self, summary: SegmentSummary) -> None:
        print(
            f"{_encode(summary.to_dict()) if self._as_json else summary_line(summary)}\n", end="", flush=True
        )

    def _lines(self, event: Event) -> list[str]:
        if self._as_json:
            return [_encode(event.to_dict())]
        lines = self._told.setdefault(event.stream, _Told()).lines(event)
        if isinstance(event, End):
            del self._told[event.stream]
        return lines


def discard_output() -> None:
    """After a broken pipe, so that neither later events nor Python's last flush complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
