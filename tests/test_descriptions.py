"""What text says of repeats and gives as a trace. Motion's are tested with its frames."""

import numpy as np
import pytest

from streamseg import Segmenter, Settings
from streamseg.text.summary import SIGNATURE_SHAPE, similarity
from talk import run, talk

MEETING = talk(["garden", "budget", "engine", "budget", "recipe", "budget"], timed=True)
SETTINGS = Settings(segment_length="600w")


def test_back_to_the_budget():
    events = run(Segmenter(SETTINGS), MEETING)
    segments = [event for event in events if event.type == "segment"]
    budget = segments[1]
    assert [each.repeats for each in segments] == [None, None, None, budget.start, None, budget.start]
    alert = [event for event in events if event.type == "alert"][2]
    assert (alert.repeats, alert.repeats_time) == (budget.start, budget.start_time)


def test_similarity_is_a_cosine():
    random = np.random.default_rng(0)
    stems = [random.permutation(100)[: SIGNATURE_SHAPE[1]] for _ in range(3)]
    signatures = np.array([[each + 1, random.random(len(each))] for each in stems])
    dense = np.array([np.bincount(each, row[1], 100) for each, row in zip(stems, signatures, strict=True)])
    dense /= np.linalg.norm(dense, axis=1, keepdims=True)
    similarity(signatures[0], signatures, cosines := np.empty(len(signatures)))
    assert cosines == pytest.approx(dense @ dense[0])


def test_trace_has_every_unit_once_and_changes_no_event():
    points = []
    assert run(Segmenter(SETTINGS, trace=points.append), MEETING) == run(Segmenter(SETTINGS), MEETING)
    assert [(point.index, point.time) for point in points] == [
        (n, each["start"]) for n, each in enumerate(MEETING)
    ]
    probabilities = np.array([point.probability for point in points])
    assert probabilities[55:66].sum() > 0.9 > 0.1 > probabilities[15:45].sum()
    assert [sum(point.topics) for point in points] == pytest.approx([1] * len(points), abs=0.01)
