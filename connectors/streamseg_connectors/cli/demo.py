"""`streamseg demo`: a bundled meeting and a simulated glove, side by side."""

import math
import time
from collections.abc import Iterator
from heapq import merge
from itertools import repeat
from pathlib import Path

from streamseg.evaluation import glove
from streamseg_connectors.cli.pace import scheduled, wait_until
from streamseg_connectors.cli.run import Run
from streamseg_connectors.cli.warm_up import warm_up
from streamseg_connectors.readers import Entry, Recording, read_recording

MEETING = Path(__file__).parent.parent / "demo" / "meeting.txt"
# Seconds that both take on the page, unless a speed is given: about the glove's own.
SHOW = 80.0


def demo(run: Run, part: str | None, show_seconds: float | None = None) -> bool:
    """Both parts, unless one is named or the kind rules one out. Without a speed, they end together."""
    part = part or {"text": "meeting", "motion": "glove"}.get(run.settings.kind)
    parts = {
        name: list(read())
        for name, read in (("meeting", _meeting), ("glove", _glove))
        if part in (None, name)
    }
    is_paced, turns, outcomes = bool(show_seconds) or run.speed < math.inf, [], list[bool]()
    for name, entries in parts.items():
        if is_paced:
            warm_up(run.settings, name == "glove", in_order=bool(run.given))
        times = [seconds for _, seconds in scheduled(entries, run.settings)]
        speed = run.speed if run.speed < math.inf else times[-1] / (show_seconds or 1.0)
        steps = run.steps(Recording(name, None), _until_stopped(entries, run), outcomes.append)
        turns.append((steps, [each / speed for each in times]))

    began = time.monotonic()
    # One more step than there are records ends a recording.
    plans = (zip([*times, times[-1]], repeat(steps)) for steps, times in turns)
    for due, steps in merge(*plans, key=lambda turn: turn[0]):
        if is_paced:
            wait_until(began + due, run.stop)
        next(steps, None)
    return all(outcomes)


def _meeting() -> Iterator[Entry]:
    with MEETING.open("rb") as file:
        yield from (item for item in read_recording(file, MEETING.suffix, "text") if isinstance(item, Entry))


def _glove() -> Iterator[Entry]:
    return (Entry(0, {"values": frame.values, "time": frame.time}) for frame in glove.simulate().frames())


def _until_stopped(entries: list[Entry], run: Run) -> Iterator[Entry]:
    return (entry for entry in entries if not run.stop.requested)
