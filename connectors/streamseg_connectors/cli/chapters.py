"""`streamseg chapters`: `run` for finished recordings, which are segmented in hindsight."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from streamseg import End, Event, SettingsError
from streamseg.interface.offline import Hindsight, Layout
from streamseg_connectors.cli.pipeline import Pipeline
from streamseg_connectors.cli.run import Run
from streamseg_connectors.exports.chapters import FinishedRecording, chapters_of
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.intake.remarks import Remark
from streamseg_connectors.readers import Entry, Recording
from streamseg_connectors.readers.entries import Item
from streamseg_connectors.summaries import SegmentSummary
from streamseg_connectors.writers.chapter_list import chapter_list
from streamseg_connectors.writers.terminal import printable, tell


class _Hindsight(Hindsight):
    """A recording that cannot be cut as wished stops no later one, even of the same file."""

    refuse: Callable[[str], None]

    def finish(self, reason: str = "end", *, keep_topics: bool = False) -> list[Event]:
        try:
            return super().finish(reason)
        except SettingsError as error:
            self.refuse(str(error))
            return []


@dataclass
class Chapters(Run):
    layout: Layout = field(kw_only=True)
    # Whether a list needs its recording's name above it.
    names_lists: bool = field(kw_only=True)
    # Of the file under way: the line of each utterance, by its index.
    _lines: dict[int, int] = field(init=False, default_factory=dict)
    _kind: str | None = field(init=False, default=None)
    _is_cut: bool = field(init=False, default=True)
    _has_listed: bool = field(init=False, default=False)

    def open_sink(self, recording: Recording, remark: Callable[[Remark], None]) -> Intake:
        def refuse(cause: str) -> None:
            tell(f"{recording.label}: {cause}")
            self._is_cut, self._lines = False, {}

        def on_correction(control: dict[str, Any]) -> None:
            if self.summarising and control["control"] == "rename":
                self.summarising.keep_title(recording.name, control["title"])

        intake = super().open_sink(recording, remark)
        intake.on_correction = on_correction
        hindsight = _Hindsight(
            self.settings, name=recording.name, agenda=intake.segmenter.agenda, layout=self.layout
        )
        intake.segmenter, hindsight.refuse = hindsight, refuse
        return intake

    def items(self, recording: Recording) -> Iterator[Item]:
        """With no warming up, since no event is due before the end."""
        return Pipeline.items(self, recording)

    def process(self, recording: Recording, items: Iterable[Item]) -> bool:
        self._is_cut, self._lines = True, {}
        return (
            super().process(recording, items if self.as_json else self._noting_lines(items)) and self._is_cut
        )

    def write(self, events: Sequence[Event]) -> None:
        """All of a recording's events come at once."""
        if self.as_json:
            super().write(events)
        elif events and isinstance(end := events[-1], End) and end.seen:
            show = partial(self._list, events, end, self._kind == "motion", self._lines)
            self._lines = {}
            self.after_summaries(end, lambda summaries: self.to_output(partial(show, summaries)))

    def write_summary(self, summary: SegmentSummary) -> None:
        if self.as_json:
            super().write_summary(summary)

    def _list(
        self,
        events: Sequence[Event],
        end: End,
        is_motion: bool,
        first_lines: Mapping[int, int],
        summaries: Sequence[SegmentSummary],
    ) -> None:
        def warn(text: str) -> None:
            tell(f"{end.stream}: {text}")

        if end.reason in ("error", "interrupted"):
            warn(f"these are the chapters of only the first {end.seen:,} records")
        chapters = chapters_of(events, is_motion, summaries=summaries)
        lines = chapter_list(FinishedRecording(end.stream, chapters, end.agenda or (), warn), first_lines)
        if self.names_lists or self._has_listed:
            lines = [*[""] * self._has_listed, printable(end.stream), *lines]
        print("\n".join(lines), flush=True)
        self._has_listed = True

    def _noting_lines(self, items: Iterable[Item]) -> Iterator[Item]:
        for item in items:
            seen = self.intake.segmenter.seen
            yield item
            self._kind = self.intake.kind or self._kind
            if self._kind == "text" and isinstance(item, Entry):
                if (now := self.intake.segmenter.seen) > seen:
                    self._lines[now - 1] = item.line
                elif "text" in item.message:
                    self._lines.setdefault(now, item.line)  # It may have been held back.
