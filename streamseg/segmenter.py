"""The one object a user holds: records in, events out."""

from collections.abc import Callable, Iterable
from copy import copy
from operator import is_
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from streamseg import state
from streamseg.agenda.items import Agenda
from streamseg.errors import RecordError, SettingsError, StateError
from streamseg.events import Event, OpenSegment, TracePoint
from streamseg.model import Model
from streamseg.motion.body import Body, Features
from streamseg.motion.buffer import Lobby
from streamseg.motion.channels import Channels, Frames
from streamseg.motion.repertoire import Repertoire
from streamseg.motion.stream import MotionStream
from streamseg.recording import Narrator
from streamseg.records import Frame, Record, Utterance, as_record, as_table, check_batch
from streamseg.settings import Settings
from streamseg.text.language import language_for
from streamseg.text.stream import TextStream
from streamseg.times.converter import Times
from streamseg.tuning import DEFAULT_TUNING, Tuning

# Raise this when saved particles would no longer mean the same. They are then rebuilt from the window.
METHOD = 1

_Value = TypeVar("_Value")


class Segmenter:
    """Finds where one stream changes subject or movement, while it is being read.

    >>> segmenter = Segmenter(Settings(segment_length="5m"), name="standup")
    >>> segmenter.update({"text": "The budget is tight, as budgets are.", "speaker": "Chair", "start": 2.0})
    []
    >>> segment, end = segmenter.finish()
    >>> segment.keywords, end.seen
    (('budget', 'tight'), 1)
    """

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        name: str = "stream",
        model: Model | None = None,
        agenda: Agenda | None = None,
        trace: Callable[[TracePoint], object] | None = None,
        _tuning: Tuning = DEFAULT_TUNING,
        counters: tuple[int, int] = (0, 0),
    ) -> None:
        self.name = _expect(str, name)
        self.trace = trace
        self._agenda = None if agenda is None else _expect(Agenda, agenda)
        self._model = None if model is None else _expect(Model, model)
        usual = model.settings if model else Settings()
        self._settings = _suited(usual if settings is None else settings, model)
        self._tuning = _tuning
        self._narrator = Narrator(self._new_text(), *counters, self._agenda)
        self._lobby, self.times = Lobby(), Times()
        # Hears of each record once it is used, with its times in seconds; not of the rows of an array.
        self.on_record: Callable[[Utterance | Frame], None] | None = None
        # Hears what has become of channels whose names alone did not tell if they are markers.
        self.on_body: Callable[[Body], None] | None = None

    @property
    def settings(self) -> Settings:
        """They may be replaced only before a recording's first record, and that drops any kept topics."""
        return self._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.configure(settings, self._model)

    @property
    def model(self) -> Model | None:
        """What every recording starts from."""
        return self._model

    @property
    def agenda(self) -> Agenda | None:
        """What this and later recordings of text follow. It may be replaced at any time."""
        return self._agenda

    @agenda.setter
    def agenda(self, agenda: Agenda | None) -> None:
        if agenda != self._agenda:
            self._agenda = None if agenda is None else _expect(Agenda, agenda)
            if isinstance(self._narrator.stream, TextStream):
                self._narrator.follow(agenda)

    @property
    def seen(self) -> int:
        """How many records of the current recording have been taken."""
        return self._narrator.seen + len(self._lobby.rows) + len(self.times.held)

    @property
    def time_unit(self) -> str | None:
        """The unit of this recording's times, such as "ms", once it is known. Events always have seconds."""
        return self.times.unit

    @property
    def boundary_probability(self) -> float:
        """How likely the likeliest recent boundary is, whether or not it has been alerted."""
        return self._narrator.alerts.recent_probability

    def update(self, record: Record) -> list[Event]:
        """Take an utterance or a frame, or a mapping with their fields, or only the text or the values."""
        checked = as_record(record, self._settings.kind)
        goes_on = self._narrator.seen and (type(checked) is Frame) is (
            type(self._narrator.stream) is MotionStream
        )
        recent = self.times.recent
        if goes_on and (ready := self.times.pass_on(checked)):
            try:
                return self._use(ready)
            except RecordError:
                self.times.recent = recent
                raise
        return self._admit([checked])

    def update_many(self, records: Iterable[Record], times: ArrayLike | None = None) -> list[Event]:
        """Take a batch, with the same events as one at a time. If any record is bad, none is taken.

        An array of numbers is frame x channel, or one channel, and may come with its `times`.
        """
        if (table := as_table(records, self._settings.kind)) is not None:
            return self._watch_array(table, times) if len(table) else []
        check_batch(records)
        if times is not None:
            raise TypeError("times go with an array of frames; other records carry their own")
        checked = [as_record(record, self._settings.kind) for record in records]
        if len(set(map(type, checked))) > 1:
            raise RecordError("a recording holds utterances or frames, not both")
        return self._admit(checked) if checked else []

    def finish(self, reason: str = "end", *, keep_topics: bool = False) -> list[Event]:
        """End the recording: settle every open boundary, and close the last segment.

        The segmenter can then take another recording, in which `seq` and `id` go on and `index` restarts.
        With `keep_topics` that one starts from all that was learned so far, and otherwise as this one did.
        """
        _expect(str, reason)
        events = self._use_held() + self._empty_lobby()
        narrator, self.times = self._narrator, Times()
        self._settle(final=True)
        events += narrator.step(self.name, self.trace, final=True)
        events.append(narrator.end(self.name, reason))
        self._begin(narrator.stream.successor() if keep_topics else self._new_text())
        return events

    def open_segment(self) -> OpenSegment:
        """What the stream has been about since the latest boundary that stands."""
        return (self._caught_up() if self.times.held else self)._narrator.open_segment()

    def topics(self, words: int = 10) -> list[dict[str, float]]:
        """Each topic's likeliest words and their shares, in the order of the `topics` in events."""
        return self._narrator.stream.topic_words(max(words, 0))

    def to_model(self) -> Model:
        """What the stream has learned so far, on top of the model that it started from."""
        stream = self._caught_up()._narrator.stream
        stream.step(final=True)
        learned = stream.to_model()
        if len(learned.counts):
            order = self._model.order if self._model and self._settings.uses("topics") else None
            return Model(learned.settings, learned.counts, learned.symbols, order)
        if self._model:
            return self._model
        raise StateError("nothing has been learned yet; an end forgets it, unless it keeps the topics")

    def to_bytes(self, *, compress: bool = True) -> bytes:
        """The whole state, as the contents of a versioned file. It holds the recent text or movement."""
        self._empty_lobby()
        narrator = self._narrator
        stream, tracker = narrator.stream, narrator.stream.tracker
        motion: state.Fields = {"channels": None}
        if isinstance(stream, MotionStream):
            names, first = stream.channels.names, stream.channels.first
            motion = {"channels": names, "first_channels": first, "features": stream.features}
        model = self._model and np.frombuffer(self._model.to_bytes(), np.uint8)
        return state.pack(
            {"name": self.name, "settings": vars(self._settings), "method": METHOD}
            | motion
            | state.collect(self.times, Times.SAVED, "times.")
            | {"model": model, "agenda": self._agenda and self._agenda.items}
            | state.collect(narrator, narrator.SAVED)
            | state.collect(tracker, tracker.REBUILDABLE, "particles."),
            compress,
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """A segmenter that goes on exactly as the one that gave `data` would have."""
        with state.unpacked(_expect(bytes, data)) as fields:
            model = None if fields["model"] is None else Model.from_bytes(fields["model"].tobytes())
            agenda = None if fields["agenda"] is None else Agenda(fields["agenda"])
            segmenter = cls(Settings(**fields["settings"]), name=fields["name"], model=model, agenda=agenda)
            if fields["channels"]:
                patterns, first = segmenter.settings.channels, fields["first_channels"]
                channels = Channels(fields["channels"], patterns, first, may_grow=True)
                used = segmenter._suited_channels(channels).used
                segmenter._begin_motion(
                    channels, Features.saved(fields["features"], used, segmenter.settings.absolute)
                )
            state.restore(segmenter.times, Times.SAVED, fields, "times.")
            narrator = segmenter._narrator
            state.restore(narrator, narrator.SAVED, fields)
            tracker = narrator.stream.tracker
            if fields["method"] == METHOD:
                state.restore(tracker, tracker.REBUILDABLE, fields, "particles.")
            else:
                tracker.rebuild(narrator.stream.first_kept)
        return segmenter

    def __reduce__(self) -> tuple[Callable[[bytes], Self], tuple[bytes]]:
        return self.from_bytes, (self.to_bytes(),)

    @property
    def counters(self) -> tuple[int, int]:
        """The next `seq` and `id`."""
        return self._narrator.seq, self._narrator.alerts.next_id

    @property
    def progress(self) -> tuple[int, float]:
        """The next `seq`, and a mark that changes whenever the engine has caught up with its input."""
        return self._narrator.seq, self._narrator.alerts.next_review

    def unsettled_trace(self, least: float) -> list[tuple[int, float]]:
        """The indices and probabilities, from `least` up, that `trace` has yet to be given, as they stand."""
        stream, trace = self._narrator.stream, self._narrator.trace
        places = np.flatnonzero(trace.probabilities >= least).tolist()
        return [
            (stream.origin(trace.first + at).index, min(float(trace.probabilities[at]), 1.0)) for at in places
        ]

    def _caught_up(self) -> Self:
        """A copy that has used every record, so that asking it changes no event of ours."""
        other = self.from_bytes(self.to_bytes(compress=False))
        other._use_held()
        return other

    def configure(self, settings: Settings, model: Model | None) -> None:
        if (settings := _suited(settings, model), model) == (self._settings, self._model):
            return
        if self.seen:
            raise SettingsError("settings can change only before the first record, or after an end")
        language_for(settings.language)
        self._settings, self._model = settings, model
        self._begin(self._new_text())

    def _suited_channels(self, channels: Channels) -> Channels:
        if self._model:
            if not isinstance(self._model.symbols, Repertoire):
                raise SettingsError("the model is of text, and this is motion")
            channels.follow(self._model.symbols.channels, "the model")
        return channels

    def _new_text(self) -> TextStream:
        return TextStream(self._settings, self._tuning, self._model)

    def _begin(self, stream: TextStream | MotionStream) -> None:
        self._narrator = Narrator(stream, *self.counters, self._agenda)
        self._lobby = Lobby()

    def _begin_motion(self, channels: Channels, features: Features | None = None) -> None:
        self._begin(MotionStream(self._settings, self._tuning.motion, channels, self._model, features))

    def _admit(self, records: list[Any]) -> list[Event]:
        """Take all of these records, which are of one kind, or none."""
        if isinstance(records[0], Utterance):
            self._expect_text()
            ready = self.times.take(records, self._settings)
            if not isinstance(self._narrator.stream, TextStream):
                self._begin(self._new_text())
            return [event for utterance in ready for event in self._use(utterance)]
        channels = self._channels_for(records[0].values)
        runs = channels.read_runs(records)
        ready = self.times.take(records, self._settings)
        self._expect_channels(channels)
        if self.on_record:
            return [event for frame in ready for event in self._use(frame)]
        are_as_given = len(ready) == len(records) and all(map(is_, ready, records))
        return self._watch_runs(runs if are_as_given else channels.read_runs(ready))

    def _use_held(self) -> list[Event]:
        return [event for record in self.times.flush(self._settings) for event in self._use(record)]

    def _use(self, record: Utterance | Frame) -> list[Event]:
        """One record of the recording under way, in seconds."""
        narrator, stream = self._narrator, self._narrator.stream
        if isinstance(record, Frame):
            assert isinstance(stream, MotionStream)
            if stream.channels.widened(record.values) is not stream.channels:
                events = self._watch_runs(stream.channels.read_runs([record]))
            else:
                can_wait = self._lobby.add(stream.channels.read_one(record), record.time, record.ref)
                events = [] if can_wait else self._empty_lobby()
        else:
            assert isinstance(stream, TextStream)
            lines = stream.add(narrator.seen, record)
            narrator.count(1, record.start, record.start if record.end is None else record.end)
            events = [] if lines else self._step_if_due(stream)
            for line in lines:
                # Events among lines that were held get the `seen` that they would have had. This one is last.
                narrator.seen = line[0] + 1
                stream.add_lines([line])
                events += self._step_if_due(stream)
        if self.on_record:
            self.on_record(record)
        return events

    def _step_if_due(self, stream: TextStream) -> list[Event]:
        is_due = stream.now >= self._narrator.alerts.next_review or stream.has_backlog
        return self._narrator.step(self.name, self.trace) if is_due else []

    def _expect_text(self) -> None:
        if not self.seen:
            self._settings.length.check_for_text()
            if self._model and self._model.kind != "text":
                raise SettingsError("the model is of motion, and this is text")
        elif not isinstance(self._narrator.stream, TextStream):
            raise RecordError("this is an utterance in a recording of frames; end that one first")

    def _channels_for(self, first_values: Any) -> Channels:
        stream = self._narrator.stream
        if self.seen:
            if not isinstance(stream, MotionStream):
                raise RecordError("this is a frame in a recording of utterances; end that one first")
            return stream.channels
        channels = self._suited_channels(Channels.of(first_values, self._settings.channels))
        # Kept topics serve only the channels that they were learned on, of which some may have come late.
        if isinstance(stream, MotionStream):
            kept = stream.channels
            if channels.names in (kept.names, kept.names[: kept.first]):
                return kept
        return channels

    def _expect_channels(self, channels: Channels) -> None:
        stream = self._narrator.stream
        if not (isinstance(stream, MotionStream) and stream.channels is channels):
            self._begin_motion(channels)

    def _watch_array(self, table: Any, times: ArrayLike | None) -> list[Event]:
        channels = self._channels_for(table[0])
        frames, clock = channels.read_array(table, times), copy(self.times)
        unit = "s" if times is not None and np.asarray(times).dtype.kind in "mM" else None
        try:
            ready, seconds = clock.take_rows(table, frames.times, unit, self._settings)
        finally:
            self.times.has_refused = clock.has_refused
        rest = Frames(frames.values[: len(seconds)], seconds)
        self.times = clock
        self._expect_channels(channels)
        runs = channels.read_runs(ready)
        if runs and runs[-1][0] is not channels:
            # Frames that were held have brought channels, which come last.
            channels, width = runs[-1][0], len(channels.used)
            lacking = np.full((len(rest.times), len(channels.used) - width), np.nan)
            rest = rest._replace(values=np.hstack([rest.values, lacking]))
        return self._watch_runs([*runs, (channels, rest)])

    def _watch_runs(self, runs: list[tuple[Channels, Frames]]) -> list[Event]:
        stream, events = self._narrator.stream, self._empty_lobby()
        assert isinstance(stream, MotionStream)
        for channels, frames in runs:
            if channels is not stream.channels:
                self._narrator.earlier.signatures.widen(stream.widen(channels), np.nan)
            events += self._take(stream, frames)
        return events

    def _empty_lobby(self) -> list[Event]:
        stream = self._narrator.stream
        return (
            self._take(stream, self._lobby.frames())
            if self._lobby and isinstance(stream, MotionStream)
            else []
        )

    def _settle(self, final: bool = False) -> None:
        if (body := self._narrator.settle(final)) and self.on_body:
            self.on_body(body)

    def _take(self, stream: MotionStream, frames: Frames) -> list[Event]:
        narrator, events, self._lobby = self._narrator, [], Lobby()
        for taken in stream.take(frames, narrator.seen, lambda: narrator.alerts.next_review):
            narrator.count(taken.records, taken.first_time, taken.last_time)
            if taken.step_is_due:
                self._settle()
                events += narrator.step(self.name, self.trace)
        self._lobby = stream.clock.lobby(stream.blocks.horizon(narrator.alerts.next_review))
        return events


def _suited(settings: Settings, model: Model | None) -> Settings:
    return model.suit(_expect(Settings, settings)) if model else _expect(Settings, settings)


def _expect(kind: type[_Value], value: object) -> _Value:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, not {type(value).__name__}")
    return value
