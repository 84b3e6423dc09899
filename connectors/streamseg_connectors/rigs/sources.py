"""The addresses of live sources. A new kind is a module with `read(source, reception)`, and a line here."""

import os
import re
from collections.abc import Mapping
from importlib import import_module
from pathlib import PurePath
from types import ModuleType
from typing import NamedTuple
from urllib.parse import unquote

from streamseg import SettingsError, StreamsegError


class _Kind(NamedTuple):
    module: str
    place: str  # a pattern
    options: Mapping[str, str]  # a pattern for each
    usage: str


_KINDS = {
    "lsl": _Kind(
        "lsl",
        ".*",
        dict.fromkeys(("source_id", "hostname", "markers"), ".+"),
        "lsl://NAME, with any of ?source_id=ID&hostname=HOST&markers=NAME",
    ),
    "osc": _Kind("osc", r"(?:\S*:)?[0-9]{1,5}/?", {}, "osc://PORT or osc://HOST:PORT"),
    "serial": _Kind(
        "serial_port", ".*", {"baud": "[1-9][0-9]{1,7}"}, "serial://DEVICE or serial://DEVICE?baud=9600"
    ),
}
_PORT = re.compile(r"(?:/dev/(?:tty[A-Z.]|cu\.|rfcomm|serial/|pts/)[^?]+|COM\d+)(?:\?.*)?")
# These lead to the user's own terminal.
_OWN_FILES = ("/dev/std", "/dev/fd/", "/proc/")


class Source(NamedTuple):
    """`place` is a stream's name, [HOST:]PORT or a device."""

    scheme: str
    place: str
    options: Mapping[str, str]

    @property
    def name(self) -> str:
        """Of its stream of events."""
        if self.scheme == "osc":
            return f"osc-{self.place.rstrip('/').rpartition(':')[2]}"
        name = PurePath(self.place).name if self.scheme == "serial" else self.place
        return f"pts-{name}" if self.place.startswith("/dev/pts/") else name or self.scheme

    def load(self, module: str = "") -> ModuleType:
        """Its reader, unless another module of this package is named."""
        try:
            return import_module(f"{__package__}.{module or _KINDS[self.scheme].module}")
        except ModuleNotFoundError as error:
            if error.name != "pylsl":
                raise
            raise StreamsegError(
                "Lab Streaming Layer needs an extra; in streamseg's folder, run: pip install '.[lsl]'"
            ) from None
        except RuntimeError as error:  # pylsl has found no liblsl, and says how to get one.
            raise StreamsegError(" ".join(str(error).split())) from None


def source_at(argument: str) -> Source | None:
    """None for a file.

    >>> source_at("COM3?baud=9600"), source_at("lsl://My%20Glove").name, source_at("take.c3d")
    (Source(scheme='serial', place='COM3', options={'baud': '9600'}), 'My Glove', None)
    """
    scheme, has_scheme, rest = argument.partition("://")
    if not has_scheme and _is_port(argument):
        scheme, rest = "serial", argument
    elif not (has_scheme and scheme.lower() in _KINDS):
        return None
    kind, (place, _, query) = _KINDS[scheme.lower()], rest.partition("?")
    pairs = (each.partition("=") for each in query.split("&") if each)
    options = {key.lower(): unquote(value) for key, _, value in pairs}
    are_known = all(key in kind.options and re.fullmatch(kind.options[key], options[key]) for key in options)
    if not (are_known and re.fullmatch(kind.place, place)):
        raise SettingsError(f"cannot read {argument!r}; write {kind.usage}")
    return Source(scheme.lower(), unquote(place), options)


def _is_port(path: str) -> bool:
    if path.startswith(_OWN_FILES) or os.path.isfile(path):  # noqa: PTH113 (Path raises for a long name)
        return False
    return bool(
        _PORT.fullmatch(path) or (path.startswith("/dev/") and _PORT.fullmatch(os.path.realpath(path)))
    )
