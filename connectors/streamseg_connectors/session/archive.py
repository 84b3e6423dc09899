"""The records that a stream used, as JSON Lines in streamseg's own form, whatever form they came in."""

from typing import Any

from streamseg import Agenda, Frame, Model, Segmenter, Settings, Utterance
from streamseg_connectors.intake.agendas import as_control
from streamseg_connectors.session.encoding import json_line
from streamseg_connectors.session.profile import digest_of

_FIELDS = {kind: (*kind.__slots__, "time_unit") for kind in (Utterance, Frame)}


class ArchiveChunk:
    """The lines since the last checkpoint. Each chunk repeats settings and agenda, so it stands alone."""

    def __init__(self) -> None:
        self.lines = bytearray()
        self.records = 0
        self.first_time = 0.0
        self.model_digests: set[str] = set()
        self._settings: Settings | None = None
        self._model: Model | None = None
        self._agenda: Agenda | None = None
        # The size and record count at which the current recording began, if it began in this chunk.
        self._before_recording: tuple[int, int] | None = None

    def begin_recording(self) -> None:
        self._before_recording = len(self.lines), self.records

    def add(self, record: Utterance | Frame, segmenter: Segmenter, time: float) -> None:
        settings, model = segmenter.settings, segmenter.model
        if settings is not self._settings or model is not self._model:
            self._settings, self._model = settings, model
            named = {"model": digest_of(model)} if model else {}
            self.model_digests.update(named.values())
            self._add({"control": "settings", **vars(settings), **named}, time)
        if segmenter.agenda is not self._agenda:
            self.change_agenda(segmenter.agenda, time)
        fields = {}
        for name in _FIELDS[type(record)]:
            if (value := getattr(record, name)) is not None:
                fields[name] = value
        self._add(fields, time)
        self.records += 1

    def change_agenda(self, agenda: Agenda | None, time: float) -> None:
        self._agenda = agenda
        self._add(as_control(agenda), time)

    def correct(self, control: dict[str, Any], time: float) -> None:
        self._add(control, time)

    def end(self, time: float) -> None:
        self._agenda = self._before_recording = None
        self._add({"control": "end"}, time)

    def discard_recording(self, time: float) -> None:
        """Remove the current recording if it began in this chunk, and otherwise end it."""
        if self._before_recording is None:
            self.end(time)
            return
        size, self.records = self._before_recording
        del self.lines[size:]
        self._settings = self._agenda = self._before_recording = None

    def _add(self, message: dict[str, Any], time: float) -> None:
        if not self.lines:
            self.first_time = time
        self.lines += json_line(message)
