"""TOML files of settings, and of a service's options: their keys and values, checked."""

import argparse
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from streamseg import Settings, SettingsError
from streamseg_connectors.cli.service_options import OPTIONS
from streamseg_connectors.cli.units import duration

SETTINGS = list(vars(Settings()))
MAX_BYTES = 1_000_000
_LISTS = ("channels", "columns", "without")


def read_settings(path: Path) -> dict[str, Any]:
    with at(str(path)):
        chosen = checked(read_toml(path), SETTINGS)
        Settings().changed(chosen)
    return chosen


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SettingsError(error.strerror) from None
    if len(content) > MAX_BYTES:
        raise SettingsError(f"it is larger than the limit of {MAX_BYTES:,} bytes; is it the right file?")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        advice = 'put text in quotes, as in segment_length = "7m"'
        raise SettingsError(f"not valid TOML: {error}; {advice}") from None


def checked(table: Mapping[str, Any], known: Sequence[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name not in known:
            near = get_close_matches(name, known, 1)
            advice = f"did you mean {near[0]}?" if near else f"use {', '.join(known)}"
            if name in OPTIONS and "subscribe" in known:
                advice = "move it above the first [[route]]"
            raise SettingsError(f"{key} is not known here; {advice}")
        if name in values:
            raise SettingsError(f"{name} is given twice")
        with at(key):
            values[name] = _value(name, value)
    return values


def _value(name: str, value: Any) -> Any:
    if name in _LISTS and isinstance(value, str):
        return [each.strip() for each in value.split(",")]
    if name == "join_wait" and isinstance(value, str):
        return duration(value)
    if name not in OPTIONS:
        return value
    option = OPTIONS[name]
    value = str(value) if name == "web" and isinstance(value, bool) else value
    if isinstance(value, bool) == bool(option.metavar) or isinstance(value, list | dict):
        raise SettingsError(f"expected {option.metavar or 'true or false'}")
    return option.read(str(value)) if option.metavar else value


@contextmanager
def at(place: str) -> Iterator[None]:
    try:
        yield
    except (SettingsError, argparse.ArgumentTypeError) as error:
        raise SettingsError(f"{place}: {error}") from None
