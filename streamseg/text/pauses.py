"""Evidence from silence: subjects change after a pause, and where the talk has grown halting."""

import numpy as np

from streamseg.arrays import Floats, kernel
from streamseg.text.turns import REACH, TurnRows, Turns

PAUSE_FEATURES = ("this pause", "pauses before", "pauses after")
# Beyond this many seconds a pause says nothing more.
_LONGEST = 10.0
# A shorter gap is only the rounding of a time.
_SHORTEST = 0.05
# Features are measured from these usual seconds, so that a turn with no times scores like a usual one.
_USUAL_PAUSE, _USUAL_SILENCE = 0.4, 2.5


def pause_features(turns: Turns, begin: int, end: int) -> Floats:
    """A row for each turn from `begin` to `end`; all zero where its pause is unknown."""
    features = np.zeros((end - begin, len(PAUSE_FEATURES)))
    _fill_features(turns.rows.values, begin - turns.rows.first, features)
    return features


@kernel
def _is_gapless(turns: TurnRows, last: int) -> bool:
    """Captions that each end where the next begins have no pauses to tell of."""
    while last >= 0 and turns[last]["pause"] <= _SHORTEST:
        last -= 1
    return last < 0


@kernel
def _fill_features(turns: TurnRows, begin: int, features: Floats) -> None:
    for row in range(len(features)):
        turn = turns[begin + row]
        if turn["pause"] < 0 or _is_gapless(turns, begin + row):
            continue
        features[row, 0] = np.log1p(min(turn["pause"], _LONGEST)) - np.log1p(_USUAL_PAUSE)
        for column, step in ((1, -1), (2, 1)):
            silence, other = 0.0, begin + row + step
            while 0 <= other < len(turns) and abs(turns[other]["first_word"] - turn["first_word"]) < REACH:
                silence += min(max(turns[other]["pause"], 0.0), _LONGEST)
                other += step
            features[row, column] = np.log1p(silence) - np.log1p(_USUAL_SILENCE)
