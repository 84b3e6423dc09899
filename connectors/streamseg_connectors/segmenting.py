"""One call from Python: a path, a DataFrame or an array in, and its segments out."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from streamseg import Event, Model, Segmenter, Settings, SettingsError, segment_rows
from streamseg.interface import Table, read_batch
from streamseg_connectors.choosing import settings_with
from streamseg_connectors.files import Paths, messages_in, recordings_at
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.intake.naming import few
from streamseg_connectors.readers import Hints, Recording
from streamseg_connectors.readers.formats import SUFFIXES
from streamseg_connectors.readers.model_file import read_model

_log = logging.getLogger(__name__)


def segment(
    data: Any,
    *,
    model: Model | str | PathLike[str] | None = None,
    times: ArrayLike | None = None,
    join: bool = False,
    encoding: str | None = None,
    select: str | None = None,
    notify: Callable[[str], None] = _log.warning,
    **settings: Any,
) -> list[dict[str, Any]]:
    """The segments that `streamseg run` finds, as `segment_rows` gives them.

    Parameters
    ----------
    data
        The path of a file or a folder, or a list of paths; or one recording as `Segmenter.update_many` takes
        it: a DataFrame, an array of frame x channel or frame x marker x 3, or a list of records.
    model
        A `Model` or its path. Its settings are then the default.
    times
        Of the frames of an array.
    join, encoding, select, notify
        For files, as in `recordings_in`. `notify` is also told which of a DataFrame's columns are left out.
    settings
        Any of `Settings`, such as segment_length="5s" or rate=120.

    >>> step = np.repeat([0.0, 6.0], 120) + np.random.default_rng(0).normal(size=240)
    >>> [(row["start"], row["end"]) for row in segment(step, rate=10)]
    [(0, 120), (120, 240)]
    """
    model = read_model(Path(model)) if isinstance(model, str | PathLike) else model
    if not isinstance(model, Model | None):
        raise TypeError(f"expected a Model or its path, not {type(model).__name__}")
    chosen, hints = settings_with(model, settings), Hints(encoding, select, join)
    if paths := _paths_in(data):
        if times is not None:
            raise TypeError("times go with an array of frames; a file has its own")
        recordings = recordings_at(paths, join, notify)
        return [row for each in recordings for row in segment_rows(_run(each, chosen, model, hints, notify))]
    if hints != Hints():
        raise SettingsError("join, encoding and select are for the paths of files")
    segmenter = Segmenter(chosen, name="recording", model=model)
    batch = read_batch(_as_array(data), chosen.kind, times, is_whole=True)
    if isinstance(batch, Table) and batch.left_out:
        notify(f"left out {few(batch.left_out)}, as no motion")
    return segment_rows(segmenter.update_many(batch) + segmenter.finish())


def _paths_in(data: Any) -> Paths:
    """A list of strings is a transcript, unless one of them is a file's name."""
    if isinstance(data, str | PathLike):
        return [data]
    if isinstance(data, list | tuple) and all(isinstance(each, str | PathLike) for each in data):
        are_paths = (isinstance(each, PathLike) or _is_path(each) for each in data)
        return data if any(are_paths) else []
    return []


def _is_path(line: str) -> bool:
    has_suffix = Path(line).suffix.lower() in SUFFIXES
    if has_suffix and " " not in line:
        return True
    # A lone word that happens to name a folder here is still speech.
    return (has_suffix or os.sep in line.strip(os.sep)) and os.path.exists(line)  # noqa: PTH110 (Path's raises)


def _as_array(data: Any) -> Any:
    """Lists of numbers are an array, so that their shape is checked too."""
    if isinstance(data, list | tuple) and data and not isinstance(data[0], str | dict):
        with suppress(ValueError):
            if (array := np.asarray(data)).dtype.kind in "biuf":
                return array
    return data


def _run(
    recording: Recording, settings: Settings, model: Model | None, hints: Hints, notify: Callable[[str], None]
) -> list[Event]:
    def tell(message: str) -> None:
        notify(f"{recording.label}: {message}")

    intake = Intake(recording.name, settings, lambda remark: tell(remark.text), model=model)
    events: list[Event] = []
    with messages_in(recording, settings, hints, notify) as messages:
        for message in messages:
            events += intake.take(message)
        return events + intake.end("eof")
