"""A codebook for a whole corpus, by k-means. Points are sample x feature, already scaled."""

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Floats, Ints
from streamseg.kernels import kernel

Points = NDArray[np.float32]

# The centres are fitted to a subsample of this many points per code.
_SAMPLES_PER_CODE = 150
_ROUNDS = 30


def quantise(points: Points, codes: int, random: np.random.Generator) -> Ints:
    """Each point's code. Codes count from 0 without a gap, and are fewer if the points are too alike."""
    subsample = points[np.sort(random.permutation(len(points))[: codes * _SAMPLES_PER_CODE])]
    centres = _initial_centres(subsample, codes, random)
    for _ in range(_ROUNDS):
        centres = means(subsample, _assigned(subsample, centres)).astype(np.float32)
    return _assigned(points, centres)


def means(points: Points, codes: Ints) -> Floats:
    """The mean point of each code, as code x feature."""
    sums = np.stack([np.bincount(codes, feature) for feature in points.T], axis=1)
    return sums / np.bincount(codes)[:, None]


def explained_variance(points: Points, codes: Ints) -> float:
    total = float(points.var(axis=0, dtype=np.float64).sum())
    residual = float(((points - means(points, codes)[codes]) ** 2).mean(axis=0).sum())
    return max(1 - residual / total, 0.0) if total else 1.0


def _initial_centres(points: Points, codes: int, random: np.random.Generator) -> Points:
    """The seeding of k-means++."""
    chosen, distances = [int(random.integers(len(points)))], np.full(len(points), np.inf)
    while len(chosen) < codes:
        distances = np.minimum(distances, ((points - points[chosen[-1]]) ** 2).sum(axis=1))
        if not distances.any():
            break
        chosen.append(int(random.choice(len(points), p=distances / distances.sum())))
    return points[chosen]


def _assigned(points: Points, centres: Points) -> Ints:
    return np.unique(_nearest(points, np.ascontiguousarray(centres.T)), return_inverse=True)[1]


@kernel
def _nearest(points: Points, centres: Points) -> Ints:
    """`centres` is feature x code. A matrix product would round differently from machine to machine."""
    nearest, distances = np.zeros(len(points), np.int64), np.zeros(centres.shape[1], np.float32)
    for point in range(len(points)):
        for code in range(len(distances)):
            distances[code] = 0.0
        for feature in range(len(centres)):
            value, row = points[point, feature], centres[feature]
            for code in range(len(distances)):
                distances[code] += (value - row[code]) * (value - row[code])
        for code in range(len(distances)):
            if distances[code] < distances[nearest[point]]:
                nearest[point] = code
    return nearest
