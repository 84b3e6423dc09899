"""Takes a finished recording as a live segmenter would, and gives its chapters at the end."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from streamseg.agenda.items import Agenda
from streamseg.agenda.report import AgendaReport, Stretch
from streamseg.emitter import Counters, Stream
from streamseg.errors import RecordError, SettingsError
from streamseg.events import End, Event, Segment
from streamseg.motion.buffer import FrameBuffer
from streamseg.motion.channels import Frames
from streamseg.motion.stream import MotionStream
from streamseg.offline.archive import FirstTake, WholeRecording
from streamseg.offline.chaptering import Request, segments_of, suitable_length
from streamseg.offline.cutting import Layout, Mark
from streamseg.offline.motion import Take
from streamseg.offline.text import Transcript
from streamseg.recording import Listeners, Recording
from streamseg.records import Record, Utterance
from streamseg.segmenter import Segmenter
from streamseg.settings import Length, Settings
from streamseg.tables.batches import Batch, read_batch
from streamseg.text.buffer import LineBuffer
from streamseg.text.stream import TextStream
from streamseg.tuning import DEFAULT_TUNING, Tuning

# Each comes to a few gigabytes: some 4 hours of 150 channels at 120 Hz, or 2,000 hours of talk.
MAX_VALUES, MAX_CHARACTERS = 250_000_000, 100_000_000
# A line takes as much memory as so many characters, however short it is.
_LEAST_LINE = 40
_LONGEST = Length.parse("10h")


def chapters(
    records: Iterable[Record],
    settings: Settings | None = None,
    *,
    count: int | None = None,
    min_length: str | None = None,
    max_length: str | None = None,
    levels: int | None = None,
    agenda: Agenda | None = None,
    name: str = "recording",
    times: ArrayLike | None = None,
) -> list[Segment]:
    """Segment one finished recording, given as `Segmenter.update_many` takes it, in hindsight.

    Parameters
    ----------
    count
        Exactly so many chapters. By default the recording decides.
    min_length, max_length
        Of a chapter of the first level: "2m", "45s", or for text "300w".
    levels
        From 1 to 4. Each chapter follows its parts.
    agenda
        Chapters then begin where an item does, and are named after it.

    >>> [chapter.keywords for chapter in chapters(["The roof leaks.", "The budget is tight."], count=2)]
    [('leaks', 'roof'), ('tight', 'budget')]
    """
    if levels is not None:
        settings = replace(settings or Settings(), levels=levels)
    hindsight = Hindsight(settings, name=name, agenda=agenda, layout=Layout(count, min_length, max_length))
    hindsight.update_many(read_batch(records, hindsight.settings.kind, times, is_whole=True))
    return [event for event in hindsight.finish() if isinstance(event, Segment)]


class Hindsight(Segmenter):
    """All events come from `finish`: the `segment`s and the `end`.

    If the recording has no room for the `layout`, that raises `SettingsError`, and the next one can begin.
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        name: str = "recording",
        agenda: Agenda | None = None,
        layout: Layout | None = None,
        _tuning: Tuning = DEFAULT_TUNING,
        counters: tuple[int, int] = (0, 0),
    ) -> None:
        self._layout = layout or Layout()
        super().__init__(settings, name=name, agenda=agenda, _tuning=_tuning, counters=counters)

    def update(self, record: Record) -> list[Event]:
        self._stored.check_room()
        return super().update(record)

    def update_many(self, records: Batch, times: ArrayLike | None = None) -> list[Event]:
        self._stored.check_room()
        return super().update_many(records, times)

    def finish(self, reason: str = "end", *, keep_topics: bool = False) -> list[Event]:
        try:
            return super().finish(reason)
        except SettingsError:
            self._start_afresh(self._new_text())
            raise

    def _new_recording(self, streams: Sequence[Stream], counters: Counters) -> Recording:
        if self._settings.plain:
            raise SettingsError("chapters need the full model; the plain one is for `run` and `fit`")
        self._stored = _Stored(streams[0], self.listeners, counters, self._agenda, self._tuning, self._layout)
        return self._stored


class _Stored(Recording):
    """Its stream only checks the records. They are kept, since each level reads them at its own length."""

    def __init__(
        self,
        stream: Stream,
        listeners: Listeners,
        counters: Counters,
        agenda: Agenda | None,
        tuning: Tuning,
        layout: Layout,
    ) -> None:
        super().__init__([stream], listeners, counters, None, agenda, tuning.agenda)
        self._tuning, self._layout = tuning, layout
        self._lines: list[Utterance] = []
        self._runs: list[Frames] = []
        self._size = 0
        self._marks: list[Mark] = []

    def follow(self, agenda: Agenda | None) -> None:
        self._agenda = agenda
        self.renew_rule()

    def split(self, index: int) -> list[Event]:
        self._marks.append(Mark("split", index))
        return []

    def merge(self, index: int | None) -> list[Event]:
        self.empty_buffer()
        self._marks.append(Mark("merge last", self.seen) if index is None else Mark("merge", index))
        return []

    def rename(self, title: str, index: int | None) -> list[Event]:
        self.empty_buffer()
        if index is None:
            index = max([self.seen - 1, 0, *(record for kind, record in self._marks[-1:] if kind == "split")])
        self.emitter.keep_title(index, title)
        return []

    def finish(self, reason: str) -> list[Event]:
        self.empty_buffer()
        header, report = (self._listeners.name, self.seen), AgendaReport()
        segments = sorted(
            self._segments(report) if self.seen else (), key=lambda each: (each.end, -each.level)
        )
        rows = report.rows(self._agenda) if self._agenda and self._lines else None
        return [
            *(replace(each, **self.emitter.numbered(header)) for each in segments),
            End(**self.emitter.numbered(header), reason=reason, agenda=rows),
        ]

    def _segments(self, report: AgendaReport) -> Iterator[Segment]:
        """Level by level. The first one's go into the `report`."""
        settings, count, name = self.stream.settings, self._layout.count, self._listeners.name
        request, whole = Request(self._layout, self._marks, self._agenda), self._read(settings)
        if settings.infers_length and (length := suitable_length(whole.stream, count, self._tuning)):
            whole = self._read(settings.changed({"segment_length": str(length)}))
        found = segments_of(whole, request, self._tuning, name, 1)
        for segment in found:
            report.add(_stretch(whole.stream, segment))
            end = segment.end if segment.end < self.seen else math.inf
            yield replace(segment, **self.emitter.given_title(segment.start, end))
        for level in range(2, settings.levels + 1):
            whole = self._read(whole.stream.settings.finer(min(whole.stream.finer_length, _LONGEST)))
            request = Request(marks=[Mark("split", each.start) for each in found])
            yield from (found := segments_of(whole, request, self._tuning, name, level))

    def _read(self, settings: Settings) -> WholeRecording:
        tuning = self._tuning.for_chapters()
        if isinstance(stream := self.stream, TextStream):
            whole = WholeRecording(Transcript(settings, tuning))
            whole.add_lines(self._lines)
        else:
            take = Take(settings, tuning.motion, stream.channels, keeps_frames=True)
            whole = FirstTake(take, self._tuning) if take.scale else WholeRecording(take)
            for values, times, refs in self._runs:
                # Channels that came late were missing until then. This is a copy, for the stream to clean.
                padded = np.full((len(times), len(stream.channels.used)), np.nan)
                padded[:, : values.shape[1]] = values
                whole.add_runs([(stream.channels, Frames(padded, times.copy(), refs))])
        whole.close()
        return whole

    def _add_lines(self, stream: TextStream, buffer: LineBuffer) -> list[Event]:
        self._lines += buffer.utterances
        self._size += sum(max(len(each.text), _LEAST_LINE) for each in buffer.utterances)
        self.seen = len(self._lines)
        self._await_records()
        return []

    def _add_frames(self, stream: MotionStream, frames: Frames) -> list[Event]:
        self._runs.append(frames)
        self._size += frames.values.size + frames.times.size
        self.seen += len(frames.times)
        return []

    def _await_records(self) -> None:
        if isinstance(stream := self.stream, TextStream):
            super()._await_records()
        else:
            self.buffer = FrameBuffer(stream.channels, math.inf, 0.0, math.nan)

    def check_room(self) -> None:
        limit, what = (MAX_CHARACTERS, "characters") if self._lines else (MAX_VALUES, "values")
        if self._size > limit:
            raise RecordError(f"chapters are found in at most {limit:,} {what} at once; `run` has no limit")


def _stretch(stream: Stream, segment: Segment) -> Stretch:
    begin, end = stream.unit_at(segment.start), stream.unit_at(segment.end)
    first, last = segment.start_time, segment.end_time
    seconds = None if first is None or last is None else max(last - first, 0.0)
    return Stretch(begin, end, segment.item, seconds, stream.words_before(end) - stream.words_before(begin))
