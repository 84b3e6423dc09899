"""Tells new results from those that are delivered again."""

from collections import OrderedDict
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from streamseg_connectors.intake.feeds.steps import Identity

REMEMBERED = 2_048

_NO_TRAIL, _SESSION_START = 0, 1


def digest_of(identity: Identity) -> int:
    """Short enough to be exact in any JSON reader. Saved states hold these, so it must not change."""
    return int.from_bytes(blake2b(ascii(identity).encode(), digest_size=6).digest())


class Memory:
    """What has been seen before is a repeat, even in a later session: a redelivery can span a reconnection.

    The exception is a session that retraces an earlier one from its start, as when the same audio is played
    again. To notice that, each result is kept with its trail, a digest of all before it in its session.
    So is a second take: after an end, the results of the ended recording again from its very first.
    """

    def __init__(self) -> None:
        self._trails: OrderedDict[int, int] = OrderedDict()
        self._trail = _NO_TRAIL
        self._session: int | None = None
        self._in_earlier_session = False
        self._first: int | None = None
        self.has_ended = False

    def begin(self, session: Identity) -> bool:
        """Whether the session is new."""
        digest = digest_of(session)
        if is_new := digest not in self._trails:
            self._remember(digest, _NO_TRAIL)
            self._session, self._trail = digest, _SESSION_START
        self._in_earlier_session = digest != self._session
        return is_new

    def admit(self, identity: Identity) -> bool:
        """Whether this is new. From now on it is not."""
        digest = digest_of(identity)
        if self.has_ended and digest == self._first:
            self._trails.clear()
        if digest in self._trails and not self._retraces(digest):
            return False
        if self.has_ended or self._first is None:
            self._first, self.has_ended = digest, False
        self._remember(digest, self._trail)
        if self._trail != _NO_TRAIL:
            self._trail = digest_of((self._trail, digest))
        return True

    def saved(self) -> dict[str, Any]:
        return {
            "digests": list(self._trails),
            "trails": list(self._trails.values()),
            "trail": self._trail,
            "session": self._session,
            "in_earlier_session": self._in_earlier_session,
            "first": self._first,
            "has_ended": self.has_ended,
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._trails = OrderedDict(zip(saved["digests"], saved["trails"], strict=True))
        self._trail, self._session = saved["trail"], saved["session"]
        self._in_earlier_session = saved["in_earlier_session"]
        self._first, self.has_ended = saved.get("first"), saved.get("has_ended", False)

    def _retraces(self, digest: int) -> bool:
        return self._trails[digest] == self._trail != _NO_TRAIL and not self._in_earlier_session

    def _remember(self, digest: int, trail: int) -> None:
        self._trails[digest] = trail
        self._trails.move_to_end(digest)
        if len(self._trails) > REMEMBERED:
            self._trails.popitem(last=False)
