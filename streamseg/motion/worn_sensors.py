"""Tells markers from worn sensors that are named like them, by a recording's first frames.

Markers lie apart and keep their distances. Accelerometers measure gravity. Gyroscopes, and accelerometers
with gravity taken out, centre on zero, and two of them differ only by movement or noise.
"""

import numpy as np

from streamseg.arrays import Floats

# In g, m/s², ft/s², thousandths of g or cm/s², and the counts of digital sensors.
_GRAVITY = np.array([1.0, 9.81, 32.2, 990.0, *(2.0**bits for bits in range(8, 15))])
# As shares of gravity: the largest error of a sensor at rest, and of one that moves.
_BIAS, _MAX_ERROR = 0.05, 0.3
# As shares of a distance: the most variation on a rigid body, and the least jitter that counts as noise.
_RIGID, _NOISY = 0.1, 0.03
_FEWEST_TICKS = 4


def are_markers(points: Floats) -> bool:
    """`points` is tick x marker x axis, NaN where missing. True if there is too little data to tell."""
    points = points[:, np.isfinite(points).all(axis=2).sum(axis=0) >= _FEWEST_TICKS]
    one, other = np.triu_indices(points.shape[1], 1)
    between = points[:, one] - points[:, other]
    between = between[:, np.isfinite(np.diff(between, 2, axis=0)).all(axis=2).any(axis=0)]
    if not between.size:
        return True
    distances = _norms(between)
    usual = np.nanmedian(distances, axis=0)
    if not (size := float(np.median(usual))):
        return False
    # Medians, since a tracker may put a marker anywhere for a few frames.
    varying = np.nanmedian(abs(distances - usual), axis=0) / usual.clip(1e-9 * size)
    is_noisy = bool(np.median(np.nanmedian(abs(np.diff(distances, 2, axis=0)), axis=0)) > _NOISY * size)
    positions = np.nanmedian(points, axis=0)
    centre, moving = positions.mean(axis=0), float(np.nanmedian(_norms(points - positions)))
    are_near = size < _norms(centre) and not is_noisy
    # Markers may lie a g from the origin by chance, but then they move as one.
    move_as_one = are_near and 4 * np.median(varying * usual) < moving
    if points.shape[2] == 3 and not move_as_one and _measure_gravity(points, size, moving, is_noisy):
        return False
    # Two axes of an accelerometer show only a part of gravity. Positions in an image are not negative.
    if (
        points.shape[2] == 2
        and positions.min() < -size / 10
        and _norms(positions).max() < 9.81 * (1 + _MAX_ERROR)
    ):
        return bool(move_as_one)
    if _norms(centre) < _norms(positions - centre).mean():
        return bool(np.median(varying) < _RIGID and not is_noisy)
    offsets = np.nanmedian(between, axis=0)
    are_apart = _norms(offsets) > 2 * np.nanmedian(_norms(between - offsets), axis=0)
    return bool(np.mean(are_apart | (varying < 0.75 * _RIGID)) >= 0.5)


def _measure_gravity(points: Floats, size: float, moving: float, is_noisy: bool) -> bool:
    """Whether all lie on a sphere of radius g round zero. `size` is the usual distance between two."""
    means = np.nanmean(points, axis=0)
    # A sensor that turns keeps the length of its reading, and one that shakes keeps the mean.
    for radii in (np.nanmedian(_norms(points), axis=0), _norms(means)):
        gravity = _GRAVITY[abs(radii.mean() / _GRAVITY - 1).argmin()]
        is_near = abs(radii / gravity - 1).max() < min(_BIAS + 2 * moving / gravity, _MAX_ERROR)
        # A cloud of markers has depth.
        if is_near and (np.ptp(radii) < size / 3 or is_noisy):
            return True
    return False


def _norms(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=-1))
