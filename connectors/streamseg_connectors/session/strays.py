"""Tells a stray message from a sender that has changed form. Only what follows can show which it is.

A message of another form than its recording's is held. If the recording's own outnumber those of that form,
they are refused as strays. If enough more of them come, they begin a new recording. A recording that is too
short to be one then proves to have been the stray.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from streamseg import RecordError
from streamseg_connectors.intake.controls import control_of, ends_recording
from streamseg_connectors.intake.detection.lines import is_header
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.intake.payloads import Item
from streamseg_connectors.session.forms import SPEECH, Form, form_of
from streamseg_connectors.session.messages import Part

MAX_FORMS, MAX_HELD, MAX_HELD_BYTES = 8, 1_000, 8 << 20


class _Thresholds(NamedTuple):
    """A message's vote against other forms, and the counts that make a recording and replace one."""

    weight: int
    to_begin: int
    to_switch: int


# Utterances are rare and never sent by chance. A lone number is likelier a heartbeat than a sensor.
_SPEECH, _FRAMES, _LONE_NUMBERS = _Thresholds(100, 3, 20), _Thresholds(10, 3, 20), _Thresholds(1, 20, 200)


def _thresholds(form: Form | None) -> _Thresholds:
    return _SPEECH if form == SPEECH else _LONE_NUMBERS if form and form.width == 1 else _FRAMES


class Sink(Protocol):
    intake: Intake

    def use(self, part: Part) -> None:
        """Raises `RecordError` if it is not used."""

    def refuse(self, part: Part | None, cause: str) -> None: ...
    def end_recording(self, cause: str) -> None: ...
    def discard_recording(self) -> bool:
        """Returns False, and does nothing, if the recording already has events."""


@dataclass
class _Candidate:
    """A competing form. `lead` is the weight of its held messages, less that of the recording's since."""

    form: Form
    lead: int = 0
    refused: int = 0


class _Held(NamedTuple):
    """Controls and headers have no form, and go with whichever wins."""

    part: Part
    form: Form | None
    cause: str


class StrayFilter:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        # Of the recording under way.
        self._form: Form | None = None
        self._messages = 0
        self._candidates: list[_Candidate] = []
        self._held: list[_Held] = []
        self._waiting: deque[Part] = deque()
        # Key sets already found to be of its form, cached because the check is slow.
        self._known_keys: deque[tuple[str, ...]] = deque(maxlen=MAX_FORMS)
        # Counts the messages that reset the idle timer.
        self.activity = 0

    def __bool__(self) -> bool:
        return bool(self._held)

    def take(self, part: Part) -> None:
        if (control := _control_in(part.item)) and ends_recording(part.item):
            self.settle()
        self._take(part, control)
        if self._waiting:
            self._take_waiting()

    def is_stray(self, item: Item) -> bool:
        """Whether it is plainly of another form than a recording that is under way."""
        if not (self._form and self._sink.intake.is_open) or self._is_tentative or _control_in(item):
            return False
        if isinstance(item, dict) and tuple(item) in self._known_keys:
            return False
        form = form_of(item, self._sink.intake)
        return form is not None and not form.agrees_with(self._form)

    def settle(self) -> None:
        """Decide on all held messages, as no more will come."""
        while self._held:
            if winner := next((each for each in self._candidates if self._wins(each, is_final=True)), None):
                self._change_form(winner.form)
            else:
                self._release(self._candidates)
            self._take_waiting()

    def saved(self) -> dict[str, Any]:
        candidates = [[each.form, each.lead, each.refused] for each in self._candidates]
        return {"form": self._form, "messages": self._messages, "candidates": candidates, "held": self._held}

    def restore(self, saved: Mapping[str, Any] | None) -> None:
        if saved is None:
            self._messages = _LONE_NUMBERS.to_begin * self._sink.intake.is_open
            return
        self._form, self._messages = saved["form"] and Form.restored(saved["form"]), saved["messages"]
        self._candidates = [_Candidate(Form.restored(form), *rest) for form, *rest in saved["candidates"]]
        self._held = [
            _Held(Part(*part), form and Form.restored(form), why) for part, form, why in saved["held"]
        ]

    @property
    def _is_tentative(self) -> bool:
        intake = self._sink.intake
        return (
            intake.is_open and max(self._messages, intake.segmenter.seen) < _thresholds(self._form).to_begin
        )

    def _take_waiting(self) -> None:
        while self._waiting:
            part = self._waiting.popleft()
            self._take(part, _control_in(part.item))

    def _take(self, part: Part, control: object) -> None:
        intake = self._sink.intake
        if not intake.is_open:
            self._form, self._messages, self._candidates = None, 0, []
            self._known_keys.clear()
        if control is not None and (self._held or (control in ("begin", "settings") and self._is_tentative)):
            self._hold(_Held(part, None, ""))
            return
        if self._held and any(each.form is None for each in self._held) and self._fits(part.item):
            self._release([])
            self._waiting.appendleft(part)
            return
        try:
            if control is None:
                self._check_clock(part.item)
            self._use(part)
        except RecordError as error:
            self._hold_or_refuse(part, str(error), control is None and intake.is_open)
        else:
            if control is None and intake.is_open:
                self._count(part)

    def _fits(self, item: Item) -> bool:
        form = form_of(item, self._sink.intake)
        return form.agrees_with(self._form) if form else self._form is None

    def _check_clock(self, item: Item) -> None:
        """The intake takes any object that shares a channel, as a status message may."""
        own = self._form
        if not (own and own.channels and isinstance(item, dict)) or tuple(item) in self._known_keys:
            return
        if not (form := form_of(item, self._sink.intake)):
            return
        if form.timed_by == own.timed_by:
            self._known_keys.append(tuple(item))
        elif self._is_tentative or set(item).difference(own.channels, *self._known_keys):
            raise RecordError(f"this is timed otherwise than the recording's {own}; write all frames alike")

    def _use(self, part: Part) -> None:
        self._sink.use(part)
        self.activity += 1

    def _count(self, part: Part) -> None:
        # Give up on detecting the form after the first few messages.
        if self._form is None and self._messages <= _LONE_NUMBERS.to_begin:
            self._form = form_of(part.item, self._sink.intake)
        self._messages += 1
        for each in self._candidates:
            each.lead = 0 if self._form == SPEECH else max(each.lead - _thresholds(self._form).weight, 0)
        if self._held and not self._is_tentative:
            self._release([each for each in self._candidates if not each.lead])

    def _hold_or_refuse(self, part: Part, cause: str, may_hold: bool) -> None:
        if may_hold and isinstance(part.item, str) and is_header(part.item):
            self._hold(_Held(part, None, cause))
            return
        form = form_of(part.item, self._sink.intake) if may_hold else None
        if form is None or form.agrees_with(self._form):
            self._sink.refuse(part, cause)
            return
        candidate = next((each for each in self._candidates if form.agrees_with(each.form)), None)
        if candidate is None:
            if len(self._candidates) == MAX_FORMS:
                self._release(self._candidates[:1])
                del self._candidates[0]
            self._candidates.append(candidate := _Candidate(form))
        candidate.lead += _thresholds(candidate.form).weight
        self.activity += not candidate.refused
        self._hold(_Held(part, candidate.form, cause))
        if self._wins(candidate, is_final=False):
            self._change_form(candidate.form)

    def _hold(self, held: _Held) -> None:
        self._held.append(held)
        if len(self._held) > MAX_HELD or sum(each.part.size for each in self._held) > MAX_HELD_BYTES:
            self._release(self._candidates)

    def _wins(self, candidate: _Candidate, is_final: bool) -> bool:
        """A form that has come between the records, as a status message does, must outnumber that too."""
        theirs, ours = _thresholds(candidate.form), _thresholds(self._form)
        if is_final and self._is_tentative:
            return candidate.lead > self._messages * ours.weight
        # Speech replaces a tentative recording, or one of lone numbers, as soon as it makes a recording.
        is_quick = theirs is _SPEECH and (self._is_tentative or ours is _LONE_NUMBERS)
        needed = theirs.to_begin if is_final or is_quick else theirs.to_switch
        return candidate.lead >= (needed + min(candidate.refused, MAX_HELD // 2)) * theirs.weight

    def _change_form(self, form: Form) -> None:
        held, self._held = self._held, []
        before = self._form or "another form"
        if self._is_tentative and self._sink.discard_recording():
            for _ in range(self._messages):
                self._sink.refuse(None, f"left out an opening message of {before}, since {form} followed")
        else:
            self._sink.end_recording(f"the messages have changed from {before} to {form}")
        self._waiting.extendleft(reversed([each.part for each in held]))

    def _release(self, losers: list[_Candidate]) -> None:
        """Refuse the messages of these forms, and pass on those that have none."""
        held, self._held = self._held, []
        for each in held:
            if each.form is None:
                self._use_or_refuse(each.part)
            elif not self._sink.intake.is_open:
                self._waiting.append(each.part)  # It came after a `begin`.
            elif loser := next((loser for loser in losers if loser.form == each.form), None):
                loser.lead, loser.refused = 0, loser.refused + 1
                self._sink.refuse(each.part, each.cause)
            else:
                self._held.append(each)

    def _use_or_refuse(self, part: Part) -> None:
        try:
            self._use(part)
        except RecordError as error:
            self._sink.refuse(part, str(error))


def _control_in(item: Item) -> object:
    return control_of(item) if isinstance(item, dict) and "control" in item else None
