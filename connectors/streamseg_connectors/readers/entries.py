"""What a reader hands back. Lines count from 1; a binary file has only line 0."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from streamseg.errors import StreamsegError


@dataclass(frozen=True, slots=True)
class Entry:
    """An utterance, a frame or a control, not yet validated, and the line where it begins."""

    line: int
    message: Mapping[str, Any]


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


def located(file: object, line: int | None, message: str) -> str:
    return f"{file}:{line}: {message}" if line else f"{file}: {message}"


def utterance(line: int, text: str, **fields: object) -> Entry:
    """An entry that leaves out the fields whose value is unknown."""
    known = {name: value for name, value in fields.items() if value is not None}
    return Entry(line, {"text": text, **known})
