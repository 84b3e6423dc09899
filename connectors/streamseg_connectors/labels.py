"""The labels of takes, for `streamseg.fit(..., labels=)`, as `streamseg fit --labelled` reads them."""

import logging
from collections.abc import Callable
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from streamseg import Frame, RecordError, Settings
from streamseg_connectors.files import recordings_at, records_of
from streamseg_connectors.readers import Hints
from streamseg_connectors.readers.label_files.marks import Span
from streamseg_connectors.readers.label_files.takes import OF_TALK, Take, TakeLabels

__all__ = ["Span", "labels_for", "labels_in"]

_log = logging.getLogger(__name__)


def labels_for(
    *takes: str | PathLike[str],
    settings: Settings | None = None,
    tier: str | None = None,
    folder: str | PathLike[str] | None = None,
    encoding: str | None = None,
    select: str | None = None,
    join: bool = False,
    notify: Callable[[str], None] = _log.warning,
) -> dict[str, list[Span]]:
    """By recording's name, from the label files beside these takes or folders of takes, or in `folder`.

    A name is its file's stem, and NAME#2 for a file's second recording. `settings` give the `rate` of takes
    with no times. `notify` is told of what teaches nothing. Bad input raises `RecordError` with the path.
    """
    labels = TakeLabels(notify, tier, None if folder is None else Path(folder), encoding)
    settings, hints = settings or Settings(), Hints(encoding, select, join)
    for recording in recordings_at(takes, join, notify):
        read = records_of(recording, settings, hints, notify=lambda _: None)
        for number, records in enumerate(read, 1):
            if not (frames := [each for each in records if isinstance(each, Frame)]):
                raise RecordError(f"{recording.label}: {OF_TALK}")
            name = recording.name + f"#{number}" * (number > 1)
            labels.find(recording, number, name, Take.of(frames, settings, recording.path))
    return labels.result()


def labels_in(
    path: str | PathLike[str],
    times: ArrayLike,
    *,
    tier: str | None = None,
    encoding: str | None = None,
    notify: Callable[[str], None] = _log.warning,
) -> list[Span]:
    """From one .ref.json, .eaf or Audacity file, for frames at these times, in seconds."""
    labels = TakeLabels(notify, tier, encoding=encoding)
    labels.add("", [Path(path)], Take(np.asarray(times, np.float64).ravel()))
    return labels.result().get("", [])
