"""The retained message on a service's status topic."""

import json
from contextlib import suppress
from typing import NamedTuple, Self

from streamseg_connectors.session.encoding import compact

COMPILING_NOTICE = (
    "the service is compiling its engine, which can take a minute on a first start; "
    "it keeps what is sent, and the events follow"
)


class Status(NamedTuple):
    """A service that is compiling is online: it journals messages, and uses them afterwards."""

    is_online: bool
    is_compiling: bool = False

    @classmethod
    def of(cls, payload: bytes) -> Self:
        """What is no status counts as offline.

        >>> Status.of(b'{"v":1,"status":"online","compiling":true}'), Status.of(b"[]").is_online
        (Status(is_online=True, is_compiling=True), False)
        """
        with suppress(ValueError, LookupError, TypeError, RecursionError):
            wire = json.loads(payload)
            return cls(wire["status"] == "online", wire.get("compiling") is True)
        return cls(False)

    @property
    def payload(self) -> str:
        wire = {"v": 1, "status": "online" if self.is_online else "offline"}
        return compact(wire | ({"compiling": True} if self.is_compiling else {}))


OFFLINE = Status(is_online=False).payload
