"""One recording as the page shows it. `at` is a position in seconds from its first record."""

import math
import secrets
import sys
import time
from base64 import b64encode
from collections.abc import Collection, Mapping
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np

from streamseg import Agenda, Frame, Model, OpenSegment, Segmenter, Settings, TracePoint, Utterance
from streamseg.interface import ASSUMED_RATE, DEFAULT_TUNING, TEXT_CLOCK_SCHEMA, Floats, Ints
from streamseg.packing import Count, Fields, Form, Number, Schema, pack, unpacked
from streamseg.settings import WORDS_PER_SECOND
from streamseg_connectors.intake.position import Position
from streamseg_connectors.summaries import SegmentSummary
from streamseg_connectors.web.chapters import Chapters, Wire, prefix_of
from streamseg_connectors.web.log import Log
from streamseg_connectors.web.time_index import TimeIndex
from streamseg_connectors.web.waveform import Waveform, even_sample
from streamseg_connectors.writers.terminal import length_in, spelled_out

# Smaller probabilities would not show.
MIN_PROBABILITY = 0.001
_LINE_OVERHEAD, _SAMPLES_PER_LENGTH = 100, 400
# A browser follows a view for so many seconds after it has asked for more.
_FOLLOWED_SECONDS = 10.0
# Records are placed in batches, which cost little more than one.
_MAX_PENDING = 512
_MAX_LENGTHS = 200
# An open chapter gets a new title when it has grown by so much, if a browser follows it and if none does.
_RETITLE_GROWTHS = 0.15, 1.0


def _with_lengths(fields: Fields) -> Fields:
    """Format 1 had one level, and the length of its settings."""
    settings = Settings(**fields["settings"])
    length = f"{settings.motion_seconds:g}s" if fields["channels"] else str(settings.length)
    radii = [(0.0, _radius(length, bool(fields["channels"])))]
    return {"lengths": [length], "radii": radii, "position.clock.length": settings.motion_seconds}


def _with_corrections(fields: Fields) -> Fields:
    """Format 2 had none."""
    added: Fields = {}
    for level in range(1, Settings(**fields["settings"]).levels + 1):
        log = f"logs.{(prefix := prefix_of(level))}chapters"
        own = {"corrections": [], "reopened": None, "count": fields[f"{log}.first"] + len(fields[log])}
        added |= {prefix + name: value for name, value in own.items()}
    return added


def _with_kept_channels(fields: Fields) -> Fields:
    """Format 3 kept an even sample of 24."""
    if not fields["channels"]:
        return {}
    wave = Waveform(Frame(dict.fromkeys(fields["channels"])), Settings(**fields["settings"]).channels, 0)
    return {"wave.kept": even_sample(wave.total, 24)}


_FORM = Form("saved story", 4, (_with_lengths, _with_corrections, _with_kept_channels))
_SCHEMA = Schema(
    {
        "id": ("id", str),
        "began": ("began", Number),
        "first": ("first", Count),
        "seen": ("_placed", Count),
        "end": ("end", Wire | None),
        "origin": ("_origin", Number | None),
        "position.clock.state": "_position._clock.state",
        "position.clock.length": ("_position._clock.length", Number),
        "position.start": ("_position.start", Number),
        "position.end": ("_position.end", Number),
        "places.known": "_places.known",
        "unsettled": ("_unsettled", list[tuple[Number, Number]]),
        "progress": ("_progress", list[Any] | None),
        "seq": ("_seq", Count),
        "next_description": ("_next_description", Number),
        "current": ("_current", Wire | None),
        "lengths": ("_lengths", list[str]),
        "radii": ("_radii", list[tuple[Number, Number]]),
    }
)
_WAVEFORM = Schema(
    {
        "kept": ("kept", list[Count]),
        "due": ("_due", Number),
        "per_bin": ("_per_bin", Count),
        "unbinned": ("_unbinned", Count),
        "bin": "_bin",
    }
)
_RECORD_LOGS = ("lines", "samples", "bins")


class ViewLimits(NamedTuple):
    """What a view keeps: characters in all and in one line, samples, segments, and points of the trace."""

    characters: float = 5e6
    line: int | None = 2_000
    samples: int = 8_000
    segments: float = 10_000
    points: float = 50_000


LIVE, WHOLE = ViewLimits(), ViewLimits(math.inf, None, 24_000, math.inf, math.inf)


class RecordingView:
    """`index` is that of the first record, which is not 0 if the view begins mid-recording.

    `length` is the segmenter's present one.
    """

    def __init__(
        self,
        name: str,
        first: Utterance | Frame,
        settings: Settings,
        length: str,
        limits: ViewLimits,
        index: int = 0,
    ) -> None:
        self.name, self.id, self._placed = name, secrets.token_hex(6), index
        self.first, self.began = index, time.time()
        self.wave = Waveform(first, settings.channels, limits.samples) if isinstance(first, Frame) else None
        self._limits, self._settings = limits, settings
        self._position, self._places = Position(settings), TimeIndex()
        self._origin: float | None = None
        self.lines = Log[tuple[Any, ...]](limits.characters, _size_of_lines)
        self._pending: list[Any] = []
        self._pending_points: list[tuple[int, float]] = []
        self.points, self.news = Log[Any](limits.points), Log[Wire](20)
        self._levels = [
            Chapters(level, bool(self.wave), limits.segments, self._places.at)
            for level in range(1, settings.levels + 1)
        ]
        # The present L of each level, as events spell it. A finer one has the first's until it has an event.
        self._lengths = [length] * settings.levels
        # From each of these places on, how far the curve spreads a boundary's probability.
        self._radii = [(0.0, _radius(length, bool(self.wave)))]
        self._unsettled: list[tuple[float, float]] = []
        # Its successor, by index. Most are replaced before anyone looks.
        self._unplaced: tuple[Ints, Floats] | None = None
        self._progress: object = None
        self._refreshed: object = None
        self._seq, self._next_description, self._next_if_followed = 0, 0.0, 0.0
        self._followed_until = -math.inf
        self._agenda: Agenda | None = None
        self._current: Wire | None = None
        # The reports on the items that were taken up before a break, by number and title.
        self._earlier: dict[tuple[int, str], Wire] = {}
        self.end: Wire | None = None

    def continue_from(self, before: "RecordingView", agenda: Agenda | None) -> None:
        """`before` ended as idle. With the same agenda, this is the rest of its meeting."""
        if agenda != before._agenda or not before.end:
            return
        self._earlier = dict(before._earlier)
        for row in before.end["agenda"] or ():
            if (row["item"] or row["words"]) and row["status"] != "skipped":
                seconds = row["words"] / WORDS_PER_SECOND if row["seconds"] is None else row["seconds"]
                known = self._earlier.get(key := (row["item"], row["title"]), row | {"seconds": 0.0})
                self._earlier[key] = known | {"seconds": known["seconds"] + seconds}

    def follow_model(self, model: Model | None) -> None:
        for level in self._levels:
            level.movements = model.movements if model else ()

    @property
    def seen(self) -> int:
        return self._placed + len(self._pending)

    def add(self, record: Utterance | Frame) -> None:
        self._pending.append(record)
        if len(self._pending) >= _MAX_PENDING:
            self._place_pending()

    def add_if_plain(self, record: Utterance | Frame, segmenter: Segmenter) -> bool:
        """A shortcut for a record that has brought nothing to refresh. It needs no lock."""
        if segmenter.progress != self._refreshed or len(self._pending) >= _MAX_PENDING:
            return False
        self._pending.append(record)
        return True

    def refresh(self, segmenter: Segmenter) -> None:
        """Read the state that no event carries, whenever it may have changed."""
        (seq, mark, agenda, _), opening = segmenter.progress, min(self.seen.bit_length(), 6)
        self._refreshed = segmenter.progress if opening == 6 else None
        if (progress := [mark, opening]) == self._progress and seq == self._seq and agenda == self._agenda:
            return
        is_new = agenda != self._agenda
        if self._agenda and not agenda:
            self._current = None
        self._progress, self._seq, self._agenda = progress, seq, agenda
        self._follow_length(segmenter.segment_length)
        is_followed = time.monotonic() < self._followed_until
        self._unplaced = segmenter.unsettled_trace()
        is_due = self.seen >= self._next_description or (
            is_followed and (self.wave or self.seen >= self._next_if_followed)
        )
        # A model's name for a movement may change at any step.
        if is_new or is_due or self._levels[0].movements:
            self._describe(segmenter.open_segment())

    def add_point(self, point: TracePoint) -> None:
        if point.probability >= MIN_PROBABILITY:
            self._pending_points.append((point.index, point.probability))

    def on_event(self, event: Wire) -> None:
        kind, level, event = event["type"], event.get("level", 1), self._with_item_title(event)
        self._place_through(event["index"] if "index" in event else event.get("end", math.inf))
        if level > 1:
            self._lengths[level - 1] = event["segment_length"]
        elif kind in ("alert", "move"):
            self._mark_described(event["index"])
        elif kind not in ("confirm", "segment"):
            self._next_description, self._progress, self._refreshed = 0.0, None, None
        if kind == "segment":
            self._levels[level - 1].on_segment(event, self._places.at(event["end"], self._position.end))
        elif kind in ("merge", "rename"):
            self._levels[0].on_correction(event)
        elif kind == "current":
            self._current = {name: event[name] for name in ("item", "topic", "title")}
        elif kind == "end":
            self.end, self._unsettled, self._unplaced, self._current = event, [], None, None
        elif "id" in event:
            entry = {name: event[name] for name in ("type", "id", "index", "time", "probability")}
            self.news.append(entry := entry | {"at": self._places.at(event["index"]), "level": level})
            self._levels[level - 1].on_boundary(event, entry)

    def on_summary(self, summary: SegmentSummary) -> bool:
        """Whether its segment is here."""
        return summary.level <= len(self._levels) and self._levels[summary.level - 1].on_summary(summary)

    def at(self, index: int) -> float:
        self._place_through(index)
        return self._places.at(index)

    @property
    def revision(self) -> int:
        """It grows with each change to the settled chapters, which a summary makes even after the end."""
        return sum(level.settled.end for level in self._levels)

    def list_entry(self) -> Wire:
        """For the list of streams."""
        return {
            "id": self.id,
            "name": self.name,
            "kind": "motion" if self.wave else "text",
            "live": not self.end,
        }

    def since(self, cursors: Mapping[str, int], limit: int | None = None) -> Wire:
        """All that may still change, and what each log has gained. Pass it through `json_ready`."""
        if cursors:
            if (now := time.monotonic()) > self._followed_until:
                self._progress = self._refreshed = None  # The next record brings it up to date.
            self._followed_until = now + _FOLLOWED_SECONDS
        self._place_all()
        chapters, *parts = self._open_chapters()
        return self.list_entry() | {
            "seen": self._placed,
            "now": self._position.end,
            "origin": self._origin,
            "pace": (self._settings.rate or ASSUMED_RATE) if self.wave else WORDS_PER_SECOND,
            "lengths": [*map(_seconds, self._lengths)],
            "length_in_words": spelled_out(self._lengths[0]),
            "radii": self._radii,
            "channels": self.wave.names if self.wave else [],
            "parts": self.wave.parts if self.wave else [],
            "all_channels": self.wave.total if self.wave else 0,
            "agenda": [[each.title, each.minutes] for each in self._agenda.items]
            if self._agenda and not self.wave
            else [],
            "earlier": list(self._earlier.values()),
            "current": self._current,
            "end": self.end,
            "counts": [level.count for level in self._levels],
            "open": chapters,
            "open_parts": parts,
            "unsettled": self._unsettled,
            "logs": {name: log.since(cursors.get(name, 0), limit) for name, log in self._logs().items()},
        }

    def to_bytes(self, with_records: bool) -> bytes:
        self._place_all()
        fields = (
            _SCHEMA.collect(self)
            | TEXT_CLOCK_SCHEMA.collect(self._position.text_clock.state, "position.pace.")
            | {
                "name": self.name,
                "settings": vars(self._settings),
                "channels": self.wave and self.wave.all_names,
                "agenda": self._agenda and self._agenda.items,
                "earlier": [*self._earlier.values()],
            }
        )
        for level in self._levels:
            fields |= level.saved()
        fields |= _WAVEFORM.collect(self.wave, "wave.") if self.wave else {}
        for name, log in self._logs().items():
            items: Any = list(log.items) if with_records or name not in _RECORD_LOGS else []
            if items and isinstance(items[0], bytes):
                items = np.frombuffer(b"".join(items), np.uint8).reshape(len(items), -1)
            fields |= {f"logs.{name}": items, f"logs.{name}.first": log.end - len(items)}
        return pack(fields, _FORM, compress=False)

    @classmethod
    def from_bytes(cls, data: bytes, limits: ViewLimits) -> Self:
        with unpacked(data, _FORM) as fields:
            first = Frame(dict.fromkeys(fields["channels"])) if fields["channels"] else Utterance("")
            view = cls(fields["name"], first, Settings(**fields["settings"]), fields["lengths"][0], limits)
            _SCHEMA.restore(view, fields)
            TEXT_CLOCK_SCHEMA.restore(view._position.text_clock.state, fields, "position.pace.")
            if view.wave:
                _WAVEFORM.restore(view.wave, fields, "wave.")
            view._agenda = Agenda(fields["agenda"]) if fields["agenda"] else None
            for level in view._levels:
                level.restore(fields)
            view._earlier = {(each["item"], each["title"]): each for each in fields["earlier"]}
            for name, log in view._logs().items():
                items = fields[f"logs.{name}"]
                log.refill(
                    fields[f"logs.{name}.first"], items if isinstance(items, list) else map(bytes, items)
                )
        return view

    def _place_all(self) -> None:
        self._place_pending()
        if self._unplaced is not None:
            (indices, chances), self._unplaced = self._unplaced, None
            points = zip(indices.tolist(), chances.clip(max=1).tolist(), strict=True)
            self._unsettled = [self._point(*point) for point in points if point[1] >= MIN_PROBABILITY]

    def _place_through(self, index: float) -> None:
        if index > self._places.last:
            self._place_pending()

    def _place_pending(self) -> None:
        # The engine's thread may add more meanwhile.
        if records := self._pending[:]:
            self._place_records(records)
            del self._pending[: len(records)]
            self._placed += len(records)
        self.points.extend([self._point(*point) for point in self._pending_points])
        self._pending_points = []

    def _place_records(self, records: list[Any]) -> None:
        first, places = self._placed, self._position.advance(records)
        if self._origin is None:
            self._find_origin(records, places)
        step = _seconds(self._lengths[0]) / _SAMPLES_PER_LENGTH if self.wave else 0.0
        self._places.extend(first, places, step)
        if self.wave:
            self.wave.extend(records, places, step)
            return
        longest = self._limits.line or sys.maxsize
        self.lines.extend(
            [
                (index, at, each.start, each.speaker, text if len(text) <= longest else f"{text[:longest]}…")
                for index, at, each in zip(count(first), np.round(places, 3).tolist(), records)
                if (text := each.text) and not text.isspace()
            ]
        )

    def _find_origin(self, records: list[Any], places: list[float]) -> None:
        for record, at in zip(records, places, strict=True):
            if (stated := record.time if self.wave else record.start) is not None:
                self._origin = stated - at
                return
            if self.wave and self._settings.rate:
                self._origin = self.first / self._settings.rate
                return

    def _describe(self, segment: OpenSegment) -> None:
        self._place_through(segment.start)
        wire = {name: getattr(segment, name) for name in segment.__slots__}
        self._levels[0].describe(segment.start, segment.start_time, self._with_item_title(wire))
        self._mark_described(segment.start)

    def _mark_described(self, start: int) -> None:
        self._next_if_followed, self._next_description = (
            self.seen + growth * (self.seen - start) for growth in _RETITLE_GROWTHS
        )

    def _logs(self) -> dict[str, Log[Any]]:
        logs = {name: getattr(self, name) for name in ("lines", "points", "news")}
        logs |= {f"{level.prefix}chapters": level.settled for level in self._levels}
        return logs | ({"samples": self.wave.samples, "bins": self.wave.bins} if self.wave else {})

    def _with_item_title(self, segment: Wire) -> Wire:
        """A chapter's own title may differ, and its item's number may be another's in a later agenda."""
        items, item = self._agenda.items if self._agenda else (), segment.get("item") or 0
        return segment | {"item_title": items[item - 1].title} if 0 < item <= len(items) else segment

    def _follow_length(self, length: str) -> None:
        if length != self._lengths[0]:
            self._place_pending()
            self._lengths[0] = length
            change = self._position.end, _radius(length, bool(self.wave))
            self._radii = [*self._radii, change][-_MAX_LENGTHS:]

    def _open_chapters(self) -> list[list[Wire]]:
        """Of each level."""
        if self.end:
            return [[] for _ in self._levels]
        chapters, segments = list[list[Wire]](), list[Wire]()
        gap = (DEFAULT_TUNING.motion if self.wave else DEFAULT_TUNING).rule.gap
        for level, length in zip(self._levels, self._lengths, strict=True):
            segments = level.open_segments(self.first, segments, gap * _seconds(length))
            if not chapters and (current := self._current):
                # A description names the likeliest item, and `current` changes only on a clear lead.
                last = segments[-1]
                own_title = None if last["item"] else last["title"]
                if (current["item"], current["topic"]) != (last["item"], last["topic"]):
                    segments[-1] = self._with_item_title(
                        last | current | {"title": current["title"] or own_title}
                    )
            chapters.append(level.as_chapters(segments, self._position.end))
        return chapters

    def _point(self, index: int, probability: float) -> tuple[float, float]:
        return round(self._places.at(index), 3), round(probability, 4)


def _size_of_lines(lines: Collection[tuple[Any, ...]]) -> int:
    return _LINE_OVERHEAD * len(lines) + sum([len(line[-1]) for line in lines])


@lru_cache(256)
def _seconds(length: str) -> float:
    return length_in(length).words / WORDS_PER_SECOND


def _radius(length: str, is_motion: bool) -> float:
    return (DEFAULT_TUNING.motion if is_motion else DEFAULT_TUNING).rule.radius * _seconds(length)


def json_ready(update: Wire) -> Wire:
    """Ready for JSON. This is the slow part, so it is left until no lock is held."""
    logs = dict(update["logs"])
    for name in logs.keys() & {"samples", "bins"}:
        logs[name] = logs[name] | {"items": b64encode(b"".join(logs[name]["items"])).decode()}
    return update | {"logs": logs}
