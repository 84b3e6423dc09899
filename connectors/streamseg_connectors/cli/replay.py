"""`streamseg replay`: publishes a recording to a service, as its source would have."""

import argparse
import secrets
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from tqdm import tqdm

from streamseg import Agenda, Event, Settings, StreamsegError
from streamseg.records import as_record
from streamseg_connectors.cli.configuration import broker_of
from streamseg_connectors.cli.given_agenda import GivenAgenda
from streamseg_connectors.cli.options import chosen_in, hints_from
from streamseg_connectors.cli.pipeline import Pipeline
from streamseg_connectors.intake.agendas import as_control
from streamseg_connectors.intake.controls import control_of, ends_recording, is_control
from streamseg_connectors.intake.feeds import Feeds
from streamseg_connectors.intake.redeliveries import Numbered, Redeliveries
from streamseg_connectors.intake.remarks import Remark
from streamseg_connectors.intake.repeats import stamp_of
from streamseg_connectors.mqtt.sender import Sender
from streamseg_connectors.mqtt.topics import Topics, safe_name
from streamseg_connectors.readers import Entry, Hints, Recording, read_recording
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.session.encoding import as_json
from streamseg_connectors.writers.terminal import printable, tell


class Replay(Pipeline):
    def __init__(self, settings: Settings, stop: Stop, options: argparse.Namespace) -> None:
        given = options.agenda and GivenAgenda(options.agenda, hints_from(options).encoding)
        super().__init__(
            settings, stop, options.skip_bad, speed=options.speed, hints=hints_from(options), given=given
        )
        self._connect = partial(Sender, broker_of(options), Topics(options.prefix))
        self._name: str | None = options.stream
        self._chosen = chosen_in(options)
        self.senders: list[Sender] = []

    def show(self, events: Sequence[Event]) -> None:
        """The events are the service's to publish."""

    def open_sink(self, recording: Recording, remark: Callable[[Remark], None]) -> "_Relay":
        if (name := safe_name(wanted := self._name or recording.name)) != wanted:
            tell(f"publishing {wanted} as {name}, which a topic can hold")
        self.senders.append(sender := self._connect(name, _tell, lambda: self.stop.requested))
        bar = tqdm(desc=printable(name), unit=" records", disable=None)
        if not bar.disable:
            bar.reset(_count(recording, self.settings.kind, self.hints))
        return _Relay(
            sender, self.settings, self._chosen, self.given.agenda if self.given else None, remark, bar
        )


class _Relay:
    """Numbers what it sends, so that nothing counts twice after a reconnection."""

    def __init__(
        self,
        sender: Sender,
        settings: Settings,
        chosen: Mapping[str, Any],
        agenda: Agenda | None,
        remark: Callable[[Remark], None],
        bar: "tqdm[Any]",
    ) -> None:
        self._sender, self._kind, self._bar = sender, settings.kind, bar
        self._redeliveries = Redeliveries(remark, lambda numbered: self._forward(numbered.message))
        self._feeds = Feeds(lambda _: None)
        self.records = self._seq = 0
        # The `ref` makes this differ from an earlier replay's first message, so that it counts as a restart.
        self._opening = {"control": "begin", "ref": secrets.token_hex(4), **chosen}
        self._agenda, self._is_agenda_due, self._is_meeting = agenda, True, False

    def take(self, message: Mapping[str, Any]) -> list[Event]:
        self._bar.update()
        if not is_control(message) and self._feeds.decode(message) is None:
            as_record(message, self._kind)
        if stamp := stamp_of(message.get("seq"), message):
            return self._redeliveries.take(
                Numbered(stamp, message, None), lambda each, _: self._forward(each)
            )
        return self._forward(message)

    def end(self, reason: str) -> list[Event]:
        self._redeliveries.settle()
        if self._seq:
            self._send({"control": "end"})
        with self._bar:
            self._sender.close()
        return []

    def _forward(self, message: Mapping[str, Any]) -> list[Event]:
        if ends_recording(message):
            self._redeliveries.settle()
            self._redeliveries.repeats.has_ended = True
        self._send_agenda_before(message)
        self._send(message)
        self.records += not is_control(message)
        return []

    def _send_agenda_before(self, message: Mapping[str, Any]) -> None:
        """Once for each meeting, and before a file's own agenda, which then overrules it."""
        control = control_of(message)
        is_speech = control is None and "values" not in message
        if self._agenda and self._is_agenda_due and (is_speech or control == "agenda"):
            self._send(as_control(self._agenda))
            self._is_agenda_due = False
        if ends_recording(message) and self._is_meeting:
            self._is_agenda_due, self._is_meeting = True, False
        self._is_meeting |= control is None

    def _send(self, message: Mapping[str, Any]) -> None:
        for each in [message] if self._seq else [self._opening, message]:
            self._sender.send(as_json({**each, "seq": self._seq}))
            self._seq += 1


def _tell(message: str) -> None:
    with tqdm.external_write_mode(sys.stderr):
        tell(message)


def _count(recording: Recording, kind: str, hints: Hints) -> int | None:
    if recording.path and recording.path.is_file() and not recording.sensors:
        with suppress(OSError, StreamsegError), recording.path.open("rb") as file:
            return sum(
                isinstance(item, Entry) for item in read_recording(file, recording.path.suffix, kind, hints)
            )
    return None
