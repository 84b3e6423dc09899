"""A partition's state store. Every value goes to the changelog as a Kafka record.

Quix skips changes whose input was not committed, yet applies them in a later recovery, before the changes
that replaced them. So all that is stored must follow from the input topic alone, and not from a clock or from
how the input was cut into commits.
"""

from collections.abc import Callable
from typing import Protocol

import zstandard

from streamseg import Model, StateError
from streamseg.interface import STATE_FORMAT
from streamseg_connectors.service.checkpoint import compressed
from streamseg_connectors.session.profile import digest_of

FORMAT = 4
# Half of what a broker takes by default.
MAX_VALUE_BYTES = 512 << 10


class Transaction(Protocol):
    """Quix's transaction."""

    def get_bytes(self, key: bytes, prefix: bytes) -> bytes | None: ...
    def set_bytes(self, key: bytes, value: bytes, prefix: bytes) -> None: ...
    def delete(self, key: bytes, prefix: bytes) -> object: ...


class StateStore:
    """`transaction` returns the open transaction, which changes with each commit."""

    def __init__(self, transaction: Callable[[], Transaction]) -> None:
        self._transaction = transaction
        self._models: dict[str, Model] = {}
        formats = [int(each) for each in (self.get("formats") or b"0 0").split()]
        if formats[0] > FORMAT or formats[1] > STATE_FORMAT:
            raise StateError("this group's state was written by a newer release; upgrade streamseg")
        self._is_stamped = formats == [FORMAT, STATE_FORMAT]

    def get(self, key: str) -> bytes | None:
        return self._transaction().get_bytes(key.encode(), b"")

    def put(self, key: str, value: bytes) -> None:
        if not self._is_stamped:
            self._is_stamped = True
            self.put("formats", f"{FORMAT} {STATE_FORMAT}".encode())
        self._transaction().set_bytes(key.encode(), value, b"")

    def drop(self, key: str) -> None:
        self._transaction().delete(key.encode(), b"")

    def get_large(self, key: str) -> bytes | None:
        if not (parts := self._parts(key)):
            return None
        try:
            return zstandard.decompress(b"".join(parts))
        except (zstandard.ZstdError, MemoryError) as error:
            raise StateError("its state in the changelog is damaged") from error

    def put_large(self, key: str, value: bytes) -> None:
        """Compressed, and in as many parts as it takes."""
        self.drop_large(key)
        packed = compressed(value)
        for part, start in enumerate(range(0, len(packed), MAX_VALUE_BYTES)):
            self.put(f"{part}/{key}", packed[start : start + MAX_VALUE_BYTES])

    def drop_large(self, key: str) -> None:
        for part in range(len(self._parts(key))):
            self.drop(f"{part}/{key}")

    def put_model(self, model: Model) -> None:
        """Store the model, so that a replay does not depend on the files of the next owner."""
        self._models[digest := digest_of(model)] = model
        if self.get(f"0/model/{digest}") is None:
            self.put_large(f"model/{digest}", model.to_bytes())

    def model(self, digest: str) -> Model:
        if digest not in self._models:
            self._models[digest] = Model.from_bytes(self.get_large(f"model/{digest}") or b"")
        return self._models[digest]

    def _parts(self, key: str) -> list[bytes]:
        parts: list[bytes] = []
        while part := self.get(f"{len(parts)}/{key}"):
            parts.append(part)
        return parts
