"""One recording of text: turns utterances into units, and lists the evidence that the tracker weighs."""

import math

import numpy as np

from streamseg.arrays import Floats
from streamseg.events import Description
from streamseg.evidence.cues import cue_features
from streamseg.evidence.pauses import pause_features
from streamseg.evidence.speakers import SpeakerEvidence
from streamseg.evidence.tokens import TokenEvidence
from streamseg.features.language import language_for
from streamseg.features.summary import Tally
from streamseg.features.turns import REACH, Pace, Passage, Turn
from streamseg.features.vocabulary import Vocabulary
from streamseg.inference.filter import MAX_BATCH
from streamseg.inference.prior import SwitchPrior
from streamseg.inference.topics import TopicModel
from streamseg.inference.tracker import Source, Tracker
from streamseg.records import Utterance
from streamseg.settings import Settings
from streamseg.tuning import REFERENCE_WORDS, Tuning

# In L: how often the engine catches up with its input, and the longest that a turn waits for its cues.
STEP = 0.025
MAX_WAIT = 0.5
# Turns too old to become a boundary are folded into a tally, this many at a time.
_FOLDED_TURNS = 64


def make_vocabulary(settings: Settings, tuning: Tuning) -> Vocabulary:
    """An empty vocabulary, over a topic model that knows only the language."""
    count = settings.topics if settings.uses("topics") else 1
    repetition = 1 / tuning.concentration if settings.uses("repetition") else 0.0
    weight = None if settings.plain else tuning.language_weight / count
    return Vocabulary(TopicModel(count, tuning.alpha, repetition, weight), weight)


class TextStream:
    """`turns` holds the units from `first_unit` on. The last few may not be observed or filtered yet."""

    SAVED = ("pace", "vocabulary", "speakers", "tracker", "tally", "first_unit", "observed", "next_step")

    def __init__(self, settings: Settings, tuning: Tuning, vocabulary: Vocabulary) -> None:
        self._tuning = tuning
        self._uses_cues, self._uses_pauses = settings.uses("cues"), settings.uses("pauses")
        self._describes_topics = settings.uses("topics")
        self.language = language_for(settings.language)
        self.pace = Pace(settings.length)
        self.vocabulary = vocabulary

        boost = math.sqrt(REFERENCE_WORDS / settings.length.words)
        word_weight = 1.0 if settings.plain else min(tuning.word_weight * boost, 1.0)
        self.speakers = SpeakerEvidence(tuning.speaker_weight if settings.uses("speakers") else 0.0)
        sources: list[Source] = [TokenEvidence(vocabulary.topics, word_weight), self.speakers]
        prior = SwitchPrior(
            *((1.0, math.inf) if settings.plain else (tuning.switches_per_length, tuning.maturing))
        )
        self.tracker = Tracker(settings, sources, vocabulary.topics, prior)

        self.turns: list[Turn] = []
        self.tally = Tally()
        self.first_unit = self.observed = 0
        self.next_step = STEP

    @property
    def end(self) -> int:
        return self.first_unit + len(self.turns)

    def turn(self, unit: int) -> Turn:
        return self.turns[unit - self.first_unit]

    def add(self, record: int, utterance: Utterance) -> bool:
        """Take an utterance, and say whether it is time for a `step`."""
        pace, before = self.pace, self.pace.now
        pause = pace.advance(utterance, self.language.length(utterance.text))
        if words := self.language.words(utterance.text):
            self.turns.append(Turn(record, utterance, words, pace.position, pace.now - before, pause))
        return pace.now >= self.next_step or len(words) > REACH or self.end - self.observed >= MAX_BATCH

    def step(self, final: bool) -> None:
        """Observe the new turns, and filter those whose cues are complete."""
        fresh = self.turns[self.observed - self.first_unit :]
        self.vocabulary.observe(fresh)
        self.speakers.observe(fresh)
        self.observed = self.end
        self.next_step = self.pace.now + STEP

        begin = self.tracker.end - self.first_unit
        end = len(self.turns) if final else self._ready(begin)
        if ready := self.turns[begin:end]:
            scores = self._cue_scores(Passage.around(self.turns, begin, end))
            self.tracker.advance(
                [turn.position for turn in ready], [turn.size for turn in ready], scores.tolist()
            )

    def describe(self, begin: int, end: int) -> Description:
        """What the units from `begin` to `end` are about. The tally covers the folded ones."""
        turns = self.turns[max(begin - self.first_unit, 0) : end - self.first_unit]
        tally = (self.tally if begin < self.first_unit else Tally()).plus(turns)
        mixture = self.vocabulary.topics.mixture(min(begin, self.observed), min(end, self.observed))
        return Description(
            tally.keywords(self.language, self.vocabulary),
            tuple(mixture.round(3).tolist()) if self._describes_topics else (),
            tally.leading_speakers(),
        )

    def fold(self, segment_start: int) -> None:
        """Let go of the turns that can no longer become a boundary, tallying those of the open segment."""
        count = self.tracker.first_smoothed - self.first_unit
        if count >= _FOLDED_TURNS:
            self.tally = self.tally.plus(self.turns[max(segment_start - self.first_unit, 0) : count])
            del self.turns[:count]
            self.first_unit += count

    def _ready(self, begin: int) -> int:
        end, ahead = len(self.turns), 0
        while end > begin and (self._uses_cues or self._uses_pauses):
            turn = self.turns[end - 1]
            ahead += len(turn.words)
            if ahead >= REACH or self.pace.now - turn.position >= MAX_WAIT:
                break
            end -= 1
        return end

    def _cue_scores(self, passage: Passage) -> Floats:
        table, scores = self._tuning.cues, np.zeros(passage.end - passage.begin)
        if self._uses_cues:
            scores += (
                cue_features(passage, table.lexicon, self.language.code == "en") @ table.weights - table.usual
            )
        if self._uses_pauses:
            scores += pause_features(passage) @ table.pause_weights
        return self._tuning.cue_weight * scores
