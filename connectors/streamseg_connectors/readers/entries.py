"""What a reader hands back. Lines count from 1; a binary file has only line 0."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from streamseg.errors import StreamsegError


# Not frozen, which would triple the time to make one.
@dataclass(slots=True)
class Entry:
    """An utterance, a frame or a control, not yet validated, and the line where it begins.

    The first frame with a time has the `origin`: the seconds that were taken off the file's own times.
    """

    line: int
    message: Mapping[str, Any]
    origin: float = field(default=0.0, repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Problem:
    """One bad record: what is wrong and what to do. Reading can go on after it."""

    line: int
    cause: str


@dataclass(frozen=True, slots=True)
class Notice:
    """Something to say on standard error, such as which columns are used."""

    line: int
    message: str


Item: TypeAlias = Entry | Problem | Notice


class UnreadableError(StreamsegError):
    """The rest of the file is unusable. The message leaves the file's name to the caller."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class NoChannelsError(UnreadableError):
    """A sound table, of something other than motion."""


def located(file: object, line: int | None, message: str) -> str:
    return f"{file}:{line}: {message}" if line else f"{file}: {message}"


def utterance(
    line: int,
    text: str,
    speaker: str | None = None,
    start: float | None = None,
    end: float | None = None,
    time_unit: str | None = None,
    ref: str | None = None,
) -> Entry:
    """An entry that leaves out the fields whose value is unknown."""
    # Fingerprints of inputs, which are stored, depend on the order of the keys.
    fields: dict[str, Any] = {"text": text}
    if speaker is not None:
        fields["speaker"] = speaker
    if ref is not None:
        fields["ref"] = ref
    if start is not None:
        fields["start"] = start
    if end is not None:
        fields["end"] = end
    if time_unit is not None:
        fields["time_unit"] = time_unit
    return Entry(line, fields)
