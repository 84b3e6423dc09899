import numpy as np
import pytest

from bars import recovered_bars
from streamseg import Segmenter, Settings
from streamseg.evaluation.bars import simulate_bars
from streamseg.inference.smc import Tracker
from talk import indices, run, talk

MEETING = talk(["garden", "budget", "engine", "recipe"], lines=30)


def test_no_token_is_scored_with_the_counts_of_its_neighbourhood(monkeypatch):
    filter_batch, replays = Tracker._filter_batch, []

    def checked(self, begin, end):
        is_replay = (self.topics.tokens(begin, self.end)[1] >= 0).any()
        positions, left_out = self.positions.values, (begin, self.end)
        if is_replay:
            left_out = positions.searchsorted([positions[begin] - 0.3, positions[end - 1] + 0.3])
            replays.append(begin)
        others = np.zeros_like(self.topics.counts.values)
        for symbols, labels in (
            self.topics.tokens(0, left_out[0]),
            self.topics.tokens(left_out[1], self.end),
        ):
            np.add.at(others, (symbols[labels >= 0], labels[labels >= 0]), 1)
        assert np.array_equal(self.topics.counts.values, others)
        filter_batch(self, begin, end)

    monkeypatch.setattr(Tracker, "_filter_batch", checked)
    run(Segmenter(Settings(segment_length="300w")), MEETING)
    assert len(replays) > 10


def test_restored_particles_hold_the_new_labels(monkeypatch):
    replay, checked_particles = Tracker._replay, []

    def checked(self):
        saved = self.checkpoint
        for particle, start in enumerate(saved.starts[: saved.count]):
            labels = self.topics.tokens(start, saved.end)[1]
            counts = np.bincount(labels[labels >= 0], minlength=10)
            assert saved.statistics[:, particle].tolist() == [*counts, counts.sum()]
            checked_particles.append(particle)
        return replay(self)

    monkeypatch.setattr(Tracker, "_replay", checked)
    run(Segmenter(Settings(segment_length="200w", window=2)), MEETING)
    assert len(checked_particles) > 50


@pytest.mark.parametrize(("period", "sweeps", "expected"), [(1, 2, 6), (0.45, 1, 7), (1, 0, 0)])
def test_period_and_sweeps_are_settings(monkeypatch, period, sweeps, expected):
    sweeps_run = []
    monkeypatch.setattr("streamseg.inference.topics.TopicModel.sweep", lambda *_: sweeps_run.append(1))
    run(Segmenter(Settings(segment_length="320w", period=period, sweeps=sweeps)), MEETING)
    assert len(sweeps_run) == expected


def test_bars_are_recovered_and_boundaries_found_better_than_in_one_pass():
    utterances, boundaries = simulate_bars(60_000, seed=0)
    bars, f1 = {}, {}
    for sweeps in (0, 2):
        segmenter = Segmenter(Settings(plain=True, segment_length="100w", sweeps=sweeps))
        found = indices(segmenter.update_many(utterances), "confirm")
        bars[sweeps] = recovered_bars(segmenter.topics(25))
        f1[sweeps] = 2 * len({*found} & {*boundaries}) / (len(found) + len(boundaries))
    assert bars[2] == 10
    assert f1[2] > max(f1[0], 0.85)
