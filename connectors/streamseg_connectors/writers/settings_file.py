"""Tuned settings to their TOML file. It replaces only an earlier one of its kind."""

import json
from collections.abc import Mapping
from pathlib import Path

from streamseg import SettingsError, StreamsegError
from streamseg_connectors.writers.replacing import obstacle_to_replacing, write_text

_FIRST_LINE = "# Written by streamseg tune."


def check_target(path: Path) -> None:
    """Call this before the work whose outcome goes to `path`. A bad path is bad usage."""
    if obstacle := obstacle_to_replacing(path) or _other_content(path):
        raise SettingsError(f"cannot write the settings to {path}: {obstacle}")


def settings_lines(settings: Mapping[str, object]) -> list[str]:
    """These values are spelled in TOML as in JSON.

    >>> settings_lines({"segment_length": "7m", "without": ("cues",), "absolute": True})
    ['segment_length = "7m"', 'without = ["cues"]', 'absolute = true']
    """
    return [f"{name} = {json.dumps(value, ensure_ascii=False)}" for name, value in settings.items()]


def write_settings(path: Path, settings: Mapping[str, object]) -> None:
    try:
        write_text(path, "\n".join([_FIRST_LINE, *settings_lines(settings), ""]))
    except OSError as error:
        raise StreamsegError(f"cannot write the settings to {path}: {error.strerror}") from None


def _other_content(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            is_ours = file.read(len(_FIRST_LINE)) in (b"", _FIRST_LINE.encode())
    except FileNotFoundError:
        return None
    except OSError as error:
        return error.strerror
    return None if is_ours else "it exists and is not from `tune`; give --out another name, or delete it"
