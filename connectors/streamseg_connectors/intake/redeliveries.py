"""Tells a redelivery from a sender that has restarted and says the same again.

A redelivery repeats the tail of what was sent, to the letter. A sender that restarts goes back to its first
number, and may repeat itself too: for a second take, or as a sensor at rest. So a run of seeming repeats from
early on is held until it shows which it is.
"""

from collections.abc import Callable, Mapping
from itertools import pairwise
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from streamseg import Event, StreamsegError
from streamseg_connectors.intake.controls import control_of
from streamseg_connectors.intake.remarks import Remark
from streamseg_connectors.intake.repeats import Repeats, Stamp

# So many messages are usually unacknowledged, and can come again whatever they hold.
IN_FLIGHT = 20
_FEW = 5
MAX_HELD_CHARACTERS = 8_000_000


class Numbered(Struct, frozen=True, gc=False):
    """`arrival` is None for a message of a file."""

    stamp: Stamp
    message: Mapping[str, Any]
    arrival: float | None


class Redeliveries:
    """`use` takes a message that is no repeat, or raises."""

    def __init__(self, remark: Callable[[Remark], None], use: Callable[[Numbered], list[Event]]) -> None:
        self.repeats, self._remark, self._use = Repeats(remark), remark, use
        self.held: list[Numbered] = []
        self._characters = 0

    def take(self, numbered: Numbered, use: Callable[[Any, Any], list[Event]]) -> list[Event]:
        """`use` is a shortcut for this message and its arrival, since the caller knows its kind already."""
        repeats, stamp = self.repeats, numbered.stamp
        is_repeat = repeats.is_repeat(stamp) and not self._begins_take(numbered)
        if self.held and stamp.seq == self.held[-1].stamp.seq + 1:
            if is_repeat:
                return self._hold(numbered)
            if not repeats.is_missing(stamp.seq):
                return self._use_all([*self._release(), numbered])
        if self.held:
            # Once there are events, a refusal must not take them with it.
            events = self.settle()
            return events + self._use_all([numbered]) if events else self.take(numbered, use)
        events = []
        if not is_repeat:
            events = use(numbered.message, numbered.arrival)
            repeats.remember(stamp)
        elif repeats.is_early(stamp.seq):
            events = self._hold(numbered)
        else:
            self._drop(numbered)
        return events

    def settle(self) -> list[Event]:
        """Nothing has contradicted the held run. It is a redelivery, unless any rest would look like it."""
        run = self._release()
        if len(run) > IN_FLIGHT and is_at_rest([each.message for each in run]):
            return self._use_all(run)
        for numbered in run:
            self._drop(numbered)
        return []

    def is_repeated_list(self, items: list[Any], first_seq: int, payload: bytes) -> bool:
        """For a message of numbered records that reaches further back than the memory of each."""
        repeats = self.repeats
        if not repeats.has_had_list(payload) or not repeats.is_forgotten(first_seq):
            return False
        if first_seq == repeats.first and (
            (repeats.has_ended and not _is_token(items[0])) or is_at_rest(items)
        ):
            return False
        self._remark(Remark("repeat", f"dropped a repeat of {len(items):,} records from seq {first_seq}"))
        return True

    def saved(self) -> dict[str, Any]:
        held = [(astuple(each.stamp), each.message, each.arrival) for each in self.held]
        return self.repeats.saved() | {"held": held}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self.repeats.restore(saved)
        self.held = [Numbered(Stamp(*stamp), *rest) for stamp, *rest in saved.get("held", ())]
        self._characters = sum(len(repr(each.message)) for each in self.held)

    def _begins_take(self, numbered: Numbered) -> bool:
        repeats = self.repeats
        return repeats.has_ended and numbered.stamp.seq == repeats.first and not _is_token(numbered.message)

    def _is_nearly_a_take(self, run: list[Numbered]) -> bool:
        """A second one, whose very first records were lost."""
        return self.repeats.has_ended and 0 < run[0].stamp.seq - (self.repeats.first or 0) <= _FEW

    def _hold(self, numbered: Numbered) -> list[Event]:
        self.held.append(numbered)
        self._characters += len(repr(numbered.message))
        is_whole = numbered.stamp.seq == self.repeats.last
        if len(self.held) > IN_FLIGHT and self._is_nearly_a_take(self.held):
            return self._use_all(self._release())
        return self.settle() if is_whole or self._characters > MAX_HELD_CHARACTERS else []

    def _release(self) -> list[Numbered]:
        run, self.held, self._characters = self.held, [], 0
        return run

    def _drop(self, numbered: Numbered) -> None:
        self._remark(Remark("repeat", f"dropped a repeat of seq {numbered.stamp.seq}"))

    def _use_all(self, run: list[Numbered]) -> list[Event]:
        events = []
        for numbered in run:
            try:
                events += self._use(numbered)
            except StreamsegError as error:
                self._remark(Remark("warning", f"could not use seq {numbered.stamp.seq}: {error}", True))
            else:
                self.repeats.remember(numbered.stamp)
        return events


def is_at_rest(messages: list[Mapping[str, Any]]) -> bool:
    """Whether nothing in them changes but clocks and counters.

    >>> is_at_rest([{"seq": seq, "ms": 20 * seq, "flex": [4, 9]} for seq in range(3)])
    True
    >>> is_at_rest([{"seq": seq, "flex": [4, seq]} for seq in range(3)])
    False
    """
    columns = ([message.get(key) for message in messages] for key in messages[0])
    return all(_is_constant_or_rising(column) for column in columns)


def _is_constant_or_rising(column: list[Any]) -> bool:
    if isinstance(column[0], dict) and all(isinstance(cell, dict) for cell in column):
        return is_at_rest(column)
    if all(type(cell) in (int, float) for cell in column) and all(a < b for a, b in pairwise(column)):
        return True
    return len(set(map(repr, column))) == 1


def _is_token(message: Mapping[str, Any]) -> bool:
    """A sender that gives each `begin` its own `ref` says by the same one that this is no new take."""
    return control_of(message) == "begin" and message.get("ref") is not None
