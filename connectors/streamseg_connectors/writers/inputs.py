"""Fingerprints of what a run has read, which tell whether it could make an earlier output again."""

import hashlib
import marshal
import secrets
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


class Fingerprint(NamedTuple):
    """Of an input's first `records` records. Its name and the settings play no part."""

    records: int
    sha256: str


class Inputs:
    """An input that has grown still holds the earlier one, so it is also fingerprinted at `lengths`.

    >>> short, long = Inputs(), Inputs()
    >>> long.lengths.add(1)
    >>> short.add({"text": "One."}), long.add({"text": "One."}), long.add({"text": "Two."})
    (None, None, None)
    >>> long.include(short.all()), short.include(long.all())
    (True, False)
    """

    def __init__(self) -> None:
        self.lengths: set[int] = set()
        self._finished: list[Fingerprint] = []
        self._passed: set[Fingerprint] = set()
        self._records, self._hash = 0, hashlib.sha256()

    def begin(self) -> None:
        """The next file, pipe or recorded stream."""
        self._finished += self.latest()
        self._passed.update(self.latest())
        self._records, self._hash = 0, hashlib.sha256()

    def add(self, record: Mapping[str, Any]) -> None:
        try:
            # Far faster than JSON for floats, and version 2 writes equal values as equal bytes.
            self._hash.update(marshal.dumps(dict(record), 2))
        except ValueError:
            self._hash.update(secrets.token_bytes())  # Then it matches no other input.
        self._records += 1
        if self._records in self.lengths:
            self._passed.update(self.latest())

    def latest(self) -> list[Fingerprint]:
        """Of the input under way, as far as it has been read, if it has any record."""
        return [Fingerprint(self._records, self._hash.hexdigest())] if self._records else []

    def all(self) -> list[Fingerprint]:
        return self._finished + self.latest()

    def include(self, others: Iterable[Fingerprint]) -> bool:
        return all(each in self._passed or each in self.latest() for each in others)
