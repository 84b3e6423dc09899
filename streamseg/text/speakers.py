"""The likelihood of who talks: a subject tends to keep its speakers.

    p(s) = (n_s + kappa * q(s)) / (n + kappa)

where n_s and n weigh the segment's turns so far, and q(s) is the speaker's share of the window.
"""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints, Rows
from streamseg.elementary import log
from streamseg.kernels import entry_to, jitable
from streamseg.text.buffer import NO_SPEAKER

# All in words. A long turn is one choice of speaker, so it weighs no more than a middling one.
MAX_TURN = 40
WORDS_PER_OBSERVATION = 10
CONCENTRATION = 100.0
# A newcomer is taken for one of six voices that have each said a sentence.
PRIOR_OWN, PRIOR_ALL = 10, 60
_ANYONE = -2


class SpeakerEvidence(NamedTuple):
    """For each turn from `first` on, its speaker and how many words it counts for."""

    first: int
    speakers: Ints
    words: Ints
    weight: float

    def score(self, starts: Ints, oldest: int, statistics: Floats, log_likelihoods: Floats) -> None:
        _score(self, starts, oldest, log_likelihoods)


@jitable
def fill_speakers(turns: Rows, speakers: Ints, words: Ints) -> None:
    for row in range(len(turns)):
        speakers[row] = turns[row]["speaker"]
        words[row] = min(turns[row]["words"], MAX_TURN) * (speakers[row] != NO_SPEAKER)


speakers_of = entry_to(fill_speakers)


@jitable
def _score(evidence: SpeakerEvidence, starts: Ints, oldest: int, log_likelihoods: Floats) -> None:
    (first, speakers, words, weight), (units, particles) = evidence, log_likelihoods.shape
    # Words since each particle's start, and last since `oldest`: by each turn's speaker, and all.
    own, begin = np.zeros((units + 1, particles + 1)), starts[particles - units] - first
    everyone = own[units]
    _count_words(evidence, starts[: particles - units], oldest, begin, _ANYONE, everyone)
    for row in range(units):
        born, unit, last = particles - units + row + 1, begin + row, row - 1
        if not words[unit]:
            continue
        while last >= 0 and speakers[begin + last] != speakers[unit]:
            last -= 1
        if last < 0:
            _count_words(evidence, starts[: particles - units], oldest, begin, speakers[unit], own[row])
        else:
            for particle in range(born - row + last):
                own[row, particle] = own[last, particle] + words[begin + last]
            own[row, particles] = own[last, particles] + words[begin + last]
        expected = CONCENTRATION * (own[row, particles] + PRIOR_OWN) / (everyone[particles] + PRIOR_ALL)
        scale, count = weight * words[unit] / WORDS_PER_OBSERVATION, float(words[unit])
        for particle in range(born):
            log_likelihoods[row, particle] += scale * log(
                (own[row, particle] + expected) / (everyone[particle] + CONCENTRATION)
            )
            everyone[particle] += count
        everyone[particles] += count


@jitable
def _count_words(
    evidence: SpeakerEvidence, starts: Ints, oldest: int, end: int, speaker: int, counts: Floats
) -> None:
    """A speaker's words before row `end`: since each start, and in the last column since `oldest`."""
    (first, speakers, words, _), total, anyone = evidence, 0, speaker == _ANYONE
    for particle in range(len(starts) - 1, -2, -1):
        low = (max(starts[particle], oldest) if particle >= 0 else oldest) - first
        # Unsigned indices spare numba its tests for negative ones, so that this sum vectorises.
        for earlier in range(np.uint64(low), np.uint64(end)):
            total += words[earlier] if anyone | (speakers[earlier] == speaker) else 0
        counts[particle], end = total, low
