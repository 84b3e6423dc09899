"""One stream of a service. It processes its journal entries an item at a time, and does no I/O."""

import json
import logging
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from streamseg import (
    Agenda,
    End,
    Event,
    Frame,
    Model,
    RecordError,
    Segmenter,
    Settings,
    StreamsegError,
    Utterance,
)
from streamseg_connectors.intake.agendas import as_control
from streamseg_connectors.intake.controls import ends_recording, is_control
from streamseg_connectors.intake.devices import seq_of
from streamseg_connectors.intake.intake import Intake, OtherKindError
from streamseg_connectors.intake.observer import Observer
from streamseg_connectors.intake.payloads import Item, items_in
from streamseg_connectors.intake.remarks import Remark
from streamseg_connectors.session.archive import ArchiveChunk
from streamseg_connectors.session.encoding import compact
from streamseg_connectors.session.limits import SLOT_RECORDS
from streamseg_connectors.session.messages import Entry, Kind, Part, sensor_in
from streamseg_connectors.session.profile import Profile, digest_of
from streamseg_connectors.session.reordering import ReorderBuffer
from streamseg_connectors.session.strays import StrayFilter
from streamseg_connectors.session.timers import Waits

# Seconds. A meeting that has been idle for longer is over, and the next does not inherit its agenda.
MAX_BREAK = 4 * 3_600.0
_TOO_EARLY = "this agenda came to a release that did not follow agendas; send it again"
_MESSAGES = frozenset({Kind.MESSAGE, Kind.MESSAGE_BEFORE_FORMAT_3})

log = logging.getLogger(__name__)


class Checkpoint(NamedTuple):
    document: str
    segmenter: bytes
    view: bytes = b""


class ErrorReport(NamedTuple):
    """A refusal, or one of the intake's remarks."""

    type: str
    cause: str
    details: dict[str, Any]
    is_private: bool = False


class Listener(Protocol):
    """A replay repeats every call. `Stream.steps` gives the position, so repeats can be skipped."""

    def on_begin(self) -> None: ...
    def on_event(self, event: Event) -> None: ...
    def on_report(self, report: ErrorReport) -> None: ...


class Stream:
    """An item passes the reorder buffer, the stray filter and the intake. Any `chunk` gets its records."""

    def __init__(
        self,
        name: str,
        listener: Listener,
        model_of: Callable[[str], Model],
        counters: tuple[int, int] = (0, 0),
    ) -> None:
        self.name, self._listener, self._model_of = name, listener, model_of
        self.intake = Intake(
            name,
            Settings(),
            self._remark,
            on_record=self._archive,
            counters=counters,
        )
        self.intake.agendas.on_change = self._archive_agenda
        self.intake.on_correction = self._archive_correction
        self._strays = StrayFilter(self)
        self._reordering = ReorderBuffer(self.intake, self._strays.take, self._strays.is_stray)
        self.chunk: ArchiveChunk | None = None
        self._observer: Observer | None = None
        self.steps = 0
        self.waits = Waits()
        # The current entry: its remaining items, and how many are done.
        self._items: deque[Item] = deque()
        self._done = 0
        self._sensor: str | None = None
        self._time = 0.0
        self._idle_since: float | None = None
        self._has_events = False

    @property
    def is_open(self) -> bool:
        """Whether a recording has begun, or anything is held that could begin one."""
        return self.intake.is_open or bool(self._reordering or self._strays) or self.intake.holds_repeats

    @property
    def needs_segmenter(self) -> bool:
        """Between recordings an event can only be a `rename`, whose title waits in the segmenter."""
        return self.is_open or self._has_events

    @property
    def takes_slot(self) -> bool:
        """Whether it counts towards --max-streams."""
        return self.intake.segmenter.seen >= SLOT_RECORDS

    @property
    def model_digests(self) -> set[str]:
        """The models of the current recording, which later chunks will name, and of the next."""
        return {digest_of(model) for model in (self.intake.segmenter.model, self.intake.next_model) if model}

    def attach(self, observer: Observer) -> None:
        """Call this after any `restore`."""
        self._observer, self.intake.in_seconds = observer, partial(self._observe, observer)
        self.intake.segmenter.trace = partial(observer.on_point, self.name)
        self.intake.segmenter.listeners.least_traced = observer.least_traced

    def step(self, entry: Entry) -> bool:
        """Take the next item of `entry`, and say whether that was its last."""
        self.steps += 1
        self._time, activity, in_order = entry.time, self._strays.activity, self._reordering.in_order
        try:
            if entry.kind in _MESSAGES:
                self._take_next(entry)
            else:
                self._take_other(entry)
        except Exception as error:
            self.refuse(None, self._cause_of(error))
        is_active = self._strays.activity != activity and entry.kind != Kind.GAP
        self._update_waits(entry.id, is_active, self._reordering.in_order != in_order)
        if not self._items:
            self._done = 0
        return not self._items

    def use(self, part: Part) -> None:
        try:
            events = self.intake.take_item(part.item, part.time)
        except Exception as error:
            raise RecordError(self._cause_of(error)) from None
        if events:
            self._emit(events)
        if self._idle_since is not None and ends_recording(part.item):
            self._idle_since = None

    def refuse(self, part: Part | None, cause: str) -> None:
        details: dict[str, Any] = {"seen": self.intake.segmenter.seen}
        if part and part.place is not None:
            details["item"] = part.place
        if part and type(seq := seq_of(part.item)) is int:
            details["record_seq"] = seq
        self._listener.on_report(ErrorReport("refused", cause, details))

    def end_recording(self, cause: str) -> None:
        self._remark(Remark("warning", f"{cause}, so a new recording begins"))
        self._run_or_refuse(lambda: self.intake.end("end"))

    def discard_recording(self) -> bool:
        if self._has_events:
            return False
        if self.chunk and self.intake.segmenter.seen:
            self.chunk.discard_recording(self._time)
        self.intake.discard(self.intake.segmenter.counters)
        self.intake.forget_numbers()
        return True

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(compact(self._document()), self.intake.segmenter.to_bytes(compress=False))

    def light_checkpoint(self) -> Checkpoint:
        """A checkpoint between recordings, with the segmenter's arguments in place of its state."""
        segmenter = self.intake.segmenter
        arguments = {"settings": vars(segmenter.settings), "agenda": as_control(segmenter.agenda)["items"]}
        return Checkpoint(compact(self._document() | arguments | {"counters": segmenter.counters}), b"")

    def restore(self, document: dict[str, Any], segmenter: bytes) -> None:
        next_model = self._model_of(document["next_model"]) if "next_model" in document else None
        restored = Segmenter.from_bytes(segmenter) if segmenter else self._new_segmenter(document, next_model)
        self.intake.restore(document["intake"], restored, next_model)
        self.steps, self._done = document["steps"], document["items_done"]
        self._idle_since = document.get("idle_since")
        self._has_events = document.get("has_events", True)
        self.waits = Waits(*document.get("waits", ()))
        self._strays.restore(document.get("strays"))
        self._reordering.restore(document.get("reordering"))

    def _document(self) -> dict[str, Any]:
        document = {"intake": self.intake.saved(), "steps": self.steps, "items_done": self._done}
        document |= {"idle_since": self._idle_since, "has_events": self._has_events, "waits": self.waits}
        document |= {"strays": self._strays.saved(), "reordering": self._reordering.saved()}
        if self.intake.next_model:
            document["next_model"] = digest_of(self.intake.next_model)
        return document

    def _new_segmenter(self, light_checkpoint: dict[str, Any], model: Model | None) -> Segmenter:
        agenda = Agenda(light_checkpoint["agenda"]) if light_checkpoint["agenda"] else None
        settings, counters = Settings(**light_checkpoint["settings"]), tuple(light_checkpoint["counters"])
        return Segmenter(settings, name=self.name, model=model, agenda=agenda, counters=counters)

    def _take_other(self, entry: Entry) -> None:
        match entry.kind:
            case Kind.PROFILE:
                self._configure(entry.payload)
            case Kind.IDLE:
                self._end_idle()
            case Kind.GAP:
                self._reordering.release()
                self._emit(self.intake.use_joined(entry.time))
            case Kind.ROLLBACK:
                self._skip_to(**json.loads(entry.payload))

    def _update_waits(self, entry: int, is_active: bool, has_moved_on: bool) -> None:
        idle, gap = self.waits.idle, self.waits.gap
        if not (self._reordering or self.intake.awaits_sensor):
            gap = None
        elif gap is None or has_moved_on:
            idle = gap = entry
        self.waits = Waits(entry if is_active else idle, gap)

    def _end_idle(self) -> None:
        self._reordering.release()
        self._strays.settle()
        self._run_or_refuse(self.intake.settle_repeats)
        if self.intake.is_open:
            self._idle_since = self._time
            self._run_or_refuse(lambda: self.intake.end("idle"))

    def _skip_to(self, seq: int, id: int, live: bool) -> None:
        """Events up to `seq` were published, and the messages that brought the last of them are lost."""
        segmenter = self.intake.segmenter
        if segmenter.counters[0] >= seq:
            return
        if ends := live or bool(segmenter.seen):
            self._emit([End(stream=self.name, seq=seq, seen=segmenter.seen, reason="error")])
        self.intake.discard((seq + ends, id))

    def _end_long_break(self) -> None:
        self._idle_since = None
        if not self.intake.is_open:
            self.intake.agendas.end_meeting(self.intake.segmenter)

    def _configure(self, payload: bytes) -> None:
        profile = Profile.restored(json.loads(payload), self._model_of)
        self.intake.configure(profile.settings, profile.layout, profile.model)

    def _take_next(self, entry: Entry) -> None:
        self.intake.agendas.unheeded = _TOO_EARLY if entry.kind == Kind.MESSAGE_BEFORE_FORMAT_3 else None
        if self._idle_since is not None and self._time - self._idle_since > MAX_BREAK:
            self._end_long_break()
        if not self._items:
            self._sensor, payload = sensor_in(entry.payload)
            is_new = not (self._done or self._sensor)
            self._items.extend(self.intake.unpack(payload) if is_new else items_in(payload)[self._done :])
        if not self._items:
            return
        count = self._done + len(self._items)
        part = Part(self._items.popleft(), entry.time, self._done if count > 1 else None, entry.size // count)
        self._done += 1
        if self._sensor:
            self._take_reading(self._sensor, part)
        else:
            self._reordering.take(part)

    def _take_reading(self, sensor: str, part: Part) -> None:
        """Each sensor has its own form and numbers, so neither says that a message is a stray or early."""
        if isinstance(item := part.item, dict) and is_control(item):
            self._strays.take(replace(part, item={key: item[key] for key in item if key != "seq"}))
        else:
            try:
                self.intake.take_reading(sensor, item, part.time)
                self._strays.activity += 1
            except Exception as error:
                self.refuse(part, f"{sensor}: {self._cause_of(error)}")
        if not self._items:
            self._emit(self.intake.use_joined(part.time))

    def _run_or_refuse(self, action: Callable[[], list[Event]]) -> None:
        try:
            events = action()
        except Exception as error:
            self.refuse(None, self._cause_of(error))
        else:
            self._emit(events)

    def _cause_of(self, error: Exception) -> str:
        """What the sender is told of any failure."""
        if isinstance(error, OtherKindError):
            return f"{error}; give this stream a route with its own model, or with model=none"
        if isinstance(error, StreamsegError):
            return str(error)
        # A bug of ours must not stop the other streams, now or when the journal is replayed.
        log.error("failed on a message", exc_info=error, extra={"stream": self.name})
        return f"streamseg failed on this message ({type(error).__name__}); please report it"

    def _emit(self, events: list[Event]) -> None:
        for event in events:
            self._has_events = not isinstance(event, End)
            if self.chunk and isinstance(event, End):
                self.chunk.end(self._time)
            self._listener.on_event(event)
        if events and self._observer:
            self._observer.on_events(events)

    def _remark(self, remark: Remark) -> None:
        details = {"seen": self.intake.segmenter.seen}
        self._listener.on_report(ErrorReport(remark.type, remark.text, details, remark.is_private))

    def _archive(self, record: Utterance | Frame) -> None:
        segmenter = self.intake.segmenter
        if segmenter.seen == 1:
            self._listener.on_begin()
            if self.chunk:
                self.chunk.begin_recording()
        if self.chunk:
            self.chunk.add(record, segmenter, self._time)

    def _observe(self, observer: Observer, record: Utterance | Frame) -> None:
        if self._idle_since is not None and self.intake.segmenter.seen == 1:
            observer.on_break_over(self.name)
        observer.on_record(record, self.intake.segmenter)

    def _archive_correction(self, control: dict[str, Any]) -> None:
        if self.chunk:
            self.chunk.correct(control, self._time)

    def _archive_agenda(self) -> None:
        """An agenda that comes before its meeting is archived with the first record instead."""
        if self.chunk and self.intake.segmenter.seen:
            self.chunk.change_agenda(self.intake.segmenter.agenda, self._time)
