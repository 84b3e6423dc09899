"""One level of a recording as the page shows it: its settled chapters, and those that may still change."""

import zlib
from collections.abc import Callable, Sequence
from typing import Any

from streamseg.events import NEW_MOVEMENT
from streamseg.packing import Fields
from streamseg_connectors.session.wire import corrected_wire
from streamseg_connectors.summaries import SegmentSummary
from streamseg_connectors.web.log import Log
from streamseg_connectors.writers.labels import Labels, label_of

Wire = dict[str, Any]
_DETAILS = ("keywords", "channels", "topics", "item", "topic", "repeats")
_UNTITLED: Wire = dict.fromkeys(("start_time", "title", *_DETAILS)) | dict.fromkeys(_DETAILS[:3], ())
# A part takes its chapter's description until it has one, but for these, which are of one level alone.
_OF_ONE_LEVEL: Wire = dict.fromkeys(("item", "topic", "repeats", "alert", "movement"))
_MOST_CORRECTIONS = 100
# A name that the model lacks takes one of so many colours after the model's.
_SPARE_COLOURS = 30


def prefix_of(level: int) -> str:
    """Of a level's log and stored fields."""
    return f"level{level}." * (level > 1)


class Chapters:
    """`at` gives a record's place on the timeline."""

    def __init__(self, level: int, is_motion: bool, most: float, at: Callable[[int], float]) -> None:
        self._level, self._is_motion, self._at = level, is_motion, at
        self.prefix = prefix_of(level)
        self.movements: Sequence[str] = ()
        self.settled, self._labels = Log[Wire](most), Labels()
        # The latest description of each unsettled segment, by its first record.
        self._open: dict[int, Wire] = {}
        self._alerts: dict[int, Wire] = {}
        self._corrections: list[Wire] = []
        # A chapter whose end was merged away, until the segment after it is finished.
        self._reopened: Wire | None = None
        # How many settled chapters there have been, less those that were merged away.
        self.count = 0

    def describe(self, start: int, time: float | None, segment: Wire) -> None:
        self._open[start] = segment | {"start": start, "start_time": time, "at": self._at(start)}

    def on_boundary(self, event: Wire, entry: Wire) -> None:
        """`entry` is what the page is told of it."""
        self._alerts.pop(event["id"], None)
        if event["type"] == "retract":
            self._open.pop(event["index"], None)
        else:
            self.describe(event["index"], event["time"], event)
        if event["type"] in ("alert", "move"):
            self._alerts[event["id"]] = entry

    def on_segment(self, event: Wire, until: float) -> None:
        chapter = self._chapter(event | {"at": self._at(event["start"])}, until, settled=True)
        if self._reopened:
            (chapter,), self._reopened = self._corrected([self._reopened, chapter]), None
        self.settled.append(chapter)
        self.count += 1
        self._open = {start: each for start, each in self._open.items() if start >= event["end"]}

    def on_summary(self, summary: SegmentSummary) -> bool:
        """Whether its segment is here. One that has since been merged is not."""
        chapters, named = list(self.settled.items), (summary.segment_seq, summary.start, summary.end)
        for place, each in enumerate(chapters):
            if (each.get("seq", 0), each["start"], each["end"]) == named:
                chapters[place] = each | {"label": summary.title or each["label"], "summary": summary.summary}
                self.settled.replace(chapters)
                return True
        return False

    def on_correction(self, event: Wire) -> None:
        self._corrections = [*self._corrections, event][-_MOST_CORRECTIONS:]
        index, chapters = event["index"], [*self.settled.items, *filter(None, [self._reopened])]
        if touched := [each for each in chapters if each["start"] <= index <= each["end"]]:
            place = chapters.index(touched[0])
            chapters[place : place + len(touched)] = self._corrected(touched, event)
            if self._reopened or (event["type"], index) == ("merge", chapters[-1]["end"]):
                description, self._reopened = self._open.get(self._first_open(index)), chapters.pop()
                earlier = self._segment(self._reopened)
                self.describe(earlier["start"], earlier["start_time"], description or earlier)
            self.count -= len(self.settled.items) - len(chapters)
            self.settled.replace(chapters)
        starts = [self._first_open(index), *(each["index"] for each in self._alerts.values())]
        start = max((each for each in starts if each <= index < event["seen"]), default=-1)
        if event["title"] and start in self._open:
            self._open[start] = self._open[start] | {"title": event["title"]}

    def open_segments(self, first_shown: int, coarser: Sequence[Wire], gap: float) -> list[Wire]:
        """They nest in the `coarser` level's, as they will once those are confirmed.

        So our alerts within `gap` of a coarser one, in seconds, give way to it.
        """
        first = self._first_open(first_shown)
        cuts = [each for each in coarser if each["start"] > first]
        alerts = {
            each["index"]: each
            for each in self._alerts.values()
            if all(abs(each["at"] - cut["at"]) > gap for cut in cuts)
        }
        described = {each["start"]: each | _OF_ONE_LEVEL for each in coarser} | self._open
        if earlier := self._reopened:
            # It goes on as it was described, unless it has been renamed.
            later = described.get(first, earlier) | {
                "start": earlier["end"],
                "end": earlier["end"],
                "until": 0,
            }
            described[first] = self._segment(self._corrected([earlier, later])[0]) | {"key_sentence": None}
        # A view that began mid-recording has no description of the segment before an open alert.
        return [
            (described.get(start) or _UNTITLED | {"start": start, "at": self._at(start)})
            | {"alert": alerts.get(start)}
            for start in sorted({first, *alerts, *(each["start"] for each in cuts)})
        ]

    def as_chapters(self, open_segments: Sequence[Wire], now: float) -> list[Wire]:
        ends = [*(each["at"] for each in open_segments[1:]), now]
        return [
            self._chapter(each, end, settled=False) | {"alert": each["alert"]}
            for each, end in zip(open_segments, ends, strict=True)
        ]

    def saved(self) -> Fields:
        """All but the log."""
        own = {
            "kinds": self._labels.firsts,
            "open": [*self._open.values()],
            "alerts": [*self._alerts.values()],
            "corrections": self._corrections,
            "reopened": self._reopened,
            "count": self.count,
        }
        return {self.prefix + name: value for name, value in own.items()}

    def restore(self, fields: Fields) -> None:
        self._labels = Labels(fields[f"{self.prefix}kinds"])
        self._open = {each["start"]: each for each in fields[f"{self.prefix}open"]}
        self._alerts = {each["id"]: each for each in fields[f"{self.prefix}alerts"]}
        self._corrections, self._reopened, self.count = (
            fields[self.prefix + name] for name in ("corrections", "reopened", "count")
        )

    def _first_open(self, first_shown: int) -> int:
        if self._reopened:
            return int(self._reopened["start"])
        return int(self.settled.items[-1]["end"] if self.settled.items else min([first_shown, *self._open]))

    def _corrected(self, chapters: Sequence[Wire], *latest: Wire) -> list[Wire]:
        """Corrections that go before the chapters only say what is merged and which titles a person gave."""
        places = {each["start"]: each["at"] for each in reversed(chapters)}
        untils = {each["end"]: each["until"] for each in chapters}
        item_titles = {each["item"]: each.get("item_title") for each in chapters}
        summaries = {(each["start"], each["end"]): each.get("summary") for each in chapters}
        events = [*self._corrections, *map(self._segment, chapters), *latest]
        return [
            self._chapter(
                each
                | {
                    "at": places[each["start"]],
                    "item_title": item_titles[each["item"]],
                    "summary": summaries.get((each["start"], each["end"])),
                },
                untils[each["end"]],
                settled=True,
            )
            for each in corrected_wire(event | {"stream": ""} for event in events)
        ]

    def _chapter(self, segment: Wire, until: float, settled: bool) -> Wire:
        kind, given = self._labels.kind_of(segment, settled), {each["title"] for each in self._corrections}
        # The title of talk is its label.
        optional = (
            "key_sentence",
            "item_title",
            *("seq", "summary") * settled,
            *["title", "movement"] * self._is_motion,
        )
        names = ("start", "start_time", "at", *_DETAILS, *filter(segment.get, optional))
        return (
            {name: segment[name] for name in names}
            | self._look(segment)
            | {
                "end": segment["end"] if settled else None,
                "until": until,
                "kind": kind,
                "label": label_of(segment | {"level": self._level}, kind, self._is_motion, given),
            }
        )

    def _look(self, segment: Wire) -> Wire:
        """With a model of movements, the name alone decides a chapter's badge and its colour's number."""
        if not (movement := segment.get("movement")):
            return {}
        if (name := segment["title"] or movement) in self.movements:
            return {"badge": str((number := self.movements.index(name)) + 1), "shade": number}
        if name == NEW_MOVEMENT:
            return {"badge": NEW_MOVEMENT, "shade": None}
        spare = zlib.crc32(name.encode(errors="replace")) % _SPARE_COLOURS
        return {"badge": "*", "shade": len(self.movements) + spare}

    def _segment(self, chapter: Wire) -> Wire:
        return {"title": None if self._is_motion else chapter.get("label")} | chapter | {"type": "segment"}
