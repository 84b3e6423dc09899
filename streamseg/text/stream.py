"""One recording of text: turns utterances into the filter's units, and says how likely they are."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from streamseg.arrays import Floats, Ints, Rows, Series
from streamseg.events import Description, Origin
from streamseg.inference.gibbs import Hyperparameters, Labels, Symbols, TopicCounts
from streamseg.inference.smc import SegmentModel
from streamseg.inference.topics import PLAIN_ALPHA, Tokens, TopicModel, link_tokens
from streamseg.kernels import jitable, kernel
from streamseg.records import Utterance
from streamseg.settings import WORDS_PER_SECOND, Length, Settings
from streamseg.text.buffer import LineBuffer
from streamseg.text.calibration import (
    ENOUGH_COHERENCE,
    FACTORS,
    FEW_TURNS,
    FIRST_COHERENCE,
    LEAST_WORDS,
    LONG_TURN,
    NEAR_WORDS,
    KappaFit,
    fit_kappa,
    kappa_factor,
    update_coherence,
)
from streamseg.text.cues import CueTable, english_shares, fill_units
from streamseg.text.detection import Detector, main_language
from streamseg.text.language import Language
from streamseg.text.loops import Opening, without_loops
from streamseg.text.parameters import TextTuning
from streamseg.text.scale import STEP, Scale
from streamseg.text.speakers import SpeakerEvidence, fill_speakers
from streamseg.text.summary import SIGNATURE_SHAPE, quote, similarity, summarise
from streamseg.text.talk import Talk
from streamseg.text.turn_cues import REACH
from streamseg.text.turns import (
    ALWAYS,
    AT_DOUBTS,
    AT_LOOPS,
    MAX_WAITING_TURNS,
    MAX_WAITING_WORDS,
    Turns,
    inspect_line,
)
from streamseg.text.vocabulary import PLAIN_PRIOR, Room, Vocabulary, number_words
from streamseg.text.words import Spellings

# In L: the longest that a turn waits for the words after it, which its cues need.
MAX_WAIT = 0.5
SPEAKERS = 8
# A chapter has about so many parts.
_LEVEL_RATIO = 3.0
# Old turns are folded once they have this many words.
_FOLDED_WORDS = 1_000
# A model weighs as no more content words than this, some sixty meetings, so that a stream still learns.
_MOST_INHERITED = 200_000
_ALL_OR_NONE = np.ones(1), np.zeros(1)


def make_vocabulary(settings: Settings, tuning: TextTuning) -> Vocabulary:
    """An empty vocabulary, over a topic model that knows only the language."""
    count = settings.learned_topics
    if settings.plain:
        topics = TopicModel(count, PLAIN_ALPHA, 0.0, tuning.memory, None)
        return Vocabulary(topics, 0.0, PLAIN_PRIOR, 0.0)
    repetition, weight = settings.uses("repetition") / tuning.concentration, tuning.language_weight / count
    topics = TopicModel(count, tuning.alpha, repetition, tuning.memory, weight)
    return Vocabulary(topics, weight, 0.0, tuning.newcomer_count / count)


def as_learned(settings: Settings, streams: Sequence["TextStream"]) -> Settings:
    """The settings for a model of these streams, which has the language that it was learned in."""
    if streams[0].detector.is_given:
        return settings
    return settings.changed({"language": main_language(stream.detector for stream in streams)})


class TextStream:
    """It starts from the words and counts `known` to a model, or goes on with a `kept` vocabulary."""

    signature_shape, similarity = SIGNATURE_SHAPE, staticmethod(similarity)
    # Speakers need no statistics in the particles.
    statistics = 0
    is_opening = False

    def __init__(
        self,
        settings: Settings,
        tuning: TextTuning,
        known: tuple[Rows, Floats] | None = None,
        kept: Vocabulary | None = None,
    ) -> None:
        self.settings, self._given = settings, (tuning, known)
        known_words = float(known[1].sum()) if known else 0.0
        self._primed = tuning.primed_by(min(known_words, _MOST_INHERITED)) if known else tuning
        self.scale, self.turns = Scale(tuning.length_prior), Turns(settings.length)
        self.rescale(Length(self.scale.length(), None) if settings.infers_length else settings.length)
        tuning = self.tuning
        sources = [source for source in ("cues", "pauses", "speakers") if settings.uses(source)]
        self.cues, self._words_ahead = tuning.cues.using(sources, tuning.cue_weight), REACH if sources else 0
        self._speaker_weight, self._cues = tuning.speaker_weight * settings.uses("speakers"), tuple(self.cues)

        # The chance that any place at all is right. Where L is very short, near is at most L/2. An inferred L
        # is too rough to tell it better than the usual one.
        near = 0.0 if settings.plain else min(2 * NEAR_WORDS / settings.length.words, 1.0)
        self.base_rate = -math.expm1(-near)

        self.detector = Detector(settings.language)
        self.opening = Opening()
        self.vocabulary = kept or make_vocabulary(settings, tuning)
        if known and not kept:
            self.vocabulary.inherit(known[0], known[1] * min(_MOST_INHERITED / known_words, 1.0))
        self.topics = self.vocabulary.topics
        # For each turn in the window.
        self.speakers, self.speaker_words = Series(np.int64), Series(np.int64)
        self.kappa_log_likelihoods, self.coherence = np.zeros(len(FACTORS)), FIRST_COHERENCE
        self.concentration = tuning.concentration
        self._kappa_fit = tuple(self.topics.hyper), tuple(tuning.kappa_fit)

    def inferred_length(self) -> Length:
        """The length to go on at, by what has been read."""
        return (
            Length(self.scale.length(self.length.words), None) if self.settings.infers_length else self.length
        )

    def rescale(self, length: Length) -> None:
        """Only what comes later is measured in the new length, so positions never move."""
        self.length, self.words_in_length = length, length.words
        self.turns.length = length.words, length.seconds or 0.0
        tuning = self._primed.at_length(length.words)
        self.tuning = tuning.plain() if self.settings.plain else tuning
        # An inferred L may just have been a step longer, and so may the L that earlier turns are measured in.
        self.max_delay = self.settings.delay_in_lengths(
            length.words * (STEP if self.settings.infers_length else 1)
        )
        self._wait = min(MAX_WAIT, self.max_delay / 2)

    @property
    def finer_length(self) -> Length:
        words, seconds = max(self.length.words / _LEVEL_RATIO, 10.0), self.length.seconds
        return Length(round(words), None) if seconds is None else Length(words, words / WORDS_PER_SECOND)

    @property
    def now(self) -> float:
        return self.turns.now

    @property
    def end(self) -> int:
        return self.turns.rows.end

    @property
    def first_kept(self) -> int:
        return self.turns.rows.first

    @property
    def records(self) -> Ints:
        """The number of each kept turn's."""
        return self.turns.rows.values["record"]

    @property
    def may_alert(self) -> bool:
        """Once the text has shown coherence, or where it cannot, as in a document's first paragraphs."""
        is_tested = self.settings.uses("repetition") and self.length.words >= LEAST_WORDS
        if self.coherence >= ENOUGH_COHERENCE or not is_tested:
            return True
        is_early = self.end < min(FEW_TURNS, self.turns.spellings.end / LONG_TURN)
        return is_early and not any(each.speaker for each in self.turns.utterances)

    def add(self, buffer: LineBuffer, record: int) -> Iterator[int]:
        """Make turns of the buffered utterances, the first of which is number `record`.

        Wherever a step may be due, it yields the number of the next record. Held lines come late.
        """
        turns, detector = self.turns, self.detector
        while utterances := buffer.utterances:
            taken, english, looped = turns.store(buffer, record, self._stop())
            if english:
                detector.count("en", english)
            if taken == len(utterances):
                yield record + taken
                return
            line, record = (record + taken, utterances[taken], looped), record + taken + 1
            for each in [line] if self.opening.is_over else self.opening.pass_on(line, turns.loops):
                self.add_line(*each)
                yield each[0] + 1
            buffer = LineBuffer(detector.language)
            for utterance in utterances[taken + 1 :]:
                buffer.add(utterance)

    def buffer_until(self, due: float) -> LineBuffer:
        """For the utterances to come, until they may make a step due."""
        turns = self.turns
        lines = 0 if self._stop() == ALWAYS else MAX_WAITING_TURNS - turns.rows.end + turns.observed
        room = (due - turns.now) * turns.length[0] - 1e-6
        latest = turns.clocks.item(0)[3] if turns.length[1] else None
        return LineBuffer(
            self.detector.language, lines, MAX_WAITING_WORDS - turns.waiting_words, room, latest
        )

    def add_line(self, record: int, utterance: Utterance, looped: int) -> None:
        """One that may be part of a loop, hold one, or be in another language."""
        turns, detector, language = self.turns, self.detector, self.detector.language
        if looped:
            turns.take_back(looped - 1)
            turns.skip(utterance)
            return
        words, english, may_loop = _inspect(utterance.text, language)
        if words and detector.update(utterance.text, english):
            turns.read_again(detector.language, language)
            # It is too late to read the filtered turns again, but their function words must name nothing.
            for each in (turns.keywords.values, self.vocabulary.words.values):
                each["can_be_keyword"] &= ~detector.language.function_words_in(each["spelling"]).any(axis=0)
            may_loop = _inspect(utterance.text, detector.language)[2]
        turns.add(
            record,
            replace(utterance, text=without_loops(utterance.text)) if may_loop else utterance,
            detector.language,
        )

    def observe(self, begin: int, final: bool, tokens_ahead: int = 0) -> Floats | None:
        """Take in the waiting turns, and return the units from `begin` on that can be filtered, if any.

        A turn waits for the words that its cues need, and for `tokens_ahead` content words.
        """
        for line in self.opening.flush() if final else ():
            self.add_line(*line)
        turns, topics, rows = self.turns, self.topics, self.turns.rows
        if begin == rows.end:
            return None
        new, tokens, units = rows.end - turns.observed, turns.content.end, np.empty((rows.end - begin, 3))
        room = self.vocabulary.make_room(tokens)
        symbols, ready, factor, self.coherence = _observe(
            (rows.buffer, turns.spellings.buffer, turns.content.buffer),
            (
                begin - rows.first,
                turns.observed - rows.first,
                rows.end - rows.first,
                rows.first - topics.offsets.first,
            ),
            (self._words_ahead, tokens_ahead, math.inf if final else turns.now - self._wait),
            room,
            (
                topics.symbols.reserve(tokens),
                topics.gaps.reserve(tokens),
                topics.labels.reserve(tokens),
                topics.offsets.reserve(new),
            ),
            (self.speakers.reserve(new), self.speaker_words.reserve(new)),
            (topics.totals, self._kappa_fit, self.kappa_log_likelihoods, self.coherence),
            self._cues,
            self.english_shares(begin),
            units,
        )
        self.vocabulary.words.end = topics.counts.end = topics.prior.end = topics.latest.end = symbols
        topics.symbols.end = topics.gaps.end = topics.labels.end = topics.symbols.end + tokens
        turns.waiting_words = 0
        turns.observed = self.speakers.end = self.speaker_words.end = rows.end
        topics.offsets.end = rows.end + 1
        turns.content.end = 0
        self.concentration = self.tuning.concentration * factor
        if ready and self.settings.infers_length:
            window = topics.symbols.buffer, topics.gaps.buffer, topics.offsets.buffer
            ours, row = rows.between(begin, begin + ready), begin - topics.offsets.first
            self.scale.observe(ours, self.length.words, room[2], window, row)
        return units[:ready] if ready else None

    def segment_model(self, has_labels: bool) -> SegmentModel:
        tuning, (alpha, repetition, memory, mass) = self.tuning, self.topics.hyper
        ramp = tuning.hazard_ramp_with_labels if has_labels else tuning.hazard_ramp
        if repetition:
            repetition = 1 / min(self.concentration * tuning.kappa_ratio, tuning.most_kappa)
        return (
            (ramp, 1),
            self.topics.buffers(),
            (alpha, repetition, memory, mass),
            tuning.word_weight_at(self.concentration),
            tuning.shrinkage,
            self.evidence(),
        )

    def evidence(self) -> SpeakerEvidence:
        return SpeakerEvidence(
            self.speakers.first, self.speakers.buffer, self.speaker_words.buffer, self._speaker_weight
        )

    def english_shares(self, begin: int) -> Floats:
        """How far the English cue words count, for each turn from `begin` on, or once for all."""
        turns, language = self.turns, self.detector.language
        if len(language.codes) == 1 or "en" not in language.codes:
            return _ALL_OR_NONE["en" not in language.codes]
        starts = turns.rows.between(begin, turns.rows.end)["first_word"]
        low = max(starts[0] - REACH, turns.spellings.first)
        found = language.function_words_in(turns.spellings.between(low, turns.spellings.end))
        return english_shares(starts - low, found, language.codes.index("en"))

    def forget(self, before: int) -> None:
        """Drop what the evidence knows of turns that have left the window."""
        self.speakers.forget(before)
        self.speaker_words.forget(before)

    def fold(self, segment_start: int, before: int) -> None:
        """The turns before `before` can no longer become a boundary."""
        turns = self.turns
        if before > turns.rows.first and turns.words_before(before) - turns.spellings.first >= _FOLDED_WORDS:
            turns.fold(segment_start, before)

    def unit_at(self, index: int) -> int:
        """The first kept turn from this record on, or the end."""
        return self.turns.rows.first + int(self.records.searchsorted(index))

    def position(self, unit: int) -> float:
        return float(self.turns.rows.at(unit)[4]) if unit < self.end else self.now

    def place(self, unit: int, earliest: int, current: Origin | None) -> Origin:
        """The best record for a boundary at this turn."""
        return self.origin(unit)

    def origin_at(self, index: int) -> Origin:
        """Of the first turn from this record on."""
        return self.origin(self.unit_at(index))

    def record_at(self, unit: int) -> int:
        return int(self.turns.rows.at(unit)[0])

    def origin(self, unit: int) -> Origin:
        utterance = self.turns.utterances[unit - self.turns.rows.first]
        return Origin(self.record_at(unit), utterance.start, utterance.ref, quote(utterance.text))

    def describe(self, begin: int, end: int) -> tuple[Description, Floats]:
        """What the turns from `begin` to `end` are about, and their signature."""
        words, speakers = self.turns.between(begin, end)
        keywords, signature = summarise(words, self.vocabulary)
        return Description(keywords, self.mixture(begin, end), tuple(speakers)[:SPEAKERS]), signature

    def signature(self, begin: int, end: int) -> Floats:
        return summarise(self.turns.keywords_between(begin, end), self.vocabulary)[1]

    def talk(self, begin: int, end: int) -> Talk:
        return self.turns.talk(begin, end, self.detector.language)

    def mixture(self, begin: int, end: int) -> tuple[float, ...]:
        return (
            self.topics.mixture(begin, min(end, self.turns.observed)) if self.settings.uses("topics") else ()
        )

    def words_before(self, unit: int) -> int:
        return self.turns.words_before(unit)

    def topic_words(self, limit: int) -> list[dict[str, float]]:
        return self.vocabulary.topic_words(limit)

    def learned(self) -> tuple[Settings, Floats, Rows]:
        """The makings of a model: its settings, its counts and its words."""
        used = self.topics.counts.values.any(axis=1)
        return (
            as_learned(self.settings, [self]),
            self.topics.counts.values[used],
            self.vocabulary.words.values[used],
        )

    def successor(self) -> "TextStream":
        """A new recording that starts from this one's languages, vocabulary and topics."""
        self.topics.start_afresh()
        successor = TextStream(self.settings, *self._given, self.vocabulary)
        successor.detector = self.detector
        return successor

    def finer(self) -> "TextStream":
        """One for the next level, with topics of its own."""
        return TextStream(self.settings.finer(self.finer_length), *self._given)

    def restored(self) -> None:
        """Work out again what is not saved."""
        self.rescale(self.length._replace(words=self.words_in_length))
        self.detector.choose_language()
        self.vocabulary.index()
        self.turns.restored()
        self.concentration = self.tuning.concentration * kappa_factor(self.kappa_log_likelihoods)

    def _stop(self) -> int:
        """Which lines need `add_line`."""
        detector = self.detector
        if self.opening.is_over and (detector.is_given or detector.only_counts_english):
            return AT_LOOPS if detector.is_given else AT_DOUBTS
        return ALWAYS


def _inspect(text: str, language: Language) -> tuple[int, int, bool]:
    return inspect_line(language.read(text), text.isascii())


@kernel
def _observe(
    kept: tuple[Rows, Spellings, Rows],
    rows: tuple[int, int, int, int],
    ahead: tuple[int, int, float],
    room: Room,
    window: tuple[Symbols, Symbols, Labels, Ints],
    speakers: tuple[Ints, Ints],
    calibration: tuple[Floats, Any, Floats, float],
    cues: Any,
    english: Floats,
    units: Floats,
) -> tuple[int, int, float, float]:
    """Add the waiting turns to the window, calibrate on the turns that are ready, and fill in their `units`.

    `rows` are those of the first unfiltered turn, the first waiting one and the end, and what to add to get
    the window's. Returns the numbers of symbols and ready turns, the factor on kappa, and the coherence.
    """
    (begin, waiting, end, shift), tokens = rows, Tokens(*window)
    turns, offsets, table = kept[0][:end], tokens.offsets[: shift + end + 1], CueTable(*cues)
    for row in range(waiting, end):
        offsets[shift + row + 1] = offsets[shift + row] + turns[row]["tokens"]
    new = slice(offsets[shift + waiting] - offsets[0], offsets[-1] - offsets[0])
    symbols = number_words(kept[2], room, tokens.symbols[new])
    link_tokens(tokens.symbols[new], tokens.gaps[new], tokens.labels[new], offsets[shift + waiting], room[5])
    fill_speakers(turns[waiting:], speakers[0][shift + waiting :], speakers[1][shift + waiting :])

    totals, parameters, log_likelihoods, coherence = calibration
    hyper, fit = Hyperparameters(*parameters[0]), KappaFit(*parameters[1])
    ready, unit = _count_ready(turns[begin:], offsets[shift + begin :], *ahead), shift + begin
    if ready and hyper.repetition:
        age = 0
        while (
            age < min(begin, unit)
            and turns[begin - age - 1]["position"] >= turns[begin]["position"] - fit.age
        ):
            age += 1
        fit_kappa(
            tokens,
            (unit - age, unit, unit + ready),
            TopicCounts(room[3], totals, room[4]),
            hyper,
            fit,
            log_likelihoods,
        )
        coherence = update_coherence(coherence, tokens.gaps, offsets, unit, unit + ready)
    if ready:
        fill_units(turns, begin, kept[1], table, english, np.empty((1, len(table.weights))), units[:ready])
    return symbols, ready, kappa_factor(log_likelihoods), coherence


@jitable
def _count_ready(turns: Rows, offsets: Ints, words: int, tokens: int, overdue: float) -> int:
    """How many turns have so many words and tokens after their start, or start by the position `overdue`."""
    end, ready = turns[-1]["first_word"] + turns[-1]["words"], 0
    while ready < len(turns) and (
        turns[ready]["position"] <= overdue
        or (turns[ready]["first_word"] <= end - words and offsets[ready] <= offsets[-1] - tokens)
    ):
        ready += 1
    return ready
