"""Tells markers from worn sensors that are named like them, by a recording's opening.

Markers lie apart and keep their distances. Accelerometers each feel gravity. Gyroscopes, and accelerometers
with gravity taken out, centre on zero, where what lies between two of them is only movement or noise.
"""

import numpy as np

from streamseg.arrays import Floats

# In g, m/s², ft/s², thousandths of g or cm/s², and the counts of digital sensors.
_GRAVITY = np.array([1.0, 9.81, 32.2, 990.0, *(2.0**bits for bits in range(8, 15))])
# Shares of gravity: how far a sensor at rest is off, and one that moves.
_BIAS, _MOST_OFF = 0.05, 0.3
# Shares of a distance: how much it varies if it is kept, and from tick to tick if it is noise.
_KEPT, _ROUGH = 0.1, 0.03
_FEWEST_TICKS = 4


def are_markers(points: Floats) -> bool:
    """`points` is tick x marker x axis, NaN where missing. With too little to go by, they are."""
    points = points[:, np.isfinite(points).all(axis=2).sum(axis=0) >= _FEWEST_TICKS]
    one, other = np.triu_indices(points.shape[1], 1)
    between = points[:, one] - points[:, other]
    between = between[:, np.isfinite(np.diff(between, 2, axis=0)).all(axis=2).any(axis=0)]
    if not between.size:
        return True
    distances = _lengths(between)
    usual = np.nanmedian(distances, axis=0)
    if not (size := float(np.median(usual))):
        return False
    # Medians, since a tracker may put a marker anywhere for a few frames.
    varying = np.nanmedian(abs(distances - usual), axis=0) / usual.clip(1e-9 * size)
    is_rough = bool(np.median(np.nanmedian(abs(np.diff(distances, 2, axis=0)), axis=0)) > _ROUGH * size)
    places = np.nanmedian(points, axis=0)
    centre, moving = places.mean(axis=0), float(np.nanmedian(_lengths(points - places)))
    are_near = size < _lengths(centre) and not is_rough
    # Markers may lie a g from the origin by chance, but then they move as one.
    move_as_one = are_near and 4 * np.median(varying * usual) < moving
    if points.shape[2] == 3 and not move_as_one and _feel_gravity(points, size, moving, is_rough):
        return False
    # Two axes of an accelerometer show only a part of gravity. Places in an image are not negative.
    if points.shape[2] == 2 and places.min() < -size / 10 and _lengths(places).max() < 9.81 * (1 + _MOST_OFF):
        return bool(move_as_one)
    if _lengths(centre) < _lengths(places - centre).mean():
        return bool(np.median(varying) < _KEPT and not is_rough)
    offsets = np.nanmedian(between, axis=0)
    are_apart = _lengths(offsets) > 2 * np.nanmedian(_lengths(between - offsets), axis=0)
    return bool(np.mean(are_apart | (varying < 0.75 * _KEPT)) >= 0.5)


def _feel_gravity(points: Floats, size: float, moving: float, is_rough: bool) -> bool:
    """Whether all lie on a sphere of radius g round zero. `size` is the usual distance between two."""
    means = np.nanmean(points, axis=0)
    # A sensor that turns keeps the length of its reading, and one that shakes keeps the mean.
    for radii in (np.nanmedian(_lengths(points), axis=0), _lengths(means)):
        gravity = _GRAVITY[abs(radii.mean() / _GRAVITY - 1).argmin()]
        is_near = abs(radii / gravity - 1).max() < min(_BIAS + 2 * moving / gravity, _MOST_OFF)
        # A cloud of markers has depth.
        if is_near and (np.ptp(radii) < size / 3 or is_rough):
            return True
    return False


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.linalg.norm(vectors, axis=-1))
