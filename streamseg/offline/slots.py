"""Divides each recording, for the Mallows model, into a bounded number of slots with one topic each.

Some words belong to a whole recording more than to any part of it, such as the name of its subject. They
would make topics of recordings that are alike, in place of the sections that all recordings share. So a
recording's background symbols are left out of its slots.
"""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Flags, Floats, Ints
from streamseg.offline.corpus import Corpus

# Scoring every run takes time in the square of this.
MAX_SLOTS = 200
# A background symbol occurs in each of `_PARTS` equal parts of a recording, and `_DENSER` times as often as
# in the corpus. The second condition spares the symbols of a long topic that all recordings have.
_PARTS, _DENSER = 3, 2.0


class Slots(NamedTuple):
    """`edges` are each slot's first unit in the recording, and then its end; `offsets` the same in tokens.

    Symbol `symbols[i]` occurs `uses[i]` times in slot `places[i]`. These are sorted by symbol, then by slot.
    """

    edges: Ints
    offsets: Ints
    symbols: Ints
    places: Ints
    uses: Ints

    @property
    def size(self) -> int:
        return len(self.edges) - 1


def slots_of(corpus: Corpus) -> list[Slots]:
    """Each recording's slots, without its background symbols."""
    densities = np.bincount(corpus.symbols) / max(len(corpus.symbols), 1)
    found = []
    for recording in range(len(corpus.firsts) - 1):
        slots = _all_slots(corpus, recording)
        kept = ~_is_background(slots, densities)
        found.append(_slots(slots.edges, slots.symbols[kept], slots.places[kept], slots.uses[kept]))
    return found


def _all_slots(corpus: Corpus, recording: int) -> Slots:
    """A slot is a unit, or in a long recording a stretch of units about as long as the others."""
    units = corpus.span(recording)
    positions = corpus.positions[units]
    starts = np.arange(len(positions))
    if len(starts) > MAX_SLOTS:
        marks = np.linspace(positions[0], positions[-1], MAX_SLOTS, endpoint=False)
        starts = np.unique(positions.searchsorted(marks))
    edges = np.append(starts, len(positions))
    offsets = corpus.offsets[units.start + edges]
    symbols = corpus.symbols[offsets[0] : offsets[-1]].astype(np.int64)
    places = np.repeat(np.arange(len(starts)), np.diff(offsets))
    pairs, uses = np.unique(symbols * len(starts) + places, return_counts=True)
    return _slots(edges, pairs // len(starts), pairs % len(starts), uses)


def _slots(edges: Ints, symbols: Ints, places: Ints, uses: Ints) -> Slots:
    offsets = np.bincount(places + 1, uses, len(edges)).cumsum().astype(np.int64)
    return Slots(edges, offsets, symbols, places, uses)


def _is_background(slots: Slots, densities: Floats) -> Flags:
    """For each of `slots.symbols`."""
    symbols, numbers = np.unique(slots.symbols, return_inverse=True)
    is_in = np.zeros((len(symbols), _PARTS), np.bool_)
    is_in[numbers, slots.places * _PARTS // slots.size] = True
    is_dense = np.bincount(numbers, slots.uses) > _DENSER * densities[symbols] * slots.offsets[-1]
    return np.asarray(is_in.all(axis=1) & is_dense)[numbers]
