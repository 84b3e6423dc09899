"""Fits settings to labelled recordings, and scores that fitting on recordings which it has not seen."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np

from streamseg.errors import SettingsError
from streamseg.evaluation.report import Labelled, Report, report, segment
from streamseg.events import Boundary
from streamseg.model import Model
from streamseg.segmenter import Segmenter
from streamseg.settings import Settings
from streamseg.text.pace import Pace

MOST_FOLDS = 5
# Lengths are tried on a ladder of these steps, so that the folds share most of their trials.
_RUNG = 2**0.5
_RUNGS = range(-2, 3)
_SENSITIVITIES = (0.2, 0.5, 1.0, 2.0, 5.0)
_TEXT_SOURCES, _MOTION_SOURCES = ("speakers", "cues", "pauses"), ("posture", "energy", "rhythm")
# Pk and covering forgive a missed boundary too easily, so F1 has this share beside them.
_F1_WORTH = 0.4
# A few recordings cannot settle a smaller gain than this.
_CLEAR_GAIN = 0.005


class Tuned(NamedTuple):
    """`settings` were fitted to all recordings, unless there was no `gain` in `held_out`.

    There each recording had settings that were fitted without it.
    """

    settings: Settings
    before: Report
    held_out: Report
    folds: int
    gain: float


class Search:
    """Each recording needs a true boundary, and there must be two. `on_trial` is told of each run of one."""

    def __init__(
        self,
        recordings: Sequence[Labelled],
        start: Settings,
        model: Model | None = None,
        on_trial: Callable[[], object] = lambda: None,
    ) -> None:
        self._recordings, self._start, self._model, self._on_trial = recordings, start, model, on_trial
        self._extents = [_extent(recording, start) for recording in recordings]
        self._is_motion = bool(recordings[0].frames)
        self._events, self._merit = cache(self._run), cache(self._judge)

    def tune(self) -> Tuned:
        everyone = range(len(self._recordings))
        before = self._report([self._start for _ in everyone])
        folds = min(len(everyone), MOST_FOLDS)
        fitted = [self._fit([each for each in everyone if each % folds != fold]) for fold in range(folds)]
        unseen = [fitted[each % folds] for each in everyone]
        gain = fmean(self._merit(unseen[each], each) - self._merit(self._start, each) for each in everyone)
        return Tuned(
            self._fit(everyone) if gain > 0 else self._start, before, self._report(unseen), folds, gain
        )

    def _fit(self, chosen: Sequence[int]) -> Settings:
        """One setting at a time, keeping what stands unless another value is clearly better."""
        best = self._start
        best = self._better(best, self._lengths(best, chosen), chosen)
        best = self._better(best, (best.changed({"sensitivity": each}) for each in _SENSITIVITIES), chosen)
        sources = [
            each for each in (_MOTION_SOURCES if self._is_motion else _TEXT_SOURCES) if best.uses(each)
        ]
        fewer = (best.changed({"without": [*best.without, source]}) for source in sources)
        return self._better(best, fewer, chosen)

    def _better(self, present: Settings, trials: Iterator[Settings], chosen: Sequence[int]) -> Settings:
        def sure_gain(trial: Settings) -> float:
            gains = [self._merit(trial, each) - self._merit(present, each) for each in chosen]
            error = stdev(gains) / len(gains) ** 0.5 if len(gains) > 1 else 0.0
            return fmean(gains) - error / 2

        best = max(trials, key=sure_gain, default=present)
        return best if sure_gain(best) >= _CLEAR_GAIN else present

    def _lengths(self, settings: Settings, chosen: Sequence[int]) -> Iterator[Settings]:
        """Those around the mean true segment, in the unit that the settings use."""
        segments = sum(len(self._recordings[each].boundaries) + 1 for each in chosen)
        middle = round(math.log(max(sum(self._extents[each] for each in chosen) / segments, 1e-9), _RUNG))
        seconds = settings.motion_seconds if self._is_motion else settings.length.seconds
        for rung in _RUNGS:
            amount = float(f"{(seconds or settings.length.words) * _RUNG ** (middle + rung):.2g}")
            with suppress(SettingsError):
                trial = settings.changed({"segment_length": f"{amount:g}{'s' if seconds else 'w'}"})
                if not self._is_motion:
                    trial.length.check_for_text()
                yield trial

    def _run(self, settings: Settings, recording: int) -> list[Boundary]:
        events = segment(Segmenter(settings, model=self._model), self._recordings[recording])
        self._on_trial()
        return [event for event in events if isinstance(event, Boundary)]

    def _judge(self, settings: Settings, recording: int) -> float:
        result = report([self._recordings[recording]], [self._events(settings, recording)], self._start)
        return fmean(
            (scores.covering if self._is_motion else -scores.pk / 100) + _F1_WORTH * scores.f1
            for scores in (result.alerts, result.confirmed)
        )

    def _report(self, each_ones: Sequence[Settings]) -> Report:
        events = (self._events(settings, recording) for recording, settings in enumerate(each_ones))
        return report(self._recordings, events, self._start)


def _extent(recording: Labelled, settings: Settings) -> float:
    """How long it is, in L."""
    offsets = recording.reference(settings).offsets
    if recording.frames:
        return float(offsets[-1] / settings.motion_seconds)
    pace = Pace(settings.length)
    for utterance, words in zip(recording.utterances, np.diff(offsets).tolist(), strict=True):
        pace.advance(utterance, words)
    return pace.now
