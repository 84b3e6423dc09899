"""The switching-topic paper's simulation (section 3.1): topics are the rows and columns of a 5 x 5 grid."""

from itertools import product

import numpy as np

UTTERANCE_WORDS = 10
SEGMENT_UTTERANCES = 10
MIXTURE_ALPHA = 0.1

_GRID = np.array([f"r{row}c{column}" for row, column in product(range(5), repeat=2)]).reshape(5, 5)
BARS: list[list[str]] = [*_GRID.tolist(), *_GRID.T.tolist()]


def simulate_bars(words: int, seed: int) -> tuple[list[str], list[int]]:
    """Utterances, and the true boundaries among them."""
    random = np.random.default_rng(seed)
    utterances: list[str] = []
    while len(utterances) * UTTERANCE_WORDS < words:
        mixture = random.dirichlet(np.full(len(BARS), MIXTURE_ALPHA))
        shape = (SEGMENT_UTTERANCES, UTTERANCE_WORDS)
        cells = np.array(BARS)[random.choice(len(BARS), shape, p=mixture), random.integers(5, size=shape)]
        utterances += map(" ".join, cells)
    return utterances, list(range(SEGMENT_UTTERANCES, len(utterances), SEGMENT_UTTERANCES))
