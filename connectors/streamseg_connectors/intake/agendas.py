"""Which agenda a stream follows: a sender's, for one meeting, or else the operator's."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from streamseg import Agenda, Segmenter, SettingsError
from streamseg.interface import content_of, read
from streamseg_connectors.intake.remarks import Remark

NOT_FOR_MOTION = "an agenda is for speech, so a recording of motion does without it"


def as_control(agenda: Agenda | None) -> dict[str, Any]:
    """The message that sets just this agenda."""
    return {"control": "agenda", "items": [asdict(item) for item in agenda.items] if agenda else []}


class Agendas:
    """The segmenter holds the agenda itself. This knows whose it is, and whether its meeting has begun.

    While `unheeded` gives a reason, controls are passed over with it.
    """

    def __init__(self, usual: Agenda | None, remark: Callable[[Remark], None]) -> None:
        self._usual, self._remark = usual, remark
        self._is_sent = self._has_met = False
        self.unheeded: str | None = None
        self.on_change: Callable[[], None] = lambda: None

    @property
    def awaits_meeting(self) -> bool:
        return self._is_sent and not self._has_met

    def take(self, control: Mapping[str, Any], segmenter: Segmenter, kind: str | None) -> None:
        """`kind` is that of the recording under way. A bad agenda only gets a warning, to cost no record."""
        if self.unheeded:
            self._remark(Remark("warning", self.unheeded))
            return
        try:
            content = content_of(control)
            reading = None if content == [] else read(content)
        except SettingsError as error:
            self._remark(Remark("warning", f"passed over an agenda: {error}", is_private=True))
            return
        self._is_sent, self._has_met = True, kind is not None
        if (agenda := reading.agenda if reading else None) == segmenter.agenda:
            return
        segmenter.agenda = agenda
        self.on_change()
        if reading and kind == "motion":
            self._remark(Remark("warning", NOT_FOR_MOTION))
        elif reading and isinstance(content, str):
            self._remark(Remark("note", f"agenda: {reading.summary()}", is_private=True))

    def begin_meeting(self, segmenter: Segmenter, kind: str) -> None:
        self._has_met = self._is_sent
        if kind == "motion" and self._is_sent and segmenter.agenda:
            self._remark(Remark("warning", NOT_FOR_MOTION))

    def undo_meeting(self) -> None:
        """What began it was a stray message."""
        self._has_met = False

    def end_meeting(self, segmenter: Segmenter) -> None:
        """One that still awaits its meeting stays, as an end with no records before it is another's."""
        if self._has_met:
            self._is_sent = self._has_met = False
            segmenter.agenda = self._usual
