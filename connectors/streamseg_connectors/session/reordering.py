"""Puts numbered records back in order. After a reconnection, a sender's new messages overtake its queue.

It has no clock. Its owner journals the end of a wait and then calls `release`, so a replay goes the same way.
"""

from collections.abc import Callable, Mapping
from typing import Any

from streamseg_connectors.intake.controls import ends_recording
from streamseg_connectors.intake.devices import seq_of
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.intake.payloads import Item
from streamseg_connectors.intake.repeats import whole_seq
from streamseg_connectors.session.messages import Part

MAX_HELD, MAX_HELD_BYTES = 10_000, 8 << 20
# Senders count from 0 or 1.
_MAX_FIRST_SEQ = 1
# With more held items than this, checking each for a stray at every record is too slow.
_FEW_STRAYS = 4


class ReorderBuffer:
    """It reports nothing: the intake reports what is still out of order when `use` gets it.

    `is_stray` says whether an item is of another form than the recording, so that its number means nothing.
    """

    def __init__(self, intake: Intake, use: Callable[[Part], None], is_stray: Callable[[Item], bool]) -> None:
        self._intake, self._use, self._is_stray = intake, use, is_stray
        self._held: dict[int, list[Part]] = {}
        # An end with no number must not overtake the records before it, nor be overtaken in turn.
        self._unnumbered: list[Part] = []
        self._count = self._bytes = 0
        # The next `seq` in order, and the one after the last passed on. They differ in a sender's restart.
        self._expected: int | None = None
        self._following: int | None = None
        # Counts the numbered items that did not have to wait. While they come, the missing one may too.
        self.in_order = 0

    def __bool__(self) -> bool:
        return bool(self._held)

    def take(self, part: Part) -> None:
        seq = whole_seq(seq_of(part.item))
        if seq is None or (seq != self._expected and self._is_stray(part.item)):
            if self._unnumbered or (self._held and ends_recording(part.item)):
                self._hold(self._unnumbered, part)
            else:
                self._use(part)
            return
        if self._expected is None and seq in self._held and self._holds_recording_from(seq):
            self.release()
        if seq != self._expected and not self._goes_back(seq, part):
            self._hold(self._held.setdefault(seq, []), part)
            return
        self.in_order += 1
        if 0 < self._count <= _FEW_STRAYS:
            self._pass_strays()
        if seq - 1 in self._held:
            self.release()  # A sender that restarted has caught up with the old count.
        elif self._held and self._restarts(seq, part):
            self._pass_all(self._ahead())
        self._pass(seq, part)
        while self._expected in self._held:
            self._pass_held(self._expected)
        if self._unnumbered and not self._held:
            self._pass_all([])

    def release(self) -> None:
        """Give up on what is missing. Numbers that are behind belong to a sender that has restarted."""
        self._pass_all(self._ahead())
        self._pass_all(sorted(self._held))

    def saved(self) -> dict[str, Any]:
        held = [part for parts in self._held.values() for part in parts]
        return {"held": held, "behind": self._unnumbered, "due": self._expected, "following": self._following}

    def restore(self, saved: Mapping[str, Any] | None) -> None:
        if saved is None:
            self._expected = None if (last := self._intake.last_seq) is None else last + 1
            return
        self._expected, self._following = saved["due"], saved["following"]
        for part in (Part(*fields) for fields in saved["held"]):
            self._hold(self._held.setdefault(whole_seq(seq_of(part.item)) or 0, []), part)
        for fields in saved["behind"]:
            self._hold(self._unnumbered, Part(*fields))

    def _ahead(self) -> list[int]:
        return sorted(seq for seq in self._held if self._expected is None or seq >= self._expected)

    def _holds_recording_from(self, seq: int) -> bool:
        last = self._unnumbered or self._held[max(self._held)]
        return seq == min(self._held) and any(ends_recording(each.item) for each in last)

    def _goes_back(self, seq: int, part: Part) -> bool:
        """Whether it is a first record, a corrected one or a redelivery, none of which has to wait."""
        if self._expected is not None and seq > self._expected:
            return self._intake.has_had(part.item)
        is_next = seq == self._following or seq - 1 == self._intake.last_seq
        return seq <= _MAX_FIRST_SEQ or is_next or self._intake.has_had(part.item)

    def _restarts(self, seq: int, part: Part) -> bool:
        is_beginning = self._expected is not None and seq <= _MAX_FIRST_SEQ and seq < self._expected
        return is_beginning and (bool(self._unnumbered) or not self._intake.has_had(part.item))

    def _hold(self, parts: list[Part], part: Part) -> None:
        parts.append(part)
        self._count, self._bytes = self._count + 1, self._bytes + part.size
        if self._count > MAX_HELD or self._bytes > MAX_HELD_BYTES:
            self.release()

    def _pass(self, seq: int, part: Part) -> None:
        is_expected = seq == self._expected
        last = None if is_expected else self._intake.last_seq
        self._use(part)
        self._following = seq + 1
        # A refused record still fills its place, but one that is out of order must not move the count.
        if is_expected or last != self._intake.last_seq == seq:
            self._expected = seq + 1

    def _pass_held(self, seq: int) -> None:
        for part in self._held.pop(seq):
            self._count, self._bytes = self._count - 1, self._bytes - part.size
            self._pass(seq, part)

    def _pass_strays(self) -> None:
        """Pass on strays that were held before the recording's form was known."""
        for seq in [seq for seq, parts in self._held.items() if self._is_stray(parts[0].item)]:
            self._pass_held(seq)

    def _pass_all(self, numbers: list[int]) -> None:
        for seq in numbers:
            self._pass_held(seq)
        unnumbered, self._unnumbered = self._unnumbered, []
        for part in unnumbered:
            self._count, self._bytes = self._count - 1, self._bytes - part.size
            self._use(part)
