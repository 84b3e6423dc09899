"""`streamseg run`: recordings in, events out."""

from collections.abc import Sequence
from dataclasses import dataclass

from streamseg import Settings, StreamsegError
from streamseg.features.language import language_for
from streamseg_connectors.cli.warm_up import warm_up
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.readers import Problem, Recording, UnreadableError, find_recordings, read_recording
from streamseg_connectors.readers.entries import located
from streamseg_connectors.readers.live import Stop, open_live
from streamseg_connectors.writers.events import write_events
from streamseg_connectors.writers.terminal import tell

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

    def read_all(self, paths: Sequence[str]) -> bool:
        """Whether all input was good. One bad file does not stop the others."""
        language_for(self.settings.language)  # A bad flag is bad usage, whatever the paths hold.
        found = find_recordings(paths)
        for message in found.passed_over + found.errors:
            tell(message)
        if found.recordings:
            warm_up(self.settings)
        outcomes = [self._read(recording) for recording in found.recordings if not self.stop.requested]
        return all(outcomes) and not found.errors

    def _read(self, recording: Recording) -> bool:
        progress = _Progress(recording)
        intake = Intake(recording.name, self.settings, progress.warn)
        good = self._feed(recording, intake, progress)
        progress.line = None
        if good or intake.utterances:
            reason = "error" if not good else "interrupted" if self.stop.requested else "eof"
            write_events(intake.end(reason), self.as_json)
        if progress.skipped:
            progress.tell(f"skipped {progress.skipped:,} bad record{'s' * (progress.skipped > 1)}")
        if good and not intake.utterances and not self.stop.requested:
            progress.tell("found no utterances")
        # A file of nothing but bad records is a bad file, even with --skip-bad.
        return good and bool(intake.utterances or not progress.skipped)

    def _feed(self, recording: Recording, intake: Intake, progress: _Progress) -> bool:
        try:
            with open_live(recording.path, self.follow, self.stop) as stream:
                for item in read_recording(stream, recording.path.suffix if recording.path else ""):
                    progress.line = item.line
                    try:
                        if isinstance(item, Problem):
                            raise StreamsegError(item.cause)
                        write_events(intake.take(item.message), self.as_json)
                    except StreamsegError as error:
                        # After Ctrl-C the last line may be cut short, through no fault of the file's.
                        if self.stop.requested:
                            break
                        if not self.skip_bad:
                            # Where nothing has been good yet, the format is likelier wrong than one record.
                            progress.tell(f"{error}; or use --skip-bad" if intake.utterances else str(error))
                            return False
                        progress.warn(f"skipped: {error}")
                        progress.skipped += 1
        except UnreadableError as error:
            if not self.stop.requested:
                progress.line = error.line
                progress.tell(str(error))
                return False
        return True
