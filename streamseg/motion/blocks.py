"""Frames at any rate to blocks of evenly spaced ticks. A block is a unit of the filter.

A tick is the mean of the line through the frames, so one rule serves fast, slow and uneven sensors. The line
bridges a few dropped frames. A hole gives missing ticks. A long one is cut out, but for one as its seam.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Floats, Ints, Series, inserted, kernel
from streamseg.motion.channels import Frames
from streamseg.records import Ref

TICKS = 16
# In L.
BLOCK = 1 / 25
LONGEST_STEP = 0.21
_TICK = BLOCK / TICKS
_BRIDGED_STEPS = 4.5
# Keeps a frame that falls on a tick's edge from depending on rounding.
_NUDGE = 1e-9
# Blocks are handed over once this many wait, and one more frame can complete LONGEST_STEP's worth.
BACKLOG, _ROOM = 8, 16

# A block's first frame, and where the block begins.
ORIGIN = np.dtype([("record", "<i8"), ("time", "<f8"), ("position", "<f8")])
_STATE = np.dtype(
    [
        ("ticks", "<i8"),  # complete and waiting
        ("started", "<i8"),
        ("position", "<f8"),  # of the last frame with a value
        ("tick_end", "<f8"),
        ("now", "<f8"),
    ]
)


class Blocks:
    """New blocks wait in a buffer, and `flush` hands over the complete ones together."""

    SAVED = ("state", "line", "waiting", "waiting_origins", "waiting_refs", "origins", "refs", "now")

    def __init__(self, width: int) -> None:
        self.state = np.zeros(1, _STATE)
        # For each feature: its last value, and the area under the line and the length covered in this tick.
        self.line = np.zeros((3, width))
        self.waiting = np.zeros((_ROOM * TICKS, width))
        self.waiting_origins = np.zeros(_ROOM, ORIGIN)
        self.waiting_refs: list[Ref] = [None] * _ROOM
        self.origins: Series[np.void] = Series(ORIGIN)
        self.refs: list[Ref] = []
        # The end of the last complete block, or in a hole nearly the last frame's position.
        self.now = 0.0

    def take(self, frames: Frames, places: Floats, begin: int, record: int, due: float) -> tuple[int, bool]:
        """Take frames from `begin`, which is number `record`, until `now` is `due` or many blocks wait.

        Returns where it stopped, and whether for one of those reasons.
        """
        buffers = self.state, self.line, self.waiting, self.waiting_origins
        end, self.now, is_due = _take(frames.values, frames.times, places, begin, record, due, *buffers)
        if frames.refs is not None:
            for block, first in enumerate(self.waiting_origins["record"].tolist()):
                if first >= record:
                    self.waiting_refs[block] = frames.refs[begin + first - record]
        elif self.waiting_refs.count(None) < _ROOM:
            for block in (self.waiting_origins["record"] >= record).nonzero()[0].tolist():
                self.waiting_refs[block] = None
        return end, is_due

    def widen(self, places: Ints) -> None:
        """Insert features that have been missing so far."""
        self.line = inserted(self.line, places, [[np.nan], [0.0], [0.0]])
        self.waiting = inserted(self.waiting, places, np.nan)

    @property
    def ticks(self) -> Floats:
        """Those that wait, as tick x feature."""
        return self.waiting[: self.state["ticks"].item()]

    def convert(self, features_of: Callable[[Floats], Floats]) -> None:
        """Put other features, made row by row from the present ones, in all that waits."""
        last, means, covered = self.line
        last, means = features_of(np.array([last, np.where(covered, means, np.nan)]))
        self.line = np.array([last, np.nan_to_num(means), np.isfinite(means) * covered.max()])
        self.waiting = features_of(self.waiting)

    def horizon(self, due: float) -> float:
        """A position before which `take` is sure not to stop."""
        ticks, _, _, tick_end, _ = self.state.item(0)
        return float(min(due, tick_end + (BACKLOG * TICKS - ticks - 2) * _TICK)) - _TICK

    def flush(self) -> tuple[Floats, Floats]:
        """The ticks of the complete blocks, as tick x feature, and those blocks' positions."""
        ticks, origins = _flush(self.state, self.waiting, self.waiting_origins)
        self.origins.extend(origins)
        self.refs += self.waiting_refs[: len(origins)]
        self.waiting_refs = self.waiting_refs[len(origins) :] + [None] * len(origins)
        return ticks, origins["position"]

    def origin(self, block: int) -> tuple[int, float, Ref]:
        record, time, _ = self.origins.at(block)
        return record, time, self.refs[block - self.origins.first]

    def forget(self, before: int) -> None:
        del self.refs[: before - self.origins.first]
        self.origins.forget(before)


@kernel
def _take(
    frames: Floats,
    times: Floats,
    places: Floats,
    begin: int,
    record: int,
    due: float,
    state: NDArray[np.void],
    line: Floats,
    ticks: Floats,
    origins: NDArray[np.void],
) -> tuple[int, float, bool]:
    grid = state[0]
    for row in range(begin, len(frames)):
        position, usual_step = places[row, 0], places[row, 1]
        if _has_value(frames[row]):
            step, opened = position - grid["position"], grid["ticks"] // TICKS + 1
            if grid["started"] and step <= LONGEST_STEP:
                _draw_line(
                    frames[row], position, step <= _BRIDGED_STEPS * usual_step, grid, line, ticks, origins
                )
            else:
                _cut(position, grid, line, ticks, origins)
                opened -= 1
            for block in range(opened, grid["ticks"] // TICKS + 1):
                origins[block]["record"], origins[block]["time"] = record + row - begin, times[row]
            for feature in range(frames.shape[1]):
                line[0, feature] = frames[row, feature]
            grid["position"] = position
        grid["now"] = max(grid["now"], position - 2 * BLOCK)
        if grid["now"] >= due or grid["ticks"] >= BACKLOG * TICKS:
            return row + 1, grid["now"], True
    return len(frames), grid["now"], False


@kernel
def _has_value(frame: Floats) -> bool:
    for value in frame:  # noqa: SIM110 (numba has no generator expressions)
        if not np.isnan(value):
            return True
    return False


@kernel
def _draw_line(
    frame: Floats,
    position: float,
    is_known: bool,
    grid: np.void,
    line: Floats,
    ticks: Floats,
    origins: NDArray[np.void],
) -> None:
    start = grid["position"]
    reached = max(start, grid["tick_end"] - _TICK)
    while reached < position:
        until = min(grid["tick_end"], position)
        along = ((reached + until) / 2 - start) / (position - start)
        for feature in range(len(frame) if is_known else 0):
            value = line[0, feature] + along * (frame[feature] - line[0, feature])
            if not np.isnan(value):
                # A running mean, since a sum would not give back a constant exactly.
                line[2, feature] += until - reached
                line[1, feature] += (value - line[1, feature]) * ((until - reached) / line[2, feature])
        reached = until
        if grid["tick_end"] <= position + _NUDGE:
            _close_tick(grid, line, ticks, origins)


@kernel
def _cut(position: float, grid: np.void, line: Floats, ticks: Floats, origins: NDArray[np.void]) -> None:
    """Begin the block under way again, at `position`."""
    grid["ticks"] -= grid["ticks"] % TICKS
    origins[grid["ticks"] // TICKS]["position"] = position
    for feature in range(line.shape[1]):
        line[1, feature] = line[2, feature] = 0.0
    grid["started"], grid["tick_end"] = 1, position + _TICK
    _close_tick(grid, line, ticks, origins)


@kernel
def _close_tick(grid: np.void, line: Floats, ticks: Floats, origins: NDArray[np.void]) -> None:
    for feature in range(line.shape[1]):
        ticks[grid["ticks"], feature] = line[1, feature] if line[2, feature] else np.nan
        line[1, feature] = line[2, feature] = 0.0
    grid["ticks"] += 1
    if grid["ticks"] % TICKS == 0:
        origins[grid["ticks"] // TICKS]["position"] = grid["now"] = grid["tick_end"]
    grid["tick_end"] += _TICK


@kernel
def _flush(
    state: NDArray[np.void], ticks: Floats, origins: NDArray[np.void]
) -> tuple[Floats, NDArray[np.void]]:
    blocks = state[0]["ticks"] // TICKS
    complete = ticks[: blocks * TICKS].copy(), origins[:blocks].copy()
    state[0]["ticks"] -= blocks * TICKS
    for tick in range(state[0]["ticks"]):
        for feature in range(ticks.shape[1]):
            ticks[tick, feature] = ticks[blocks * TICKS + tick, feature]
    origins[0] = origins[blocks]
    return complete
