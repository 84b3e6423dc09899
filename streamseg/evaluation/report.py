"""Scores a segmenter's events on labelled recordings, beside baselines that read nothing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from streamseg.evaluation.scores import Reference, Scores, evenly_spaced, median_delay, score
from streamseg.events import Boundary, Event
from streamseg.features.language import language_for
from streamseg.records import Utterance
from streamseg.segmenter import Segmenter


@dataclass(frozen=True)
class Labelled:
    name: str
    utterances: Sequence[Utterance]
    boundaries: Sequence[int]

    def reference(self, language: str) -> Reference:
        lengths = (language_for(language).read(utterance.text)[1] for utterance in self.utterances)
        return Reference(self.boundaries, np.array(list(accumulate(lengths, initial=0.0))))


@dataclass(frozen=True)
class Report:
    """Alerts are scored where they were first placed: a later retraction earns nothing back."""

    alerts: Scores
    confirmed: Scores
    no_boundaries: Scores
    even_spacing: Scores
    median_delay: float | None


def segment(segmenter: Segmenter, recording: Labelled, keep_topics: bool = False) -> list[Event]:
    return segmenter.update_many(recording.utterances) + segmenter.finish(keep_topics=keep_topics)


def report(recordings: Sequence[Labelled], events: Iterable[Sequence[Event]], language: str = "en") -> Report:
    """Score each recording's events. At least one recording must have a true boundary."""
    references = [recording.reference(language) for recording in recordings]
    boundaries = [[event for event in run if isinstance(event, Boundary)] for run in events]
    alerts = [[(event.index, event.seen) for event in run if event.type == "alert"] for run in boundaries]
    return Report(
        alerts=score(references, [[index for index, _ in run] for run in alerts]),
        confirmed=score(
            references, [[each.index for each in run if each.type == "confirm"] for run in boundaries]
        ),
        no_boundaries=score(references, [[] for _ in references]),
        even_spacing=score(references, [evenly_spaced(reference) for reference in references]),
        median_delay=median_delay(references, alerts),
    )
