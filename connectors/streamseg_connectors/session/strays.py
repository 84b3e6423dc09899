"""Tells a stray message from a sender that has changed form. Only what follows can show which it is.

A message of another form than its recording's is held. If the recording's own outnumber those of that form,
they are refused as strays. If enough more of them come, they begin a new recording. A recording of only one
or two messages then proves to have been the stray.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple, Protocol

from streamseg import RecordError
from streamseg_connectors.intake.controls import control_of
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.intake.separated_lines import is_header
from streamseg_connectors.session.forms import SPEECH, Form, agree, form_of
from streamseg_connectors.session.messages import Part

# The fewest messages that make a recording, and those that end one of another form while more may come.
FEWEST, TO_TAKE_OVER = 3, 20
# Utterances are rarer than frames and status messages, and are never sent by chance.
SPEECH_WEIGHT = 10
MAX_FORMS, MAX_HELD, MAX_HELD_BYTES = 8, 1_000, 8 << 20


class Outlet(Protocol):
    intake: Intake

    def use(self, part: Part) -> None:
        """Raises `RecordError` if it is not used."""

    def refuse(self, part: Part, cause: str) -> None: ...
    def end_recording(self) -> None: ...
    def discard_recording(self, messages: int) -> None: ...


@dataclass
class _Candidate:
    """Another form. `lead` is its held messages less the recording's since, by their weights."""

    form: Form
    lead: int = 0
    refused: int = 0


class _Held(NamedTuple):
    """Controls and headers have no form, and go with whichever wins."""

    part: Part
    form: Form | None
    cause: str


class StrayFilter:
    def __init__(self, outlet: Outlet) -> None:
        self._outlet = outlet
        # Of the recording under way.
        self._form: Form | None = None
        self._messages = 0
        self._candidates: list[_Candidate] = []
        self._held: list[_Held] = []
        self._waiting: deque[Part] = deque()
        # Counts what shows that the sender is still there.
        self.signs_of_life = 0

    def __bool__(self) -> bool:
        return bool(self._held)

    def take(self, part: Part) -> None:
        control = control_of(part.item) if isinstance(part.item, dict) else None
        if control in ("end", "begin"):
            self.settle()
        self._take(part, control)
        self._take_waiting()

    def settle(self) -> None:
        """No more is coming."""
        while self._held:
            if any(self._wins(each, is_final=True) for each in self._candidates):
                self._change_form()
            else:
                self._release(self._candidates)
            self._take_waiting()

    def saved(self) -> dict[str, Any]:
        candidates = list(map(astuple, self._candidates))
        return {"form": self._form, "messages": self._messages, "candidates": candidates, "held": self._held}

    def restore(self, saved: Mapping[str, Any] | None) -> None:
        if saved is None:
            self._messages = FEWEST * self._outlet.intake.is_open
            return
        self._form, self._messages = saved["form"], saved["messages"]
        self._candidates = [_Candidate(*each) for each in saved["candidates"]]
        self._held = [_Held(Part(*part), *rest) for part, *rest in saved["held"]]

    @property
    def _is_doubtful(self) -> bool:
        intake = self._outlet.intake
        return intake.is_open and max(self._messages, intake.segmenter.seen) < FEWEST

    def _take_waiting(self) -> None:
        while self._waiting:
            part = self._waiting.popleft()
            self._take(part, control_of(part.item) if isinstance(part.item, dict) else None)

    def _take(self, part: Part, control: object) -> None:
        intake = self._outlet.intake
        if not intake.is_open:
            self._form, self._messages, self._candidates = None, 0, []
        if control is not None and (self._held or (control in ("begin", "settings") and self._is_doubtful)):
            self._hold(_Held(part, None, ""))
            return
        if any(each.form is None for each in self._held) and agree(form_of(part.item, intake), self._form):
            self._release([])
            self._waiting.appendleft(part)
            return
        try:
            self._use(part)
        except RecordError as error:
            self._doubt(part, str(error), control is None and intake.is_open)
            return
        if control is not None or not intake.is_open:
            return
        if self._form is None and self._messages <= FEWEST:
            self._form = form_of(part.item, intake)
        self._messages += 1
        for each in self._candidates:
            each.lead -= min(_weight(self._form), each.lead)
        if self._held and not self._is_doubtful:
            self._release([each for each in self._candidates if not each.lead])

    def _use(self, part: Part) -> None:
        self._outlet.use(part)
        self.signs_of_life += 1

    def _doubt(self, part: Part, cause: str, may_hold: bool) -> None:
        if may_hold and isinstance(part.item, str) and is_header(part.item):
            self._hold(_Held(part, None, cause))
            return
        if (
            not may_hold
            or (form := form_of(part.item, self._outlet.intake)) is None
            or agree(form, self._form)
        ):
            self._outlet.refuse(part, cause)
            return
        candidate = next((each for each in self._candidates if agree(each.form, form)), None)
        if candidate is None:
            if len(self._candidates) == MAX_FORMS:
                self._release(self._candidates[:1])
                del self._candidates[0]
            self._candidates.append(candidate := _Candidate(form))
        candidate.lead += _weight(form)
        self.signs_of_life += not candidate.refused
        self._hold(_Held(part, candidate.form, cause))
        if self._wins(candidate, is_final=False):
            self._change_form()

    def _hold(self, held: _Held) -> None:
        self._held.append(held)
        if len(self._held) > MAX_HELD or sum(each.part.size for each in self._held) > MAX_HELD_BYTES:
            self._release(self._candidates)

    def _wins(self, candidate: _Candidate, is_final: bool) -> bool:
        """A form that has come between the records, as a status message does, must outnumber that too."""
        is_speech = candidate.form == SPEECH
        if is_final and self._is_doubtful:
            needed = self._messages + (not is_speech)
        elif is_final or (self._is_doubtful and is_speech):
            needed = FEWEST + min(candidate.refused, MAX_HELD // 2)
        else:
            needed = TO_TAKE_OVER + min(candidate.refused, MAX_HELD // 2)
        return candidate.lead >= max(needed, 1) * _weight(candidate.form)

    def _change_form(self) -> None:
        held, self._held = self._held, []
        if self._is_doubtful:
            self._outlet.discard_recording(self._messages)
        else:
            self._outlet.end_recording()
        self._waiting.extendleft(reversed([each.part for each in held]))

    def _release(self, losers: list[_Candidate]) -> None:
        """Refuse the messages of these forms, and pass on those that have none."""
        held, self._held = self._held, []
        for each in held:
            if each.form is None:
                self._use_or_refuse(each.part)
            elif not self._outlet.intake.is_open:
                self._waiting.append(each.part)  # It came after a `begin`.
            elif loser := next((loser for loser in losers if loser.form == each.form), None):
                loser.lead, loser.refused = 0, loser.refused + 1
                self._outlet.refuse(each.part, each.cause)
            else:
                self._held.append(each)

    def _use_or_refuse(self, part: Part) -> None:
        try:
            self._use(part)
        except RecordError as error:
            self._outlet.refuse(part, str(error))


def _weight(form: Form | None) -> int:
    return SPEECH_WEIGHT if form == SPEECH else 1
