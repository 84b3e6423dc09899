"""Reads recordings into a sink and reports bad input, for `run`, `fit` and `replay` alike."""

import math
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Protocol

from streamseg import Event, Settings, SettingsError, StreamsegError
from streamseg_connectors.cli.given_agenda import GivenAgenda
from streamseg_connectors.cli.pace import paced
from streamseg_connectors.intake.controls import is_control, is_correction
from streamseg_connectors.intake.remarks import Remark
from streamseg_connectors.readers import (
    Entry,
    Hints,
    Notice,
    Recording,
    UnreadableError,
    find_recordings,
    read_recording,
)
from streamseg_connectors.readers.entries import Item, located
from streamseg_connectors.readers.joined.take import read_joined
from streamseg_connectors.readers.live import Stop, open_live
from streamseg_connectors.rigs.reception import read_source
from streamseg_connectors.writers.inputs import Inputs
from streamseg_connectors.writers.terminal import tell

MAX_WARNINGS_PER_FILE = 20
# A time and not a count, so that wide frames take little memory.
READ_AHEAD_SECONDS = 0.005


class _Progress:
    """How far one file has been read, and what the user has been told about it."""

    def __init__(self, recording: Recording) -> None:
        self._file = recording.label
        self.line: int | None = None
        self.skipped = self._warnings = 0

    def tell(self, message: str) -> None:
        tell(located(self._file, self.line, message))

    def warn(self, message: str) -> None:
        self._warnings += 1
        if self._warnings <= MAX_WARNINGS_PER_FILE:
            self.tell(message)
        elif self._warnings == MAX_WARNINGS_PER_FILE + 1:
            self.tell("further warnings about this file are not shown")


class Sink(Protocol):
    """A `StreamsegError` refuses one message."""

    records: int

    def take(self, message: Mapping[str, Any]) -> list[Event]: ...
    def end(self, reason: str) -> list[Event]: ...


@dataclass
class Pipeline(ABC):
    settings: Settings
    stop: Stop
    skip_bad: bool = False
    follow: bool = False
    speed: float = math.inf
    hints: Hints = field(default=Hints(), kw_only=True)
    given: GivenAgenda | None = field(default=None, kw_only=True)
    # Only if files are to be made from what is read.
    inputs: Inputs | None = field(default=None, kw_only=True)

    @abstractmethod
    def open_sink(self, recording: Recording, remark: Callable[[Remark], None]) -> Sink: ...

    @abstractmethod
    def show(self, events: Sequence[Event]) -> None: ...

    def is_input(self, recording: Recording) -> bool:
        if is_agenda := bool(self.given and self.given.is_at(recording.path)):
            tell(f"{recording.path}: passed over (the agenda)")
        return not is_agenda

    def read_all(self, paths: Sequence[str]) -> bool:
        """Whether all input was good. One bad file does not stop the others."""
        found = find_recordings(paths, self.hints.join, live=True)
        for message in found.passed_over + found.errors:
            tell(message)
        recordings = filter(self.is_input, found.recordings)
        outcomes = [self.process(each, self.items(each)) for each in recordings if not self.stop.requested]
        return all(outcomes) and not found.errors

    def process(self, recording: Recording, items: Iterable[Item]) -> bool:
        outcome: list[bool] = []
        if self.speed < math.inf and not recording.source:
            items = paced(items, self.speed, self.settings, self.stop)
        deque(self.steps(recording, items, outcome.append), maxlen=0)
        return outcome[0]

    def steps(
        self, recording: Recording, items: Iterable[Item], done: Callable[[bool], None]
    ) -> Iterator[None]:
        """Pauses after each item, so that recordings can take turns. `done` is told whether all was good."""
        progress = _Progress(recording)
        if self.inputs:
            self.inputs.begin()
        sink = self.open_sink(recording, lambda remark: progress.warn(remark.text))
        good = yield from self._feed(items, sink, progress)
        progress.line = None
        events = sink.end("error" if not good else "interrupted" if self.stop.requested else "eof")
        if good or sink.records:
            self.show(events)
        if progress.skipped:
            progress.tell(f"skipped {progress.skipped:,} bad record{'s' * (progress.skipped > 1)}")
        if good and not sink.records and not self.stop.requested:
            progress.tell("found no utterances and no frames")
        # A file of nothing but bad records is a bad file, even with --skip-bad.
        done(good and bool(sink.records or not progress.skipped))

    def items(self, recording: Recording) -> Iterator[Item]:
        if recording.source:
            yield from read_source(recording.source, self.stop, has_rate=bool(self.settings.rate))
            return
        if recording.sensors:
            joined = read_joined(recording.sensors, self.settings, self.hints)
            yield from takewhile(lambda _: not self.stop.requested, _read_ahead(joined))
            return
        path = recording.path
        with open_live(path, self.follow, self.stop) as stream:
            items = read_recording(stream, path.suffix if path else "", self.settings.kind, self.hints)
            yield from _read_ahead(items) if path and path.is_file() and not self.follow else items

    def _feed(self, items: Iterable[Item], sink: Sink, progress: _Progress) -> Generator[None, None, bool]:
        try:
            for item in items:
                progress.line = item.line
                try:
                    if isinstance(item, Entry):
                        if self.inputs and (not is_control(item.message) or is_correction(item.message)):
                            self.inputs.add(item.message)
                        if events := sink.take(item.message):
                            self.show(events)
                        if self.given:
                            self.given.warn_if_motion(item.message)
                    elif isinstance(item, Notice):
                        progress.warn(item.message)
                    else:
                        raise StreamsegError(item.cause)
                except StreamsegError as error:
                    # After Ctrl-C the last line may be cut short, through no fault of the file's.
                    if self.stop.requested:
                        break
                    # Settings that do not suit one record suit none.
                    unsuited = (
                        isinstance(error, SettingsError)
                        and isinstance(item, Entry)
                        and not is_control(item.message)
                    )
                    if unsuited or not self.skip_bad:
                        # Where nothing has been good yet, the format is likelier wrong than one record.
                        progress.tell(
                            f"{error}" + "; or use --skip-bad" * bool(sink.records and not unsuited)
                        )
                        return False
                    progress.warn(f"skipped: {error}")
                    progress.skipped += 1
                yield
        except UnreadableError as error:
            if not self.stop.requested:
                progress.line = error.line
                progress.tell(str(error))
                return False
        return True


def _read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """For a finished file. Alternating at each record, the reader and the engine evict each other's code."""
    batch, deadline = [], 0.0
    try:
        for item in items:
            batch.append(item)
            if time.perf_counter() > deadline:
                yield from batch
                batch, deadline = [], time.perf_counter() + READ_AHEAD_SECONDS
    except UnreadableError:
        yield from batch
        raise
    yield from batch
