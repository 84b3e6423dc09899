"""Tells an outlier among times from a pause or a restart, by the time that follows it. Times are seconds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from streamseg.arrays import Floats
from streamseg.kernels import kernel
from streamseg.records import Frame, Utterance

# A time is in doubt if it lies further from the last than this, and than so many times the step before.
FRAME_REACH, SPEECH_REACH, STEPS = 1.0, 60.0, 10.0
# It is an outlier if the next time lies this many times nearer to the last.
_NEARER = 3
# A recording's first and last have a neighbour on one side only. They may lie this many reaches out.
_OUTERMOST = 60
# Records with no time that may wait behind one in doubt.
_MOST_WAITING = 16
_CHARACTERS_PER_SECOND = 14

# The last time that was believed, when its record was over, and how far from those the next may lie.
Recent: TypeAlias = tuple[float, float, float]


def time_of(record: Utterance | Frame) -> float | None:
    return record.time if isinstance(record, Frame) else record.start


def after(recent: Recent | None, record: Utterance | Frame) -> Recent | None:
    """What is recent once the record's time is believed."""
    if (time := time_of(record)) is None:
        return recent
    last = recent[0] if recent else time
    if isinstance(record, Frame):
        return time, time, max(STEPS * abs(time - last), FRAME_REACH)
    return after_utterance(last, time, record)


def after_utterance(last: float, start: float, utterance: Utterance) -> Recent:
    spoken, reach = len(utterance.text) / _CHARACTERS_PER_SECOND, STEPS * abs(start - last)
    if utterance.end is not None and 0 <= utterance.end - start < SPEECH_REACH + 4 * spoken:
        spoken = utterance.end - start
    return start, start + spoken, reach if reach > SPEECH_REACH else SPEECH_REACH


def is_near(recent: Recent | None, time: float | None, reaches: int = 1) -> bool:
    if recent is None or time is None:
        return True
    last, until, reach = recent
    return last - reach <= time <= until + reaches * reach


def judged(recent: Recent, held: Sequence[Any], is_all: bool) -> Any:
    """The first of `held`, which is in doubt, with the time to use. None while it has to wait."""
    (last, until, _), record, time = recent, held[0], time_of(held[0]) or 0.0
    following = next((each for each in map(time_of, held[1:]) if each is not None), None)
    if following is None:
        if not is_all and len(held) <= _MOST_WAITING:
            return None
        return record if is_near(recent, time, _OUTERMOST) or not is_all else _moved(record, until)
    if abs(following - time) <= _NEARER * abs(following - last):
        return record
    return _moved(record, (last + following) / 2 if until == last else max(min(until, following), last))


def with_first_judged(opening: list[Any]) -> list[Any]:
    """A recording's first time is an outlier if the next two agree with each other, and not with it."""
    timed = [(place, time) for place, time in enumerate(map(time_of, opening)) if time is not None]
    if len(timed) < 3:
        return opening
    (place, first), (at, second), (_, third) = timed[:3]
    *_, reach = after((third, third, 0.0), opening[at]) or (0.0,)
    if -reach <= second - first <= _OUTERMOST * reach:
        return opening
    # It comes a step before the second, but a clock that counts from 0 has no time below that.
    time = max(second - abs(third - second), min(second, 0.0))
    return [*opening[:place], _moved(opening[place], time), *opening[place + 1 :]]


def _moved(record: Any, time: float) -> Any:
    if isinstance(record, Frame):
        return replace(record, time=round(time, 6))
    end = record.end
    if end is not None and abs(end - record.start) < abs(end - time):
        end = round(time + max(end - record.start, 0.0), 6)
    return replace(record, start=round(time if end is None else min(time, end), 6), end=end)


@kernel
def count_near(times: Floats, last: float, reach: float) -> tuple[int, float, float]:
    """How many frames in a row pass `is_near`, and the last time and the reach after them. NaN is no time."""
    for row in range(len(times)):
        time = times[row]
        if time < last - reach or time > last + reach:
            return row, last, reach
        if time == time:
            last, reach = time, max(STEPS * abs(time - last), FRAME_REACH)
    return len(times), last, reach
