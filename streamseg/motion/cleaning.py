"""Repairs sensor faults from the values alone: outliers, false zeros, frozen channels, wrapped angles and
flipped quaternions. What cannot be repaired becomes NaN.
"""

import numpy as np

from streamseg.arrays import Floats, Rows
from streamseg.kernels import jitable

_LARGEST = 1e18
# A missing value or an outlier is replaced by the last good one for this many frames.
_HELD_FRAMES = 2
# A channel's statistics are averaged over this many frames, and trusted after that many.
_MEMORY, _SETTLED = 100, 10
# A jump is this many usual steps; an outlier lies this many ranges outside the channel's range.
_JUMP, _OUTLIER = 8.0, 20.0
# A channel that changes in this share of its frames does not stand still for _FROZEN_FRAMES by chance.
_VARYING, _FROZEN_FRAMES = 0.9, 3
# A change that is undone within this many frames is the flicker of a last digit.
_FLICKER_FRAMES = 10
# The lowest value and the full turn of each way to write an angle.
_CIRCLES = ((-180.0, 360.0), (0.0, 360.0), (-np.pi, 2 * np.pi), (0.0, 2 * np.pi))
# In turns: how far rounding may take an angle off its circle.
_SLACK = 0.001

CHANNEL = np.dtype(
    [
        ("frames", "<i8"),
        ("last", "<f8"),  # the last value that was believed
        ("before", "<f8"),  # the value before the last change
        ("low", "<f8"),
        ("high", "<f8"),
        ("step", "<f8"),  # the usual one
        ("changing", "<f8"),  # the share of frames
        ("unchanged", "<i8"),  # frames in a row
        ("missing", "<i8"),  # frames in a row
        ("wild", "<i8"),  # frames in a row
        ("finest", "<f8"),  # the smallest step
        ("resolution", "<f8"),  # the same, once the channel has flickered
        ("turn", "<f8"),  # 0 until the channel has wrapped
        ("middle", "<f8"),
        ("misfits", "<i8"),  # frames in which it and the next three were no quaternion
    ]
)


@jitable
def clean_frame(frame: Floats, channels: Rows) -> None:
    """In place. `channels` has a `CHANNEL` for each value."""
    present = zeros = varying = frozen = 0
    for place in range(len(frame)):
        if abs(frame[place]) < _LARGEST:
            present += 1
            zeros += frame[place] == 0
            if _is_varying(channels[place]):
                varying += 1
                frozen += frame[place] == channels[place]["last"]
        else:
            frame[place] = np.nan
    if zeros:
        present -= _drop_false_zeros(frame, channels, zeros < present)
    if present:
        _undo_flips(frame, channels)
        for place in range(len(frame)):
            if not _learn_if_ordinary(frame[place], channels[place]):
                # When most channels stop together it is the body that has stopped.
                frame[place] = _cleaned(frame[place], channels[place], 2 * frozen <= varying)


@jitable
def _is_varying(channel: np.void) -> bool:
    return bool(channel["frames"] >= _SETTLED and channel["changing"] > _VARYING)


@jitable
def _drop_false_zeros(frame: Floats, channels: Rows, others_read: bool) -> int:
    """A hidden marker or a cut wire reads zero, which the channel reaches by a jump out of its range."""
    dropped = begin = 0
    while begin < len(frame):
        end, jumped, varying = begin, False, False
        while end < len(frame) and frame[end] == 0:
            channel = channels[end]
            if not channel["frames"]:
                jumped, varying = jumped or others_read, False
            elif channel["low"] * channel["high"] > 0 and abs(channel["last"]) > _JUMP * channel["step"]:
                jumped, varying = True, varying or _is_varying(channel)
            end += 1
        if jumped and (end - begin >= 3 or (varying and others_read)):
            for place in range(begin, end):
                frame[place] = np.nan
            dropped += end - begin
        begin = end + 1
    return dropped


@jitable
def _undo_flips(frame: Floats, channels: Rows) -> None:
    """Four neighbours that keep a length of 1 are a quaternion, and -q is the same turn as q."""
    first = 0
    while first + 4 <= len(frame):
        if abs(frame[first]) > 1.02:
            channels[first]["misfits"], first = channels[first]["misfits"] + 1, first + 1
            continue
        length = agreement = 0.0
        for place in range(first, first + 4):
            length += frame[place] ** 2
            agreement += frame[place] * channels[place]["last"]
        if abs(length - 1) > 0.02:
            channels[first]["misfits"] += 1
        elif 10 * channels[first]["misfits"] <= channels[first]["frames"] and not np.isnan(length):
            for place in range(first, first + 4 if agreement < -0.5 else 0):
                frame[place] = -frame[place]
            first += 3
        first += 1


@jitable
def _learn_if_ordinary(value: float, channel: np.void) -> bool:
    """A short way through `_cleaned` for most values: one within the range of a settled channel."""
    last, low, high = channel["last"], channel["low"], channel["high"]
    step = abs(value - last)
    is_within = (low <= value) & (value <= high) & (step <= 0.8 * (high - low))
    is_alive = (step > 0) | (channel["changing"] <= _VARYING)
    if not (is_within & is_alive & (channel["frames"] >= _MEMORY) & (channel["turn"] == 0)):
        return False
    channel["wild"] = channel["missing"] = 0
    _note(value, step, 1 / _MEMORY, channel)
    return True


@jitable
def _cleaned(value: float, channel: np.void, others_move: bool) -> float:
    width = channel["high"] - channel["low"]
    is_outlier = channel["frames"] >= _SETTLED and abs(value - channel["last"]) > _OUTLIER * width > 0
    channel["wild"] = channel["wild"] + 1 if is_outlier else 0
    channel["missing"] = channel["missing"] + 1 if np.isnan(value) else 0
    if channel["missing"] > _HELD_FRAMES or (channel["missing"] and not channel["frames"]):
        return np.nan
    if channel["missing"] or 0 < channel["wild"] <= _HELD_FRAMES:
        value = channel["last"]
    elif value == channel["last"] and others_move and _is_varying(channel):
        channel["unchanged"] += 1
        if channel["unchanged"] >= _FROZEN_FRAMES:
            return np.nan
    else:
        _learn(value, channel)
    return _folded(value, channel["middle"], channel["turn"]) if channel["turn"] else value


@jitable
def _learn(value: float, channel: np.void) -> None:
    if not channel["frames"]:
        channel["last"] = channel["before"] = channel["low"] = channel["high"] = value
        channel["finest"] = np.inf
    low, high, last = min(channel["low"], value), max(channel["high"], value), channel["last"]
    channel["low"], channel["high"], step = low, high, abs(value - last)
    if channel["turn"] or step > max(np.pi, 0.8 * (high - low)):
        step = _step_round_circle(step, channel)
    _note(value, step, 1 / min(max(channel["frames"], 1), _MEMORY), channel)


@jitable
def _note(value: float, step: float, gain: float, channel: np.void) -> None:
    last, usual, changing = channel["last"], channel["step"], channel["changing"]
    channel["frames"], channel["last"] = channel["frames"] + 1, value
    channel["step"] = usual + gain * (step - usual)
    channel["changing"] = changing + gain * ((step > 0) - changing)
    if step:
        channel["finest"] = finest = min(channel["finest"], step)
        if channel["resolution"] or (value == channel["before"] and channel["unchanged"] < _FLICKER_FRAMES):
            channel["resolution"] = finest
        channel["before"], channel["unchanged"] = last, 0
    else:
        channel["unchanged"] += 1 + (channel["unchanged"] >= _FROZEN_FRAMES)


@jitable
def _step_round_circle(step: float, channel: np.void) -> float:
    """The shorter way round, if the channel is an angle that wraps."""
    if channel["high"] - channel["low"] > channel["turn"] * (1 + 2 * _SLACK):
        channel["turn"] = 0.0
    if step > np.pi and not channel["turn"]:
        _notice_wrap(step, channel)
    return min(step, abs(channel["turn"] - step)) if channel["turn"] else step


@jitable
def _notice_wrap(step: float, channel: np.void) -> None:
    """An angle has never left its circle, and leaps from end to end by what is a usual step round it."""
    for lowest, turn in _CIRCLES:
        slack = turn * _SLACK
        within = lowest - slack <= channel["low"] and channel["high"] <= lowest + turn + slack
        is_smooth = channel["step"] < turn / 12
        if within and is_smooth and turn - step <= min(_JUMP * channel["step"] + turn / 50, turn / 6):
            # Its values so far stay as they were, as far as a fold allows.
            last = channel["last"]
            side = 1.0 if last > lowest + turn / 2 else -1.0
            channel["turn"], channel["middle"] = turn, last - side * turn / 8


@jitable
def _folded(angle: float, middle: float, turn: float) -> float:
    """Itself within a quarter turn of `middle`, and mirrored beyond: unwrapped, a spin has no end."""
    return middle + turn / 4 - abs((angle - middle + turn / 4) % turn - turn / 2)
