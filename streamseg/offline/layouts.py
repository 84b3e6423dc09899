"""Where each topic lies in the recordings of a fit, coarsely, for a picture of their order."""

import numpy as np

from streamseg.arrays import Ints
from streamseg.inference.gibbs import Labels
from streamseg.model import LAYOUT_COLUMNS, MOST_LAYOUTS
from streamseg.offline.corpus import Corpus


def layouts_of(corpus: Corpus, labels: Labels, reach: int) -> Ints:
    """Recording x column: the commonest topic of the tokens within `reach` columns to either side.

    Of more recordings than a picture can show, an even sample is taken. Those without tokens are left out.
    """
    recordings = [each for each in np.split(labels, corpus.offsets[corpus.firsts[1:-1]]) if len(each)]
    shown = np.linspace(0, len(recordings) - 1, min(len(recordings), MOST_LAYOUTS)).round().astype(int)
    return np.array(
        [[_commonest(recordings[row], at, reach) for at in range(LAYOUT_COLUMNS)] for row in shown], np.int64
    )


def _commonest(labels: Labels, column: int, reach: int) -> int:
    begin, end = (
        max(edge, 0) * len(labels) // LAYOUT_COLUMNS for edge in (column - reach, column + reach + 1)
    )
    return int(np.bincount(labels[begin : max(end, begin + 1)]).argmax())
