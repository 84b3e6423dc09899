"""Collects each recording's chapters from its events, and writes the exports at its end."""

import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache, partial

from streamseg import Correction, End, Event, Frame, Segment, Segmenter, StreamsegError, Utterance
from streamseg_connectors.exports.chapters import FinishedRecording, chapters_of
from streamseg_connectors.exports.destination import Destination
from streamseg_connectors.exports.formats import CLIPS, COMBINED, FORMATS, FRAMES
from streamseg_connectors.exports.kept_frames import KeptFrames, SourceLines
from streamseg_connectors.exports.tables import table_of
from streamseg_connectors.intake.observer import Observer
from streamseg_connectors.summaries import SegmentSummary, WithSummaries, summarised
from streamseg_connectors.writers.inputs import Fingerprint
from streamseg_connectors.writers.terminal import tell


class _Collector:
    """One recording. It keeps records only for the exports that hold them."""

    def __init__(self, stream: str, destination: Destination, is_motion: bool) -> None:
        self.stem = destination.new_stem(stream)
        self.clips = destination.clips(self.stem)
        self.is_motion = is_motion
        self._keeps_utterances = "markdown" in destination.formats
        self.utterances: list[Utterance] = []
        self.frames = KeptFrames() if is_motion and FRAMES in destination.formats else None

    def add(self, record: Utterance | Frame) -> None:
        if self._keeps_utterances and isinstance(record, Utterance):
            self.utterances.append(record)
        if self.frames and isinstance(record, Frame):
            self.frames.add(record)
        if self.clips:
            self.clips.add(record)


class Exporter(Observer):
    """An export that fails is reported, and stops no other."""

    def __init__(self, destination: Destination) -> None:
        self.destination, self.is_good = destination, True
        self.after_summaries: Callable[[End, WithSummaries], None] = lambda _, action: action(())
        self.source_lines = SourceLines() if FRAMES in destination.formats else None
        self._collectors: dict[str, _Collector] = {}
        # A correction may come before its recording's first record does.
        self._events = defaultdict[str, list[Event]](list)
        self._table_events: list[Event] = []
        self._table_summaries: list[str | None] = []
        self._finished = 0

    def on_record(self, record: Utterance | Frame, segmenter: Segmenter) -> None:
        if segmenter.seen == 1:
            self._collectors[segmenter.name] = _Collector(
                segmenter.name, self.destination, isinstance(record, Frame)
            )
        self._collectors[segmenter.name].add(record)

    def on_events(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Segment | Correction):
                self._events[event.stream].append(event)
            if isinstance(event, Segment) and event.level == 1:
                self._write_clip(event)
            elif isinstance(event, End) and event.stream in self._collectors:
                held = self._collectors.pop(event.stream), self._events.pop(event.stream)
                source = self.source_lines.take(event.reason == "eof") if self.source_lines else None
                if frames := held[0].frames:
                    frames.source = source
                self.after_summaries(
                    event, partial(self._finish, event, *held, self.destination.latest_input())
                )

    def close(self) -> None:
        """Write the table of all recordings."""
        destination = self.destination
        if self._finished and (destination.folder or destination.formats == ["csv"]):
            self._try(
                COMBINED,
                "csv",
                lambda: destination.put(table_of(self._table_events, self._table_summaries), COMBINED),
            )
        path = destination.folder or destination.file
        if path and self._finished and self.is_good and sys.stderr.isatty():
            tell(f"wrote {', '.join(destination.formats)} to {path}")

    def _write_clip(self, segment: Segment) -> None:
        collector = self._collectors[segment.stream]
        if collector.clips and not self._try(segment.stream, CLIPS, partial(collector.clips.write, segment)):
            collector.clips = None

    def _finish(
        self,
        end: End,
        collector: _Collector,
        events: Sequence[Event],
        inputs: list[Fingerprint],
        summaries: Sequence[SegmentSummary],
    ) -> None:
        destination, pairs = self.destination, summarised(events, summaries)
        self._table_events += [*(segment for segment, _ in pairs), end]
        self._table_summaries += [summary for _, summary in pairs]
        chapters = chapters_of(events, collector.is_motion, collector.utterances, summaries)
        warn = cache(lambda text: tell(f"{end.stream}: {text}"))
        recording = FinishedRecording(end.stream, chapters, end.agenda or (), warn, collector.frames)
        self._finished += 1
        if collector.clips:
            self._try(end.stream, CLIPS, partial(collector.clips.finish, chapters, inputs))

        def write(name: str) -> None:
            if self._finished > 1 and not destination.folder:
                raise StreamsegError("it holds a further recording; give --out a folder")
            destination.put(FORMATS[name].write(recording), collector.stem + FORMATS[name].ending, inputs)

        for name in destination.formats:
            if name != CLIPS and (destination.folder or name != "csv"):
                self._try(end.stream, name, partial(write, name))
        if collector.frames:
            collector.frames.close()

    def _try(self, stream: str, name: str, write: Callable[[], None]) -> bool:
        try:
            write()
        except BrokenPipeError:
            raise
        except (StreamsegError, OSError) as error:
            tell(f"{stream}: no {name} export: {getattr(error, 'strerror', None) or error}")
            self.is_good = False
            return False
        return True
