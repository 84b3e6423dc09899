"""One recording of text: turns utterances into units, and lists the evidence that the tracker weighs."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from streamseg.agenda.items import Agenda
from streamseg.arrays import Floats, Ints
from streamseg.events import Description, Origin
from streamseg.inference.alerts import Demands
from streamseg.inference.credence import Credence
from streamseg.inference.gibbs import Symbols
from streamseg.inference.hazard import SwitchPrior
from streamseg.inference.likelihood import TokenEvidence
from streamseg.inference.smc import Tracker
from streamseg.inference.topics import PLAIN_ALPHA, TopicModel
from streamseg.labels.models import Course, agenda_course, model_course
from streamseg.model import Model
from streamseg.records import Utterance
from streamseg.settings import Settings
from streamseg.text.cohesion import LEAST_WORDS, Cohesion
from streamseg.text.cues import cue_features, english_shares
from streamseg.text.detection import Detector, main_language
from streamseg.text.handovers import handover_features
from streamseg.text.loops import REPEATED_IN_LINE, Line, LineLoops, Opening, may_hold_loop, without_loops
from streamseg.text.marks import mark_features
from streamseg.text.pauses import pause_features
from streamseg.text.speakers import SpeakerEvidence
from streamseg.text.summary import SIGNATURE_SHAPE, Summary, likeness, quote
from streamseg.text.turns import REACH, TurnRows, Turns
from streamseg.text.vocabulary import Vocabulary
from streamseg.text.words import WORD, spelling_bytes
from streamseg.tuning import Tuning

# In L: the longest that a turn waits for its cues.
MAX_WAIT = 0.5
# Whatever L is, a step comes once this much is waiting.
_BACKLOG_TURNS, _BACKLOG_BYTES = 64, 1_000 * WORD.itemsize
# Old turns are summed up in lots of this many words.
_FOLDED_WORDS = 1_000
# A model weighs as no more content words than this, some sixty meetings, so that a stream still learns.
_MOST_INHERITED = 200_000


def make_vocabulary(settings: Settings, tuning: Tuning) -> Vocabulary:
    """An empty vocabulary, over a topic model that knows only the language."""
    count = settings.learned_topics
    repetition = 1 / tuning.concentration if settings.uses("repetition") else 0.0
    alpha, weight = (PLAIN_ALPHA, None) if settings.plain else (tuning.alpha, tuning.language_weight / count)
    return Vocabulary(
        TopicModel(count, alpha, repetition, tuning.memory, weight), weight, tuning.newcomer_count / count
    )


def as_learned(settings: Settings, streams: Sequence["TextStream"]) -> Settings:
    """The settings for a model of these streams, which has the language that it was learned in."""
    if streams[0].detector.is_given:
        return settings
    return settings.changed({"language": main_language(stream.detector for stream in streams)})


class TextStream:
    """Keeps the turns that may still become a boundary, and a summary of the open segment before them."""

    SAVED = (
        "detector",
        "loops",
        "opening",
        "turns",
        "vocabulary",
        "speakers",
        "cohesion",
        "tracker",
        "summary",
    )
    signature_shape = SIGNATURE_SHAPE
    likeness = staticmethod(likeness)

    def __init__(
        self, settings: Settings, tuning: Tuning, model: Model | None = None, kept: Vocabulary | None = None
    ) -> None:
        self._settings, self._tuning, self._model = settings, tuning, model
        known_words = float(model.counts.sum()) if model else 0.0
        if model:
            tuning = tuning.primed_by(min(known_words, _MOST_INHERITED))
        tuning = tuning.at_length(settings.length.words)
        self.rule, self.credence, self.alike = tuning.rule, tuning.credence.of, tuning.alike
        if settings.plain:
            self.rule, self.credence = replace(self.rule, aim=None), Credence().of
        self.demands = Demands(settings.sensitivity, settings.delay_in_lengths(settings.length.words))
        self._order_tuning, self._agenda_tuning = tuning.order, tuning.agenda
        # How many content words must follow a turn's start before it is filtered.
        self._tokens_ahead = 0
        self._cues, self._cue_weight = tuning.cues, tuning.cue_weight
        self._uses = {source for source in ("cues", "pauses", "speakers") if settings.uses(source)}
        self._describes_topics = settings.uses("topics")

        self.detector, self.loops, self.opening = Detector(settings.language), LineLoops(), Opening()
        self.turns = Turns(settings.length)
        self.vocabulary = kept or make_vocabulary(settings, tuning)
        if model and not kept and isinstance(model.symbols, np.ndarray):
            self.vocabulary.inherit(model.symbols, model.counts * min(_MOST_INHERITED / known_words, 1.0))
        self.summary = Summary()
        self.speakers = SpeakerEvidence(tuning.speaker_weight if settings.uses("speakers") else 0.0)
        topics = self.vocabulary.topics
        self.cohesion = Cohesion(topics, tuning.concentration, tuning.calibration)
        self._is_short = settings.length.words < LEAST_WORDS
        self._word_weight_at = tuning.word_weight_at
        if settings.plain:
            self._words, prior = TokenEvidence(topics, 1.0), SwitchPrior(1.0, maturing=math.inf)
        else:
            self._words = TokenEvidence(topics, tuning.word_weight, tuning.doubt)
            prior = SwitchPrior(tuning.switches_per_length, tuning.maturing)
        self.tracker = Tracker(settings, [self._words, self.speakers], topics, prior, tuning.blind)

    def after_restore(self) -> None:
        if self._settings.uses("repetition"):
            self._calibrate()

    @property
    def now(self) -> float:
        return self.turns.pace.now

    @property
    def end(self) -> int:
        return self.turns.end

    @property
    def first_kept(self) -> int:
        return self.turns.rows.first

    @property
    def has_order(self) -> bool:
        return self.cohesion.has_order or self._is_short

    @property
    def has_backlog(self) -> bool:
        return (
            len(self.turns.waiting_rows) >= _BACKLOG_TURNS or len(self.turns.waiting_words) >= _BACKLOG_BYTES
        )

    def successor(self) -> "TextStream":
        """A new recording that starts from this one's languages, vocabulary and topics."""
        self.vocabulary.topics.start_afresh()
        successor = TextStream(self._settings, self._tuning, self._model, self.vocabulary)
        successor.detector = self.detector
        return successor

    def to_model(self) -> Model:
        counts = self.vocabulary.topics.counts.values
        used = counts.any(axis=1)
        return Model(as_learned(self._settings, [self]), counts[used], self.vocabulary.words.values[used])

    def take_course(self, agenda: Agenda | None) -> Course | None:
        """What there is to follow. An agenda goes before a model's order."""
        vocabulary, model, tuning = self.vocabulary, self._model, self._tuning
        if not self._settings.plain:
            is_guided = agenda or (model and model.order)
            self.tracker.prior.maturing = tuning.maturing_on_course if is_guided else tuning.maturing
        self._tokens_ahead = int(self._agenda_tuning.seeding.ahead) if agenda else 0
        if agenda:
            return agenda_course(agenda, self._settings, self.detector, vocabulary, self._agenda_tuning)
        if not (model and model.order):
            return None

        def stems(symbols: Symbols) -> Ints:
            return vocabulary.words.values["stem"][symbols]

        return model_course(
            model, model.order, self._settings, vocabulary.topics, stems, self._order_tuning, self.rule
        )

    def words_before(self, unit: int) -> int:
        return self.turns.word_count if unit >= self.end else int(self.turns.row(unit)["first_word"])

    def add(self, record: int, utterance: Utterance) -> Sequence[Line]:
        """Returns any lines that are still to go to `add_lines`, so that steps can come between them."""
        packed, length = self.detector.language.read(utterance.text)
        spellings = spelling_bytes(packed)
        looped = self.loops.looped_lines(spellings) if packed else 0
        if not self.opening.is_over:
            return self.opening.pass_on((record, utterance, looped), self.loops)
        if looped:
            return [(record, utterance, looped)]
        self._add_turn(record, utterance, packed, length, spellings)
        return ()

    def add_lines(self, lines: Sequence[Line]) -> None:
        for record, utterance, looped in lines:
            if looped:
                self.turns.take_back(looped - 1)
                self.turns.skip(utterance)
            else:
                packed, length = self.detector.language.read(utterance.text)
                self._add_turn(record, utterance, packed, length, spelling_bytes(packed))

    def step(self, final: bool, pace: float = 1.0) -> None:
        """Observe the new turns, and filter those whose cues are complete, at `pace` times the usual rate."""
        if final:
            self.add_lines(self.opening.flush())
        rows, words = self.turns.flush()
        self.vocabulary.observe(rows, words)
        self.speakers.observe(rows)

        begin = self.tracker.end
        ready = self.turns.rows.between(begin, self.turns.end)
        if not final and (self._uses or self._tokens_ahead):
            heard = ready["first_word"].searchsorted(self.turns.words.end - REACH, "right")
            if self._tokens_ahead:
                offsets = self.vocabulary.topics.offsets.between(begin, self.turns.end + 1)
                heard = min(heard, offsets.searchsorted(offsets[-1] - self._tokens_ahead, "right"))
            wait = min(MAX_WAIT, self.demands.max_delay / 2)
            overdue = ready["position"].searchsorted(self.now - wait, "right")
            ready = ready[: max(heard, overdue)]
        if len(ready):
            self._filter(ready, pace)

    def origin(self, unit: int) -> Origin:
        index, utterance = self.turns.origin(unit)
        return Origin(index, utterance.start, utterance.ref, quote(utterance.text))

    def describe(self, begin: int, end: int) -> tuple[Description, Floats]:
        """What the turns from `begin` to `end` are about, and their signature."""
        earlier = self.summary if begin < self.turns.rows.first else Summary()
        summary = earlier.plus(*self.turns.stretch(begin, end))
        description, signature = summary.describe(self.vocabulary, self.detector.language)
        return description._replace(topics=self.mixture(begin, end)), signature

    def mixture(self, begin: int, end: int) -> tuple[float, ...]:
        topics = self.vocabulary.topics
        return topics.rounded_mixture(begin, min(end, self.turns.rows.end)) if self._describes_topics else ()

    def topic_words(self, limit: int) -> list[dict[str, float]]:
        return self.vocabulary.topic_words(limit)

    def fold(self, segment_start: int) -> None:
        """Let go of the turns that can no longer become a boundary, summing up those of the open segment."""
        first, before = self.turns.rows.first, self.tracker.first_smoothed
        if before > first and self.turns.row(before)["first_word"] - self.turns.words.first >= _FOLDED_WORDS:
            earlier = self.summary if segment_start < first else Summary()
            self.summary = earlier.plus(*self.turns.stretch(segment_start, before))
            self.turns.forget(before)

    def cue_scores(self, begin: int, end: int) -> Floats:
        table, turns, scores = self._cues, self.turns, np.zeros(end - begin)
        if "cues" in self._uses:
            scores += mark_features(turns, begin, end) @ table.marks
            if "en" in (language := self.detector.language).codes:
                words = cue_features(turns, begin, end, table.lexicon) @ table.words - table.usual_words
                scores += (
                    words if language.code == "en" else words * english_shares(turns, begin, end, language)
                )
        if "speakers" in self._uses:
            handovers = handover_features(turns, begin, end)
            scores += handovers @ table.handovers - table.usual_handover * handovers.any(axis=1)
        if "pauses" in self._uses:
            scores += pause_features(turns, begin, end) @ table.pauses
        return self._cue_weight * scores

    def _add_turn(self, record: int, said: Utterance, packed: bytes, length: float, spellings: bytes) -> None:
        detector = self.detector
        if packed and detector.hear(said.text, packed):
            self._change_language()
            packed, length = detector.language.read(said.text)
            spellings = spelling_bytes(packed)
        if len(spellings) > REPEATED_IN_LINE and may_hold_loop(spellings):
            said = replace(said, text=without_loops(said.text))
            packed, length = detector.language.read(said.text)
        self.turns.add(record, said, packed, length)

    def _change_language(self) -> None:
        """It is too late to read the filtered turns again, but their function words must name nothing."""
        language = self.detector.language
        self.turns.read_again(language)
        for words in (self.turns.words.values, self.vocabulary.words.values):
            words["can_be_keyword"] &= ~language.function_words_in(words).any(axis=0)
        self.summary.words = self.summary.words[~language.function_words_in(self.summary.words).any(axis=0)]

    def _filter(self, turns: TurnRows, pace: float) -> None:
        tracker, positions = self.tracker, turns["position"]
        begin, end, position = tracker.end, tracker.end + len(turns), positions.item(0)
        if self._settings.uses("repetition"):
            self.cohesion.observe(tracker.unit_at(position - self._tuning.calibration.age), begin, end)
            self._calibrate()
        tracker.advance(positions, turns["size"].copy(), self.cue_scores(begin, end), pace)

    def _calibrate(self) -> None:
        concentration = self.cohesion.concentration
        self.tracker.topics.repetition = 1 / concentration
        self._words.weight = self._word_weight_at(concentration)
