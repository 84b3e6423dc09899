"""Uses a record's `seq` to drop repeated deliveries, and to notice gaps and restarted senders."""

import marshal
from collections import OrderedDict, deque
from collections.abc import Callable, Mapping
from hashlib import blake2b
from reprlib import repr as short_repr
from typing import Any, NamedTuple

from streamseg import RecordError
from streamseg.records import is_missing
from streamseg_connectors.intake.remarks import Remark

REMEMBERED = 2_048
# A few long lists hold more records than that, and a sender may have many lists unacknowledged.
REMEMBERED_LISTS = 256


class Stamp(NamedTuple):
    seq: int
    digest: int


def stamp_of(seq: object, content: Any) -> Stamp | None:
    if is_missing(seq):
        return None
    if isinstance(seq, float) and seq.is_integer():
        seq = int(seq)
    if isinstance(seq, bool) or not isinstance(seq, int) or abs(seq) >= 2**63:
        raise RecordError(f'"seq" must be a whole number that counts up by one, not {short_repr(seq)}')
    fields = (
        content
        if isinstance(content, dict | list | str)
        else [getattr(content, name) for name in content.__slots__]
    )
    try:
        # Five times faster than a repr. From version 3 on, equal values need not give equal bytes.
        return Stamp(seq, _digest(marshal.dumps(fields, 2)))
    except ValueError:
        raise RecordError("this record is nested too deeply") from None


def _digest(content: bytes) -> int:
    return int.from_bytes(blake2b(content, digest_size=7).digest())


class Repeats:
    """Only the same `seq` with the same content is a repeat."""

    def __init__(self, remark: Callable[[Remark], None]) -> None:
        self._remark = remark
        self._recent: OrderedDict[int, int] = OrderedDict()
        self._before_restart: dict[int, int] = {}
        self._lists: deque[int] = deque(maxlen=REMEMBERED_LISTS)

    def is_repeat(self, stamp: Stamp | None) -> bool:
        if stamp is None:
            return False
        seq, digest = stamp
        # A sender that has restarted may well say the same again, so its next in line is always new.
        is_late = self._before_restart.get(seq) == digest and seq != self._last(seq) + 1
        if is_late or self._recent.get(seq) == digest:
            self._remark(Remark("repeat", f"dropped a repeat of seq {seq}"))
            return True
        return False

    def is_repeated_list(self, first_seq: object, payload: bytes) -> bool:
        """Whether a whole message of numbered records has come before. If not, it is remembered."""
        digest = _digest(payload)
        if digest in self._lists and self._recent and first_seq != self._last(0) + 1:
            self._remark(Remark("repeat", f"dropped a repeat of the list from seq {short_repr(first_seq)}"))
            return True
        self._lists.append(digest)
        return False

    def remember(self, stamp: Stamp | None) -> None:
        """Call this once the record is used, so that a refused one leaves no trace."""
        if stamp is None:
            return
        seq, last = stamp.seq, self._last(stamp.seq)
        if seq <= last:
            text = f"seq went back from {last} to {seq}; taking it for a sender that restarted"
            self._remark(Remark("restart", text))
            self._before_restart, self._recent = self._recent, OrderedDict()
        elif seq > last + 1:
            self._remark(Remark("gap", f"seq jumped from {last} to {seq}; {seq - last - 1} missing"))
        self._recent[seq] = stamp.digest
        if len(self._recent) > REMEMBERED:
            self._recent.popitem(last=False)
            self._before_restart = {}

    def saved(self) -> dict[str, Any]:
        return {
            "recent": [[*self._recent], [*self._recent.values()]],
            "before_restart": [[*self._before_restart], [*self._before_restart.values()]],
            "lists": [*self._lists],
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._recent = OrderedDict(zip(*saved["recent"], strict=True))
        self._before_restart = dict(zip(*saved["before_restart"], strict=True))
        self._lists.extend(saved["lists"])

    def _last(self, seq: int) -> int:
        return next(reversed(self._recent), seq - 1)
