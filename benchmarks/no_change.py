"""Streams in which nothing changes, and how many alerts they get in ten of the given segment lengths."""

import random
from dataclasses import replace
from pathlib import Path

import numpy as np

from streamseg import Segmenter, Settings
from streamseg.arrays import Floats
from streamseg.evaluation import glove
from trials import recordings, references, settings_of

LENGTHS = 200
STEADY = (
    "Noise in one channel",
    "Noise in 22",
    "A simulated hand at rest",
    "… grasping",
    "Simulated walking",
)


def shuffled(folder: Path) -> float:
    """The times stay in order, as if the utterances had been said that way."""
    settings, alerts = settings_of(folder), 0
    for meeting in recordings(folder):
        said = random.Random(0).sample(meeting.utterances, len(meeting.utterances))
        timed = zip(said, meeting.utterances, strict=True)
        segmenter = Segmenter(replace(settings, segment_length="auto"))
        events = segmenter.update_many(replace(one, start=slot.start, end=slot.end) for one, slot in timed)
        alerts += sum(event.type == "alert" for event in events + segmenter.finish())
    return float(10 * alerts * settings.length.words / sum(each.offsets[-1] for each in references(folder)))


def steady(name: str) -> float:
    settings, draw = Settings(segment_length="10s", rate=glove.RATE), np.random.default_rng(0)
    frames = round(LENGTHS * settings.motion_seconds * glove.RATE)

    def gloved(gesture: str) -> Floats:
        values = glove.perform(glove.GESTURES[gesture], frames, draw)
        return np.round(values + draw.normal(0, 0.4, values.shape))

    streams = [*(draw.normal(size=(frames, width)) for width in (1, 22)), gloved("rest"), gloved("grasp")]
    values = [*streams, _walking(frames, draw)][STEADY.index(name)]
    events = Segmenter(Settings(rate=glove.RATE)).update_many(values)
    return 10 * sum(event.type == "alert" for event in events) / LENGTHS


def _walking(frames: int, draw: np.random.Generator) -> Floats:
    """Twelve joints with three harmonics each. Strides last 1.1 s, and vary by 4% in time and 8% in size."""
    seconds = np.arange(frames) / glove.RATE
    strikes = np.cumsum(draw.normal(1.1, 0.044, round(seconds[-1]))) - 1.1
    angle = 2 * np.pi * np.interp(seconds, strikes, np.arange(len(strikes)))[:, None]
    sizes = np.column_stack(
        [np.interp(seconds, strikes, draw.normal(1, 0.08, len(strikes))) for _ in range(12)]
    )
    cycle = sum(
        draw.normal(size=12) / order**2 * np.sin(order * angle + draw.uniform(0, 7, 12))
        for order in (1, 2, 3)
    )
    return np.asarray(sizes * cycle + draw.normal(0, 0.02, (frames, 12)))
