"""The units of the clocks that state none. By its step alone, a slow sensor would pass for a quick one."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from streamseg import Frame, Settings, StreamsegError
from streamseg.interface import Times
from streamseg.units import PER_SECOND, step_of
from streamseg_connectors.intake.joining.clock import nearest_unit
from streamseg_connectors.readers.entries import Entry
from streamseg_connectors.readers.joined.source import items_of
from streamseg_connectors.readers.reading import Hints
from streamseg_connectors.readers.recordings import SensorFile

_SAMPLED_FRAMES = 256


class _Survey(NamedTuple):
    """`span` is in the file's own unit, which is `stated`, or else `likeliest` by the engine's rules."""

    stated: str | None
    frames: int
    span: float
    likeliest: str | None


def units_of(files: Sequence[SensorFile], settings: Settings, hints: Hints) -> dict[str, str]:
    """By sensor's name: the unit in which it lasts about as long as the surest file, which has no entry."""
    firsts = (first for file in files for first in islice(_timed(file, settings, hints), 1))
    if all(first.get("time_unit") for first in firsts):
        return {}
    surveys = {file.name: each for file in files if (each := _survey(file, settings, hints)).span}
    if not surveys:
        return {}
    surest = max(surveys.values(), key=lambda each: (bool(each.stated), each.frames))
    seconds = surest.span / PER_SECOND.get(surest.stated or surest.likeliest or "", 1.0)
    others = ((name, each) for name, each in surveys.items() if not (each.stated or each is surest))
    return {name: nearest_unit(each.span, seconds) for name, each in others}


def _survey(file: SensorFile, settings: Settings, hints: Hints) -> _Survey:
    messages, times = _timed(file, settings, hints), Times()
    first = list(islice(messages, _SAMPLED_FRAMES))
    if len(first) < 2:
        return _Survey(None, 0, 0.0, None)
    frames = len(first) + sum(1 for _ in messages)
    times.held = [Frame((), each["time"]) for each in first]
    times.flush(settings)
    span = frames * step_of([each["time"] for each in first])
    return _Survey(first[0].get("time_unit"), frames, span, times.unit)


def _timed(file: SensorFile, settings: Settings, hints: Hints) -> Iterator[Mapping[str, Any]]:
    """What is wrong with the file is told when it is read in earnest."""
    with suppress(StreamsegError):
        for item in items_of(file, settings, hints):
            if isinstance(item, Entry) and "values" in item.message and item.message.get("time") is not None:
                yield item.message
