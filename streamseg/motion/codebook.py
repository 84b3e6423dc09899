"""Motion's tokens, after Körding et al.: a posture and its speed make a code, and two codes a symbol.

The codebook is learned as the stream runs. A code moves towards what it is chosen for, so it follows a
drifting sensor. A posture far from all codes gets a new one, in place of the one unused for longest.
"""

from itertools import pairwise

import numpy as np

from streamseg.arrays import Floats, Floats32, Ints, Rows, Series, inserted
from streamseg.inference.topics import TopicModel
from streamseg.kernels import jitable, kernel
from streamseg.motion.blocks import TICKS
from streamseg.motion.measures import SPEED_LAG, Measured

CODES_PER_BLOCK = 2
MAX_BIGRAMS, BIGRAMS_AFTER_PRUNING = 8_000, 6_000
# Far is this mean squared distance in scales, and this many times the usual one, so that noise gets no codes.
_FAR, _UNUSUAL = 0.3, 1.5
# In uses: how long a code remembers, and the usual distance.
_MEMORY = 100

# A code that is replaced gets a new name, so that the old one's symbols are not taken for it.
_CODE = np.dtype([("name", "<i8"), ("uses", "<i8"), ("last_use", "<i8")])
_STATE = np.dtype([("names", "<i8"), ("uses", "<i8"), ("usual_distance", "<f8")])


class Codebook:
    def __init__(self, size: int, width: int, topics: TopicModel, prior: float) -> None:
        self.topics, self._prior = topics, prior
        self.centres = np.zeros((2, width, size), np.float32)
        self.codes = np.zeros(size, _CODE)
        self.state = np.zeros(1, _STATE)
        # The two codes' names for each symbol, and the way back.
        self.bigrams = Series(np.int64, 2)
        self._symbols: dict[tuple[int, int], int] = {}
        self.last_name = 0

    def index(self) -> None:
        """Find each bigram's symbol anew."""
        self._symbols = {
            (one, other): symbol for symbol, (one, other) in enumerate(self.bigrams.values.tolist())
        }

    def inherit(self, centres: Floats32, bigrams: Ints, counts: Floats) -> None:
        size = centres.shape[2]
        self.centres[:, :, :size] = centres
        self.codes["name"][:size], self.codes["uses"][:size] = np.arange(size), _MEMORY
        self.state["names"] = size
        self.bigrams.extend(bigrams)
        self.index()
        self.topics.add_symbols(np.full(len(bigrams), self._prior))
        self.topics.inherit(counts)

    def learned(self) -> tuple[Floats32, Ints, Floats]:
        """What `inherit` takes. The symbols of codes that have been replaced are left out."""
        names = self.codes["name"][: self.state["names"].item()]
        counts, bigrams = self.topics.counts.values, self.bigrams.values
        kept = np.isin(bigrams, names).all(axis=1) & counts.any(axis=1)
        order = names.argsort()
        places = order[names.searchsorted(bigrams[kept], sorter=order)]
        return self.centres[:, :, : len(names)].copy(), places, counts[kept]

    def widen(self, places: Ints) -> None:
        self.centres = inserted(self.centres, places, 0.0, 1)

    def observe(self, blocks: Measured) -> None:
        if self.bigrams.end >= MAX_BIGRAMS:
            self.bigrams.keep_only(self.topics.prune(BIGRAMS_AFTER_PRUNING))
            self.index()
        _encode(
            *blocks,
            self.centres,
            self.codes,
            self.state,
            found := np.empty(len(blocks.gains) * CODES_PER_BLOCK, np.int64),
        )
        names = found.tolist()
        known, symbols = self._symbols, []
        for bigram in pairwise([self.last_name, *names]):
            symbols.append(known.setdefault(bigram, len(known)))
            if len(known) > self.bigrams.end:
                self.bigrams.grow(1)[0] = bigram
        if new := len(known) - self.topics.prior.end:
            self.topics.add_symbols([self._prior] * new)
        self.last_name = names[-1]
        self.topics.observe(symbols, range(CODES_PER_BLOCK, len(names) + 1, CODES_PER_BLOCK))

    def topic_words(self, limit: int) -> list[dict[str, float]]:
        """For each topic, its likeliest steps from code to code, such as "3>7", and their share of it."""
        return self.topics.likeliest(limit, lambda symbol: "{}>{}".format(*self.bigrams.values[symbol]))


@kernel
def _encode(
    ticks: Floats32,
    end: int,
    gains: Floats32,
    centres: Floats32,
    codes: Rows,
    state: Rows,
    names: Ints,
) -> None:
    book = state[0]
    sample, distances = np.zeros(centres.shape[:2], np.float32), np.zeros(len(codes), np.float32)
    for place in range(len(names)):
        tick = end - 1 - (len(names) - 1 - place) * (TICKS // CODES_PER_BLOCK)
        for feature in range(len(ticks)):
            sample[0, feature] = ticks[feature, tick]
            sample[1, feature] = ticks[feature, tick] - ticks[feature, tick - SPEED_LAG]
        gain, count = gains[place // CODES_PER_BLOCK], min(book["names"], len(codes))
        chosen, distance = _nearest(sample, gain, centres, distances[:count])

        book["uses"] += 1
        if not count or distance > max(_FAR, _UNUSUAL * book["usual_distance"]):
            chosen = count if count < len(codes) else _longest_unused(codes)
            codes[chosen]["name"], codes[chosen]["uses"] = book["names"], 0
            book["names"] += 1
        book["usual_distance"] += (distance - book["usual_distance"]) / min(book["uses"], _MEMORY)
        code = codes[chosen]
        code["uses"], code["last_use"] = code["uses"] + 1, book["uses"]
        for measure in range(2):
            for feature in range(len(ticks)):
                if gain[measure, feature] or code["uses"] == 1:
                    pull = sample[measure, feature] - centres[measure, feature, chosen]
                    centres[measure, feature, chosen] += pull / min(code["uses"], _MEMORY)
        names[place] = code["name"]


@jitable
def _nearest(
    sample: Floats32,
    gains: Floats32,
    centres: Floats32,
    distances: Floats32,
) -> tuple[int, float]:
    """Among the first `len(distances)` codes, by the mean over the features that are present."""
    present = 0
    for code in range(len(distances)):
        distances[code] = 0.0
    for measure in range(2):
        for feature in range(sample.shape[1]):
            value, gain, row = sample[measure, feature], gains[measure, feature], centres[measure, feature]
            present += gain > 0
            for code in range(len(distances)):
                difference = (value - row[code]) * gain
                distances[code] += difference * difference
    nearest = 0
    for code in range(len(distances)):
        if distances[code] < distances[nearest]:
            nearest = code
    return nearest, distances[nearest] / present if present and len(distances) else 0.0


@jitable
def _longest_unused(codes: Rows) -> int:
    oldest = 0
    for code in range(len(codes)):
        if codes[code]["last_use"] < codes[oldest]["last_use"]:
            oldest = code
    return oldest
