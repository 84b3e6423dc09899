"""Drives one stream's segmenter from messages: records and controls, as they came."""

from collections.abc import Callable, Mapping
from reprlib import repr as short_repr
from typing import Any

from streamseg import Event, Frame, RecordError, Segmenter, Settings, TracePoint, Utterance
from streamseg.records import as_record
from streamseg_connectors.intake.aws_transcribe import AwsTranscribe
from streamseg_connectors.intake.clock_check import ClockCheck
from streamseg_connectors.intake.frame_check import FrameCheck
from streamseg_connectors.intake.language_check import LanguageCheck
from streamseg_connectors.intake.repeats import Repeats


def is_control(message: Mapping[str, Any]) -> bool:
    return message.get("control") is not None


class Intake:
    """`notify` hears of things that are worth a warning and are no reason to refuse a message."""

    def __init__(
        self,
        name: str,
        settings: Settings,
        notify: Callable[[str], None],
        trace: Callable[[TracePoint], object] | None = None,
    ) -> None:
        self._segmenter = Segmenter(settings, name=name, trace=trace)
        self._notify = notify
        self._repeats = Repeats(notify)
        self._language_check = LanguageCheck(notify)
        self._clock_check = ClockCheck(notify)
        self._frame_check = FrameCheck(notify)
        self._aws = AwsTranscribe()
        self._ended = False
        self.records = 0

    def take(self, message: Mapping[str, Any]) -> list[Event]:
        """The events that a message brings. A `StreamsegError` refuses it and leaves the stream as it was."""
        if is_control(message):
            return [] if self._repeats.is_repeat(message.get("seq"), message) else self._control(message)
        is_plain = "text" in message or "values" in message
        if not is_plain and (utterances := self._aws.decode(message)) is not None:
            return [event for utterance in utterances for event in self._use(utterance)]
        record = as_record(message, self._segmenter.settings.kind)
        return [] if self._repeats.is_repeat(message.get("seq"), record) else self._use(record)

    def end(self, reason: str) -> list[Event]:
        """End the recording, unless nothing has come since the last end."""
        if self._ended:
            return []
        self._ended = True
        self._language_check.end(self._segmenter.settings.language)
        self._frame_check = FrameCheck(self._notify)
        return self._segmenter.finish(reason)

    def _use(self, record: Utterance | Frame) -> list[Event]:
        events, settings = self._segmenter.update(record), self._segmenter.settings
        self._ended = False
        self.records += 1
        if isinstance(record, Frame):
            self._frame_check.see(record, settings)
        else:
            self._clock_check.hear(record)
            self._language_check.hear(record.text, settings.language)
        return events

    def _control(self, message: Mapping[str, Any]) -> list[Event]:
        control = message["control"]
        match control.strip().lower() if isinstance(control, str) else control:
            case "end":
                return self.end("end")
            case "settings":
                changes = {
                    key.replace("-", "_"): message[key] for key in message if key not in ("control", "seq")
                }
                self._segmenter.settings = self._segmenter.settings.changed(changes)
            case "agenda":
                self._notify("this release does not follow agendas, and goes on without it")
            case _:
                raise RecordError(f'unknown control {short_repr(control)}; use "end" or "settings"')
        return []
