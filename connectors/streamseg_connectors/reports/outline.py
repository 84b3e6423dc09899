"""What a picture calls each segment of a view, and how it colours it: as the page's `Recording` does."""

from bisect import bisect_right
from collections import Counter
from typing import NamedTuple

from streamseg.rows import letters
from streamseg_connectors.reports.drawing import colour_of
from streamseg_connectors.web.chapters import Wire


class Entry(NamedTuple):
    """An only part has no `mark`, since it would just repeat its chapter."""

    chapter: Wire
    level: int
    mark: str
    colour: str


def levels_of(view: Wire) -> list[list[Entry]]:
    logs = [log["items"] for name, log in view["logs"].items() if name.endswith("chapters")]
    levels: list[list[Entry]] = []
    marks = [""]
    for level, own in enumerate(logs, 1):
        starts = [each.chapter["start"] for each in levels[-1]] if levels else [0]
        parents = [max(bisect_right(starts, each["start"]) - 1, 0) for each in own]
        sizes, entries, own_marks = Counter(parents), [], []
        for place, (chapter, parent) in enumerate(zip(own, parents, strict=True)):
            if view["kind"] == "motion":
                mark, colour = _movement(chapter, level), _colour(chapter)
            else:
                mark = f"{marks[parent]}.{place - bisect_right(parents, parent - 1) + 1}".lstrip(".")
                colour = levels[-1][parent].colour if levels else _colour(chapter)
            own_marks.append(mark)
            entries.append(Entry(chapter, level, mark if level == 1 or sizes[parent] > 1 else "", colour))
        levels.append(entries)
        marks = own_marks
    return levels


def _movement(chapter: Wire, level: int) -> str:
    mark = letters(chapter["kind"], level) if chapter["topic"] is None else chapter["topic"]
    return str(chapter.get("badge", mark))


def _colour(chapter: Wire) -> str:
    if chapter["item"] is not None:
        return colour_of(chapter["item"] - 1 if chapter["item"] else None)
    return colour_of(chapter.get("shade", chapter["kind"] if chapter["topic"] is None else chapter["topic"]))
