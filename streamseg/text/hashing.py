"""Hash tables for kernels. A table holds places in an array of keys, plus one; its size is a power of two."""

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Ints
from streamseg.kernels import jitable

Table = NDArray[np.int32]


@jitable
def table_size(keys: int) -> int:
    size = 16
    while size < 2 * keys:
        size *= 2
    return size


@jitable
def slot_of(key: int, table: Table, keys: Ints) -> int:
    """Where a key is, or else the empty slot where it belongs. Keys are hashes already."""
    slot = key & (len(table) - 1)
    while table[slot] and keys[table[slot] - 1] != key:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@jitable
def group(keys: Ints, firsts: Ints, sizes: Ints) -> None:
    """Fill in the place of each key's first occurrence, and at that place its count; 0 at the others."""
    table = np.zeros(table_size(len(keys)), np.int32)
    for place in range(len(keys)):
        slot, sizes[place] = slot_of(keys[place], table, keys), 0
        if not table[slot]:
            table[slot] = place + 1
        firsts[place] = table[slot] - 1
        sizes[firsts[place]] += 1
