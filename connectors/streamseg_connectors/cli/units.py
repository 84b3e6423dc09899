"""Durations, sizes, speeds, addresses and models, as people type them."""

import math
import re
from argparse import ArgumentTypeError
from collections.abc import Mapping
from pathlib import Path

WEB_PORT = "8765"
EXPORTS = ("vtt", "youtube", "podcast", "ffmpeg", "markdown", "csv", "audacity", "elan", "clips", "frames")
_EXPORT_SPELLINGS = {"webvtt": "vtt", "md": "markdown", "eaf": "elan", "ffmetadata": "ffmpeg"}
_AMOUNT = re.compile(r"(\d{1,15}(?:\.\d{1,9})?) ?([a-z]*)")
_SECONDS = {
    word: seconds
    for words, seconds in [
        ("ms", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hour hours", 3_600),
        ("d day days", 86_400),
        ("week weeks", 604_800),
    ]
    for word in words.split()
}
_BYTES = {"b": 1} | {
    prefix + ending: 1024**power for power, prefix in enumerate("kmgt", 1) for ending in ("", "b", "ib")
}


def duration(text: str) -> float:
    """
    >>> duration("90s"), duration("1.5 Hours"), duration("0")
    (90.0, 5400.0, 0.0)
    """
    return 0.0 if text.strip() == "0" else _amount(text, _SECONDS, "a time such as 90s, 10m, 12h or 30d")


def idle_timeout(text: str) -> float:
    if text.strip().lower() == "never":
        return 1e12
    if not (seconds := duration(text)):
        raise ArgumentTypeError("expected a time above 0, or never")
    return seconds


def size(text: str) -> int:
    """
    >>> size("512B"), size("1.5 kB"), size("2GiB")
    (512, 1536, 2147483648)
    """
    return count(str(int(_amount(text, _BYTES, "a size such as 500KB, 64MB or 10GB"))))


def count(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,17}", text.strip()):
        raise ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def speed(text: str) -> float:
    """
    >>> speed("10x"), speed("max"), speed("0")
    (10.0, inf, inf)
    """
    if text.strip().lower() in ("max", "inf"):
        return math.inf
    return _amount(text, {"": 1, "x": 1}, "a factor such as 1 or 20, or max") or math.inf


def address(text: str) -> tuple[str, int]:
    """
    >>> address("9464"), address("0.0.0.0:9464")
    (('127.0.0.1', 9464), ('0.0.0.0', 9464))
    """
    host, _, port = text.strip().rpartition(":")
    if not (port.isdecimal() and 0 < int(port) < 65_536):
        raise ArgumentTypeError(f"expected PORT or HOST:PORT, not {text!r}")
    return host or "127.0.0.1", int(port)


def web_address(text: str) -> tuple[str, int] | None:
    """As `address`, and port 0 is any free one. A file of settings may say true or false."""
    host, _, port = {"true": WEB_PORT}.get(text := text.strip().lower(), text).rpartition(":")
    if text == "false":
        return None
    return (host or "127.0.0.1", 0) if port == "0" else address(f"{host}:{port}".lstrip(":"))


def exports(text: str) -> list[str]:
    """
    >>> exports("WebVTT, md")
    ['vtt', 'markdown']
    """
    names = [_EXPORT_SPELLINGS.get(name, name) for name in text.lower().replace(",", " ").split()]
    if not names or not set(names) <= set(EXPORTS):
        raise ArgumentTypeError(f"expected some of {', '.join(EXPORTS)}, not {text!r}")
    return names


def model_path(text: str) -> Path | None:
    """
    >>> model_path("None"), model_path("./none").name
    (None, 'none')
    """
    if not text.strip() or "\0" in text:
        raise ArgumentTypeError("expected a model's file, or none")
    return None if text.strip().lower() == "none" else Path(text)


def _amount(text: str, units: Mapping[str, float], expected: str) -> float:
    match = _AMOUNT.fullmatch(text.strip().lower())
    if not match or match[2] not in units:
        raise ArgumentTypeError(f"expected {expected}, not {text!r}")
    return float(match[1]) * units[match[2]]
