"""Agendas made from a meeting's reference labels, and how often events name the right item."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from streamseg.agenda.items import Agenda
from streamseg.evaluation.report import Labelled, Report, report, segment
from streamseg.evaluation.scores import Reference
from streamseg.events import Current, End, Event, Segment
from streamseg.segmenter import Segmenter
from streamseg.settings import Settings
from streamseg.tuning import DEFAULT_TUNING, Tuning


class Followed(NamedTuple):
    """The shares of words whose item is right, in their `segment` and in the last `current` before them.

    `missed` is the share of the items that were taken up and that the end reports as skipped.
    """

    report: Report
    settled: float
    live: float
    missed: float


def follow(
    meetings: Sequence[Labelled],
    agendas: Sequence[Agenda],
    settings: Settings,
    tuning: Tuning = DEFAULT_TUNING,
) -> Followed:
    runs, shares, missed = [], [], []
    for meeting, agenda in zip(meetings, agendas, strict=True):
        runs.append(events := segment(Segmenter(settings, agenda=agenda, _tuning=tuning), meeting))
        titles = [item.title for item in agenda.items]
        shares.append(_named_right(meeting, meeting.reference(settings), titles, events))
        rows = (row for event in events if isinstance(event, End) for row in event.agenda or ())
        missed += [row.status == "skipped" for row in rows if row.title in meeting.labels]
    settled, live = np.mean(shares, axis=0).tolist()
    return Followed(report(meetings, runs, settings), settled, live, fmean(missed or [0.0]))


def reference_agendas(meetings: Sequence[Labelled]) -> list[Agenda]:
    return [Agenda(titles_of(meeting)) for meeting in meetings]


def spoiled_agendas(meetings: Sequence[Labelled], seed: int) -> list[Agenda]:
    random, everything = (
        np.random.default_rng(seed),
        [title for each in meetings for title in titles_of(each)],
    )
    return [Agenda(_spoiled(titles_of(meeting), everything, random)) for meeting in meetings]


def titles_of(meeting: Labelled) -> list[str]:
    """An empty label is off the agenda, and a repeated one is one item."""
    return list(dict.fromkeys(str(label) for label in meeting.labels if label))


def _spoiled(titles: Sequence[str], others: Sequence[str], random: np.random.Generator) -> list[str]:
    """With a fifth of the items dropped on average, two swapped, and one of the `others` added."""
    dropped = min(int(len(titles) / 5 + random.random()), len(titles) - 1)
    kept = [titles[place] for place in np.sort(random.permutation(len(titles))[dropped:])]
    if len(kept) > 1:
        one, other = random.permutation(len(kept))[:2]
        kept[one], kept[other] = kept[other], kept[one]
    strangers = [title for title in others if title not in titles]
    kept.insert(random.integers(len(kept) + 1), strangers[random.integers(len(strangers))])
    return kept


def _named_right(
    meeting: Labelled, reference: Reference, titles: Sequence[str], events: Sequence[Event]
) -> tuple[float, float]:
    lengths = np.diff([0, *meeting.boundaries, reference.records])
    truth = np.repeat([titles.index(each) + 1 if each in titles else 0 for each in meeting.labels], lengths)
    settled, live = np.full((2, reference.records), -1)
    for event in events:
        if isinstance(event, Segment):
            settled[event.start : event.end] = event.item
        elif isinstance(event, Current):
            live[event.seen :] = event.item
    words = np.diff(reference.offsets)
    return float(np.average(settled == truth, weights=words)), float(np.average(live == truth, weights=words))
