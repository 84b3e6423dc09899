"""Prints precision and recall for each value of `alike` in `TextTuning` and in `MotionTuning`.

    uv run --group research python scripts/tune_repeats.py DATA/ami DATA/icsi

The meetings do not say which subjects come back. So the second half of each one's longest segment is moved
two segments on, and every other segment counts as new. Motion is simulated.
"""

import argparse
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
from repeat_scores import score_repeats
from simulated_motion import activities

from streamseg import Frame, Segmenter, Settings
from streamseg.evaluation.report import Labelled, segment
from streamseg.tuning import DEFAULT_TUNING, Tuning
from streamseg_connectors.readers.labelled import read_labelled


def with_a_return(meeting: Labelled) -> Labelled:
    edges = [0, *meeting.boundaries, len(meeting.utterances)]
    parts = [(label, meeting.utterances[begin:end]) for label, (begin, end) in enumerate(pairwise(edges))]
    label, said = max(parts[:-1], key=lambda part: len(part[1]))
    parts[label] = label, said[: len(said) // 2]
    parts.insert(label + 3, (label, said[len(said) // 2 :]))
    return Labelled(
        meeting.name,
        [replace(each, start=None, end=None) for _, part in parts for each in part],
        np.cumsum([len(part) for _, part in parts[:-1]]).tolist(),
        labels=[label for label, _ in parts],
    )


def movement(seed: int) -> Labelled:
    stream = activities(np.random.default_rng(seed))
    frames = [Frame(row, 10 * index / stream.length) for index, row in enumerate(stream.values)]
    return Labelled(str(seed), [], stream.boundaries, frames, stream.kinds)


def show(name: str, recordings: list[Labelled], tuning: Tuning) -> None:
    events = (segment(Segmenter(Settings(), _tuning=tuning), each) for each in recordings)
    precision, recall = score_repeats(recordings, events)
    print(f"{name}: precision {precision:.2f}, recall {recall:.2f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the thresholds for a repeated segment.")
    parser.add_argument("folders", nargs="+", type=Path, help="labelled meetings")
    folders = parser.parse_args().folders
    meetings = [
        with_a_return(each) for folder in folders for each in read_labelled(folder)[0] if each.boundaries
    ]
    for alike in (0.2, 0.25, 0.3, 0.35, 0.4, 0.5):
        show(f"text {alike}", meetings, replace(DEFAULT_TUNING, alike=alike))
    movements = list(map(movement, range(100)))
    for alike in (0.8, 0.85, 0.9, 0.93):
        show(
            f"motion {alike}",
            movements,
            replace(DEFAULT_TUNING, motion=replace(DEFAULT_TUNING.motion, alike=alike)),
        )


if __name__ == "__main__":
    main()
