"""Segments as a person has corrected them, and as the rows of a table."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, cast

from streamseg.events import Correction, End, Event, Segment

COLUMNS = (
    *("stream", "recording", "segment", "start", "end", "start_time", "end_time", "seconds"),
    *("title", "keywords", "speakers", "channels", "repeats", "item", "topic", "level", "key_sentence"),
)


def corrected(events: Iterable[Event]) -> list[Segment]:
    """The segments among the events, merged and renamed as their `merge` and `rename` events say."""
    return [event for event in _amended(events) if isinstance(event, Segment)]


def _amended(events: Iterable[Event]) -> Iterator[Event]:
    """A merged segment stands where its last part stood, so it still follows all its finer ones."""
    given: list[Event | None] = list(events)
    # For each stream's recording: where its first level's segments stand, its merges, and a person's titles.
    places, merges, titles = defaultdict[str, list[int]](list), defaultdict[str, set[int]](set), list[str]()

    def segment(place: int) -> Segment:
        return cast(Segment, given[place])

    for place, event in enumerate(list(given)):
        assert event
        own = places[event.stream]
        if isinstance(event, End):
            del places[event.stream]
            merges.pop(event.stream, None)
        elif isinstance(event, Segment) and event.level == 1:
            own.append(place)
        elif isinstance(event, Correction) and event.title:
            titles.append(event.title)
            for each in own:
                if segment(each).start <= event.index < segment(each).end:
                    given[each] = replace(segment(each), title=event.title)
        elif isinstance(event, Correction):
            merges[event.stream].add(event.index)
        for number in range(len(own) - 1, 0, -1) if merges.get(event.stream) else ():
            if (later := segment(own[number])).start in merges[event.stream]:
                merges[event.stream].remove(later.start)
                earlier = own.pop(number - 1)
                given[own[number - 1]], given[earlier] = _joined(segment(earlier), later, titles), None
    return filter(None, given)


def _joined(first: Segment, second: Segment, given_titles: list[str]) -> Segment:
    """It is described as its longer part is, and keeps the last title that a person gave to either."""
    main, other = (second, first) if second.end - second.start > first.end - first.start else (first, second)
    title = next((each for each in reversed(given_titles) if each in (first.title, second.title)), main.title)
    return replace(
        main,
        seq=second.seq,
        seen=second.seen,
        start=first.start,
        start_time=first.start_time,
        end=second.end,
        end_time=second.end_time,
        repeats=first.repeats,
        repeats_time=first.repeats_time,
        speakers=tuple(dict.fromkeys(main.speakers + other.speakers)),
        title=title or other.title,
        text="\n".join(filter(None, (first.text, second.text))),
    )


def segment_rows(events: Iterable[Event]) -> list[dict[str, Any]]:
    """A flat dict for each `segment` among the events, as corrected, as `pandas.DataFrame` takes them.

    A stream's recordings, and a recording's segments of each level, count from 1. Lists are joined by commas.
    """
    rows, ended, numbers = [], Counter[str](), defaultdict[str, Counter[int]](Counter)
    for event in _amended(events):
        if isinstance(event, End) and event.stream in numbers:
            del numbers[event.stream]
            ended[event.stream] += 1
        elif isinstance(event, Segment):
            numbers[event.stream][event.level] += 1
            rows.append(_row(event, ended[event.stream] + 1, numbers[event.stream][event.level]))
    return rows


def _row(segment: Segment, recording: int, number: int) -> dict[str, Any]:
    start, end = segment.start_time, segment.end_time
    seconds = None if start is None or end is None else round(end - start, 6)
    counted = {"recording": recording, "segment": number, "seconds": seconds}
    cells = {name: counted[name] if name in counted else getattr(segment, name) for name in COLUMNS}
    return {name: ", ".join(cell) if isinstance(cell, tuple) else cell for name, cell in cells.items()}
