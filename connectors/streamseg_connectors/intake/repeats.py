"""Remembers records by their `seq` and content, and reports gaps and restarted senders."""

import marshal
from array import array
from base64 import b64decode, b64encode
from bisect import bisect_left
from collections import deque
from collections.abc import Callable, Mapping
from hashlib import blake2b
from operator import attrgetter
from reprlib import repr as short_repr
from typing import Any

import numpy as np
from msgspec import Struct

from streamseg import Frame, RecordError, Utterance
from streamseg.records import is_missing
from streamseg_connectors.intake.remarks import Remark

# At least so many. The oldest go in blocks, since all the others have to move.
REMEMBERED, _DROPPED_AT_ONCE = 2_048, 32
# A few long lists hold more records than that, and a sender may have many lists unacknowledged.
REMEMBERED_LISTS = 256
_SEQ_LIMIT = 2**63
_FIELDS_OF = {kind: attrgetter(*kind.__slots__) for kind in (Utterance, Frame)}


class Stamp(Struct, frozen=True, gc=False):
    seq: int
    digest: int


def whole_seq(seq: object) -> int | None:
    """None unless it is a whole number of 64 bits."""
    if type(seq) is not int:
        is_whole = seq.is_integer() if isinstance(seq, float) else isinstance(seq, int)
        if not is_whole or isinstance(seq, bool):
            return None
        seq = int(seq)  # type: ignore[call-overload]
    return seq if -_SEQ_LIMIT < seq < _SEQ_LIMIT else None


def stamp_of(seq: object, content: Any) -> Stamp | None:
    if (number := whole_seq(seq)) is None:
        if is_missing(seq):
            return None
        raise RecordError(f'"seq" must be a whole number that counts up by one, not {short_repr(seq)}')
    fields = [*fields_of(content)] if (fields_of := _FIELDS_OF.get(type(content))) else content
    try:
        # Five times faster than a repr. From version 3 on, equal values need not give equal bytes.
        return Stamp(number, _digest(marshal.dumps(fields, 2)))
    except ValueError:
        raise RecordError("this record is nested too deeply") from None


def _digest(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=7).digest())


class _Digests:
    """By `seq`, in its order. A dictionary would take eight times the memory."""

    def __init__(self, saved: str | list[list[int]] = "") -> None:
        if isinstance(saved, str):
            columns = np.frombuffer(b64decode(saved), "<i8").reshape(2, -1)
        else:  # Up to folder format 5 and changelog format 3.
            columns = np.array(saved, np.int64)[:, np.argsort(saved[0])]
        self.seqs, self.digests = (array("q", column.astype(np.int64).tobytes()) for column in columns)

    def get(self, seq: int) -> int | None:
        if not self.seqs or seq > self.seqs[-1]:
            return None
        return self.digests[at] if self.seqs[at := bisect_left(self.seqs, seq)] == seq else None

    def add(self, seq: int, digest: int) -> None:
        at = bisect_left(self.seqs, seq) if self.seqs and seq < self.seqs[-1] else len(self.seqs)
        self.seqs.insert(at, seq)
        self.digests.insert(at, digest)

    def drop_first(self, count: int) -> None:
        del self.seqs[:count], self.digests[:count]

    def saved(self) -> str:
        """As numbers in JSON, they would take a third of a checkpoint's time."""
        return b64encode(np.array([self.seqs, self.digests], "<i8").tobytes()).decode()


class Repeats:
    """`first` and `last` are numbers since the sender's last restart. `has_ended`: a recording has since."""

    def __init__(self, remark: Callable[[Remark], None]) -> None:
        self._remark = remark
        self._recent, self._before_restart = _Digests(), _Digests()
        self._lists: deque[int] = deque(maxlen=REMEMBERED_LISTS)
        self.first: int | None = None
        self.last: int | None = None
        self.has_ended = False

    def is_repeat(self, stamp: Stamp) -> bool:
        """Whether the same `seq` has come with the same content."""
        seq, digest = stamp.seq, stamp.digest
        if self.last is None or seq == self.last + 1:
            return False  # The next in line is new.
        if self._recent.get(seq) == digest:
            return True
        if self._before_restart.get(seq) != digest:
            return False
        # Anything from a sender that is saying the same again is new too.
        return self._before_restart.get(self.last) != self._recent.get(self.last)

    def is_early(self, seq: int) -> bool:
        """Whether it is nearer to the first number than to the last."""
        return self.first is not None and self.last is not None and 2 * seq <= self.first + self.last

    def is_missing(self, seq: int) -> bool:
        """Whether it lies in a gap, or is the 0 that the 1 just overtook."""
        if self.last is None or self._recent.get(seq) is not None:
            return False
        return (seq, self.first, self.last) == (0, 1, 1) or self._recent.seqs[0] < seq < self.last

    def is_forgotten(self, seq: int) -> bool:
        return self.last is not None and seq < self._recent.seqs[0]

    def has_had_list(self, payload: bytes) -> bool:
        """If not, it is remembered."""
        if not (is_known := (digest := _digest(payload)) in self._lists):
            self._lists.append(digest)
        return is_known

    def remember(self, stamp: Stamp) -> None:
        """Call this once the record is used, so that a refused one leaves no trace."""
        seq, last = stamp.seq, self.last
        if last is None:
            self.first, self.has_ended = seq, False
        elif seq > last + 1:
            self._remark(Remark("gap", f"seq jumped from {last} to {seq}; {seq - last - 1} missing"))
        elif seq <= last and self.is_missing(seq):
            self._remark(Remark("restart", f"seq {seq} came after {last}, and is used out of order"))
            seq = last
        elif seq <= last:
            text = f"seq went back from {last} to {seq}; taking it for a sender that restarted"
            self._remark(Remark("restart", text))
            self._before_restart, self._recent = self._recent, _Digests()
            self.first, self.has_ended = seq, False
        self._recent.add(stamp.seq, stamp.digest)
        self.last = seq
        if len(self._recent.seqs) >= REMEMBERED + _DROPPED_AT_ONCE:
            self._recent.drop_first(_DROPPED_AT_ONCE)
            if self._before_restart.seqs:
                self._before_restart = _Digests()

    def saved(self) -> dict[str, Any]:
        return {
            "recent": self._recent.saved(),
            "before_restart": self._before_restart.saved(),
            "lists": [*self._lists],
            "first": self.first,
            "has_ended": self.has_ended,
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._recent, self._before_restart = _Digests(saved["recent"]), _Digests(saved["before_restart"])
        self._lists.extend(saved["lists"])
        seqs = self._recent.seqs
        first, self.last = (seqs[0], seqs[-1]) if seqs else (None, None)
        self.first = saved.get("first", first)
        self.has_ended = saved.get("has_ended", False)
