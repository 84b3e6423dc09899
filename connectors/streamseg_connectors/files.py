"""The records of files and folders, for `Segmenter.update_many`, as `streamseg run` reads them."""

import logging
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from os import PathLike, fspath
from typing import Any, TypeAlias

from streamseg import Frame, RecordError, Settings, SettingsError, Utterance
from streamseg.records import as_record
from streamseg_connectors.intake.controls import ends_recording, is_control
from streamseg_connectors.intake.feeds import Feeds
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

__all__ = ["recordings_in"]

Paths: TypeAlias = Sequence[str | PathLike[str]]

_log = logging.getLogger(__name__)


def recordings_in(
    path: str | PathLike[str] | Paths,
    *,
    kind: str = "auto",
    encoding: str | None = None,
    select: str | None = None,
    join: bool = False,
    notify: Callable[[str], None] = _log.warning,
) -> Iterator[list[Utterance | Frame]]:
    """Each recording of a file in any format, of a folder's files, or of a list of those.

    Most files hold one; an episode or an `end` begins another. Other controls are ignored. `notify` is told
    which channels are used, and a recogniser's errors; by default they are logged. Bad input raises
    `RecordError` with the path and the line. With `join` the files are sensors of one take, as with --join.
    """
    settings, hints = Settings(kind=kind), Hints(encoding, select, join)
    for recording in recordings_at([path] if isinstance(path, str | PathLike) else path, join, notify):
        yield from records_of(recording, settings, hints, notify)


def records_of(
    recording: Recording, settings: Settings, hints: Hints, notify: Callable[[str], None]
) -> Iterator[list[Utterance | Frame]]:
    records: list[Utterance | Frame] = []
    feeds = Feeds(notify)
    with messages_in(recording, settings, hints, notify) as messages:
        for message in messages:
            if not is_control(message):
                decoded = feeds.decode(message)
                records += [as_record(message, settings.kind)] if decoded is None else decoded
            elif ends_recording(message) and (whole := records + feeds.flush()):
                yield whole
                records, feeds = [], Feeds(notify)
    if records := records + feeds.flush():
        yield records


def recordings_at(paths: Paths, join: bool, notify: Callable[[str], None]) -> list[Recording]:
    for path in paths:
        os.stat(path)  # noqa: PTH116 (a missing file is an OSError, as anywhere in Python)
    # Here "-" is a file like any other.
    found = find_recordings(["./-" if fspath(path) == "-" else fspath(path) for path in paths], join)
    if found.errors:
        raise RecordError(found.errors[0])
    for message in found.passed_over:
        notify(message)
    return found.recordings


@contextmanager
def messages_in(
    recording: Recording, settings: Settings, hints: Hints, notify: Callable[[str], None]
) -> Iterator[Iterator[Mapping[str, Any]]]:
    """A file's records and controls. An error within the block gets the path, and the line last read."""
    path, line = recording.path, 0
    assert path

    def items() -> Iterator[Item]:
        if recording.sensors:
            yield from read_joined(recording.sensors, settings, hints)
        else:
            with path.open("rb") as file:
                yield from read_recording(file, path.suffix, settings.kind, hints)

    def messages() -> Iterator[Mapping[str, Any]]:
        nonlocal line
        for item in items():
            line = item.line
            if isinstance(item, Notice):
                notify(item.message)
            elif isinstance(item, Entry):
                yield item.message
            else:
                raise RecordError(item.cause)

    try:
        yield messages()
    except (RecordError, SettingsError, UnreadableError) as error:
        kind = SettingsError if isinstance(error, SettingsError) else RecordError
        raise kind(located(recording.label, getattr(error, "line", line), str(error))) from None
