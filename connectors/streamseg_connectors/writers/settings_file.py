"""Tuned settings to their TOML file. A file of any other kind is refused."""

import json
from collections.abc import Mapping
from pathlib import Path

from streamseg import SettingsError, StreamsegError
from streamseg_connectors.writers.outputs import Outputs
from streamseg_connectors.writers.replacing import encoded, obstacle_to_replacing

_FIRST_LINE = "# Written by streamseg tune."


def check_target(path: Path, outputs: Outputs) -> None:
    """Call this before the work whose outcome goes to `path`. A bad path is bad usage."""
    if obstacle := obstacle_to_replacing(path) or _other_content(path, outputs):
        raise SettingsError(f"cannot write the settings to {path}: {obstacle}")


def settings_lines(settings: Mapping[str, object]) -> list[str]:
    """These values are spelled in TOML as in JSON.

    >>> settings_lines({"segment_length": "7m", "without": ("cues",), "absolute": True})
    ['segment_length = "7m"', 'without = ["cues"]', 'absolute = true']
    """
    return [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]


def write_settings(path: Path, settings: Mapping[str, object], outputs: Outputs) -> None:
    try:
        outputs.write(path, encoded("\n".join([_FIRST_LINE, *settings_lines(settings), ""])))
    except OSError as error:
        raise StreamsegError(f"cannot write the settings to {path}: {error.strerror}") from None


def _other_content(path: Path, outputs: Outputs) -> str | None:
    try:
        is_foreign = outputs.is_foreign(path, _is_tuned)
    except OSError as error:
        return error.strerror
    return "it exists and is not from `tune`; give --out another name, or delete it" if is_foreign else None


def _is_tuned(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_FIRST_LINE)) == _FIRST_LINE.encode()
