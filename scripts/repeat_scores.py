"""Scores what segments say that they repeat. A segment has the label that most of its records have."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from streamseg.evaluation.report import Labelled
from streamseg.events import Event, Segment


class RepeatScores(NamedTuple):
    """The share of claims that are right, and of returns to an earlier label that are rightly claimed."""

    precision: float
    recall: float


def score_repeats(recordings: Sequence[Labelled], events: Iterable[Sequence[Event]]) -> RepeatScores:
    claims: list[bool] = []
    returns: list[bool] = []
    for recording, run in zip(recordings, events, strict=True):
        found: dict[int, object] = {}
        for segment in (event for event in run if isinstance(event, Segment)):
            edges = np.clip([0, *recording.boundaries, segment.end], segment.start, segment.end)
            label, before = recording.labels[int(np.diff(edges).argmax())], list(found.values())
            is_right = segment.repeats is not None and found[segment.repeats] == label
            claims += [is_right] * (segment.repeats is not None)
            # The second piece of a segment that was split by mistake is no return.
            returns += [is_right] * (label in before and label != before[-1])
            found[segment.start] = label
    return RepeatScores(sum(claims) / max(len(claims), 1), sum(returns) / max(len(returns), 1))
