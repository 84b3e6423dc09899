"""A file's records, for `Segmenter.update_many`, as `streamseg run` reads them."""

import logging
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path

from streamseg import Frame, RecordError, Utterance
from streamseg.records import as_record
from streamseg_connectors.intake.controls import ends_recording, is_control
from streamseg_connectors.intake.feeds import Feeds
from streamseg_connectors.readers import Entry, Hints, Notice, UnreadableError, read_recording
from streamseg_connectors.readers.entries import located

__all__ = ["recordings_in"]

_log = logging.getLogger(__name__)


def recordings_in(
    path: str | PathLike[str],
    *,
    kind: str = "auto",
    encoding: str | None = None,
    select: str | None = None,
    notify: Callable[[str], None] = _log.warning,
) -> Iterator[list[Utterance | Frame]]:
    """Each recording of a file in any format. Most files hold one; an episode or an `end` begins another.

    `notify` is told which channels are used, and a recogniser's errors; by default they are logged. Bad
    input raises `RecordError` with the path and the line. Other controls are ignored.
    """
    records: list[Utterance | Frame] = []
    feeds, line = Feeds(notify), 0
    try:
        with Path(path).open("rb") as file:
            for item in read_recording(file, Path(path).suffix, kind, Hints(encoding, select)):
                line = item.line
                if isinstance(item, Notice):
                    notify(item.message)
                elif not isinstance(item, Entry):
                    raise RecordError(item.cause)
                elif not is_control(item.message):
                    decoded = feeds.decode(item.message)
                    records += [as_record(item.message, kind)] if decoded is None else decoded
                elif ends_recording(item.message) and (whole := records + feeds.flush()):
                    yield whole
                    records, feeds = [], Feeds(notify)
    except (RecordError, UnreadableError) as error:
        raise RecordError(located(path, getattr(error, "line", line), str(error))) from None
    if records := records + feeds.flush():
        yield records
