"""What comes out. `docs/events.md` gives the meaning and the order of events."""

from dataclasses import asdict, dataclass, field, fields
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

from streamseg.records import Ref

EVENT_VERSION = 1
# The `movement` of a stretch that is like none that the model knows.
NEW_MOVEMENT = "new"

BoundaryType: TypeAlias = Literal["alert", "move", "retract", "confirm"]
ItemStatus: TypeAlias = Literal["in_order", "out_of_order", "skipped", "off_agenda"]


class Description(NamedTuple):
    """What a stretch is about: each topic's share, and keywords, speakers or channels, leading ones first."""

    keywords: tuple[str, ...] = ()
    topics: tuple[float, ...] = ()
    speakers: tuple[str, ...] = ()
    channels: tuple[str, ...] = ()
    title: str | None = None


class Origin(NamedTuple):
    """The record that a unit begins with."""

    index: int  # type: ignore[assignment]
    time: float | None
    ref: Ref
    quote: str


@dataclass(frozen=True, slots=True, kw_only=True)
class _Event:
    stream: str
    seq: int
    type: str
    seen: int

    def to_dict(self) -> dict[str, Any]:
        """The event as it goes on the wire, ready for `json.dumps`."""
        wire: dict[str, Any] = {"v": EVENT_VERSION}
        for name in _wire_names(type(self)):  # type: ignore[arg-type]
            value = getattr(self, name)
            wire[name] = _as_list(value) if isinstance(value, tuple) else value
        return wire


@cache
def _wire_names(kind: Any) -> list[str]:
    return [each.name for each in fields(kind) if each.repr]


def _as_list(values: tuple[Any, ...]) -> list[Any]:
    return list(map(asdict, values) if values and isinstance(values[0], ItemReport) else values)


@dataclass(frozen=True, slots=True, kw_only=True)
class Boundary(_Event):
    """News of one boundary. `index` is the first record of the new segment, which the rest describes."""

    type: BoundaryType
    id: int
    index: int
    time: float | None
    ref: Ref
    quote: str
    probability: float
    keywords: tuple[str, ...]
    topics: tuple[float, ...]
    speakers: tuple[str, ...]
    channels: tuple[str, ...] = ()
    repeats: int | None = None
    repeats_time: float | None = None
    item: int | None = None
    topic: int | None = None
    title: str | None = None
    level: int = 1
    segment_length: str | None = None
    movement: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Segment(_Event):
    """A finished stretch of records, from `start` up to but not including `end`.

    `text` is what was said in it, a line an utterance. It stays in Python: `to_dict` leaves it out.
    """

    type: Literal["segment"] = "segment"
    start: int
    end: int
    start_time: float | None
    end_time: float | None
    keywords: tuple[str, ...]
    topics: tuple[float, ...]
    speakers: tuple[str, ...]
    channels: tuple[str, ...] = ()
    repeats: int | None = None
    repeats_time: float | None = None
    item: int | None = None
    topic: int | None = None
    title: str | None = None
    level: int = 1
    segment_length: str | None = None
    key_sentence: str | None = None
    movement: str | None = None
    text: str = field(default="", repr=False, compare=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Correction(_Event):
    """A person's change to the first level's segments. `rows.corrected` applies it.

    After a "merge", the confirmed boundary at `index` is none. After a "rename", the segment that holds that
    record is called `title`.
    """

    type: Literal["merge", "rename"]
    index: int
    title: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Current(_Event):
    """The agenda item, or the topic of an ordered model, that the stream has been on since `index`."""

    type: Literal["current"] = "current"
    index: int
    time: float | None
    probability: float
    item: int | None
    topic: int | None
    title: str | None


@dataclass(frozen=True, slots=True, kw_only=True)
class ItemReport:
    """What became of an agenda's item. Item 0 is all the talk off the agenda."""

    item: int
    title: str | None
    status: ItemStatus
    planned_seconds: float | None
    seconds: float | None
    words: int


@dataclass(frozen=True, slots=True, kw_only=True)
class End(_Event):
    """The last event of a recording."""

    type: Literal["end"] = "end"
    reason: str
    agenda: tuple[ItemReport, ...] | None = None


Event: TypeAlias = Boundary | Segment | Correction | Current | End


@dataclass(frozen=True, slots=True, kw_only=True)
class OpenSegment:
    """The stretch since the latest boundary that stands, confirmed or not."""

    start: int
    start_time: float | None
    keywords: tuple[str, ...]
    topics: tuple[float, ...]
    speakers: tuple[str, ...]
    channels: tuple[str, ...] = ()
    repeats: int | None = None
    repeats_time: float | None = None
    item: int | None = None
    topic: int | None = None
    title: str | None = None
    movement: str | None = None


@dataclass(frozen=True, slots=True)
class TracePoint:
    """A unit's first record, the probability that a segment starts there, and its segment's topics so far."""

    index: int
    time: float | None
    probability: float
    topics: tuple[float, ...]
