"""Evidence from punctuation: a question may open a subject, but its answer does not."""

from itertools import pairwise

import numpy as np

from streamseg.arrays import Floats
from streamseg.text.turns import Turns

MARK_FEATURES = ("this turn ends a question", "the last one did", "the last one ended a statement")
_QUESTION, _STATEMENT = 1, 2
_ENDINGS = dict.fromkeys("?？؟", _QUESTION) | dict.fromkeys(".!。！।", _STATEMENT)
# By the ending of a turn, and then by that of the one before it.
_FEATURES = np.array(
    [[own == _QUESTION, last == _QUESTION, last == _STATEMENT] for own in range(3) for last in range(3)],
    np.float64,
)


def mark_features(turns: Turns, begin: int, end: int) -> Floats:
    """A row for each turn from `begin` to `end`; all zero in a transcript with no punctuation."""
    first = turns.rows.first
    said = turns.utterances[max(begin - first - 1, 0) : end - first]
    endings = [0] * (begin == first) + [_ENDINGS.get(each.text.rstrip()[-1], 0) for each in said]
    return _FEATURES.take([3 * own + last for last, own in pairwise(endings)], axis=0)
