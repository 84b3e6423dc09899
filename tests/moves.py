"""Made-up movement with known boundaries."""

import numpy as np

from streamseg import Model, Segmenter, Settings
from streamseg.motion.repertoire import Repertoire

RATE = 50


def swing(seconds, hertz=1.0, channels=6, seed=0, noise=0.05, rate=RATE):
    """One steady movement. Its seed sets its shape."""
    random = np.random.default_rng(seed)
    angle = 2 * np.pi * hertz * np.arange(round(seconds * rate))[:, None] / rate
    size, phase = random.uniform(0.5, 1.5, channels), random.uniform(0, 6, channels)
    clean = size * np.sin(angle + phase) + 0.3 * np.sin(2 * angle + 3 * phase)
    return clean + noise * random.normal(size=clean.shape)


def routine(*seeds, seconds=15, **options):
    """A movement for each seed, each at its own pace."""
    return np.concatenate([swing(seconds, 0.7 * 1.6 ** (seed % 4), seed=seed, **options) for seed in seeds])


def segment(values, times=None, names=None, **settings):
    segmenter = Segmenter(Settings(**{"rate": RATE} | settings))
    if names is None:
        return segmenter.update_many(values, times) + segmenter.finish()
    frames = [{"values": dict(zip(names, row, strict=True))} for row in values.tolist()]
    return segmenter.update_many(frames) + segmenter.finish()


def alerts(values, times=None, names=None, **settings):
    return [event.index for event in segment(values, times, names, **settings) if event.type == "alert"]


def made_up_hand():
    """Three postures in a row. One controller stays, one closes the hand, and one swaps between the ends."""
    centres = np.zeros((2, 2, 3), np.float32)
    centres[0] = [[-10, 0, 10], [0, 0, 0]]
    bigrams = np.array([[0, 0], [1, 1], [2, 2], [0, 1], [1, 2], [0, 2], [2, 0]])
    counts = np.array([[20, 20, 20, 0, 0, 0, 0], [0, 0, 10, 10, 10, 0, 0], [0, 0, 0, 0, 0, 5, 5]], float).T
    known = Repertoire(["grip", "wrist"], np.array([50.0, 7.0]), centres, bigrams, *np.ones((2, 3, 2, 3)))
    return Model(Settings(topics=3), counts, known)
