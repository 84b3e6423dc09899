"""Evidence from who talks: a subject tends to keep its speakers.

    p(s) = (n_s + kappa * q(s)) / (n + kappa)

where n_s and n weigh the segment's turns so far, and q(s) is the speaker's share of the window.
"""

import numpy as np

from streamseg.arrays import Floats, Ints, Series, kernel
from streamseg.text.turns import NO_SPEAKER, TurnRows

# All in words. A long turn is one choice of speaker, so it weighs no more than a middling one.
MAX_TURN = 40
WORDS_PER_OBSERVATION = 10
CONCENTRATION = 100.0
# A newcomer is taken for one of six voices that have each said a sentence.
PRIOR_OWN, PRIOR_ALL = 10, 60


class SpeakerEvidence:
    SAVED = ("speakers", "words")
    statistics = 0

    def __init__(self, weight: float) -> None:
        self._weight = weight
        self.speakers = Series(np.int64)
        self.words = Series(np.int64)

    def observe(self, turns: TurnRows) -> None:
        self.speakers.extend(turns["speaker"])
        self.words.extend(_turn_weights(turns))

    def score(self, starts: Ints, statistics: Floats, log_likelihoods: Floats) -> None:
        _score(
            self.speakers.values, self.words.values, starts - self.words.first, self._weight, log_likelihoods
        )

    def refresh(self, starts: Ints, end: int, statistics: Floats) -> None:
        """The sweeps change nothing about who spoke."""

    def forget(self, before: int) -> None:
        self.speakers.forget(before)
        self.words.forget(before)


@kernel
def _turn_weights(turns: TurnRows) -> Ints:
    weights = np.zeros(len(turns), np.int64)
    for row in range(len(turns)):
        if turns[row]["speaker"] != NO_SPEAKER:
            weights[row] = min(turns[row]["words"], MAX_TURN)
    return weights


@kernel
def _score(speakers: Ints, words: Ints, starts: Ints, weight: float, log_likelihoods: Floats) -> None:
    own, everyone = np.zeros(len(starts)), np.zeros(len(starts))
    for row in range(len(log_likelihoods)):
        born = len(starts) - len(log_likelihoods) + row + 1
        unit = starts[born - 1]
        if not words[unit]:
            continue
        # Unsigned indices spare numba its tests for negative ones, so that these sums vectorise.
        speaker, high, own_words, all_words = speakers[unit], unit, 0, 0
        for particle in range(born - 1, -2, -1):
            low = max(starts[particle], 0) if particle >= 0 else 0
            for earlier in range(np.uint64(low), np.uint64(high)):
                all_words += words[earlier]
                own_words += words[earlier] * (speakers[earlier] == speaker)
            if particle >= 0:
                own[particle], everyone[particle] = own_words, all_words
            high = low
        expected = CONCENTRATION * (own_words + PRIOR_OWN) / (all_words + PRIOR_ALL)
        scale = weight * words[unit] / WORDS_PER_OBSERVATION
        for particle in range(born):
            chance = (own[particle] + expected) / (everyone[particle] + CONCENTRATION)
            log_likelihoods[row, particle] += scale * np.log(chance)
