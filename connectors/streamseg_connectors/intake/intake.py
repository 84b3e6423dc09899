"""Drives one stream's segmenter from messages: records, controls and feeds, as they came."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from reprlib import repr as short_repr
from typing import Any, TypeAlias

from streamseg import (
    Agenda,
    Event,
    Frame,
    Model,
    RecordError,
    Segmenter,
    Settings,
    SettingsError,
    StreamsegError,
    TracePoint,
    Utterance,
)
from streamseg.interface import language_for
from streamseg.packing import Count, Number, Schema
from streamseg.records import MAX_VALUES, as_record
from streamseg.units import UNIT_NAMES
from streamseg_connectors.intake.agendas import Agendas
from streamseg_connectors.intake.controls import arguments_of, changes_in, control_of, is_control
from streamseg_connectors.intake.detection.messages import RUN_OF_FRAMES, kind_of
from streamseg_connectors.intake.devices import DeviceFrames, Layout, seq_of
from streamseg_connectors.intake.feeds import Feeds, error_in, is_feed_message, is_plainly_status
from streamseg_connectors.intake.frame_check import FrameCheck
from streamseg_connectors.intake.joining.live import LiveJoin
from streamseg_connectors.intake.language_check import LanguageCheck
from streamseg_connectors.intake.payloads import Item, items_in
from streamseg_connectors.intake.redeliveries import Numbered, Redeliveries
from streamseg_connectors.intake.remarks import Remark
from streamseg_connectors.intake.repeats import stamp_of

MAX_STATUSES = 50

# Takes a message and its time of arrival, which is None for a file's.
Handler: TypeAlias = Callable[[Any, Any], list[Event]]

_SCHEMA = Schema(
    {
        "changes": ("_changes", dict[str, Any]),
        "kind": ("_kind", str | None),
        "ended": ("_ended", bool),
        "records": ("records", Count),
        "language_check.sample": ("_language_check._sample", str),
        "frame_check.frames": ("_frame_check._frames", Count),
        "frame_check.times": ("_frame_check._times", list[Number]),
    }
)
_AGENDAS = Schema({"is_sent": ("_is_sent", bool), "has_met": ("_has_met", bool)})


class OtherKindError(SettingsError):
    """The model is of text and the stream of motion, or the reverse."""


class Intake:
    """A `StreamsegError` refuses a message and leaves the stream as it was.

    `on_record` is called with each record that is taken, as it came; and `in_seconds` once its times are
    seconds, which for a recording's first is later. `counters` are the first `seq` and `id` of the
    events. `before_end` is called with the segmenter while it still holds what it learned from a recording.
    `on_other_language` replaces the warning that a transcript is plainly not in its model's language.
    """

    def __init__(
        self,
        name: str,
        settings: Settings,
        remark: Callable[[Remark], None],
        trace: Callable[[TracePoint], object] | None = None,
        on_record: Callable[[Utterance | Frame], None] | None = None,
        counters: tuple[int, int] = (0, 0),
        *,
        model: Model | None = None,
        agenda: Agenda | None = None,
        before_end: Callable[[Segmenter], None] | None = None,
        on_other_language: Callable[[str], None] | None = None,
        in_seconds: Callable[[Utterance | Frame], None] | None = None,
    ) -> None:
        self.segmenter = Segmenter(
            settings, name=name, model=model, agenda=agenda, trace=trace, counters=counters
        )
        self.agendas = Agendas(agenda, remark)
        self.next_model = model
        # Is given each correction that was made, as a control that makes it again.
        self.on_correction: Callable[[dict[str, Any]], None] = lambda _: None
        self._before_end, self._on_other_language = before_end, on_other_language or self._warn
        self.records = 0
        self._remark, self._on_record, self.in_seconds = remark, on_record, in_seconds
        self._defaults, self._default_layout = settings, Layout()
        self._changes: dict[str, Any] = {}
        self._kind: str | None = None
        self._frame_keys: set[str] | None = None
        self._join: LiveJoin | None = None
        self._ended = False
        self._redeliveries = Redeliveries(remark, self._use_numbered)
        self._feeds = Feeds(self._warn)
        self._language_check = LanguageCheck(self._report_language)
        self._prepare_recording()

    @property
    def is_open(self) -> bool:
        """Whether a recording has begun. Its first records may still be held back."""
        return self._kind is not None

    @property
    def kind(self) -> str | None:
        """Of the recording under way."""
        return self._kind

    @property
    def layout(self) -> Layout:
        return self._layout

    @property
    def last_seq(self) -> int | None:
        """Of the messages that were used."""
        return self._redeliveries.repeats.last

    @property
    def holds_repeats(self) -> bool:
        return bool(self._redeliveries.held)

    @property
    def has_overrides(self) -> bool:
        """Whether a sender's settings or an agenda stand for the next recording."""
        return bool(self._changes or self.segmenter.agenda)

    def forget_messages(self) -> None:
        """Between recordings. One that is delivered again will then count as new."""
        self.forget_numbers()
        self._feeds = Feeds(self._warn)

    def forget_numbers(self) -> None:
        self._redeliveries = Redeliveries(self._remark, self._use_numbered)

    def configure(self, settings: Settings, layout: Layout, model: Model | None = None) -> None:
        """Replace the operator's choices, from the next recording on. A sender's controls overrule them."""
        if (settings, layout, model) != (self._defaults, self._default_layout, self.next_model):
            self._defaults, self._default_layout, self.next_model = settings, layout, model
            if not self.is_open:
                self._prepare_recording()

    def take(self, message: Mapping[str, Any]) -> list[Event]:
        """The events that a record, a control or a recogniser's message brings."""
        return self._deduplicated(message.get("seq"), message, None)

    def unpack(self, payload: bytes) -> list[Item]:
        """The items of a payload, for `take_item`; none if it is a repeated list."""
        items = items_in(payload)
        if len(items) > 1 and type(first := seq_of(items[0])) is int and None not in map(seq_of, items):
            return [] if self._redeliveries.is_repeated_list(items, first, payload) else items
        return items

    def take_item(self, item: Item, arrival: float) -> list[Event]:
        """The same for a part of a payload, which may be a frame in a device's own form."""
        return self._deduplicated(seq_of(item), item, arrival)

    def take_reading(self, sensor: str, item: Item, arrival: float) -> None:
        """Hold an item of one of the sensors that are joined. Their times order them, and no `seq`."""
        self._expect("motion")
        if self.is_open and not self._join:
            raise RecordError("this is a sensor to be joined, in a recording that is not; end that one first")
        join = self._join or self._new_join()
        try:
            join.take(sensor, item, arrival)
        finally:
            if join and not self._join:
                self._join, self._kind = join, "motion"
                self.agendas.begin_meeting(self.segmenter, "motion")

    def use_joined(self, now: float) -> list[Event]:
        """The events of the joined frames that need wait no longer."""
        return self._use(self._join.release(now), "motion") if self._join else []

    @property
    def awaits_sensor(self) -> bool:
        """Whether `use_joined` will have frames once enough time has passed."""
        return bool(self._join and self._join.awaits_timer)

    def has_had(self, item: Item) -> bool:
        """Whether one with its `seq` and content was used."""
        with suppress(StreamsegError):
            stamp = stamp_of(seq_of(item), self._content(item, self._handler(item, 0.0)))
            return bool(stamp and self._redeliveries.repeats.is_repeat(stamp))
        return False

    def settle_repeats(self) -> list[Event]:
        """Use or drop the seeming repeats that are held."""
        return self._redeliveries.settle()

    def end(self, reason: str) -> list[Event]:
        """End the recording, unless nothing has come since the last end. After `idle` it may resume."""
        events = self.settle_repeats() + self._use_held(self._feeds.flush)
        self._feeds.settle_guesses()
        if not self._ended:
            self._ended = self._redeliveries.repeats.has_ended = True
            self._language_check.end(self.segmenter.settings.language)
            if self._before_end and self.segmenter.seen:
                self._before_end(self.segmenter)
            events += self.segmenter.finish(reason)
        if reason != "idle":
            self._feeds.end_recording()
            self.agendas.end_meeting(self.segmenter)
        # A device that only paused does not print its header again.
        self._kind, headers = None, self._devices.headers if reason == "idle" else []
        self._prepare_recording()
        self._devices.headers = headers
        return events

    def discard(self, counters: tuple[int, int]) -> None:
        """Drop the recording with no event. The next has these `seq` and `id`, and the same agenda."""
        old, headers = self.segmenter, self._devices.headers
        self.segmenter = Segmenter(
            old.settings,
            name=old.name,
            model=old.model,
            agenda=old.agenda,
            trace=old.trace,
            counters=counters,
        )
        self.segmenter.listeners.least_traced = old.listeners.least_traced
        self._kind, self._ended = None, True
        self._feeds.flush()
        self._language_check = LanguageCheck(self._report_language)
        self.agendas.undo_meeting()
        self._prepare_recording()
        self._devices.headers = headers

    def saved(self) -> dict[str, Any]:
        """All but the segmenter and `next_model`, for `json.dumps` before the next message."""
        return _SCHEMA.collect(self) | {
            "defaults": vars(self._defaults),
            "default_layout": asdict(self._default_layout),
            "layout": asdict(self._layout),
            "repeats": self._redeliveries.saved(),
            "feeds": self._feeds.saved(),
            "devices": self._devices.saved(),
            "join": self._join.saved() if self._join else None,
            "agendas": _AGENDAS.collect(self.agendas),
        }

    def restore(self, saved: dict[str, Any], segmenter: Segmenter, next_model: Model | None = None) -> None:
        self.segmenter, self.next_model = segmenter, next_model
        _SCHEMA.restore(self, saved)
        self._defaults, self._default_layout = (
            Settings(**saved["defaults"]),
            Layout(**saved["default_layout"]),
        )
        self._layout = Layout(**saved["layout"])
        self._devices = self._new_devices()
        self._redeliveries.restore(saved["repeats"])
        self._feeds.restore(saved["feeds"])
        self._devices.restore(saved["devices"])
        self._join = self._new_join() if saved.get("join") else None
        if self._join is not None:
            self._join.restore(saved["join"])
        if "agendas" in saved:
            _AGENDAS.restore(self.agendas, saved["agendas"])

    def _deduplicated(self, seq: object, message: Any, arrival: float | None) -> list[Event]:
        handler = self._handler(message, arrival)
        if seq is None or (stamp := stamp_of(seq, self._content(message, handler))) is None:
            return handler(message, arrival)
        return self._redeliveries.take(Numbered(stamp, message, arrival), handler)

    def _use_numbered(self, numbered: Numbered) -> list[Event]:
        return self._deduplicated(None, numbered.message, numbered.arrival)

    def _content(self, message: Any, handler: Handler) -> object:
        """What a redelivery would share with this message. Saved states hold digests of it."""
        is_record = handler in (self._take_utterance, self._take_frame, self._take_record)
        return as_record(message, self.segmenter.settings.kind) if is_record else message

    def _handler(self, message: Any, arrival: float | None) -> Handler:
        """The method for this kind of message. Only what has an `arrival` can be a device's."""
        if arrival is not None and not isinstance(message, dict):
            return self._take_device_item
        if self._kind == "text" and self._feeds.leaves_unchanged(message):
            return self._take_utterance
        if is_control(message):
            return self._take_control
        # The other tests are slow, and needless for a file's frame or one with the keys of the last.
        if arrival is None and self._frame_check.is_done and "values" in message and "text" not in message:
            return self._take_frame
        if arrival is not None and message.keys() == self._frame_keys:
            return self._take_device_item
        if is_feed_message(message):
            return self._take_feed_message
        if error_in(message) or self._is_status(message, arrival):
            return self._take_status
        is_device = arrival is not None and "text" not in message and self._kind != "text"
        return self._take_device_item if is_device else self._take_record

    def _is_status(self, message: Mapping[str, Any], arrival: float | None) -> bool:
        """Until speech has begun, what could be a frame may be one."""
        if self._kind is None:
            return (self._feeds.is_status(message) or is_plainly_status(message)) and not kind_of(message)
        # A sensor that takes over a recogniser's topic must not be passed over for ever.
        is_sensor = arrival is not None and self._feeds.statuses_in_a_row >= MAX_STATUSES and kind_of(message)
        return self._kind == "text" and not is_sensor and self._feeds.is_status(message)

    def _take_status(self, message: Mapping[str, Any], _: float | None) -> list[Event]:
        self._feeds.pass_over(message)
        return []

    def _take_utterance(self, message: Mapping[str, Any], _: float | None) -> list[Event]:
        """A plain one, in a recording of text. Only the engine needs to check it."""
        events = self._update(as_record(message) if self._on_record else message)
        self._language_check.add(message["text"], self.segmenter.settings.language)
        return events

    def _take_frame(self, message: Mapping[str, Any], _: float | None) -> list[Event]:
        """The same for a frame, once the recording's first ones have been checked."""
        self.segmenter.listeners.on_body = self._frame_check.tell_of_body
        return self._update(as_record(message) if self._on_record else message)

    def _take_record(self, message: Mapping[str, Any], arrival: float | None) -> list[Event]:
        record = as_record(message, self.segmenter.settings.kind)
        if isinstance(record, Frame):
            return self._use([record], "motion")
        return self._take_feed_message(message, arrival, record)

    def _take_feed_message(
        self, message: Mapping[str, Any], _: float | None, *plain: Utterance
    ) -> list[Event]:
        is_opening = self._kind == "motion" and not (plain or self.segmenter.seen)
        if is_opening and self._devices.opening_rows < RUN_OF_FRAMES:
            # What is held as the first frames was a recogniser's status messages.
            self._devices, self._kind = self._new_devices(), None
        self._expect("text")
        if not self.is_open:
            self.segmenter.settings.length.check_for_text()
        # Some recognisers' results look like plain records, and only their decoders can tell.
        decoded = self._feeds.decode(message)
        if decoded and plain and plain[0].start is None and decoded[-1].start is not None:
            # A synonym's times that the engine cannot make out must not cost the record.
            with suppress(RecordError):
                return self._use(decoded, "text")
            decoded = [replace(decoded[-1], start=None, end=None)]
        return self._use(plain if decoded is None else decoded, "text")

    def _take_device_item(self, item: Item, arrival: float) -> list[Event]:
        if self._kind != "motion":
            self._expect("motion")
        if self._join:
            raise RecordError("this recording is of joined sensors; publish the frame on a sensor's topic")
        if self._devices.is_next_episode(item):
            headers, events = self._devices.headers, self.end("end")
            self._devices.headers = headers
            return events + self._take_device_item(item, arrival)
        frames = self._devices.decode(item, None if self.segmenter.settings.rate else arrival)
        if frames and isinstance(item, dict) and item.keys() != self._frame_keys and self.segmenter.seen:
            self._frame_keys = set(item)
        try:
            return self._use(frames, "motion")
        except StreamsegError as error:
            # Frames that do not suit the settings must not fix the form of those to come.
            if not self.segmenter.seen:
                self._devices, self._kind = self._new_devices(), None
            if len(frames) > 1:
                raise type(error)(
                    f"{error}; so the {len(frames) - 1:,} held frames before it are refused too"
                ) from None
            raise

    def _expect(self, kind: str) -> None:
        """Decoders hold records back, so the segmenter would notice the wrong kind too late."""
        what, others = ("an utterance", "frames") if kind == "text" else ("a frame", "utterances")
        if (chosen := self.segmenter.settings.kind) not in ("auto", kind):
            raise RecordError(f"this is {what} and the kind is set to {chosen}")
        if self._kind not in (None, kind):
            raise RecordError(f"this is {what} in a recording of {others}; end that one first")
        if (model := self.segmenter.model) and model.kind != kind:
            raise OtherKindError(f"the model is of {model.kind}, and this is {kind}")

    def _use(self, records: Iterable[Utterance | Frame], kind: str) -> list[Event]:
        if kind != self._kind:
            self._expect(kind)
        events, self.segmenter.listeners.on_body = [], self._frame_check.tell_of_body
        for record in records:
            events += self._update(record)
            if isinstance(record, Utterance):
                self._language_check.add(record.text, self.segmenter.settings.language)
            elif not self._frame_check.is_done:
                self._frame_check.add(record, self.segmenter.settings, self.segmenter.model)
        if not self._kind and (
            self.segmenter.seen or self._feeds.holds_fragments or self._devices.holds_frames
        ):
            self._kind = kind
            self.agendas.begin_meeting(self.segmenter, kind)
        return events

    def _update(self, record: Any) -> list[Event]:
        segmenter = self.segmenter
        segmenter.on_record, unit = self.in_seconds, segmenter.times.unit
        events = segmenter.update(record)
        if not unit and (unit := segmenter.times.unit) in UNIT_NAMES and unit != "s":
            self._note(f"reading the times as {UNIT_NAMES[unit]}")
        self._ended = False
        self.records += 1
        if self._on_record:
            self._on_record(record)
        return events

    def _use_held(self, held_speech: Callable[[], list[Utterance]]) -> list[Event]:
        if self._kind is None:
            return []
        try:
            held_frames = (self._join or self._devices).flush
            return self._use(held_speech() if self._kind == "text" else held_frames(), self._kind)
        except StreamsegError as error:
            self._warn(f"could not use the records that were held back: {error}")
            return []

    def _prepare_recording(self) -> None:
        try:
            self.segmenter.configure(self._defaults.changed(self._changes), self.next_model)
        except SettingsError as error:
            self._warn(f"the sender's settings no longer suit the operator's, and are dropped: {error}")
            self.segmenter.configure(self._defaults, self.next_model)
            self._changes = {}
        self._layout = self._default_layout
        self._devices = self._new_devices()
        self._join = None
        self._frame_check = FrameCheck(self._note, self._warn)
        self._frame_keys = None

    def _take_control(self, message: Mapping[str, Any], _: float | None) -> list[Event]:
        match control_of(message):
            case "end":
                return self.end("end")
            case "settings":
                self.segmenter.settings = self.segmenter.settings.changed(changes := changes_in(message))
                self._changes |= changes
            case "begin":
                return self._begin(changes_in(message))
            case "agenda":
                self.agendas.take(message, self.segmenter, self._kind)
            case "split" | "merge" | "rename" as name:
                return self._correct(name, message)
            case _:
                known = '"end", "begin", "settings", "agenda", "split", "merge" or "rename"'
                raise RecordError(f"unknown control {short_repr(message['control'])}; use {known}")
        return []

    def _correct(self, name: str, message: Mapping[str, Any]) -> list[Event]:
        """A bad correction only gets a warning, to cost no record."""
        events = []
        try:
            index = (arguments := arguments_of(message))["index"]
            # What is held back came first. It is cut short only where the correction lies beyond it.
            if (index is None and name == "split") or (type(index) is int and index > self.segmenter.seen):
                events += self._use_held(self._feeds.release)
            events += getattr(self.segmenter, name)(**arguments)
        except RecordError as error:
            self._remark(Remark("warning", f"passed over a {name}: {error}", is_private=True))
        else:
            self.on_correction(
                {"control": name} | {key: it for key, it in arguments.items() if it is not None}
            )
        return events

    def _begin(self, changes: dict[str, Any]) -> list[Event]:
        """Nothing of earlier recordings counts any more, so a recogniser's capture can be played again."""
        language_for((settings := self._defaults.changed(changes)).language)
        if self.next_model:
            self.next_model.suit(settings)
        events = self.end("end") if self.is_open else []
        self.agendas.end_meeting(self.segmenter)
        self._changes, self._feeds = changes, Feeds(self._warn)
        self._prepare_recording()
        return events

    def _new_devices(self) -> DeviceFrames:
        return DeviceFrames(self._layout, self._note, MAX_VALUES)

    def _new_join(self) -> LiveJoin:
        return LiveJoin(self._layout, self.segmenter.settings, self._remark)

    def _report_language(self, code: str, likelier: str) -> None:
        if self.segmenter.model:
            self._on_other_language(f'the model is of language "{code}", and this looks like "{likelier}"')
        else:
            self._warn(f'this does not look like language "{code}"; try --language {likelier}')

    def _note(self, text: str) -> None:
        self._remark(Remark("note", text))

    def _warn(self, text: str) -> None:
        self._remark(Remark("warning", text))
