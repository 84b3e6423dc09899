"""The one object a user holds: records in, events out."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from operator import is_
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from streamseg.agenda.items import Agenda
from streamseg.arrays import Floats, Ints
from streamseg.corrections import checked_index, checked_title
from streamseg.dictionaries import readable
from streamseg.emitter import Counters, Stream
from streamseg.errors import RecordError, SettingsError, StateError
from streamseg.events import Event, OpenSegment, TracePoint
from streamseg.model import Model
from streamseg.motion.body import Features
from streamseg.motion.channels import Channels, Frames
from streamseg.motion.repertoire import Repertoire
from streamseg.motion.stream import MotionStream
from streamseg.packing import pack, unpacked
from streamseg.recording import Listeners, Recording
from streamseg.records import Frame, Record, Utterance, as_record
from streamseg.settings import Settings
from streamseg.state.schema import FORM, prefixes, restore, saved_fields
from streamseg.tables.batches import Batch, read_batch
from streamseg.tables.table import Table
from streamseg.text.language import language_for
from streamseg.text.stream import TextStream
from streamseg.times.converter import Times
from streamseg.tuning import DEFAULT_TUNING, Tuning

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
        self.listeners = Listeners(_expect(str, name), trace)
        # Is given each record once it is used, with its times in seconds; not the rows of an array.
        self.on_record: Callable[[Utterance | Frame], None] | None = None
        self._agenda = None if agenda is None else _expect(Agenda, agenda)
        self._model = None if model is None else _expect(Model, model)
        usual = model.settings if model else Settings()
        self._settings, self._tuning = _suited(usual if settings is None else settings, model), _tuning
        self.times = Times()
        self._begin(self._new_text(), counters=counters)

    @property
    def name(self) -> str:
        return self.listeners.name

    @name.setter
    def name(self, name: str) -> None:
        self.listeners.name = name

    @property
    def trace(self) -> Callable[[TracePoint], object] | None:
        return self.listeners.trace

    @trace.setter
    def trace(self, trace: Callable[[TracePoint], object] | None) -> None:
        self.listeners.trace = trace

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
            if isinstance(self._recording.stream, TextStream):
                self._recording.follow(agenda)

    @property
    def seen(self) -> int:
        """How many records of the current recording have been taken."""
        return self._recording.seen + len(self._recording.buffer) + len(self.times.held)

    @property
    def time_unit(self) -> str | None:
        """The unit of this recording's times, such as "ms", once it is known. Events always have seconds."""
        return self.times.unit

    @property
    def segment_length(self) -> str:
        """The present L, given or inferred, such as "1500w" or "7s"."""
        return str(self._recording.stream.length)

    @property
    def boundary_probability(self) -> float:
        """How likely the likeliest recent boundary is, whether or not it has been alerted."""
        return self._recording.alerts.recent_probability

    def update(self, record: Record) -> list[Event]:
        """Take an utterance or a frame, or a mapping with their fields, or only the text or the values."""
        checked = readable(as_record(record, self._settings.kind))
        recording, times = self._recording, self.times
        recent, is_under_way = times.recent, type(checked) is self._record_type and recording.seen
        ready = times.pass_on(checked) if is_under_way else None
        if ready is None:
            # A first record, one of the wrong kind, or one whose time has to wait for the next.
            return self._admit([checked])
        try:
            may_wait = recording.buffer.add(ready)
        except RecordError:
            times.recent = recent  # A refused frame's time must not count.
            raise
        events = [] if may_wait else recording.empty_buffer()
        if self.on_record:
            self.on_record(ready)
        return events

    def update_many(self, records: Batch, times: ArrayLike | None = None) -> list[Event]:
        """Take a batch, with the same events as one at a time. If any record is bad, none is taken.

        An array of numbers is frame x channel, frame x marker x 3, or one channel, and may come with its
        `times`. A DataFrame has them in its index or a column, and its labels and counters are left out.
        """
        stream = self._recording.stream
        known = stream.channels.names if self.seen and isinstance(stream, MotionStream) else ()
        batch = read_batch(records, self._settings.kind, times, known=known)
        if isinstance(batch, Table):
            return self._add_table(batch) if len(batch.values) else []
        checked = [readable(as_record(record, self._settings.kind)) for record in batch]
        if len(set(map(type, checked))) > 1:
            raise RecordError("a recording holds utterances or frames, not both")
        return self._admit(checked) if checked else []

    def finish(self, reason: str = "end", *, keep_topics: bool = False) -> list[Event]:
        """End the recording: settle every open boundary, and close the last segment.

        The segmenter can then take another recording, in which `seq` and `id` go on and `index` restarts.
        With `keep_topics` that one starts from all that was learned so far, and otherwise as this one did.
        """
        _expect(str, reason)
        events = self._use(self.times.flush(self._settings)) + self._recording.finish(reason)
        self._start_afresh(self._recording.stream.successor() if keep_topics else self._new_text())
        return events

    def split(self, index: int | None = None) -> list[Event]:
        """Say that a new segment starts at this record, or at the next to come.

        The boundary is confirmed as soon as its record has been taken, for motion with a few more frames.
        """
        index = checked_index(index, self.seen)
        return self._recording.split(self.seen if index is None else index)

    def merge(self, index: int | None = None) -> list[Event]:
        """Say that the boundary at or near this record, or the last one, was none."""
        return self._recording.merge(checked_index(index, self.seen))

    def rename(self, title: str, index: int | None = None) -> list[Event]:
        """Give a title to the segment that holds this record, or to the open one."""
        return self._recording.rename(checked_title(title), checked_index(index, self.seen))

    def open_segment(self) -> OpenSegment:
        """What the stream has been about since the latest boundary that stands."""
        return (self._caught_up() if self.times.held else self)._recording.open_segment()

    def topics(self, words: int = 10) -> list[dict[str, float]]:
        """Each topic's likeliest words and their shares, in the order of the `topics` in events."""
        return self._recording.stream.topic_words(max(words, 0))

    def to_model(self) -> Model:
        """What the stream has learned so far, on top of the model that it started from."""
        recording = self._caught_up()._recording
        recording.filter(final=True)
        settings, counts, symbols = recording.stream.learned()
        settings = settings.changed({"segment_length": self.segment_length} if settings.infers_length else {})
        if len(counts):
            return Model(
                settings,
                counts,
                symbols,
                self._model.order if self._model and settings.uses("topics") else None,
            )
        if self._model:
            return self._model
        raise StateError("nothing has been learned yet; an end forgets it, unless it keeps the topics")

    def to_bytes(self, *, compress: bool = True) -> bytes:
        """The whole state, as the contents of a versioned file. It holds the recent text or movement."""
        for recording in self._recording.levels():
            recording.empty_buffer()  # No step is due while records wait, so this gives no event.
        model = self._model and np.frombuffer(self._model.to_bytes(), np.uint8)
        given: dict[str, Any] = {"name": self.name, "settings": vars(self._settings), "model": model}
        given["agenda"] = self._agenda and self._agenda.items
        return pack(given | saved_fields(self._recording, self.times), FORM, compress)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """A segmenter that goes on exactly as the one that gave `data` would have."""
        with unpacked(_expect(bytes, data), FORM) as fields:
            model = None if fields["model"] is None else Model.from_bytes(fields["model"].tobytes())
            agenda = None if fields["agenda"] is None else Agenda(fields["agenda"])
            segmenter = cls(Settings(**fields["settings"]), name=fields["name"], model=model, agenda=agenda)
            if fields["channels"]:
                patterns, first = segmenter.settings.channels, fields["first_channels"]
                channels = segmenter._suited_channels(
                    Channels(fields["channels"], patterns, first, may_grow=True)
                )
                features = [
                    Features.saved(fields[f"{prefix}features"], channels.used, segmenter.settings.absolute)
                    for prefix in prefixes(segmenter.settings.levels)
                ]
                segmenter._begin_motion(channels, features)
            restore(segmenter._recording, segmenter.times, fields)
        return segmenter

    def __reduce__(self) -> tuple[Callable[[bytes], Self], tuple[bytes]]:
        return self.from_bytes, (self.to_bytes(),)

    # These, and `listeners`, `on_record` and `times`, are for the connectors. They may change in any release.

    @property
    def counters(self) -> tuple[int, int]:
        """The next `seq` and `id`."""
        return self._recording.emitter.counters.seq, self._recording.emitter.counters.id

    @property
    def progress(self) -> tuple[int, float, Agenda | None, Self]:
        """All that a view has to watch. It begins with the next `seq`, and a mark that moves at each step."""
        return self._recording.emitter.counters.seq, self._recording.due, self._agenda, self

    def unsettled_trace(self) -> tuple[Ints, Floats]:
        """The indices and probabilities that `trace` has yet to be given, as they stand."""
        stream, emitter = self._recording.stream, self._recording.emitter
        records = stream.records[emitter.first_smoothed - stream.first_kept :]
        return records[: len(emitter.posterior)].copy(), emitter.posterior

    def configure(self, settings: Settings, model: Model | None) -> None:
        if (settings := _suited(settings, model), model) == (self._settings, self._model):
            return
        if self.seen:
            raise SettingsError("settings can change only before the first record, or after an end")
        language_for(settings.language)
        self._settings, self._model = settings, model
        self._begin(self._new_text())

    def _caught_up(self) -> Self:
        """A copy that has used every record, so that asking it changes no event of ours."""
        other = self.from_bytes(self.to_bytes(compress=False))
        other._use(other.times.flush(other.settings))
        return other

    def _suited_channels(self, channels: Channels) -> Channels:
        if self._model:
            if not isinstance(self._model.symbols, Repertoire):
                raise SettingsError("the model is of text, and this is motion")
            channels.follow(self._model.symbols.channels, "the model")
        return channels

    def _new_text(self) -> TextStream:
        model = self._model
        known = (model.symbols, model.counts) if model and isinstance(model.symbols, np.ndarray) else None
        return TextStream(self._settings, self._tuning, known)

    def _begin_motion(self, channels: Channels, features: Sequence[Features | None] = (None,)) -> None:
        """`features` are those of each level, if they are known."""
        model = self._model
        known = (model.symbols, model.counts) if model and isinstance(model.symbols, Repertoire) else None
        streams = [MotionStream(self._settings, self._tuning.motion, channels, known, features[0])]
        for each in features[1:]:
            streams.append(streams[-1].finer(each))
        self._begin(*streams)

    def _start_afresh(self, stream: Stream) -> None:
        self.times = Times()
        self._begin(stream)

    def _new_recording(self, streams: Sequence[Stream], counters: Counters) -> Recording:
        return Recording(streams, self.listeners, counters, self._model, self._agenda, self._tuning.agenda)

    def _begin(self, *first_levels: Stream, counters: tuple[int, int] | None = None) -> None:
        streams, numbers = list(first_levels), Counters(*(counters or self.counters))
        while len(streams) < self._settings.levels:
            streams.append(streams[-1].finer())
        # A title may be given before the first record shows what kind of recording it is.
        titles = self._recording.emitter.given_titles if not counters and not self._recording.seen else {}
        self._recording: Recording = self._new_recording(streams, numbers)
        self._recording.emitter.given_titles = titles
        self._record_type = Utterance if isinstance(streams[0], TextStream) else Frame

    def _admit(self, records: list[Any]) -> list[Event]:
        """Take all of these records, which are of one kind, or none."""
        if isinstance(records[0], Utterance):
            self._expect_text()
            ready = self.times.take(records, self._settings)
            if not isinstance(self._recording.stream, TextStream):
                self._begin(self._new_text())
            return self._use(ready)
        channels = self._channels_for(records[0].values)
        runs = channels.read_runs(records)
        ready = self.times.take(records, self._settings)
        self._expect_channels(channels)
        if self.on_record:
            return self._use(ready)
        are_as_given = len(ready) == len(records) and all(map(is_, ready, records))
        return self._recording.add_runs(runs if are_as_given else channels.read_runs(ready))

    def _use(self, records: Iterable[Utterance | Frame]) -> list[Event]:
        """Records of the recording under way, in seconds."""
        recording, events = self._recording, []
        for record in records:
            if not recording.buffer.add(record):
                events += recording.empty_buffer()
            if self.on_record:
                self.on_record(record)
        return events

    def _expect_text(self) -> None:
        if not self.seen:
            self._settings.length.check_for_text()
            if self._model and self._model.kind != "text":
                raise SettingsError("the model is of motion, and this is text")
        elif not isinstance(self._recording.stream, TextStream):
            raise RecordError("this is an utterance in a recording of frames; end that one first")

    def _channels_for(self, first_values: Any) -> Channels:
        stream = self._recording.stream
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
        stream = self._recording.stream
        if not (isinstance(stream, MotionStream) and stream.channels is channels):
            self._begin_motion(channels)

    def _add_table(self, table: Table) -> list[Event]:
        channels = self._channels_for(table.first_values())
        if table.names not in (None, channels.names, channels.names[: channels.first]):
            return self._admit([as_record(frame) for frame in table.frames()])
        frames, clock = channels.read_array(table.values, table.times), copy(self.times)
        try:
            ready, seconds = clock.take_rows(
                table.values, frames.times, table.unit, self._settings, table.time_column
            )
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
        return self._recording.add_runs([*runs, (channels, rest)])


def _suited(settings: Settings, model: Model | None) -> Settings:
    return model.suit(_expect(Settings, settings)) if model else _expect(Settings, settings)


def _expect(kind: type[_Value], value: object) -> _Value:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, not {type(value).__name__}")
    return value
