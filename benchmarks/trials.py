"""One pass of streamseg over a labelled folder, with its `options.txt` and one thing changed."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from streamseg import Boundary, Segment, Segmenter, Settings
from streamseg.arrays import Floats
from streamseg.evaluation.report import Labelled, segment
from streamseg.evaluation.scores import Reference, matches, median_delay
from streamseg.interface.offline import Hindsight, Layout
from streamseg.tuning import DEFAULT_TUNING, Tuning
from streamseg_connectors.cli.options import folder_options, settings_from
from streamseg_connectors.readers.labelled import read_labelled
from tallies import tally_of


class Variant(NamedTuple):
    """A series takes the recordings in the order of their names, and carries its topics on."""

    name: str = "Length given"
    changes: Mapping[str, Any] = {}
    tuning: Tuning = DEFAULT_TUNING
    series: bool = False
    length_factor: float = 1.0
    # The level that is scored. The second is scored against the references' `fine` boundaries.
    level: int = 1


class Outcome(NamedTuple):
    """`verdicts` has each alert's probability, and whether it is right."""

    alerts: Floats
    confirmed: Floats
    delay: float | None
    verdicts: list[tuple[float, bool]]


def without(*sources: str) -> Variant:
    return Variant(f"Without {' and '.join(sources)}", {"without": sources})


def tuned(name: str, **values: Any) -> Variant:
    return Variant(name, tuning=replace(DEFAULT_TUNING, **values))


@cache
def recordings(folder: Path) -> list[Labelled]:
    """Those with a true boundary."""
    return [each for each in read_labelled(folder, with_fine=True)[0] if each.boundaries]


def settings_of(folder: Path) -> Settings:
    """With a length given: the folder's, or else 1500w."""
    settings = settings_from(folder_options(folder))
    return settings.changed({"segment_length": str(settings.length)})


@cache
def references(folder: Path) -> list[Reference]:
    return [each.reference(settings_of(folder)) for each in recordings(folder)]


def trial(folder: Path, variant: Variant, seed: int = 0) -> Outcome:
    settings = settings_of(folder).changed({**variant.changes, "seed": seed})
    if variant.length_factor != 1:
        settings = settings.changed({"segment_length": f"{settings.motion_seconds * variant.length_factor}s"})
    segmenter, truths = Segmenter(settings, _tuning=variant.tuning), references(folder)
    if variant.level > 1:
        truths = [
            replace(truth, boundaries=each.fine)
            for truth, each in zip(truths, recordings(folder), strict=True)
        ]
    runs = [
        [
            event
            for event in segment(segmenter, each, variant.series)
            if isinstance(event, Boundary) and event.level == variant.level
        ]
        for each in recordings(folder)
    ]
    alerts, confirmed = (
        [[event for event in run if event.type == type] for run in runs] for type in ("alert", "confirm")
    )
    return Outcome(
        tally_of(truths, [[event.index for event in run] for run in alerts]),
        tally_of(truths, [[event.index for event in run] for run in confirmed]),
        median_delay(truths, [[(event.index, event.seen) for event in run] for run in alerts]),
        [
            (event.probability, matches(truth, [event.index]) == 1)
            for truth, run in zip(truths, alerts, strict=True)
            for event in run
        ],
    )


def chapter_trial(folder: Path, is_counted: bool, tuning: Tuning = DEFAULT_TUNING) -> Floats:
    """The tally of each recording's chapters, found by itself with no length, and perhaps the true count."""
    settings, found = settings_of(folder).changed({"segment_length": "auto"}), []
    for each in recordings(folder):
        layout = Layout(len(each.boundaries) + 1 if is_counted else None)
        hindsight = Hindsight(settings, layout=layout, _tuning=tuning)
        hindsight.update_many([*each.utterances, *each.frames])
        found.append([event.start for event in hindsight.finish() if isinstance(event, Segment)][1:])
    return tally_of(references(folder), found)
