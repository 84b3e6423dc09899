"""The clock of a stream of text, in seconds and for many lines at a time."""

import math
from typing import cast

import numpy as np

from streamseg.arrays import Floats, Rows
from streamseg.kernels import kernel
from streamseg.settings import WORDS_PER_SECOND
from streamseg.text.clock import CLOCK, advance_clock


class LineClock:
    def __init__(self) -> None:
        self._rows = np.zeros(1, CLOCK)
        self._rows[["latest", "last_end"]] = math.nan
        self.state = cast(np.record, self._rows.view(np.recarray)[0])

    def place(self, lines: Floats) -> Floats:
        """Where each line starts. `lines` is (start, end, words) x line, with NaN for a missing time."""
        places = np.empty(lines.shape[1])
        _place(lines, self._rows, places)
        return places


@kernel
def _place(lines: Floats, clocks: Rows, places: Floats) -> None:
    for line in range(len(places)):
        advance_clock(clocks[0], (WORDS_PER_SECOND, 1.0), lines[0, line], lines[1, line], lines[2, line])
        places[line] = clocks[0]["position"]
