"""`streamseg run`: recordings in, events out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from streamseg import Settings, SettingsError, StreamsegError
from streamseg_connectors.cli.warm_up import warm_up
from streamseg_connectors.intake.intake import Intake, is_control
from streamseg_connectors.readers import (
    Entry,
    Notice,
    Problem,
    Recording,
    UnreadableError,
    find_recordings,
    read_recording,
)
from streamseg_connectors.readers.entries import Item, located
from streamseg_connectors.readers.live import Stop, open_live
from streamseg_connectors.writers.events import write_events
from streamseg_connectors.writers.terminal import tell
from streamseg_connectors.writers.trace import TraceWriter

MAX_WARNINGS_PER_FILE = 20


class _Progress:
    """How far one file has been read, and what the user has been told about it."""

    def __init__(self, recording: Recording) -> None:
        self._file = recording.path or recording.name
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


@dataclass(frozen=True)
class Run:
    settings: Settings
    as_json: bool
    follow: bool
    skip_bad: bool
    stop: Stop
    trace: TraceWriter | None

    def read_all(self, paths: Sequence[str]) -> bool:
        """Whether all input was good. One bad file does not stop the others."""
        found = find_recordings(paths)
        for message in found.passed_over + found.errors:
            tell(message)
        recordings = [each for each in found.recordings if not (self.trace and self.trace.is_at(each.path))]
        outcomes = [self.play(each, self._items(each)) for each in recordings if not self.stop.requested]
        return all(outcomes) and not found.errors

    def play(self, recording: Recording, items: Iterable[Item]) -> bool:
        progress = _Progress(recording)
        trace = partial(self.trace.write, recording.name) if self.trace else None
        intake = Intake(recording.name, self.settings, progress.warn, trace)
        good = self._feed(items, intake, progress)
        progress.line = None
        if good or intake.records:
            reason = "error" if not good else "interrupted" if self.stop.requested else "eof"
            write_events(intake.end(reason), self.as_json)
        if progress.skipped:
            progress.tell(f"skipped {progress.skipped:,} bad record{'s' * (progress.skipped > 1)}")
        if good and not intake.records and not self.stop.requested:
            progress.tell("found no utterances and no frames")
        # A file of nothing but bad records is a bad file, even with --skip-bad.
        return good and bool(intake.records or not progress.skipped)

    def _items(self, recording: Recording) -> Iterator[Item]:
        path = recording.path
        is_warm = not self.follow and path is not None and path.is_file()
        with open_live(path, self.follow, self.stop) as stream:
            for item in read_recording(stream, path.suffix if path else "", self.settings.kind):
                if not is_warm and isinstance(item, Entry) and not is_control(item.message):
                    warm_up(self.settings, is_motion="values" in item.message)
                    is_warm = True
                yield item

    def _feed(self, items: Iterable[Item], intake: Intake, progress: _Progress) -> bool:
        try:
            for item in items:
                progress.line = item.line
                try:
                    if isinstance(item, Problem):
                        raise StreamsegError(item.cause)
                    if isinstance(item, Notice):
                        progress.warn(item.message)
                    else:
                        write_events(intake.take(item.message), self.as_json)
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
                        progress.tell(f"{error}; or use --skip-bad" if intake.records else str(error))
                        return False
                    progress.warn(f"skipped: {error}")
                    progress.skipped += 1
        except UnreadableError as error:
            if not self.stop.requested:
                progress.line = error.line
                progress.tell(str(error))
                return False
        return True
