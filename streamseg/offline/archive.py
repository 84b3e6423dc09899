"""Takes whole recordings, record by record, and keeps them for a fit."""

from collections.abc import Iterable

from streamseg.dictionaries import readable
from streamseg.emitter import Counters
from streamseg.errors import RecordError, SettingsError
from streamseg.events import Event
from streamseg.motion.channels import Channels, Frames
from streamseg.motion.stream import MotionStream
from streamseg.offline.motion import MotionCorpus, Take
from streamseg.offline.text import TextCorpus, Transcript
from streamseg.recording import Listeners, Recording, Records
from streamseg.records import Frame, Record, Utterance, as_record
from streamseg.settings import Settings
from streamseg.tables.batches import read_batch
from streamseg.tables.table import Table
from streamseg.times.converter import Times
from streamseg.tuning import DEFAULT_TUNING, Tuning

# Each comes to a few gigabytes. A value is one feature of one block.
MAX_UNITS, MAX_WORDS, MAX_VALUES = 2_000_000, 20_000_000, 40_000_000
# Motion's length is inferred from the frames that hold the first so many values.
_SAMPLED_VALUES = 2_000_000


class WholeRecording(Records):
    """Its stream keeps every unit, and filters none."""

    stream: Transcript | Take
    first_time: float | None = None

    def step(self) -> list[Event]:
        self.stream.catch_up(final=False)
        return []

    def add(self, record: Utterance | Frame) -> None:
        if not self.buffer.add(record):
            self.empty_buffer()

    def close(self) -> None:
        self.empty_buffer()
        self.stream.catch_up(final=True)

    def _begin_at(self, time: float | None) -> None:
        self.first_time = time


class FirstTake(WholeRecording):
    """Its frames wait while a live stream infers their length, and are then measured at that."""

    def __init__(self, take: Take, tuning: Tuning) -> None:
        super().__init__(take)
        # Topics hardly move a boundary, and one is quicker to learn than ten.
        settings = take.settings.changed({"topics": 1, "sweeps": 0, "levels": 1})
        stream = MotionStream(settings, tuning.motion, take.channels)
        self._live: Recording | None = Recording(
            [stream], Listeners(""), Counters(), None, None, tuning.agenda
        )
        self._waiting: list[Frames] = []

    def close(self) -> None:
        self.empty_buffer()
        self._measure()
        super().close()

    def _add_frames(self, stream: MotionStream, frames: Frames) -> list[Event]:
        if self._live:
            room = _SAMPLED_VALUES // (frames.values.shape[1] + 1) - self.seen
            self._waiting.append(first := frames.part(0, room))
            self._live.add_runs([(stream.channels, first.part(0, None))])
            self.seen += len(first.times)
            if len(first.times) < room:
                return []
            self._measure()
            frames = frames.part(room, None)
        return super()._add_frames(stream, frames)

    def _measure(self) -> None:
        (live, self._live), stream = (self._live, None), self.stream
        if live and isinstance(stream, Take) and isinstance(live.stream, MotionStream):
            live.step(final=True)
            stream.clock.rescale(live.stream.clock.length)
            self.seen = 0
            while self._waiting:
                self._add_frames(stream, self._waiting.pop(0))


class Archive:
    """All its recordings are of the first one's kind, and have the channels of its first frame.

    With no length given, motion has the one that its first recording shows.
    """

    def __init__(self, settings: Settings, tuning: Tuning = DEFAULT_TUNING) -> None:
        self.settings, self._tuning = settings, tuning.for_fit()
        self.recordings: dict[str, WholeRecording] = {}
        self._units = self._size = 0
        self._open: WholeRecording | None = None
        self._times = Times()

    def update(self, record: Record) -> None:
        checked = readable(as_record(record, self.settings.kind))
        recording, ready = self._recording_for(checked), self._times.pass_on(checked)
        if (
            isinstance(stream := recording.stream, Take)
            and isinstance(checked, Frame)
            and not (ready and self._open)
        ):
            stream.channels.read_runs([checked])  # A bad frame must not be held, nor fix the channels.
        records = [ready] if ready else self._times.take([checked], self.settings)
        self._open = recording
        for each in records:
            recording.add(each)

    def add(self, name: str, records: Iterable[Record]) -> None:
        """A whole recording, in any form that `Segmenter.update_many` takes."""
        batch = read_batch(records, self.settings.kind, is_whole=True)
        if not isinstance(batch, Table) or batch.times is not None:
            for record in batch.frames() if isinstance(batch, Table) else batch:
                self.update(record)
        elif len(table := batch.values):
            self._open = self._recording_for(Frame(batch.first_values()))
            take = self._open.stream
            assert isinstance(take, Take)
            self._open.add_runs([(take.channels, take.channels.read_array(table, None))])
        self.finish(name)

    @property
    def seen(self) -> int:
        """How many records of the current recording have been taken."""
        return self._open.seen + len(self._open.buffer) + len(self._times.held) if self._open else 0

    def finish(self, name: str) -> None:
        (ended, times), self._open, self._times = (self._open, self._times), None, Times()
        if ended:
            for record in times.flush(self.settings):
                ended.add(record)
            ended.close()
        if not (ended and ended.stream.end):
            is_motion = ended and isinstance(ended.stream, Take)
            raise RecordError("it has too few frames with a value" if is_motion else "it has no words")
        self.recordings[name] = ended
        self._units, self._size = self._units + ended.stream.end, self._size + _size(ended.stream)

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

    def _recording_for(self, record: Utterance | Frame) -> WholeRecording:
        """The one under way or a new one, if the record suits the archive and there is room."""
        like = self._open or next(iter(self.recordings.values()), None)
        is_motion = isinstance(like.stream, Take) if like else isinstance(record, Frame)
        units = size = 0
        if self._open:
            # Looped lines are no units, and may never end.
            units, size = self._open.stream.end if is_motion else self._open.seen, _size(self._open.stream)
        limit, what = (MAX_VALUES, "values of blocks") if is_motion else (MAX_WORDS, "words")
        if self._units + units >= MAX_UNITS or self._size + size >= limit:
            raise SettingsError(
                f"a fit takes at most {MAX_UNITS:,} utterances or blocks, and {limit:,} {what}; fit fewer"
            )
        if is_motion != isinstance(record, Frame):
            this, that = ("text", "motion") if is_motion else ("motion", "text")
            raise SettingsError(f"this is {this}, and {self._first} is {that}; set the kind to fit only one")
        if self._open:
            return self._open
        if isinstance(record, Utterance):
            self.settings.length.check_for_text()
            return WholeRecording(Transcript(self.settings, self._tuning))
        first = like.stream if like and isinstance(like.stream, Take) else None
        channels = Channels.of(record.values, self.settings.channels)
        channels.follow((first.channels if first else channels).used, self._first)
        take = Take(self.settings, self._tuning.motion, channels, first.body.chosen if first else None)
        if first:
            take.clock.rescale(first.clock.length)
        return FirstTake(take, self._tuning) if take.scale and not first else WholeRecording(take)


def _size(stream: Transcript | Take) -> int:
    return stream.end * stream.body.width if isinstance(stream, Take) else stream.words_before(stream.end)
