"""`streamseg run`: recordings in, events out."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from streamseg import End, Event, Frame, Model, TracePoint, Utterance
from streamseg_connectors.cli.model_saver import ModelSaver
from streamseg_connectors.cli.pipeline import Pipeline
from streamseg_connectors.cli.warm_up import warm_up
from streamseg_connectors.intake.controls import is_control
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.intake.observer import Observer
from streamseg_connectors.intake.remarks import Remark
from streamseg_connectors.readers import Entry, Recording, UnreadableError
from streamseg_connectors.readers.entries import Item
from streamseg_connectors.summaries import SegmentSummary, WithSummaries
from streamseg_connectors.writers.events import EventWriter, discard_output
from streamseg_connectors.writers.terminal import tell
from streamseg_connectors.writers.trace import TraceWriter

if TYPE_CHECKING:
    from streamseg_connectors.cli.summarising import Summarising
    from streamseg_connectors.exports.kept_frames import SourceLines


@dataclass
class Run(Pipeline):
    as_json: bool = True
    trace: TraceWriter | None = None
    model: Model | None = None
    learned: ModelSaver | None = None
    observers: Sequence[Observer] = ()
    # Standard output is for something other than events.
    is_quiet: bool = False
    is_from_service: bool = field(init=False, default=False)
    summarising: "Summarising | None" = field(init=False, default=None)
    source_lines: "SourceLines | None" = field(init=False, default=None)
    # Of the recording under way.
    _is_live: bool = field(init=False, default=True)
    intake: Intake = field(init=False)
    _refusal: str | None = field(init=False, default=None)

    @cached_property
    def _writer(self) -> EventWriter:
        return EventWriter(self.as_json)

    def is_input(self, recording: Recording) -> bool:
        return super().is_input(recording) and not (self.trace and self.trace.is_at(recording.path))

    def open_sink(self, recording: Recording, remark: Callable[[Remark], None]) -> Intake:
        tracers = [each.on_point for each in self.observers if each.least_traced <= 1]
        tracers += [self.trace.write] if self.trace else []

        def trace(point: TracePoint) -> None:
            for tracer in tracers:
                tracer(recording.name, point)

        def on_record(record: Utterance | Frame) -> None:
            for observer in self.observers:
                observer.on_record(record, intake.segmenter)

        self.intake = intake = Intake(
            recording.name,
            self.settings,
            remark,
            trace if tracers else None,
            in_seconds=on_record if self.observers else None,
            model=self.model,
            agenda=self.given.agenda if self.given else None,
            before_end=self.learned.keep if self.learned else None,
            # A service only warned, so its own model must not stop a stream that is run again.
            on_other_language=self._refuse if self.model else None,
        )
        if tracers and not self.trace:
            intake.segmenter.listeners.least_traced = min(each.least_traced for each in self.observers)
        return intake

    def process(self, recording: Recording, items: Iterable[Item]) -> bool:
        # Finished input is far faster than a model, and must lose no summary for that.
        self._is_live = not (self._is_finished(recording) or self.is_from_service)
        if self.summarising:
            self.summarising.make_room()
        if self.source_lines:
            items = self.source_lines.noting(
                items,
                None if recording.sensors else recording.path,
                self.hints.encoding,
                lambda: self.intake.records,
            )
        is_good = super().process(recording, self._until_refused(items) if self.model else items)
        # A short transcript is judged only at its end.
        refusal, self._refusal = self._refusal, None
        if refusal:
            tell(f"{recording.label}: {refusal}")
        return is_good and not refusal

    def show(self, events: Sequence[Event]) -> None:
        with self.summarising.showing(events, self._is_live) if self.summarising else nullcontext():
            for observer in self.observers if events else ():
                observer.on_events(events)
            self.to_output(lambda: self.write(events))

    def show_summary(self, summary: SegmentSummary) -> None:
        for observer in self.observers:
            observer.on_summary(summary)
        self.to_output(lambda: self.write_summary(summary))

    def after_summaries(self, end: End, action: WithSummaries) -> None:
        if self.summarising:
            self.summarising.after(end, action)
        else:
            action(())

    def to_output(self, write: Callable[[], None]) -> None:
        if self.is_quiet:
            return
        try:
            write()
        except BrokenPipeError:
            if not (self.learned or self.observers):
                raise
            discard_output()  # The reader has had enough, but the model, page or exports are still wanted.

    def write(self, events: Sequence[Event]) -> None:
        self._writer.write(events)

    def write_summary(self, summary: SegmentSummary) -> None:
        self._writer.write_summary(summary)

    def items(self, recording: Recording) -> Iterator[Item]:
        items = super().items(recording)
        return items if self._is_finished(recording) else self._after_warm_up(items)

    def _is_finished(self, recording: Recording) -> bool:
        is_file = not self.follow and recording.path is not None and recording.path.is_file()
        return (is_file or bool(recording.sensors)) and self.speed == math.inf

    def _after_warm_up(self, items: Iterator[Item]) -> Iterator[Item]:
        """The first record shows which kernels a live stream will need."""
        for item in items:
            if isinstance(item, Entry) and not is_control(item.message):
                in_order = bool(self.intake.segmenter.agenda or (self.model and self.model.order))
                warm_up(
                    self.settings, "values" in item.message, with_model=bool(self.model), in_order=in_order
                )
                yield item
                break
            yield item
        yield from items

    def _refuse(self, reason: str) -> None:
        self._refusal = reason

    def _until_refused(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            yield item
            if self._refusal and not self.stop.requested:
                refusal, self._refusal = self._refusal, None
                raise UnreadableError(refusal)
