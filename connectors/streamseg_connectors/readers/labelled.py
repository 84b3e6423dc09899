"""Recordings with reference boundaries: each has a NAME.ref.json beside it."""

import json
from pathlib import Path
from reprlib import repr as short_repr

from streamseg.errors import RecordError, StreamsegError
from streamseg.evaluation.report import Labelled
from streamseg.records import Frame, Utterance, as_record
from streamseg_connectors.intake.controls import is_control
from streamseg_connectors.intake.feeds import Feeds
from streamseg_connectors.readers import Entry, Problem, UnreadableError, find_recordings, read_recording
from streamseg_connectors.readers.entries import located
from streamseg_connectors.readers.json_messages import why_invalid
from streamseg_connectors.readers.reading import NO_HINTS, Hints

MAX_REFERENCE_BYTES = 10_000_000


def read_labelled(
    folder: Path, kind: str = "auto", level: str | None = None, hints: Hints = NO_HINTS
) -> tuple[list[Labelled], list[str]]:
    """The labelled recordings under a folder, and a message for each file that could not be used."""
    found = find_recordings([str(folder)])
    recordings, errors = [], list(found.errors)
    for recording in found.recordings:
        path = recording.path or folder
        try:
            records = _read_records(path, kind, hints)
            utterances = [record for record in records if isinstance(record, Utterance)]
            frames = [record for record in records if isinstance(record, Frame)]
            boundaries, labels = read_reference(path.with_suffix(".ref.json"), len(records), level)
            recordings.append(Labelled(recording.name, utterances, boundaries, frames, labels))
        except UnreadableError as error:
            errors.append(located(path, error.line, str(error)))
        except StreamsegError as error:
            errors.append(str(error))
        except OSError as error:
            errors.append(f"{error.filename}: {error.strerror}")
    return recordings, errors


def _read_records(path: Path, kind: str, hints: Hints) -> list[Utterance | Frame]:
    records: list[Utterance | Frame] = []
    feeds = Feeds(lambda _: None)
    with path.open("rb") as file:
        for item in read_recording(file, path.suffix, kind, hints):
            if isinstance(item, Problem):
                raise UnreadableError(item.cause, item.line)
            try:
                if isinstance(item, Entry) and not is_control(item.message):
                    heard = feeds.decode(item.message)
                    records += [as_record(item.message, kind)] if heard is None else heard
            except RecordError as error:
                raise UnreadableError(str(error), item.line) from None
    return records + feeds.flush()


def read_reference(path: Path, records: int, level: str | None) -> tuple[list[int], list[object]]:
    with path.open("rb") as file:
        content = file.read(MAX_REFERENCE_BYTES)
    example = '"boundaries": [12, 40]'
    example = f'"{level}": {{{example}}}' if level else example
    expected = f'expected JSON such as {{"n": {records}, {example}}}'
    try:
        reference = json.loads(content)
        count, chosen = reference.get("n", records), reference[level] if level else reference
        boundaries, labels = list(chosen["boundaries"]), chosen.get("labels")
    except json.JSONDecodeError as error:
        raise StreamsegError(located(path, error.lineno, f"{why_invalid(error)}; {expected}")) from None
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        raise StreamsegError(f"{path}: {expected}") from None
    if count != records:
        raise StreamsegError(f'{path}: "n" is {short_repr(count)}, but the recording has {records} records')
    for index in boundaries:
        if not (type(index) in (int, float) and 0 < index < records and index == int(index)):
            raise StreamsegError(
                f'{path}: "boundaries" must be indices of records, from 1 to {records - 1}, '
                f"not {short_repr(index)}"
            )
    return sorted(set(map(int, boundaries))), labels if isinstance(labels, list) else []
