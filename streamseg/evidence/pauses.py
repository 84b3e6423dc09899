"""Evidence from silence: subjects change after a pause, and where the talk has grown halting."""

import numpy as np

from streamseg.arrays import Floats, Ints, kernel
from streamseg.features.turns import REACH, Passage

PAUSE_FEATURES = ("this pause", "pauses before", "pauses after")
# Beyond this many seconds a pause says nothing more.
_LONGEST = 10.0
# Features are measured from these usual seconds, so that a turn with no times scores like a usual one.
_USUAL_PAUSE, _USUAL_SILENCE = 0.4, 2.5


def pause_features(passage: Passage) -> Floats:
    """A row for each turn to be scored; all zero where its pause is unknown."""
    pauses = np.array([-1.0 if turn.pause is None else turn.pause for turn in passage.turns])
    features = np.zeros((passage.end - passage.begin, len(PAUSE_FEATURES)))
    _fill_features(pauses, passage.offsets, passage.begin, features)
    return features


@kernel
def _fill_features(pauses: Floats, offsets: Ints, begin: int, features: Floats) -> None:
    for row in range(len(features)):
        turn = begin + row
        if pauses[turn] < 0:
            continue
        features[row, 0] = np.log1p(min(pauses[turn], _LONGEST)) - np.log1p(_USUAL_PAUSE)
        for column, step in ((1, -1), (2, 1)):
            silence, other = 0.0, turn + step
            while 0 <= other < len(pauses) and abs(offsets[other] - offsets[turn]) < REACH:
                silence += min(max(pauses[other], 0.0), _LONGEST)
                other += step
            features[row, column] = np.log1p(silence) - np.log1p(_USUAL_SILENCE)
