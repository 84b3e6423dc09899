"""The one object a user holds: records in, events out."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self, TypeVar

from streamseg import state
from streamseg.errors import SettingsError
from streamseg.events import Boundary, End, Event, OpenSegment, Segment
from streamseg.features.language import language_for
from streamseg.features.summary import quote
from streamseg.features.vocabulary import Vocabulary
from streamseg.inference.alerts import Alerts, Decision
from streamseg.records import Record, Utterance, as_utterance
from streamseg.settings import Settings
from streamseg.text import TextStream, make_vocabulary
from streamseg.tuning import DEFAULT_TUNING, Tuning

# Raise this when saved particles would no longer mean the same. They are then rebuilt from the window.
METHOD = 1

_Value = TypeVar("_Value")


class Segmenter:
    """Finds where one stream changes subject, while it is being read.

    >>> segmenter = Segmenter(Settings(segment_length="5m"), name="standup")
    >>> segmenter.update({"text": "The budget is tight, as budgets are.", "speaker": "Chair", "start": 2.0})
    []
    >>> segment, end = segmenter.finish()
    >>> segment.keywords, end.seen
    (('budget', 'tight'), 1)
    """

    _SAVED = (
        "_seq",
        "_seen",
        "_last_time",
        "_start_unit",
        "_start_index",
        "_start_time",
        "_alerts",
        "_stream",
    )

    def __init__(
        self, settings: Settings | None = None, *, name: str = "stream", _tuning: Tuning = DEFAULT_TUNING
    ) -> None:
        self.name = _expect(str, name)
        self._settings = Settings() if settings is None else _expect(Settings, settings)
        self._tuning = _tuning
        self._seq = 0
        self._begin_recording(next_id=0)

    @property
    def settings(self) -> Settings:
        """They may be replaced only before a recording's first record, and that drops any kept topics."""
        return self._settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        if _expect(Settings, settings) == self._settings:
            return
        if self._seen:
            raise SettingsError("settings can change only before the first record, or after an end")
        language_for(settings.language)
        self._settings = settings
        self._begin_recording(self._alerts.next_id)

    @property
    def seen(self) -> int:
        """How many records of the current recording have been taken."""
        return self._seen

    @property
    def boundary_probability(self) -> float:
        """How likely the likeliest recent boundary is, whether or not it has been alerted."""
        return self._alerts.recent_probability

    def update(self, record: Record) -> list[Event]:
        """Take one utterance: a string, an `Utterance`, or a mapping with the same fields."""
        return self._take(as_utterance(record))

    def update_many(self, records: Iterable[Record]) -> list[Event]:
        """Take a batch, with the same events as one at a time. If any record is bad, none is taken."""
        # Iterating over a mapping or a data frame gives its keys, which would pass for speech.
        if isinstance(records, str) or hasattr(records, "keys"):
            raise TypeError("update_many takes a list of records; pass a single one to update")
        utterances = [as_utterance(record) for record in records]
        return [event for utterance in utterances for event in self._take(utterance)]

    def finish(self, reason: str = "end", *, keep_topics: bool = False) -> list[Event]:
        """End the recording: settle every open boundary, and close the last segment.

        The segmenter can then take another recording, in which `seq` and `id` go on and `index` restarts.
        That one starts from the topics learned so far if `keep_topics` is set, and otherwise from nothing.
        """
        _expect(str, reason)
        events = self._step(final=True)
        if self._seen:
            events.append(self._close_segment(self._stream.turns.end, self._seen, self._last_time))
        events.append(End(**self._header(), reason=reason))
        self._begin_recording(self._alerts.next_id, self._stream.vocabulary if keep_topics else None)
        return events

    def open_segment(self) -> OpenSegment:
        """What the talk has been about since the latest boundary that stands."""
        unit, index, time = self._start_unit, self._start_index, self._start_time
        if self._alerts.open:
            unit = self._alerts.open[-1].unit
            index, utterance = self._stream.turns.origin(unit)
            time = utterance.start
        description = self._stream.describe(unit, self._stream.turns.end)
        return OpenSegment(start=index, start_time=time, **description._asdict())

    def topics(self, words: int = 10) -> list[dict[str, float]]:
        """Each topic's likeliest words and their shares, in the order of the `topics` in events."""
        return self._stream.vocabulary.topic_words(max(words, 0))

    def to_bytes(self) -> bytes:
        """The whole state, as the contents of a versioned file. It holds the recent text."""
        tracker = self._stream.tracker
        return state.pack(
            {"name": self.name, "settings": vars(self._settings), "method": METHOD}
            | state.collect(self, self._SAVED)
            | state.collect(tracker, tracker.REBUILDABLE, "particles.")
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """A segmenter that goes on exactly as the one that gave `data` would have."""
        with state.unpacked(_expect(bytes, data)) as fields:
            segmenter = cls(Settings(**fields["settings"]), name=fields["name"])
            state.restore(segmenter, cls._SAVED, fields)
            stream = segmenter._stream
            if fields["method"] == METHOD:
                state.restore(stream.tracker, stream.tracker.REBUILDABLE, fields, "particles.")
            else:
                stream.tracker.rebuild(stream.turns.rows.first)
        return segmenter

    def __reduce__(self) -> tuple[Callable[[bytes], Self], tuple[bytes]]:
        return self.from_bytes, (self.to_bytes(),)

    def _begin_recording(self, next_id: int, vocabulary: Vocabulary | None = None) -> None:
        tuning = self._tuning.at_length(self._settings.length.words)
        if vocabulary:
            vocabulary.topics.start_afresh()
        else:
            vocabulary = make_vocabulary(self._settings, tuning)
        self._stream = TextStream(self._settings, tuning, vocabulary)
        self._alerts = Alerts(tuning.rule, next_id)
        self._seen = 0
        self._last_time: float | None = None
        # Where the segment after the last confirmed boundary starts.
        self._start_unit = self._start_index = 0
        self._start_time: float | None = None

    def _take(self, utterance: Utterance) -> list[Event]:
        if not self._seen:
            self._start_time = utterance.start
        if (time := utterance.start if utterance.end is None else utterance.end) is not None:
            self._last_time = time
        self._seen += 1
        stream = self._stream
        stream.turns.add(self._seen - 1, utterance)
        due = stream.turns.pace.now >= self._alerts.next_review or stream.has_backlog
        return self._step(final=False) if due else []

    def _step(self, final: bool) -> list[Event]:
        stream = self._stream
        stream.step(final)
        positions, probabilities = stream.tracker.smoothed()
        decisions = self._alerts.review(
            stream.tracker.first_smoothed, positions, probabilities, stream.turns.pace.now, final
        )
        events = [event for decision in decisions for event in self._announce(decision)]
        stream.fold(self._start_unit)
        return events

    def _announce(self, decision: Decision) -> Iterator[Event]:
        boundary, stream = decision.boundary, self._stream
        index, utterance = stream.turns.origin(boundary.unit)
        end = stream.turns.end if decision.next_unit is None else decision.next_unit
        yield Boundary(
            **self._header(),
            type=decision.type,
            id=boundary.id,
            index=index,
            time=utterance.start,
            ref=utterance.ref,
            quote=quote(utterance.text),
            probability=round(boundary.probability, 3),
            **stream.describe(boundary.unit, end)._asdict(),
        )
        if decision.type == "confirm":
            yield self._close_segment(boundary.unit, index, utterance.start)

    def _close_segment(self, unit: int, index: int, time: float | None) -> Segment:
        segment = Segment(
            **self._header(),
            start=self._start_index,
            end=index,
            start_time=self._start_time,
            end_time=time,
            **self._stream.describe(self._start_unit, unit)._asdict(),
        )
        self._start_unit, self._start_index, self._start_time = unit, index, time
        return segment

    def _header(self) -> dict[str, Any]:
        self._seq += 1
        return {"stream": self.name, "seq": self._seq - 1, "seen": self._seen}


def _expect(kind: type[_Value], value: object) -> _Value:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, not {type(value).__name__}")
    return value
