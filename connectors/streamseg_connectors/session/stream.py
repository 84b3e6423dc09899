"""One stream of a service: works through its entries of the journal, an item at a time. It does no I/O."""

import json
import logging
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Protocol

from streamseg import Agenda, End, Event, Frame, Model, Segmenter, Settings, StreamsegError, Utterance
from streamseg_connectors.intake.agendas import as_control
from streamseg_connectors.intake.devices import seq_of
from streamseg_connectors.intake.intake import Intake, OtherKindError
from streamseg_connectors.intake.onlooker import Onlooker
from streamseg_connectors.intake.payloads import Item, items_in
from streamseg_connectors.intake.remarks import Remark
from streamseg_connectors.session.archive import Lot
from streamseg_connectors.session.messages import Entry, Kind
from streamseg_connectors.session.profile import Profile, digest_of
from streamseg_connectors.session.summary import compact

# Seconds. A meeting that has been idle for longer is over, and the next does not inherit its agenda.
LONGEST_BREAK = 4 * 3_600.0
_TOO_EARLY = "this agenda came to a release that did not follow agendas; send it again"

log = logging.getLogger(__name__)


class Checkpoint(NamedTuple):
    document: str
    segmenter: bytes


class Report(NamedTuple):
    """A refusal, or one of the intake's remarks."""

    type: str
    cause: str
    details: dict[str, Any]
    is_private: bool = False


class Listener(Protocol):
    """A replay tells it all again, and `Stream.steps` says how far that has come."""

    def on_begin(self) -> None: ...
    def on_event(self, event: Event) -> None: ...
    def on_report(self, report: Report) -> None: ...


class Stream:
    """The records that it uses go into `lot`, if it is given one."""

    def __init__(
        self,
        name: str,
        listener: Listener,
        model_of: Callable[[str], Model],
        counters: tuple[int, int] = (0, 0),
    ) -> None:
        self.name, self._listener, self._model_of = name, listener, model_of
        self.intake = Intake(name, Settings(), self._remark, on_record=self._keep, counters=counters)
        self.intake.agendas.on_change = self._keep_agenda
        self.lot: Lot | None = None
        self._onlooker: Onlooker | None = None
        self.steps = 0
        # The entry under way: what is left of it, and how many of its items are done.
        self._items: deque[Item] = deque()
        self._done = 0
        self._time = 0.0
        self._idle_since: float | None = None

    @property
    def is_open(self) -> bool:
        return self.intake.is_open

    @property
    def model_digests(self) -> set[str]:
        """Those of the recording under way, which its later lots will name, and of the next."""
        return {digest_of(model) for model in (self.intake.segmenter.model, self.intake.next_model) if model}

    def show_to(self, onlooker: Onlooker) -> None:
        """Call this after any `restore`."""
        self._onlooker = onlooker
        self.intake.segmenter.trace = partial(onlooker.on_point, self.name)

    def step(self, entry: Entry) -> bool:
        """Take the next item of `entry`, and say whether that was its last."""
        self.steps += 1
        self._time = entry.time
        if entry.kind == Kind.PROFILE:
            self._guarded(lambda: self._configure(entry.payload))
        elif entry.kind == Kind.IDLE:
            self._guarded(self._end_idle)
        else:
            self._take_next(entry)
        if not self._items:
            self._done = 0
        return not self._items

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(compact(self._document()), self.intake.segmenter.to_bytes(compress=False))

    def remains(self) -> Checkpoint:
        """The same between recordings, when a segmenter holds nothing but what it was made from."""
        segmenter = self.intake.segmenter
        makings = {"settings": vars(segmenter.settings), "agenda": as_control(segmenter.agenda)["items"]}
        return Checkpoint(compact(self._document() | makings | {"counters": segmenter._counters}), b"")

    def restore(self, document: dict[str, Any], segmenter: bytes) -> None:
        next_model = self._model_of(document["next_model"]) if "next_model" in document else None
        restored = Segmenter.from_bytes(segmenter) if segmenter else self._made_from(document, next_model)
        self.intake.restore(document["intake"], restored, next_model)
        self.steps, self._done = document["steps"], document["items_done"]
        self._idle_since = document.get("idle_since")

    def _document(self) -> dict[str, Any]:
        document = {"intake": self.intake.saved(), "steps": self.steps, "items_done": self._done}
        document["idle_since"] = self._idle_since
        if self.intake.next_model:
            document["next_model"] = digest_of(self.intake.next_model)
        return document

    def _made_from(self, remains: dict[str, Any], model: Model | None) -> Segmenter:
        agenda = Agenda(remains["agenda"]) if remains["agenda"] else None
        settings, counters = Settings(**remains["settings"]), tuple(remains["counters"])
        return Segmenter(settings, name=self.name, model=model, agenda=agenda, _counters=counters)

    def _end_idle(self) -> list[Event]:
        if not self.intake.is_open:
            return []
        self._idle_since = self._time
        return self.intake.end("idle")

    def _end_long_break(self) -> None:
        if self._idle_since is not None and self._time - self._idle_since > LONGEST_BREAK:
            self._idle_since = None
            if not self.intake.is_open:
                self.intake.agendas.end_meeting(self.intake.segmenter)

    def _configure(self, payload: bytes) -> None:
        profile = Profile.restored(json.loads(payload), self._model_of)
        self.intake.configure(profile.settings, profile.layout, profile.model)

    def _take_next(self, entry: Entry) -> None:
        self.intake.agendas.unheeded = _TOO_EARLY if entry.kind == Kind.MESSAGE_BEFORE_FORMAT_3 else None
        self._end_long_break()
        if not self._done:
            self._guarded(lambda: self._items.extend(self.intake.unpack(entry.payload)))
        elif not self._items:
            self._items.extend(items_in(entry.payload)[self._done :])
        if self._items:
            item = self._items.popleft()
            self._guarded(lambda: self.intake.take_item(item, entry.time), item)
            self._done += 1

    def _guarded(self, action: Callable[[], list[Event] | None], item: Item | None = None) -> None:
        try:
            events = action()
        except OtherKindError as error:
            self._refuse(f"{error}; give this stream a route with its own model, or with model=none", item)
        except StreamsegError as error:
            self._refuse(str(error), item)
        except Exception as error:
            # A fault of ours. It must not stop the other streams, now or when the journal is replayed.
            log.exception("failed on a message", extra={"stream": self.name})
            self._refuse(f"streamseg failed on this message ({type(error).__name__}); please report it", item)
        else:
            for event in events or ():
                if self.lot and isinstance(event, End):
                    self.lot.end(self._time)
                self._listener.on_event(event)
            if events and self._onlooker:
                self._onlooker.on_events(events)

    def _refuse(self, cause: str, item: Item | None) -> None:
        details: dict[str, Any] = {"seen": self.intake.segmenter.seen}
        if item is not None and (self._done or self._items):
            details["item"] = self._done
        if item is not None and type(seq := seq_of(item)) is int:
            details["record_seq"] = seq
        self._listener.on_report(Report("refused", cause, details))

    def _remark(self, remark: Remark) -> None:
        details = {"seen": self.intake.segmenter.seen}
        self._listener.on_report(Report(remark.type, remark.text, details, remark.is_private))

    def _keep(self, record: Utterance | Frame) -> None:
        segmenter = self.intake.segmenter
        if segmenter.seen == 1:
            self._listener.on_begin()
        if self.lot:
            self.lot.add(record, segmenter, self._time)
        if self._onlooker:
            self._onlooker.on_record(record, segmenter)

    def _keep_agenda(self) -> None:
        """One that comes before its meeting is archived with the first record."""
        if self.lot and self.intake.segmenter.seen:
            self.lot.change_agenda(self.intake.segmenter.agenda, self._time)
