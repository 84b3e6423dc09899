"""Which stream a message is for, and which of the operator's routes gives its settings."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import NamedTuple

from paho.mqtt.client import topic_matches_sub

from streamseg_connectors.mqtt.topics import INVALID_NAME, Pattern, Topics, safe_name, subscriptions
from streamseg_connectors.session.profile import Profile


class Route(NamedTuple):
    pattern: Pattern
    profile: Profile


class Router:
    """The last route is streamseg's own topic, for any name."""

    def __init__(self, topics: Topics, routes: Sequence[Route]) -> None:
        self.topics, self._routes = topics, routes
        self.filters = subscriptions([route.pattern for route in routes])
        self.find = lru_cache(maxsize=4_096)(self._find)
        self.profile_of = lru_cache(maxsize=65_536)(self._profile_of)

    def _find(self, topic: str) -> tuple[str, Profile | None, str | None, str | None]:
        """The stream, its profile if the topic is ours at all, any cause to refuse it, and any sensor."""
        if self.topics.is_output(topic):
            return "", None, None, None
        for pattern, profile in self._routes:
            if (name := pattern.stream_of(topic)) is not None:
                fault = None if safe_name(name) == name else INVALID_NAME
                return safe_name(name), profile, fault, pattern.sensor_of(topic)
        if not any(topic_matches_sub(each, topic) for each in self.filters):
            cause = "the broker had kept this message for a route that is gone"
            return safe_name(topic.replace("/", ".")), self._routes[-1].profile, cause, None
        return "", None, None, None

    def _profile_of(self, name: str, topic: str | None) -> Profile:
        """With no topic, or one that no route knows, the message counts as sent to streamseg's own."""
        own = self._routes[-1].pattern.text
        by_topic = [each for each in self._routes if topic and each.pattern.stream_of(topic) is not None]
        on_own = (each for each in self._routes if each.pattern.text == own)
        return (by_topic or [each for each in on_own if fnmatchcase(name, each.pattern.streams)])[0].profile
