"""Segments as a person has corrected them, as the rows of a table, and as a label for each frame."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from string import ascii_lowercase, ascii_uppercase
from typing import TYPE_CHECKING, Any, cast

from streamseg.errors import RecordError
from streamseg.events import Correction, End, Event, Segment

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

COLUMNS = (
    *("stream", "recording", "segment", "start", "end", "start_time", "end_time", "seconds"),
    *("title", "keywords", "speakers", "channels", "repeats", "item", "topic", "level", "key_sentence"),
    "movement",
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
        title=title or (None if main.movement else other.title),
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
    seconds = None if start is None or end is None or end < start else round(end - start, 6)
    counted = {"recording": recording, "segment": number, "seconds": seconds}
    cells = {name: counted[name] if name in counted else getattr(segment, name) for name in COLUMNS}
    return {name: ", ".join(cell) if isinstance(cell, tuple) else cell for name, cell in cells.items()}


def frame_labels(
    segments: Iterable[Event] | Iterable[Mapping[str, Any]], level: int = 1
) -> "NDArray[np.str_]":
    """Each frame's label, from one recording's events, or from its rows as dicts or as a data frame.

    That is its segment's title, which a person's rename sets; or else its `movement`; or else, with no model,
    "Movement A" and so on, which hold for this recording alone. Entry i is of frame i, up to the end of the
    last segment. A frame that is in none of the segments has "".
    """
    import numpy as np  # `streamseg --help` must not wait for it.

    given: list[Any] = segments.to_dict("records") if hasattr(segments, "to_dict") else list(segments)
    rows = given if all(isinstance(each, Mapping) for each in given) else segment_rows(given)
    rows = [{name: cell for name, cell in row.items() if not _is_blank(cell)} for row in rows]
    if (count := len({(row.get("stream"), row.get("recording")) for row in rows})) > 1:
        raise RecordError(f"these segments are of {count} recordings; give those of one")
    own = sorted(
        (row for row in rows if int(row.get("level", 1)) == level), key=lambda row: int(row["start"])
    )
    if rows and not own:
        raise RecordError(f"none of these segments is of level {level}")
    kinds, names, edges = dict[float, int](), list[str](), [0]
    for row in own:
        if (start := int(row["start"])) < edges[-1]:
            raise RecordError(f"two segments hold frame {start:,}; give those of one recording")
        kind = kinds.setdefault(float(row.get("repeats", start)), len(kinds))
        names += "", str(row.get("title", row.get("movement", f"Movement {letters(kind, level)}")))
        edges += start, int(row["end"])
    return np.array(names, np.str_).repeat(np.diff(edges))


def _is_blank(cell: object) -> bool:
    """A table that has been through pandas or a file has other things for None."""
    return cell == "" if isinstance(cell, str) else str(cell) in ("None", "nan", "<NA>")


def letters(number: int, level: int = 1) -> str:
    """Those of finer levels are small, since each level has kinds of its own.

    >>> letters(0), letters(25), letters(26), letters(26, level=2)
    ('A', 'Z', 'AA', 'aa')
    """
    alphabet = ascii_uppercase if level == 1 else ascii_lowercase
    return (letters(number // 26 - 1, level) if number >= 26 else "") + alphabet[number % 26]
