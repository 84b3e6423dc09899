"""Takes whole recordings, record by record, and keeps them for a fit."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from streamseg.errors import RecordError, SettingsError
from streamseg.motion.buffer import Lobby
from streamseg.motion.channels import Channels, Frames
from streamseg.offline.motion import MotionCorpus, Take
from streamseg.offline.text import TextCorpus, Transcript
from streamseg.records import Frame, Record, Utterance, as_record, as_table, check_batch
from streamseg.settings import Settings
from streamseg.times.converter import Times
from streamseg.tuning import DEFAULT_TUNING, Tuning

# Each comes to a few gigabytes. A value is one feature of one block.
MAX_UNITS, MAX_WORDS, MAX_VALUES = 2_000_000, 20_000_000, 40_000_000


class Kept(NamedTuple):
    """One recording, and the times of its first and last records."""

    stream: Transcript | Take
    records: int
    first_time: float | None
    last_time: float | None


@dataclass
class _Open:
    """The recording that is being read. Single frames wait in the lobby, to be measured together."""

    stream: Transcript | Take | None = None
    records: int = 0
    first_time: float | None = None
    last_time: float | None = None
    lobby: Lobby = field(default_factory=lambda: Lobby(room=math.inf))
    times: Times = field(default_factory=Times)

    def use(self, record: Utterance | Frame) -> None:
        if isinstance(record, Utterance) and isinstance(self.stream, Transcript):
            self.stream.add_lines(self.stream.add(self.records, record))
            self.count(1, record.start, record.start if record.end is None else record.end)
        elif isinstance(record, Frame) and isinstance(self.stream, Take):
            can_wait = self.lobby.add(self.stream.channels.read_one(record), record.time, record.ref)
            if not can_wait:
                self.empty_lobby()

    def count(self, records: int, first_time: float | None, last_time: float | None) -> None:
        if not self.records:
            self.first_time = first_time
        if last_time is not None:
            self.last_time = last_time
        self.records += records

    def watch(self, take: Take, frames: Frames) -> None:
        for taken in take.take(frames, self.records, lambda: math.inf):
            self.count(taken.records, taken.first_time, taken.last_time)
            if taken.step_is_due:
                take.step(final=False)

    def empty_lobby(self) -> None:
        if self.lobby and isinstance(self.stream, Take):
            frames, self.lobby = self.lobby.frames(), Lobby(room=math.inf)
            self.watch(self.stream, frames)


class Archive:
    """All its recordings are of the first one's kind, and have the channels of its first frame."""

    def __init__(self, settings: Settings, tuning: Tuning = DEFAULT_TUNING) -> None:
        self.settings, self._tuning = settings, tuning.in_hindsight()
        self.recordings: dict[str, Kept] = {}
        self._units = self._size = 0
        self._open = _Open()

    def update(self, record: Record) -> None:
        checked, recording = as_record(record, self.settings.kind), self._open
        stream = self._text() if isinstance(checked, Utterance) else self._take(checked)
        ready = recording.times.pass_on(checked)
        if isinstance(stream, Take) and isinstance(checked, Frame) and not (ready and recording.stream):
            stream.channels.read_one(checked)  # A bad frame must not be held, nor fix the channels.
        records = [ready] if ready else recording.times.take([checked], self.settings)
        recording.stream = stream
        for each in records:
            recording.use(each)

    def add(self, name: str, records: Iterable[Record]) -> None:
        """A whole recording, in any form that `Segmenter.update_many` takes."""
        if (table := as_table(records, self.settings.kind)) is None:
            for record in check_batch(records):
                self.update(record)
        elif len(table):
            self._open.stream = take = self._take(Frame(table[0]))
            self._open.watch(take, take.channels.read_array(table, None))
        self.finish(name)

    @property
    def seen(self) -> int:
        """How many records of the current recording have been taken."""
        return self._open.records + len(self._open.lobby) + len(self._open.times.held)

    def finish(self, name: str) -> None:
        ended, self._open = self._open, _Open()
        for record in ended.times.flush(self.settings):
            ended.use(record)
        ended.empty_lobby()
        if isinstance(stream := ended.stream, Take):
            stream.step(final=True)
        elif stream:
            stream.add_lines(stream.opening.flush())
        if stream is None or not stream.end:
            raise RecordError(
                "it has too few frames with a value" if isinstance(stream, Take) else "it has no words"
            )
        self.recordings[name] = Kept(stream, ended.records, ended.first_time, ended.last_time)
        self._units, self._size = self._units + stream.end, self._size + _size(stream)

    def close(self, by_posture: bool) -> TextCorpus | MotionCorpus:
        streams = [kept.stream for kept in self.recordings.values()]
        if takes := [stream for stream in streams if isinstance(stream, Take)]:
            return MotionCorpus(takes, self.settings, self._tuning.motion, by_posture)
        texts = [stream for stream in streams if isinstance(stream, Transcript)]
        if texts and (text := TextCorpus(texts, self.settings, self._tuning)).corpus.vocabulary_size:
            return text
        raise RecordError("there is nothing to fit: no recording has frames, or words that carry content")

    @property
    def _first(self) -> str:
        return (
            f"the first recording, {next(iter(self.recordings))}," if self.recordings else "what came before"
        )

    def _like(self) -> Transcript | Take | None:
        """A stream that the next record must suit."""
        stream = self._open.stream
        units, size = (stream.end, _size(stream)) if stream else (0, 0)
        if isinstance(stream, Transcript):
            units = self._open.records  # Looped lines are no units, and may never end.
        like = stream or next((kept.stream for kept in self.recordings.values()), None)
        limit, what = (MAX_VALUES, "values of blocks") if isinstance(like, Take) else (MAX_WORDS, "words")
        if self._units + units >= MAX_UNITS or self._size + size >= limit:
            raise SettingsError(
                f"a fit takes at most {MAX_UNITS:,} utterances or blocks, and {limit:,} {what}; fit fewer"
            )
        return like

    def _text(self) -> Transcript:
        if isinstance(self._like(), Take):
            raise SettingsError(f"this is text, and {self._first} is motion; set the kind to fit only one")
        if not isinstance(self._open.stream, Transcript):
            self.settings.length.check_for_text()
            self._open.stream = Transcript(self.settings, self._tuning)
        return self._open.stream

    def _take(self, frame: Frame) -> Take:
        if isinstance(like := self._like(), Transcript):
            raise SettingsError(f"this is motion, and {self._first} is text; set the kind to fit only one")
        if isinstance(self._open.stream, Take):
            return self._open.stream
        channels = Channels.of(frame.values, self.settings.channels)
        if like:
            channels.follow(like.channels.used, self._first)
        return Take(self.settings, self._tuning.motion, channels, like.features if like else None)


def _size(stream: Transcript | Take) -> int:
    if isinstance(stream, Take):
        return stream.end * len(stream.resolutions)
    return stream.turns.word_count
