"""One recording of motion: turns frames into the filter's units, and says how likely they are.

frames -> clock -> cleaning -> body -> blocks of ticks -> measures, tempo, recurrence and codes
"""

import math
from collections.abc import Iterator

import numpy as np

from streamseg.arrays import Floats, Floats32, Ints, Rows, inserted
from streamseg.events import Description, Origin
from streamseg.inference.alerts import Alerts
from streamseg.inference.smc import SegmentModel
from streamseg.inference.topics import PLAIN_ALPHA, TopicModel
from streamseg.kernels import kernel
from streamseg.motion import activity
from streamseg.motion.blocks import BACKLOG, BLOCK, TICKS, Blocks, add_frame, has_value
from streamseg.motion.body import Body, Features, fill_features
from streamseg.motion.buffer import FrameBuffer
from streamseg.motion.channels import Channels, Frames
from streamseg.motion.cleaning import CHANNEL, clean_frame
from streamseg.motion.clock import Clock, advance_clock
from streamseg.motion.codebook import Codebook
from streamseg.motion.descriptors import Stretch
from streamseg.motion.evidence import MotionEvidence, Sources
from streamseg.motion.history import History, add_sample
from streamseg.motion.measures import LEVEL, MEAN, SPEED, Measured
from streamseg.motion.parameters import MotionTuning
from streamseg.motion.placement import best_sample
from streamseg.motion.repertoire import Repertoire
from streamseg.motion.scale import CYCLE_BLOCKS, Reading, Scale
from streamseg.records import Ref
from streamseg.settings import MAX_LENGTH_SECONDS, WORDS_PER_SECOND, Length, Settings

ACTIVE_CHANNELS = 6
# An exercise has about so many movements and rests.
LEVEL_RATIO = 10.0
# A finer level has so many frames to its L, if that leaves it under half the coarser's.
_FINER_FRAMES = 12
# In L: the frames that are kept to place boundaries, and those that are kept where the length may change.
_PLACED, _REPLAYED = 1.5, 6.0
# A channel is named only if it is this active beside the most active.
_ACTIVE_ENOUGH = 0.25
# Old blocks are folded once there are this many.
_FOLDED_BLOCKS = 50
# A segment's movement is told by at most so many of its last blocks.
_NAMED_BLOCKS = 100
# A model's scales may be another person's, so they count as only so many blocks.
_MODEL_BLOCKS = 50


def make_topics(settings: Settings, tuning: MotionTuning) -> TopicModel:
    alpha, mass = (PLAIN_ALPHA, None) if settings.plain else (tuning.alpha, tuning.prior_mass)
    repetition = settings.uses("repetition") / tuning.concentration
    return TopicModel(settings.learned_topics, alpha, repetition, tuning.code_memory, mass)


class MotionStream:
    """It may start from what is `known` to a model: its codes and their counts."""

    # Only text has a test that can suppress alerts.
    may_alert = True

    def __init__(
        self,
        settings: Settings,
        tuning: MotionTuning,
        channels: Channels,
        known: tuple[Repertoire, Floats] | None = None,
        features: Features | None = None,
    ) -> None:
        if settings.plain:
            tuning = tuning.plain()
        self.settings, self.tuning, self.channels, self._known = settings, tuning, channels, known
        self.movements = known[0].movements if known else None
        self.scale = Scale(tuning.scale) if settings.infers_length and not known else None
        self.may_rescale = self.scale is not None
        self.clock = Clock(settings.motion_seconds, settings.rate)
        self.cleaning = np.zeros(len(channels.used), CHANNEL)
        self.body = Body(
            channels.used,
            settings.absolute,
            features or (known[0].body(settings.absolute).chosen if known else None),
        )
        self.blocks, self.history = Blocks(self.body.width), History(self.body.width)
        self._start_measuring()

    def _start_measuring(self) -> None:
        settings, tuning, width = self.settings, self.tuning, self.body.width
        self.sources = Sources(settings, tuning, width)
        self.measures = self.sources.measures
        # Of the open segment's blocks that have been folded away.
        self.totals = np.zeros((3, 3, width))
        self.codebook = Codebook(settings.codes, width, make_topics(settings, tuning), tuning.bigram_prior)
        if self._known:
            known, counts = self._known
            self.codebook.inherit(known.centres, known.bigrams, counts)
            self.measures.inherit(known.zeros, known.scales, known.energies, _MODEL_BLOCKS)

    @property
    def topics(self) -> TopicModel:
        return self.codebook.topics

    @property
    def statistics(self) -> int:
        return self.sources.statistics

    @property
    def length(self) -> Length:
        return _length(self.clock.length)

    @property
    def finer_length(self) -> Length:
        seconds = self.clock.length
        least = min(_FINER_FRAMES * self._step, seconds / 2) if self.may_rescale else 0.0
        return _length(float(f"{max(seconds / LEVEL_RATIO, least, 0.1):.6g}"))

    @property
    def max_delay(self) -> float:
        return self.settings.delay_in_lengths(self.clock.length * WORDS_PER_SECOND)

    @property
    def is_opening(self) -> bool:
        """Whether the length is too uncertain yet for anything to be confirmed."""
        return self.scale is not None and self.scale.is_opening

    @property
    def _step(self) -> float:
        """The usual seconds between frames."""
        return self.clock.progress[1] * self.clock.length

    def inferred_length(self, alerts: Alerts, final: bool) -> Length:
        """The length to go on at, by what has been read and found."""
        seconds, scale = self.clock.length, self.scale
        if not scale or (self.now * seconds < scale.due and not final):
            return self.length
        open = [each.position * seconds for each in alerts.open]
        return _length((scale.review_at_end if final else scale.review)(self._reading(), open))

    def _reading(self) -> Reading:
        seconds, measures, first = (
            self.clock.length,
            self.measures,
            max(self.end - CYCLE_BLOCKS, self.first_kept),
        )
        values, usual = measures.values.between(first, self.end), measures.energies[SPEED, :, MEAN]
        shares = np.exp(values[:, SPEED]) / np.where(usual > 0, usual, np.nan)
        is_known = shares >= 0
        return Reading(
            seconds,
            self.now * seconds,
            self._step,
            int(np.isfinite(self.history.zeros).sum()),
            self.blocks.origins.between(first, self.end)["position"] * seconds,
            values[:, LEVEL],
            measures.spreads.between(first, self.end),
            shares.sum(axis=1, where=is_known) / is_known.sum(axis=1).clip(1),
        )

    def note_boundary(self, unit: int) -> None:
        """One has settled there."""
        if self.scale:
            self.scale.settle(self.position(unit) * self.clock.length)

    def rescale(self, length: Length) -> None:
        """Drop all blocks and what was learned of them. Units count from 0 again; `replay` has to follow."""
        zeros = self.measures.zeros
        self.clock.rescale(length.seconds or self.clock.length)
        self.blocks = Blocks(self.body.width)
        self._start_measuring()
        self.measures.zeros[:] = zeros

    def replay(self) -> Iterator[None]:
        """Make blocks of the frames that are kept. It yields whenever some wait to be observed."""
        history, blocks, row = self.history, self.blocks, 0
        samples, (position, step, _) = history.samples.values, self.clock.progress
        refs = dict(zip(samples["record"].tolist(), history.refs, strict=True))
        while row < len(samples):
            first, row = (
                samples.item(row)[0],
                _replay(
                    (samples, history.values.values, history.zeros, row),
                    (self.clock.length, step),
                    blocks.state,
                    (blocks.line, blocks.waiting, blocks.waiting_origins),
                ),
            )
            blocks.keep_refs(refs, 0, first)
            yield
        blocks.state["now"] = max(self.now, position - 2 * BLOCK)

    @property
    def now(self) -> float:
        return self.blocks.now

    @property
    def end(self) -> int:
        return self.blocks.origins.end

    @property
    def first_kept(self) -> int:
        return self.blocks.origins.first

    @property
    def records(self) -> Ints:
        """The number of each kept block's first."""
        return self.blocks.origins.values["record"]

    @property
    def signature_shape(self) -> tuple[int, ...]:
        return 2, 3, self.body.width

    def add(self, frames: Frames, begin: int, record: int, due: float) -> tuple[int, bool]:
        """Take frames from row `begin`, which is number `record`, until `now` is `due` or many blocks wait.

        Returns where it stopped, and whether for one of those reasons or only to make room.
        """
        clock, body, blocks = self.clock, self.body, self.blocks
        end, is_due, samples = _add(
            (frames.values, frames.times, begin, record - begin, due),
            (clock.length, clock.rate, clock.state),
            self.cleaning,
            (body.kept, body.pairs),
            blocks.state,
            (blocks.line, blocks.waiting, blocks.waiting_origins),
            self.history.buffers(len(frames.times) - begin),
        )
        blocks.keep_refs(frames.refs, record - begin, record)
        self.history.grow_to(samples, frames.refs, record - begin)
        return end, is_due

    def buffer_until(self, due: float) -> FrameBuffer:
        """For the frames to come, until they may make a step due."""
        (position, step, last), seconds = self.clock.progress, self.clock.length
        return FrameBuffer(
            self.channels, (self.blocks.horizon(due) - position) * seconds, step * seconds, last
        )

    def observe(self, begin: int, final: bool, tokens_ahead: int = 0) -> Floats | None:
        """Measure and code the complete blocks, and return each one's position, size and cue score of 0.

        Only text waits for what comes later, so the arguments go unused. A last, partial block is not scored.
        """
        ticks, positions = self.blocks.flush()
        if not len(positions):
            return None
        self.codebook.observe(self.measure(ticks))
        units = np.zeros((len(positions), 3))
        units[:, 0], units[:, 1] = positions, BLOCK
        return units

    def measure(self, ticks: Floats) -> Measured:
        return self.sources.observe(
            ticks, self.body.resolutions(self.cleaning["resolution"], self.measures.zeros)
        )

    def segment_model(self, has_labels: bool) -> SegmentModel:
        tuning, topics = self.tuning, self.topics
        return (
            tuning.ramp,
            topics.buffers(),
            topics.hyper[:],
            tuning.code_weight,
            0.0,
            self.evidence(),
        )

    def evidence(self) -> MotionEvidence:
        return self.sources.evidence(self.body.flags(self.cleaning["turn"] > 0))

    def settle(self, final: bool) -> bool:
        """Replace provisional features, once there is a block to judge by. Returns whether it did so now."""
        if not self.body.chosen.are_provisional or len(ticks := self.blocks.ticks) < (1 if final else TICKS):
            return False
        old, self.body = self.body, self.body.settled(ticks)
        if self.body.chosen[:2] != old.chosen[:2]:
            for part in (self.blocks, self.history):
                part.convert(lambda rows: self.body.relative(old.as_channels(rows)))
            self._start_measuring()
        return True

    def widen(self, channels: Channels) -> tuple[Ints, Ints]:
        """Take more channels, as if they had been missing so far.

        Returns where features were inserted, and where the particles' statistics have to be.
        """
        self.channels, added = channels, len(channels.used) - len(self.cleaning)
        if not added:
            return np.zeros(0, np.int64), np.zeros(0, np.int64)
        self.cleaning = np.append(self.cleaning, np.zeros(added, CHANNEL))
        self.body, places = self.body.widened(channels.used, may_change=not self.codebook.bigrams.end)
        rows, self.totals = self.sources.widen(places), inserted(self.totals, places, 0.0)
        for part in (self.blocks, self.history, self.codebook):
            part.widen(places)
        return places, rows

    def forget(self, before: int) -> None:
        """Drop what the evidence knows of blocks that have left the window. `fold` drops their measures."""
        self.sources.forget(before)

    def fold(self, segment_start: int, before: int) -> None:
        """The blocks before `before` can no longer become a boundary."""
        kept = min(self.now - _REPLAYED, self.position(before)) if self.may_rescale else self.now - _PLACED
        self.history.forget(kept * self.clock.length)
        before = min(before, self.end - CYCLE_BLOCKS) if self.scale else before
        before -= _NAMED_BLOCKS if self.movements else 0
        if before - self.blocks.origins.first >= _FOLDED_BLOCKS:
            self.totals = self._totals(min(segment_start, before), before)
            self.blocks.forget(before)
            self.sources.fold(before)

    def unit_at(self, index: int) -> int:
        """The kept block that holds this record, or the nearest."""
        origins, records = self.blocks.origins, self.records
        # Where blocks share their first frame, it stands for the first of them.
        row = int(records.searchsorted(index))
        return origins.first + (row if row < len(records) and records[row] == index else max(row - 1, 0))

    def position(self, unit: int) -> float:
        return float(self.blocks.origins.at(unit)[2]) if unit < self.end else self.now

    def record_at(self, unit: int) -> int:
        return int(self.blocks.origins.at(unit)[0])

    def origin(self, unit: int) -> Origin:
        return _origin(*self.blocks.origin(unit))

    def origin_at(self, index: int) -> Origin:
        """Of this very record. Where it is kept only in a mean of several, its time is interpolated."""
        samples, row = self.history.samples.values, self.history.row_of(index)
        if row < len(samples) and samples["record"][row] == index:
            return _origin(*self.history.origin(row))
        known = samples if 0 < row < len(samples) else self.blocks.origins.values
        return _origin(index, float(np.interp(index, known["record"], known["time"])), None)

    def place(self, unit: int, earliest: int, current: Origin | None) -> Origin:
        """The best record for a boundary at this block, from number `earliest` on. It may have one now."""
        seconds, index = self.clock.length, current.index if current else -1
        history, position = self.history, self.position(unit)
        # An alert must keep to the longest delay.
        timely = 0 if current else history.row_at(min(position, self.now - self.max_delay) * seconds)
        row = best_sample(history, position * seconds, seconds, max(history.row_of(earliest), timely), index)
        return self.origin(unit) if row is None else _origin(*self.history.origin(row))

    def position_of(self, index: int) -> float:
        """That of a record, or of the nearest frame that is kept."""
        seconds = self.history.samples.values["seconds"]
        row = min(self.history.row_of(index), len(seconds) - 1)
        return seconds.item(row) / self.clock.length if len(seconds) else self.now

    def describe(self, begin: int, end: int) -> tuple[Description, Floats]:
        """What the blocks from `begin` to `end` are like, and their signature."""
        parts = self.body.parts
        signature, scores = activity.describe(
            self._totals(begin, end), self.measures.scales, self.body.owners, len(parts)
        )
        leading = sorted(range(len(parts)), key=scores.__getitem__, reverse=True)[:ACTIVE_CHANNELS]
        channels = tuple(
            [parts[part] for part in leading if scores[part] > _ACTIVE_ENOUGH * scores[leading[0]]]
        )
        return Description(topics=self.mixture(begin, end), channels=channels), signature

    def measured(self, begin: int, end: int) -> Stretch:
        return Stretch.of(self.measures, begin, end, self.clock.length)

    def stretch(self, begin: int, end: int) -> Stretch:
        """The blocks that tell a segment's movement. Its first has frames of the segment before."""
        begin = max(begin + (0 < begin < end - 2), end - _NAMED_BLOCKS, self.measures.values.first)
        return self.measured(min(begin, end), end)

    def movement(self, begin: int, end: int) -> str | None:
        return self.movements.name_of(self.stretch(begin, end)) if self.movements else None

    def mixture(self, begin: int, end: int) -> tuple[float, ...]:
        return self.topics.mixture(begin, end) if self.settings.uses("topics") else ()

    def similarity(self, signature: Floats, others: Floats, found: Floats) -> None:
        activity.similarity(signature, others, self.measures.scales, found)

    def words_before(self, unit: int) -> int:
        return 0

    def topic_words(self, limit: int) -> list[dict[str, float]]:
        return self.codebook.topic_words(limit)

    def learned(self) -> tuple[Settings, Floats, Repertoire]:
        """The makings of a model: its settings, its counts and its codes."""
        (centres, bigrams, counts), measures = self.codebook.learned(), self.measures
        arrays = measures.zeros.copy(), centres, bigrams, measures.scales.copy(), measures.energies.copy()
        repertoire = Repertoire(
            self.channels.used, *arrays, features=self.body.chosen, movements=self.movements
        )
        return self.with_length(self.settings), counts, repertoire

    def with_length(self, settings: Settings) -> Settings:
        """For a model, which keeps an inferred length as far as a setting can."""
        length = _length(min(self.clock.length, MAX_LENGTH_SECONDS))
        return settings.changed({"segment_length": str(length)}) if settings.infers_length else settings

    def successor(self) -> "MotionStream":
        """A new recording that starts from this one's scales, codes and topics."""
        stream = MotionStream(self.settings, self.tuning, self.channels, self._known, self.body.chosen)
        self.topics.start_afresh()
        stream.clock.rescale(self.clock.length)
        if stream.scale:
            stream.scale.trust(self.clock.length)
        stream.codebook = self.codebook
        stream.measures.inherit(self.measures.zeros, self.measures.scales, self.measures.energies)
        return stream

    def finer(self, features: Features | None = None) -> "MotionStream":
        """One for the next level. A model's scales and codes would not suit its length."""
        settings = self.settings.finer(min(self.finer_length, _length(MAX_LENGTH_SECONDS)))
        stream = MotionStream(settings, self.tuning, self.channels, None, features or self.body.chosen)
        stream.may_rescale = self.may_rescale
        return stream

    def restored(self) -> None:
        """Work out again what is not saved."""
        self.codebook.index()

    def _totals(self, begin: int, end: int) -> Floats:
        first = self.blocks.origins.first
        # The block that holds a boundary has frames of the segment before.
        begin += max(first, 1) <= begin < end - 1
        return activity.totals(self.measures, max(begin, first), end, self.totals if begin < first else None)


def _length(seconds: float) -> Length:
    return Length(seconds * WORDS_PER_SECOND, seconds)


def _origin(index: int, time: float, ref: Ref) -> Origin:
    return Origin(index, None if math.isnan(time) else time, ref, "")


@kernel
def _add(
    frames: tuple[Floats, Floats, int, int, float],
    clock: tuple[float, float, Rows],
    cleaning: Rows,
    body: tuple[Ints, Ints],
    state: Rows,
    buffers: tuple[Floats, Floats, Rows],
    history: tuple[Rows, Floats32, Floats, int, int],
) -> tuple[int, bool, int]:
    (values, times, begin, first, due), (length, rate, clocks), grid = frames, clock, state[0]
    features, (samples, means, zeros, count, room) = np.empty(buffers[0].shape[1]), history
    for row in range(begin, len(values)):
        times[row] = advance_clock(times[row], length, rate, clocks[0])
        clean_frame(values[row], cleaning)
        fill_features(values[row], *body, features)
        record, time, position = first + row, times[row], clocks[0]["position"]
        add_frame(features, (record, time, position), clocks[0]["step"], grid, buffers)
        if has_value(features):
            origin = record, time, position * length
            count = add_sample(features, origin, length, (samples, means, zeros), count)
        is_due = grid["now"] >= due or grid["ticks"] >= BACKLOG * TICKS
        if is_due or count == room:
            return row + 1, is_due, count
    return len(values), False, count


@kernel
def _replay(
    history: tuple[Rows, Floats32, Floats, int],
    clock: tuple[float, float],
    state: Rows,
    buffers: tuple[Floats, Floats, Rows],
) -> int:
    """Add the samples from row `begin` until many blocks wait, and return where it stopped."""
    (samples, values, zeros, begin), (length, step) = history, clock
    features = np.empty(len(zeros))
    for row in range(begin, len(samples)):
        for feature in range(len(features)):
            features[feature] = zeros[feature] + values[row, feature]
        origin = samples[row]["record"], samples[row]["time"], samples[row]["seconds"] / length
        add_frame(features, origin, step * samples[max(row - 1, 0)]["frames"], state[0], buffers)
        if state[0]["ticks"] >= BACKLOG * TICKS:
            return row + 1
    return len(samples)
