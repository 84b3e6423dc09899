"""Uses a record's `seq` to drop repeated deliveries, and to notice gaps and restarted senders."""

from collections import OrderedDict
from collections.abc import Callable
from hashlib import blake2b
from reprlib import repr as short_repr

from streamseg import RecordError
from streamseg.records import is_missing

REMEMBERED = 2_048


class Repeats:
    def __init__(self, notify: Callable[[str], None]) -> None:
        self._notify = notify
        self._recent: OrderedDict[int, bytes] = OrderedDict()

    def is_repeat(self, seq: object, content: object) -> bool:
        """Only the same `seq` with the same content is a repeat. Everything else is remembered and used."""
        if is_missing(seq):
            return False
        if isinstance(seq, float) and seq.is_integer():
            seq = int(seq)
        if isinstance(seq, bool) or not isinstance(seq, int) or abs(seq) >= 2**63:
            raise RecordError(f'"seq" must be a whole number that counts up by one, not {short_repr(seq)}')
        digest = blake2b(ascii(content).encode(), digest_size=8).digest()
        if self._recent.get(seq) == digest:
            self._notify(f"dropped a repeat of seq {seq}")
            return True

        last = next(reversed(self._recent), seq - 1)
        if seq <= last:
            self._notify(f"seq went back from {last} to {seq}; taking it for a sender that restarted")
            self._recent.clear()
        elif seq > last + 1:
            self._notify(f"seq jumped from {last} to {seq}; {seq - last - 1} missing")
        self._recent[seq] = digest
        if len(self._recent) > REMEMBERED:
            self._recent.popitem(last=False)
        return False
