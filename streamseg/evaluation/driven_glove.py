"""A glove drawn from the switching-topic model, with controllers as the paper finds them (section 3.3).

Each segment draws a mixture over ten controllers, and each of its steps draws one from that mixture.
Controller 0 keeps the hand still; each of the others drives it part of the way to a posture of its own.
"""

from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.evaluation.glove import RATE, SENSORS, Take

CONTROLLERS, STILL = 10, 0
STEP_SECONDS = 0.2
SEGMENT_SECONDS = (7.0, 13.0)
# Stillness is the commonest controller, as in the paper.
MIXTURE_ALPHA = (0.4, *[0.1] * (CONTROLLERS - 1))
# The share of the way to its posture that a controller covers in one step.
PULL = 0.5
NOISE_DEGREES = 0.4
# It is one hand whatever the seed, so that a model of one take suits the others.
_HAND_SEED = 0


class DrivenTake(NamedTuple):
    """`controllers` holds the one that drove each frame, and `mixtures` is segment x controller."""

    take: Take
    controllers: Ints
    mixtures: Floats


def target_postures() -> Floats:
    """Controller x sensor, in degrees. The row of the still controller is NaN."""
    widest = np.array([30.0 if name.endswith("spread") else 80.0 for name in SENSORS])
    postures = np.round(
        widest * np.random.default_rng(_HAND_SEED).beta(0.5, 0.5, (CONTROLLERS, len(SENSORS)))
    )
    postures[STILL] = np.nan
    return np.asarray(postures + 10.0, np.float64)


def simulate_driven_glove(seconds: float = 600.0, seed: int = 0) -> DrivenTake:
    random, frames = np.random.default_rng(seed), round(seconds * RATE)
    step_of_frame = (np.arange(frames) / (RATE * STEP_SECONDS)).astype(np.int64)
    lengths = _segment_steps(int(step_of_frame[-1]) + 1, random)
    mixtures = random.dirichlet(MIXTURE_ALPHA, len(lengths))
    drawn = [
        random.choice(CONTROLLERS, length, p=mixture)
        for length, mixture in zip(lengths, mixtures, strict=True)
    ]
    controllers = np.concatenate(drawn)[step_of_frame]
    angles = _driven(controllers)
    values = np.round(angles + random.normal(0, NOISE_DEGREES, angles.shape))
    boundaries = step_of_frame.searchsorted(np.cumsum(lengths[:-1]))
    return DrivenTake(Take(values, boundaries.tolist()), controllers, mixtures)


def _segment_steps(steps: int, random: np.random.Generator) -> list[int]:
    """The last segment takes what is left, which is never less than the shortest length."""
    shortest, longest = (round(seconds / STEP_SECONDS) for seconds in SEGMENT_SECONDS)
    lengths = []
    while steps >= 2 * shortest:
        lengths.append(int(random.integers(shortest, min(longest, steps - shortest), endpoint=True)))
        steps -= lengths[-1]
    return [*lengths, steps]


def _driven(controllers: Ints) -> Floats:
    targets = target_postures()
    pull = 1 - (1 - PULL) ** (1 / (RATE * STEP_SECONDS))
    angles, posture = np.empty((len(controllers), len(SENSORS))), np.nanmean(targets, axis=0)
    for frame, controller in enumerate(controllers.tolist()):
        if controller != STILL:
            posture += pull * (targets[controller] - posture)
        angles[frame] = posture
    return angles
