"""A simulated data glove like the paper's: 19 sensors at 42.5 Hz, read in whole degrees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats
from streamseg.records import Frame

RATE = 42.5
_FINGERS = ("index", "middle", "ring", "little")
SENSORS = (
    *(f"thumb_{joint}" for joint in ("roll", "base", "tip", "spread")),
    *(f"{finger}_{joint}" for finger in _FINGERS for joint in ("base", "middle", "tip")),
    *(f"{finger}_spread" for finger in _FINGERS[1:]),
)


class Gesture(NamedTuple):
    """The parts named in `swings` flex by so many degrees, each `lag` cycles after the one before."""

    hertz: float
    lag: float
    swings: dict[str, float]


GESTURES = {
    "rest": Gesture(1.0, 0.0, {}),
    "grasp": Gesture(0.7, 0.02, {"thumb": 35, "index": 60, "middle": 65, "ring": 65, "little": 60}),
    "pinch": Gesture(1.2, 0.0, {"thumb": 40, "index": 45}),
    "drum": Gesture(2.0, 0.2, {"little": 25, "ring": 25, "middle": 25, "index": 25}),
    "fan": Gesture(1.0, 0.0, {"spread": 25}),
}
ROUTINE = ("grasp", "pinch", "rest", "drum", "grasp", "fan", "pinch")


class Take(NamedTuple):
    """`values` is frame x sensor; `boundaries` holds the first frame of each gesture but the first."""

    values: Floats
    boundaries: list[int]

    def frames(self) -> list[Frame]:
        rows = enumerate(self.values.tolist())
        return [Frame(dict(zip(SENSORS, row, strict=True)), round(index / RATE, 4)) for index, row in rows]


def simulate(routine: Sequence[str] = ROUTINE, seed: int = 0) -> Take:
    """Each gesture goes on for 8 to 14 seconds."""
    random = np.random.default_rng(seed)
    parts = [perform(GESTURES[name], int(random.uniform(8, 14) * RATE), random) for name in routine]
    wanted = np.concatenate(parts) + random.uniform(10, 25, len(SENSORS))
    # Fingers follow with some delay, so one gesture flows into the next.
    angles = wanted.copy()
    for frame in range(1, len(angles)):
        angles[frame] += 0.6 * (angles[frame - 1] - wanted[frame])
    values = np.round(angles + random.normal(0, 0.4, angles.shape))
    return Take(values, np.cumsum([len(part) for part in parts[:-1]], dtype=int).tolist())


def perform(gesture: Gesture, frames: int, random: np.random.Generator) -> Floats:
    """The angles of one gesture, before delay, noise and rounding."""

    def wavering(share: float) -> Floats:
        seconds = np.arange(frames) / RATE
        knots = np.arange(seconds[-1] + 1)
        return np.asarray(np.interp(seconds, knots, random.normal(1, share, len(knots))), np.float64)

    cycles = np.cumsum(gesture.hertz / RATE * wavering(0.08))
    angles = np.zeros((frames, len(SENSORS)))
    for order, (part, swing) in enumerate(gesture.swings.items()):
        flexed = swing * wavering(0.1) * np.sin(np.pi * (cycles - order * gesture.lag)) ** 2
        for sensor, name in enumerate(SENSORS):
            if part in name and (part == "spread") == name.endswith("spread"):
                angles[:, sensor] += flexed * (0.6 if name.endswith("tip") else 1.0)
    return angles
