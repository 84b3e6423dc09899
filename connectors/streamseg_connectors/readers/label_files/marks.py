"""Labels in seconds, as a file has them, and how they become stretches of a take's frames."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamseg import RecordError
from streamseg_connectors.exports.chapters import origin_of
from streamseg_connectors.readers.entries import located

MAX_BYTES = 10_000_000
# Seconds by which a label may overhang its take, or the take's clock go back.
_SLACK = 1.0
# ELAN rounds to milliseconds.
_ROUNDING = 0.000_501
_ENDS = ("end", "stop")
_UNLABELLED, _DISPUTED = -1, -2


class Mark(NamedTuple):
    """A point has no length. `line` is 0 where a format has none."""

    start: float
    end: float
    text: str
    line: int = 0


class Span(NamedTuple):
    """The frames from `start` up to but not including `end`."""

    start: int
    end: int
    label: str


def content_of(path: Path) -> bytes:
    with path.open("rb") as file:
        if len(content := file.read(MAX_BYTES + 1)) > MAX_BYTES:
            raise RecordError(f"{path}: a label file may have at most {MAX_BYTES:,} bytes")
    return content


def regions(path: Path, marks: Sequence[Mark], notify: Callable[[str], None]) -> list[Mark]:
    """Points alone mark where movements begin. Beside regions, they are remarks."""
    if long := [each for each in marks if each.end > each.start]:
        if points := len(marks) - len(long):
            notify(f"{path}: passed over {points:,} point label{'s' * (points > 1)} among the regions")
        return long
    if not marks:
        return []
    notify(f"{path}: it has only point labels, so each lasts until the next")
    ordered = sorted(marks)
    ends = [*(each.start for each in ordered[1:]), np.inf]
    return [
        mark._replace(end=end, text="" if mark.text.strip().lower() in _ENDS else mark.text)
        for mark, end in zip(ordered, ends, strict=True)
    ]


def placed(path: Path, marks: Sequence[Mark], times: NDArray[np.float64]) -> list[Span]:
    """`times` has each frame's, in seconds, or NaN. Labels count as exports do, or by the take's clock."""
    if not (known := times[~np.isnan(times)]).size:
        raise RecordError(f"{path}: its labels are in seconds, and the take has no times; give --rate")
    clock = np.fmax.accumulate(np.append(known[0], times))[1:]
    if (is_back := times < clock - _SLACK).any():
        raise RecordError(
            f"{path}: the take's clock goes back at frame {is_back.argmax():,}, so seconds name no frame; "
            "split the take, or give its labels by frame in a .ref.json"
        )
    first, last, steps = clock[0], clock[-1], np.diff(np.unique(clock))
    step, origin = np.median(steps) if steps.size else 0.0, origin_of(first)

    def outside(zero: float) -> list[Mark]:
        earliest, latest = first - zero - _SLACK, last - zero + step + _SLACK
        return [each for each in marks if not earliest <= each.start <= latest or latest < each.end < np.inf]

    if (strays := outside(origin)) and outside(origin := 0.0):
        (start, end, text, line), zero = strays[0], origin_of(first)
        where = f"{start:.10g} s" + f" to {end:.10g} s" * (end < np.inf)
        cause = f'"{text}", at {where}, lies outside the take ({first - zero:.10g} s to {last - zero:.10g} s)'
        raise RecordError(located(path, line, f"{cause}; check the file's name, its times and any --rate"))
    edges = np.reshape([each[:2] for each in marks], (-1, 2)) + origin
    rounding = min(_ROUNDING, step / 2)
    frames = clock.searchsorted(edges - rounding)
    # An export's last segment ends at the time of the last frame, and holds it.
    is_last = (edges[:, 1] >= last - rounding) & (edges[:, 1] > edges[:, 0].max(initial=-np.inf))
    frames[is_last, 1] = len(clock)
    return [Span(start, end, each.text) for (start, end), each in zip(frames.tolist(), marks, strict=True)]


def without_overlaps(path: Path, spans: Sequence[Span], notify: Callable[[str], None]) -> list[Span]:
    """In order, with those of one name joined where they meet. A frame with two names keeps neither."""
    names = list(dict.fromkeys(each.label for each in spans))
    numbers = {name: number for number, name in enumerate(names)}
    edges = np.unique([each[:2] for each in spans]).astype(int)
    owners = np.full(len(edges), _UNLABELLED)
    for start, end, label in spans:
        own = owners[edges.searchsorted(start) : edges.searchsorted(end)]
        own[:] = np.where((own == _UNLABELLED) | (own == numbers[label]), numbers[label], _DISPUTED)
    if (disputed := np.flatnonzero(owners == _DISPUTED)).size:
        count, first = np.diff(edges)[disputed].sum(), edges[disputed[0]]
        notify(f"{path}: {count:,} frames have two labels, from frame {first:,} on, and teach nothing")
    changes = np.flatnonzero(np.diff(owners, prepend=_UNLABELLED))
    return [
        Span(edges.item(begin), edges.item(end), names[owners[begin]])
        for begin, end in pairwise(changes)
        if owners[begin] >= 0
    ]
