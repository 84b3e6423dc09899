"""Evidence from how the floor changes hands: after quick exchanges, one who often chimes in takes it.

Counting changes of speaker, and not turns, makes this the same however a transcript cuts its lines, and
makes it silent in a lecture or an article.
"""

import numpy as np

from streamseg.arrays import Floats, kernel
from streamseg.text.turns import NO_SPEAKER, REACH, TurnRows, Turns

HANDOVER_FEATURES = (
    "a handover here",
    "handovers before",
    "handovers just before",
    "handovers just after",
    "handovers after",
    "this speaker's share of handovers",
    "this speaker's share of words",
    "the last speaker's share of handovers",
    "the last speaker's share of words",
)
# In words: what "just" means, and how far back shares are taken.
_NEAR, _HISTORY = 12, 2_000
# A newcomer is taken for one of four voices that have each said a sentence.
_VOICES, _SENTENCE = 4, 10


def handover_features(turns: Turns, begin: int, end: int) -> Floats:
    """A row for each turn from `begin` to `end`; all zero where its speaker is unknown."""
    features = np.zeros((end - begin, len(HANDOVER_FEATURES)))
    _fill_features(turns.rows.values, begin - turns.rows.first, features)
    return features


@kernel
def _fill_features(turns: TurnRows, begin: int, features: Floats) -> None:
    speakers, starts, words = turns["speaker"].copy(), turns["first_word"].copy(), turns["words"].copy()
    handovers = np.zeros(len(turns), np.int64)
    for turn in range(1, len(turns)):
        handovers[turn] = speakers[turn] != speakers[turn - 1]
    for row in range(len(features)):
        turn = begin + row
        if speakers[turn] == NO_SPEAKER:
            continue
        features[row, 0] = handovers[turn]
        for column, step, reach in ((1, -1, REACH), (2, -1, _NEAR), (3, 1, _NEAR), (4, 1, REACH)):
            count, other = 0, turn + step
            while 0 <= other < len(turns) and abs(starts[other] - starts[turn]) < reach:
                count += handovers[other]
                other += step
            features[row, column] = np.log1p(count)
        first = np.searchsorted(starts, starts[turn] - _HISTORY)
        for column, speaker in ((5, speakers[turn]), (7, speakers[max(turn - 1, 0)])):
            own_handovers = all_handovers = own_words = 0
            # Unsigned indices spare numba its tests for negative ones, so that these sums vectorise.
            for earlier in range(np.uint64(first), np.uint64(turn)):
                all_handovers += handovers[earlier]
                own_handovers += handovers[earlier] * (speakers[earlier] == speaker)
                own_words += words[earlier] * (speakers[earlier] == speaker)
            all_words = starts[turn] - starts[first]
            features[row, column] = (own_handovers + 1) / (all_handovers + _VOICES)
            features[row, column + 1] = (own_words + _SENTENCE) / (all_words + _VOICES * _SENTENCE)
