"""Recordings with reference boundaries: each transcript has a NAME.ref.json beside it."""

import json
from pathlib import Path

from streamseg.errors import RecordError, StreamsegError
from streamseg.evaluation.report import Labelled
from streamseg.records import Utterance, as_utterance
from streamseg_connectors.intake.intake import is_control
from streamseg_connectors.readers import Problem, UnreadableError, find_recordings, read_recording
from streamseg_connectors.readers.entries import located

MAX_REFERENCE_BYTES = 10_000_000


def read_labelled(folder: Path) -> tuple[list[Labelled], list[str]]:
    """The labelled recordings under a folder, and a message for each file that could not be used."""
    found = find_recordings([str(folder)])
    recordings, errors = [], list(found.errors)
    for recording in found.recordings:
        path = recording.path or folder
        try:
            utterances = _read_utterances(path)
            boundaries = _read_boundaries(path.with_suffix(".ref.json"), len(utterances))
            recordings.append(Labelled(recording.name, utterances, boundaries))
        except UnreadableError as error:
            errors.append(located(path, error.line, str(error)))
        except StreamsegError as error:
            errors.append(str(error))
        except OSError as error:
            errors.append(f"{error.filename}: {error.strerror}")
    return recordings, errors


def _read_utterances(path: Path) -> list[Utterance]:
    utterances = []
    with path.open("rb") as file:
        for item in read_recording(file, path.suffix):
            if isinstance(item, Problem):
                raise UnreadableError(item.cause, item.line)
            try:
                if not is_control(item.message):
                    utterances.append(as_utterance(item.message))
            except RecordError as error:
                raise UnreadableError(str(error), item.line) from None
    return utterances


def _read_boundaries(path: Path, records: int) -> list[int]:
    with path.open("rb") as file:
        content = file.read(MAX_REFERENCE_BYTES)
    try:
        reference = json.loads(content)
        count, boundaries = reference.get("n", records), list(reference["boundaries"])
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        raise StreamsegError(
            f'{path}: expected JSON such as {{"n": {records}, "boundaries": [12, 40]}}'
        ) from None
    if count != records:
        raise StreamsegError(f'{path}: "n" is {count}, but the transcript has {records} records')
    if not all(type(index) is int and 0 < index < records for index in boundaries):
        raise StreamsegError(f'{path}: "boundaries" must be indices of records, from 1 to {records - 1}')
    return sorted(set(boundaries))
