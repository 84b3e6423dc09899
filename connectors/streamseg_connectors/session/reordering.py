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
_LAST_FIRST = 1
# More held items than this are a queue, and too slow to look through at every turn.
_FEW_STRAYS = 4


class ReorderBuffer:
    """It reports nothing. The intake does that for what is still out of order when `use` gets it.

    `is_stray` says whether an item is of another form than the recording, so that its number means nothing.
    """

    def __init__(self, intake: Intake, use: Callable[[Part], None], is_stray: Callable[[Item], bool]) -> None:
        self._intake, self._use, self._is_stray = intake, use, is_stray
        self._held: dict[int, list[Part]] = {}
        # An end with no number must not overtake the records before it, nor be overtaken in turn.
        self._behind: list[Part] = []
        self._count = self._bytes = 0
        # The number that is due, and the one after the latest that was passed on, which differ in a restart.
        self._due: int | None = None
        self._following: int | None = None
        # Counts the numbered items that did not have to wait. While they come, the missing one may too.
        self.turns = 0

    def __bool__(self) -> bool:
        return bool(self._held)

    def take(self, part: Part) -> None:
        seq = whole_seq(seq_of(part.item))
        if seq is None or (seq != self._due and self._is_stray(part.item)):
            if self._behind or (self._held and ends_recording(part.item)):
                self._hold(self._behind, part)
            else:
                self._use(part)
            return
        if self._due is None and seq in self._held and self._holds_a_take_from(seq):
            self.release()
        if seq != self._due and not self._goes_back(seq, part):
            self._hold(self._held.setdefault(seq, []), part)
            return
        self.turns += 1
        if 0 < self._count <= _FEW_STRAYS:
            self._pass_strays()
        if seq - 1 in self._held:
            self.release()  # A sender that restarted has caught up with the old count.
        elif self._held and self._restarts(seq, part):
            self._pass_all(self._ahead())
        self._pass(seq, part)
        while self._due in self._held:
            self._pass_held(self._due)
        if self._behind and not self._held:
            self._pass_all([])

    def release(self) -> None:
        """Give up on what is missing. Numbers that are behind belong to a sender that has restarted."""
        self._pass_all(self._ahead())
        self._pass_all(sorted(self._held))

    def saved(self) -> dict[str, Any]:
        held = [part for parts in self._held.values() for part in parts]
        return {"held": held, "behind": self._behind, "due": self._due, "following": self._following}

    def restore(self, saved: Mapping[str, Any] | None) -> None:
        if saved is None:
            self._due = None if (last := self._intake.last_seq) is None else last + 1
            return
        self._due, self._following = saved["due"], saved["following"]
        for part in (Part(*fields) for fields in saved["held"]):
            self._hold(self._held.setdefault(whole_seq(seq_of(part.item)) or 0, []), part)
        for fields in saved["behind"]:
            self._hold(self._behind, Part(*fields))

    def _ahead(self) -> list[int]:
        return sorted(seq for seq in self._held if self._due is None or seq >= self._due)

    def _holds_a_take_from(self, seq: int) -> bool:
        last = self._behind or self._held[max(self._held)]
        return seq == min(self._held) and any(ends_recording(each.item) for each in last)

    def _goes_back(self, seq: int, part: Part) -> bool:
        """A sender's beginning, a refused record made good or a redelivery. Nothing should come before it."""
        if self._due is not None and seq > self._due:
            return self._intake.has_had(part.item)
        is_next = seq == self._following or seq - 1 == self._intake.last_seq
        return seq <= _LAST_FIRST or is_next or self._intake.has_had(part.item)

    def _restarts(self, seq: int, part: Part) -> bool:
        is_beginning = self._due is not None and seq <= _LAST_FIRST and seq < self._due
        return is_beginning and (bool(self._behind) or not self._intake.has_had(part.item))

    def _hold(self, parts: list[Part], part: Part) -> None:
        parts.append(part)
        self._count, self._bytes = self._count + 1, self._bytes + part.size
        if self._count > MAX_HELD or self._bytes > MAX_HELD_BYTES:
            self.release()

    def _pass(self, seq: int, part: Part) -> None:
        last = self._intake.last_seq
        self._use(part)
        self._following = seq + 1
        # A refused record has come all the same, but one out of turn must not move the count.
        if seq == self._due or last != self._intake.last_seq == seq:
            self._due = seq + 1

    def _pass_held(self, seq: int) -> None:
        for part in self._held.pop(seq):
            self._count, self._bytes = self._count - 1, self._bytes - part.size
            self._pass(seq, part)

    def _pass_strays(self) -> None:
        """Those that came before the recording's form was known."""
        for seq in [seq for seq, parts in self._held.items() if self._is_stray(parts[0].item)]:
            self._pass_held(seq)

    def _pass_all(self, numbers: list[int]) -> None:
        for seq in numbers:
            self._pass_held(seq)
        behind, self._behind = self._behind, []
        for part in behind:
            self._count, self._bytes = self._count - 1, self._bytes - part.size
            self._use(part)
