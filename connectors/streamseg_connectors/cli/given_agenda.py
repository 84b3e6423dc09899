"""`--agenda FILE`, for `run`, `demo` and `replay`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from streamseg_connectors.intake.agendas import NOT_FOR_MOTION
from streamseg_connectors.readers.agenda_file import read_agenda
from streamseg_connectors.writers.terminal import tell


class GivenAgenda:
    """Says at once how the file was understood, so that a misreading shows before the meeting does."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        reading = read_agenda(path, encoding)
        tell(f"{path}: {reading.summary()}")
        self.agenda, self._path, self._has_warned = reading.agenda, path.resolve(), False

    def is_at(self, path: Path | None) -> bool:
        return path is not None and path.resolve() == self._path

    def warn_if_motion(self, message: Mapping[str, Any]) -> None:
        if not self._has_warned and "values" in message:
            self._has_warned = True
            tell(NOT_FOR_MOTION)
