"""The topics that the service subscribes to, the stream that each names, and its output topics."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import combinations, zip_longest
from reprlib import repr as short_repr

from paho.mqtt.client import topic_matches_sub

from streamseg import SettingsError

STREAM, SENSOR = "{stream}", "{sensor}"
MAX_NAME = 256
INVALID_NAME = f"a stream's name must have from 1 to {MAX_NAME} characters, and no control characters"
# Brokers drop a client that publishes to a topic with a wildcard, a control character or a non-character.
_NON_CHARACTERS = "".join(chr(plane << 16 | last) for plane in range(17) for last in (0xFFFE, 0xFFFF))
_FORBIDDEN = re.compile(f"[+#/\\x00-\\x1f\\x7f-\\x9f\\ud800-\\udfff\\ufdd0-\\ufdef{_NON_CHARACTERS}]")


def safe_name(name: str) -> str:
    """The nearest name that can be one level of a topic.

    >>> safe_name("week 1/c++ #2")
    'week 1_c__ _2'
    """
    return _FORBIDDEN.sub("_", name[:MAX_NAME]) or "_"


@dataclass(frozen=True)
class Topics:
    prefix: str = "streamseg"

    def __post_init__(self) -> None:
        levels = self.prefix.split("/")
        if any(safe_name(level) != level or STREAM in level for level in levels) or self.prefix.startswith(
            "$"
        ):
            raise SettingsError(
                f"the prefix must be a topic with no wildcards, not {short_repr(self.prefix)}"
            )

    @property
    def status(self) -> str:
        return f"{self.prefix}/status"

    def of(self, stream: str, channel: str) -> str:
        return f"{self.prefix}/{stream}/{channel}"

    def is_output(self, topic: str) -> bool:
        return topic == self.status or (
            topic.startswith(f"{self.prefix}/")
            and topic.endswith(("/events", "/state", "/errors", "/summaries"))
        )


@dataclass(frozen=True)
class Pattern:
    """A topic filter. The level {stream} names the stream; without it the whole topic does.

    Topics that differ only in the level {sensor} are one stream.

    >>> Pattern("lab/{stream}/raw").stream_of("lab/left/raw"), Pattern("lab/#").stream_of("lab/left/raw")
    ('left', 'lab.left.raw')
    """

    text: str
    streams: str = "*"

    def __post_init__(self) -> None:
        *levels, last = self.filter.split("/")
        plain = [level for level in (*levels, last.replace("#", "+", 1)) if level not in ("", "+")]
        if (
            not self.text
            or max(self.text.count(STREAM), self.text.count(SENSOR)) > 1
            or any(safe_name(level) != level or "{" in level for level in plain)
        ):
            raise SettingsError(
                f"cannot subscribe to {short_repr(self.text)}; "
                f"+, one {STREAM} and one {SENSOR} must be whole levels, and # the last"
            )
        if self.text.startswith("$share/"):
            raise SettingsError("a shared subscription would deal one stream's messages to several services")

    @property
    def filter(self) -> str:
        return self.text.replace(STREAM, "+").replace(SENSOR, "+")

    def stream_of(self, topic: str) -> str | None:
        if not topic_matches_sub(self.filter, topic):
            return None
        levels, given = self.text.split("/"), topic.split("/")
        rest = (each for each, level in zip_longest(given, levels[: len(given)]) if level != SENSOR)
        name = given[levels.index(STREAM)] if STREAM in levels else ".".join(rest)
        return name if fnmatchcase(name, self.streams) else None

    def sensor_of(self, topic: str) -> str | None:
        """Of a topic that it matches."""
        levels = self.text.split("/")
        return safe_name(topic.split("/")[levels.index(SENSOR)]) if SENSOR in levels else None


def subscriptions(patterns: Sequence[Pattern]) -> list[str]:
    """Filters that bring each message once. A broker may send a copy for every filter that matches.

    >>> subscriptions([Pattern("lab/{stream}/raw"), Pattern("lab/#"), Pattern("hall/+")])
    ['lab/#', 'hall/+']
    """
    filters = list(dict.fromkeys(pattern.filter for pattern in patterns))
    widest = [
        each for each in filters if not any(other != each and _covers(other, each) for other in filters)
    ]
    for one, other in combinations(widest, 2):
        if _overlap(one, other):
            raise SettingsError(f"{one} and {other} share some topics, which could arrive twice; narrow one")
    return widest


def _covers(wide: str, narrow: str) -> bool:
    for level, other in zip_longest(wide.split("/"), narrow.split("/")):
        if level == "#":
            return True
        if other in (None, "#") or level not in (other, "+"):
            return False
    return True


def _overlap(one: str, other: str) -> bool:
    for levels in zip_longest(one.split("/"), other.split("/")):
        if "#" in levels:
            return True
        if None in levels or not (levels[0] == levels[1] or "+" in levels):
            return False
    return True
