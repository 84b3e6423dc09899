"""One recording of motion: turns frames into units, and lists the evidence that the tracker weighs."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from streamseg.agenda.items import Agenda
from streamseg.arrays import Floats, Ints, inserted
from streamseg.events import Description, Origin
from streamseg.inference.alerts import Demands
from streamseg.inference.gibbs import Symbols
from streamseg.inference.hazard import SwitchPrior
from streamseg.inference.likelihood import TokenEvidence
from streamseg.inference.smc import Source, Tracker
from streamseg.inference.topics import PLAIN_ALPHA, TopicModel
from streamseg.labels.models import Course, model_course
from streamseg.model import Model
from streamseg.motion import activity
from streamseg.motion.blocks import BLOCK, TICKS, Blocks
from streamseg.motion.body import Body, Features
from streamseg.motion.channels import Channels, Frames
from streamseg.motion.cleaning import Faults
from streamseg.motion.clock import Clock
from streamseg.motion.codebook import Codebook
from streamseg.motion.measures import Measured, Measures
from streamseg.motion.moments import Expectation, MomentEvidence
from streamseg.motion.recurrence import RecurrenceEvidence
from streamseg.motion.repertoire import Repertoire
from streamseg.motion.reversals import ReversalEvidence
from streamseg.motion.tempo import TEMPO, Tempo
from streamseg.settings import WORDS_PER_SECOND, Settings
from streamseg.tuning import MotionTuning

ACTIVE_CHANNELS = 6
# A channel is named only if it is this lively beside the liveliest.
_LIVELY_ENOUGH = 0.25
# Old blocks are summed up in lots of this many.
_FOLDED_BLOCKS = 50
_FRAMES_AT_ONCE = 2_048


class Taken(NamedTuple):
    records: int
    first_time: float | None
    last_time: float | None
    step_is_due: bool


def make_topics(settings: Settings, tuning: MotionTuning) -> TopicModel:
    repetition = 1 / tuning.concentration if settings.uses("repetition") else 0.0
    alpha, mass = (PLAIN_ALPHA, None) if settings.plain else (tuning.alpha, tuning.prior_mass)
    return TopicModel(settings.learned_topics, alpha, repetition, tuning.code_memory, mass)


class MotionStream:
    """Keeps the blocks that may still become a boundary, and the totals of the open segment before them."""

    SAVED = (
        "clock",
        "faults",
        "resolutions",
        "blocks",
        "measures",
        "codebook",
        "tempo",
        "recurrence",
        "tracker",
        "totals",
    )
    # Steady movement is told by its evidence alone.
    has_order = True

    def __init__(
        self,
        settings: Settings,
        tuning: MotionTuning,
        channels: Channels,
        model: Model | None = None,
        features: Features | None = None,
    ) -> None:
        self._settings, self._tuning, self.channels, self._model = settings, tuning, channels, model
        self.rule, self.alike = tuning.rule, tuning.alike
        delay = settings.delay_in_lengths(settings.motion_seconds * WORDS_PER_SECOND)
        self.demands = Demands(settings.sensitivity, delay)
        self.clock = Clock(settings.motion_seconds, settings.rate)
        self.faults = Faults(len(channels.used))
        known = model.symbols if model and isinstance(model.symbols, Repertoire) else None
        chosen = features or (known.body(settings.absolute).chosen if known else None)
        self.body = Body(channels.used, settings.absolute, chosen)
        self.resolutions = np.zeros(self.body.width)
        self.blocks = Blocks(self.body.width)
        # Which channels were folded angles when the last step fell due.
        self._folded = self.faults.folded
        self._begin_evidence()

    def _begin_evidence(self) -> None:
        settings, tuning, model, width = self._settings, self._tuning, self._model, self.body.width
        self.measures = Measures(width, tuning.floors)
        self.tempo = Tempo(width)
        self.totals = np.zeros((3, 3, width))

        self.codebook = Codebook(settings.codes, width, make_topics(settings, tuning), tuning.bigram_prior)
        if model and isinstance(known := model.symbols, Repertoire):
            self.codebook.inherit(known.centres, known.bigrams, model.counts)
            self.measures.inherit(known.zeros, known.scales, known.energies)
        self.moments = MomentEvidence(
            self.measures, self.tempo, _expectations(settings, tuning), tuning.breadth, tuning.memory
        )
        silenced = {} if settings.uses("rhythm") else {"short_weight": 0.0, "long_weight": 0.0}
        self.recurrence = RecurrenceEvidence(tuning.likeness._replace(**silenced))
        corner = tuning.corner if settings.uses("posture") else tuning.corner._replace(weight=0.0)
        self.reversals = ReversalEvidence(self.measures, corner)
        self.tracker = self._make_tracker()

    @property
    def now(self) -> float:
        return self.blocks.now

    @property
    def end(self) -> int:
        return self.tracker.end

    @property
    def first_kept(self) -> int:
        return self.blocks.origins.first

    @property
    def signature_shape(self) -> tuple[int, ...]:
        return 2, 3, self.body.width

    @property
    def features(self) -> Features:
        return self.body.chosen

    def widen(self, channels: Channels) -> Ints:
        """Take more channels, as if they had been missing so far. Returns where features were inserted."""
        self.channels = channels
        if len(channels.used) == len(self.faults.channels):
            return np.zeros(0, np.int64)
        self.faults.widen(len(channels.used))
        self.body, places = self.body.widened(channels.used, may_change=not self.codebook.bigrams.end)
        rows = self.moments.rows_for(places)
        for part in (self.blocks, self.measures, self.tempo, self.codebook):
            part.widen(places)
        self.resolutions, self.totals = (
            inserted(each, places, 0.0) for each in (self.resolutions, self.totals)
        )
        self.tracker.add_statistics(self.moments, rows)
        return places

    def settle(self, final: bool) -> bool:
        """Replace provisional features, once there is a block to judge by. Returns whether it did so now."""
        if not self.features.are_provisional or len(ticks := self.blocks.ticks) < (1 if final else TICKS):
            return False
        old, self.body = self.body, self.body.settled(ticks)
        if self.features[:2] != old.chosen[:2]:
            self.blocks.convert(lambda rows: self.body.relative(old.as_channels(rows)))
            self._begin_evidence()
            of_channels = np.nan_to_num(old.as_channels(self.resolutions[None])[0])
            self.resolutions = self.body.resolutions(of_channels, self.measures.zeros)
        return True

    def successor(self) -> "MotionStream":
        """A new recording that starts from this one's scales, codes and topics."""
        stream = MotionStream(self._settings, self._tuning, self.channels, self._model, self.features)
        self.codebook.topics.start_afresh()
        stream.codebook = self.codebook
        stream.measures.inherit(self.measures.zeros, self.measures.scales, self.measures.energies)
        stream.tracker = stream._make_tracker()
        return stream

    def to_model(self) -> Model:
        (centres, bigrams, counts), measures = self.codebook.bequeath(), self.measures
        scales = measures.scales.copy(), measures.energies.copy()
        known = Repertoire(
            self.channels.used, measures.zeros.copy(), centres, bigrams, *scales, features=self.features
        )
        return Model(self._settings, counts, known)

    def take_course(self, agenda: Agenda | None) -> Course | None:
        """What there is to follow. Motion has no words by which to follow an agenda."""
        codebook, model = self.codebook, self._model
        if not (model and model.order):
            return None

        def keys(symbols: Symbols) -> Ints:
            return np.asarray(codebook.bigrams.values[symbols, 1])

        return model_course(
            model, model.order, self._settings, codebook.topics, keys, self._tuning.order, self.rule
        )

    def credence(self, probability: float) -> float:
        """For motion the filter is about as sure as it should be."""
        return probability

    def words_before(self, unit: int) -> int:
        return 0

    def take(self, frames: Frames, record: int, due: Callable[[], float]) -> Iterator[Taken]:
        """Take frames, the first of which is number `record`, and pause wherever `now` reaches `due()`."""
        for offset in range(0, len(frames.times), _FRAMES_AT_ONCE):
            part = frames if len(frames.times) <= _FRAMES_AT_ONCE else frames.part(offset, _FRAMES_AT_ONCE)
            times, places = part.times, self.clock.place(part.times)
            resolutions, folded = self.faults.mend(part.values)
            body, begin = None, 0
            while begin < len(times):
                # The features may have been settled during a pause.
                if body is not self.body:
                    body, features = self.body, Frames(self.body.relative(part.values), times, part.refs)
                end, is_due = self.blocks.take(features, places, begin, record + offset + begin, due())
                if is_due:
                    self.resolutions = self.body.resolutions(resolutions[end - 1], self.measures.zeros)
                    self._folded = folded[end - 1]
                yield Taken(end - begin, _known(times.item(begin)), _last_known(times, begin, end), is_due)
                begin = end

    def step(self, final: bool, pace: float = 1.0) -> None:
        """Observe and filter the complete blocks."""
        ticks, positions = self.flush(final)
        if not len(positions):
            return
        self.codebook.observe(self.measure(ticks))
        if not self._settings.plain:
            self.tracker.prior.maturing = self._tuning.maturing_at(self.tempo.values.values.item(-1, TEMPO))
        self.tracker.advance(positions, np.full(len(positions), BLOCK), np.zeros(len(positions)), pace)

    def flush(self, final: bool) -> tuple[Floats, Floats]:
        """As `Blocks.flush`, in the features that are to stay."""
        self.settle(final)
        self.reversals.folded = self.body.flags(self.faults.folded if final else self._folded)
        return self.blocks.flush()

    def measure(self, ticks: Floats) -> Measured:
        measured = self.measures.observe(ticks, self.resolutions)
        self.recurrence.observe(measured, self.tempo.observe(measured))
        return measured

    def origin(self, unit: int) -> Origin:
        index, time, ref = self.blocks.origin(unit)
        return Origin(index, _known(time), ref, "")

    def describe(self, begin: int, end: int) -> tuple[Description, Floats]:
        """What the blocks from `begin` to `end` are like, and their signature."""
        signature = activity.moments(self._totals(begin, end))
        scores = self.body.by_part(activity.liveliness(signature, self.measures.scales))
        leading = np.argsort(-scores, kind="stable")[:ACTIVE_CHANNELS].tolist()
        least = _LIVELY_ENOUGH * scores[leading[0]]
        channels = tuple(self.body.parts[part] for part in leading if scores[part] > least)
        return Description(topics=self.mixture(begin, end), channels=channels), signature

    def mixture(self, begin: int, end: int) -> tuple[float, ...]:
        return self.codebook.topics.rounded_mixture(begin, end) if self._settings.uses("topics") else ()

    def likeness(self, signature: Floats, others: Floats) -> Floats:
        return activity.likeness(signature, others, self.measures.scales)

    def topic_words(self, limit: int) -> list[dict[str, float]]:
        return self.codebook.topic_words(limit)

    def fold(self, segment_start: int) -> None:
        """Let go of the blocks that can no longer become a boundary, summing up those of the open segment."""
        before = self.tracker.first_smoothed
        if before - self.blocks.origins.first >= _FOLDED_BLOCKS:
            self.totals = self._totals(min(segment_start, before), before)
            self.blocks.forget(before)
            for part in (self.measures, self.tempo.values):
                part.forget(min(before, self.tracker.positions.first))

    def _totals(self, begin: int, end: int) -> Floats:
        first = self.blocks.origins.first
        recent = activity.totals(self.measures, max(begin, first), end)
        return recent + self.totals if begin < first else recent

    def _make_tracker(self) -> Tracker:
        settings, tuning, topics = self._settings, self._tuning, self.codebook.topics
        if settings.plain:
            codes, prior = TokenEvidence(topics, 1.0), SwitchPrior(1.0, maturing=math.inf)
        else:
            codes = TokenEvidence(topics, tuning.code_weight, tuning.doubt)
            prior = SwitchPrior(tuning.switches_per_length, tuning.maturing, tuning.patience)
        sources: list[Source] = [codes, self.moments, self.recurrence, self.reversals]
        return Tracker(settings, sources, topics, prior)


def _expectations(settings: Settings, tuning: MotionTuning) -> tuple[Expectation, ...]:
    measures = ("posture", tuning.level), ("energy", tuning.speed), ("energy", tuning.shake)
    return tuple(each if settings.uses(source) else each._replace(weight=0.0) for source, each in measures)


def _known(time: float) -> float | None:
    return None if math.isnan(time) else time


def _last_known(times: Floats, begin: int, end: int) -> float | None:
    if math.isnan(last := times.item(end - 1)):
        return next((time for time in times[begin:end][::-1].tolist() if not math.isnan(time)), None)
    return float(last)
