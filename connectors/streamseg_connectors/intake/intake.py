"""Drives one stream's segmenter from messages: records and controls, as they came."""

from collections.abc import Callable, Mapping
from reprlib import repr as short_repr
from typing import Any

from streamseg import Event, RecordError, Segmenter, Settings, Utterance
from streamseg.records import as_utterance
from streamseg_connectors.intake.aws_transcribe import AwsTranscribe
from streamseg_connectors.intake.clock_check import ClockCheck
from streamseg_connectors.intake.language_check import LanguageCheck
from streamseg_connectors.intake.repeats import Repeats


def is_control(message: Mapping[str, Any]) -> bool:
    return message.get("control") is not None


class Intake:
    """`notify` hears of things that are worth a warning and are no reason to refuse a message."""

    def __init__(self, name: str, settings: Settings, notify: Callable[[str], None]) -> None:
        self._segmenter = Segmenter(settings, name=name)
        self._notify = notify
        self._repeats = Repeats(notify)
        self._language_check = LanguageCheck(notify)
        self._clock_check = ClockCheck(notify)
        self._aws = AwsTranscribe()
        self._ended = False
        self.utterances = 0

    def take(self, message: Mapping[str, Any]) -> list[Event]:
        """The events that a message brings. A `StreamsegError` refuses it and leaves the stream as it was."""
        if is_control(message):
            return [] if self._repeats.is_repeat(message.get("seq"), message) else self._control(message)
        if "text" not in message:
            if (utterances := self._aws.decode(message)) is not None:
                return [event for utterance in utterances for event in self._hear(utterance)]
            if "values" in message:
                raise RecordError('this is a sensor frame; streamseg reads utterances, which have a "text"')
        utterance = as_utterance(message)
        return [] if self._repeats.is_repeat(message.get("seq"), utterance) else self._hear(utterance)

    def end(self, reason: str) -> list[Event]:
        """End the recording, unless nothing has come since the last end."""
        if self._ended:
            return []
        self._ended = True
        self._language_check.end(self._segmenter.settings.language)
        return self._segmenter.finish(reason)

    def _hear(self, utterance: Utterance) -> list[Event]:
        self._ended = False
        self.utterances += 1
        self._clock_check.hear(utterance)
        self._language_check.hear(utterance.text, self._segmenter.settings.language)
        return self._segmenter.update(utterance)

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
