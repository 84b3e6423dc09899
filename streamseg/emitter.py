"""Turns the alert rule's decisions into events, which describe the segments between the boundaries."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from streamseg.agenda.report import AgendaReport, Stretch
from streamseg.arrays import Floats, Series
from streamseg.events import (
    Boundary,
    BoundaryType,
    Correction,
    Current,
    OpenSegment,
    Origin,
    Segment,
    TracePoint,
)
from streamseg.inference.smc import Sampler
from streamseg.labels.models import LabelModel, Name
from streamseg.motion.measures import SPEED
from streamseg.motion.stream import MotionStream
from streamseg.naming import REMEMBERED_SEGMENTS, Named, Namer
from streamseg.text.stream import TextStream
from streamseg.text.titles import Title

# So many of the latest confirmed boundaries can be merged away, and so many titles may wait for a segment.
_CORRECTABLE = 1_000
# The current name changes only to one that is likelier by this much, so that it does not flicker.
_CLEAR_LEAD = 0.3

Stream: TypeAlias = TextStream | MotionStream
# A record's index and time.
Place: TypeAlias = tuple[int, float | None]
# The stream's name and how many records it has seen, which every event gives.
Header: TypeAlias = tuple[str, int]


@dataclass(slots=True)
class Counters:
    """The next event's `seq` and the next boundary's `id`. All levels share them."""

    seq: int = 0
    id: int = 0

    def take_id(self) -> int:
        self.id += 1
        return self.id - 1


class EarlierSegments:
    """Says which finished segment a stretch goes back to. All of a kind name the first of that kind."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self.signatures = Series(np.float64, *stream.signature_shape, spare=4)
        self.starts: list[Place] = []

    def repeated_by(self, signature: Floats, but_the_last: bool) -> Place | tuple[None, None]:
        if (candidates := len(self.starts) - but_the_last) > 0:
            self._stream.similarity(
                signature, self.signatures.buffer[:candidates], similarity := np.empty(candidates)
            )
            if similarity[best := int(similarity.argmax())] >= self._stream.tuning.alike:
                return self.starts[best]
        return None, None

    def add(self, signature: Floats, segment: Segment) -> None:
        self.signatures.grow(1)[0] = signature
        first = (
            (segment.start, segment.start_time)
            if segment.repeats is None
            else (segment.repeats, segment.repeats_time)
        )
        self.starts = [*self.starts, first][-REMEMBERED_SEGMENTS:]
        self.signatures.forget(self.signatures.end - REMEMBERED_SEGMENTS)


class Emitter:
    def __init__(self, stream: Stream, counters: Counters, level: int) -> None:
        self._stream, self.counters, self._level = stream, counters, level
        # Where the segment after the last confirmed boundary starts.
        self.start_unit = self.start_index = 0
        self.start_time: float | None = None
        self.earlier, self.report = EarlierSegments(stream), AgendaReport()
        self.labels: LabelModel | None = None
        # The place among the labels' names of the one last given for the open segment.
        self.current_name: int | None = None
        # For the trace: the latest posterior, from unit `first_smoothed` on, and the starts of its segments.
        self.first_smoothed, self.posterior, self.starts = 0, np.zeros(0), [0]
        # The records before this one have been traced at another length.
        self.traced = 0
        # The starts of the first segment and of those after it that are confirmed and not merged away.
        self.confirmed: list[Place] = [(0, None)]
        # The titles that a person gave to unfinished segments, each by a record in it; the latest last.
        self.given_titles: dict[int, str] = {}
        # The phrases that events have shown for unfinished segments, each by its first record.
        self.shown_titles: dict[int, Title] = {}
        self.namer = Namer(stream)

    def begin_at(self, time: float | None) -> None:
        self.start_time, self.confirmed = time, [(0, time)]

    def restart(self) -> None:
        """Motion's units are about to count from 0 again, at another length."""
        self.traced = max(self.traced, self.first_unsettled)
        self.start_unit, self.first_smoothed, self.posterior, self.starts = 0, 0, np.zeros(0), [0]
        # Only posture means the same at every length.
        self.earlier.signatures.values[:, :, SPEED:] = np.nan

    def follow(self, labels: LabelModel | None, sampler: Sampler) -> None:
        self.labels, self._sampler, self.current_name = labels, sampler, None

    @property
    def first_unsettled(self) -> int:
        """The first record at which the filter may still find a boundary."""
        stream = self._stream
        return stream.record_at(self.first_smoothed) if self.first_smoothed < stream.end else 0

    def numbered(self, header: Header) -> dict[str, Any]:
        self.counters.seq += 1
        return {"stream": header[0], "seq": self.counters.seq - 1, "seen": header[1]}

    def announce(
        self, header: Header, type: BoundaryType, id: int, probability: float, origin: Origin, next_unit: int
    ) -> Boundary:
        """It describes the new segment up to `next_unit`."""
        stream = self._stream
        unit = stream.unit_at(origin.index)
        end = stream.record_at(next_unit) if self.given_titles and next_unit < stream.end else math.inf
        base_rate = stream.base_rate if isinstance(stream, TextStream) else 0.0
        description, _, phrase = self._describe(origin.index, unit, max(next_unit, unit))
        self.shown_titles.pop(origin.index, None)
        if phrase and type != "retract":
            self.shown_titles[origin.index] = phrase
        return Boundary(
            **self.numbered(header),
            type=type,
            id=id,
            probability=round(base_rate + (1 - base_rate) * probability, 3),
            **origin._asdict(),
            **description | self.given_title(origin.index, end),
            level=self._level,
            segment_length=str(stream.length),
        )

    def close_segment(self, header: Header, end: Place, is_last: bool = False) -> Segment:
        unit = self._stream.end if is_last else self._stream.unit_at(end[0])
        index, time = end
        description, signature, _ = self._describe(self.start_index, self.start_unit, unit, is_finished=True)
        span: dict[str, Any] = {
            "start": self.start_index,
            "end": index,
            "start_time": self.start_time,
            "end_time": time,
            "level": self._level,
            "segment_length": str(self._stream.length),
        }
        description |= self.given_title(self.start_index, math.inf if is_last else index)
        segment = Segment(**self.numbered(header), **span, **description)
        self.given_titles = {at: title for at, title in self.given_titles.items() if at >= index}
        self.shown_titles = {at: title for at, title in self.shown_titles.items() if at >= index}
        self.confirmed = [*self.confirmed[-_CORRECTABLE:], end]
        self.earlier.add(signature, segment)
        seconds = None if time is None or self.start_time is None else max(time - self.start_time, 0.0)
        words = self._stream.words_before(unit) - self.report.words
        self.report.add(Stretch(self.start_unit, unit, segment.item, seconds, words))
        self.start_unit, self.start_index, self.start_time = unit, index, time
        self.starts.append(unit)
        return segment

    def rename(self, header: Header, index: int, title: str) -> Correction:
        if index >= self.start_index:
            self.keep_title(index, title)
        return Correction(**self.numbered(header), type="rename", index=index, title=title)

    def keep_title(self, index: int, title: str) -> None:
        self.given_titles.pop(index, None)
        self.given_titles = dict([*self.given_titles.items(), (index, title)][-_CORRECTABLE:])

    def merge(self, header: Header, start: Place) -> Correction:
        self.confirmed.remove(start)
        return Correction(**self.numbered(header), type="merge", index=start[0])

    def move_title(self, old: int, new: int) -> None:
        """A title that was given or shown at a boundary goes with it."""
        self.given_titles = {new if at == old else at: title for at, title in self.given_titles.items()}
        self.shown_titles = {new if at == old else at: title for at, title in self.shown_titles.items()}

    def current(self, header: Header, latest: Origin | None) -> Iterator[Current]:
        """The open segment's label, if that has changed. `latest` is the last unconfirmed boundary."""
        unit, (index, time) = self._open_start(latest)
        if not self.labels or (posterior := self._name_posterior(unit, self._sampler.end)) is None:
            return
        best = int(posterior.argmax())
        last = 0.0 if self.current_name is None else posterior[self.current_name]
        if posterior[best] >= last + _CLEAR_LEAD:
            self.current_name, probability = best, round(posterior.item(best), 3)
            yield Current(
                **self.numbered(header),
                index=index,
                time=time,
                probability=probability,
                **self.labels.names[best]._asdict(),
            )

    def open_segment(self, latest: Origin | None) -> OpenSegment:
        unit, (index, _) = self._open_start(latest)
        description = self._describe(index, unit, self._stream.end)[0] | self.given_title(index)
        start, time = latest[:2] if latest else self.confirmed[-1]
        return OpenSegment(start=start, start_time=time, **description)

    def trace(self, before: int, least: float) -> Iterator[TracePoint]:
        """The final boundary probability, from `least` up, of the posterior's units before `before`."""
        settled = self.posterior[: max(before - self.first_smoothed, 0)]
        for unit, probability in enumerate(settled.tolist(), self.first_smoothed):
            if probability < least:
                continue
            start = max(start for start in self.starts if start <= unit)
            index, time, *_ = self._stream.origin(unit)
            if index >= self.traced:
                yield TracePoint(index, time, min(probability, 1.0), self._stream.mixture(start, unit + 1))

    def keep_posterior(self, first: int, posterior: Floats) -> None:
        self.first_smoothed, self.posterior = first, posterior
        while len(self.starts) > 1 and self.starts[1] <= first:
            del self.starts[0]

    def name(self, begin: int, end: int) -> Name:
        """By the likeliest label of those units from `begin` to `end` that are in the window."""
        if not self.labels or (posterior := self._name_posterior(begin, end)) is None:
            return Name()
        return self.labels.names[posterior.argmax()]

    def _name_posterior(self, begin: int, end: int) -> Floats | None:
        if not (self.labels and self.labels.names):
            return None
        if (by_label := self._sampler.label_posterior(begin, end)) is None:
            return None
        return np.bincount(self.labels.named, by_label).astype(np.float64)

    def _open_start(self, latest: Origin | None) -> tuple[int, Place]:
        if latest:
            return self._stream.unit_at(latest.index), latest[:2]
        return self.start_unit, (self.start_index, self.start_time)

    def given_title(self, begin: int, end: float = math.inf) -> dict[str, Any]:
        """For the segment of these records, if it has one."""
        titles = [title for index, title in self.given_titles.items() if begin <= index < end]
        return {"title": titles[-1]} if titles else {}

    def _describe(
        self, start: int, begin: int, end: int, is_finished: bool = False
    ) -> tuple[dict[str, Any], Floats, Title | None]:
        """The fields, signature and phrase of the segment from this record on, which has these units."""
        description, signature = self._stream.describe(begin, end)
        # A stretch that is like the segment just before it has not gone back to anything.
        repeats, time = self.earlier.repeated_by(signature, but_the_last=begin == self.start_unit)
        unfinished = [Named(at, title.key, None) for at, title in self.shown_titles.items() if at < start]
        if begin > self.start_unit and (before := self.name(self.start_unit, begin)).item:
            unfinished.append(Named(self.start_index, 0, before.title))
        others = finished = self.earlier.signatures.values
        if is_finished and isinstance(stream := self._stream, TextStream) and end < stream.end:
            # What has been said since shows which words run on, even for a recording's first segment.
            others = np.concatenate([finished, stream.signature(end, stream.end)[None]])
        names, phrase = self.namer.name(
            (begin, end),
            start if repeats is None else repeats,
            description.keywords,
            self.name(begin, end),
            (others, len(finished) - 1),
            self.shown_titles.get(start),
            unfinished,
            is_finished,
        )
        return description._asdict() | names | {"repeats": repeats, "repeats_time": time}, signature, phrase
