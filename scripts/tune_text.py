"""Searches the weights and thresholds in `streamseg/text/parameters.py`, and gives cross-validated scores.

    uv run --group research python scripts/tune_text.py DATA/ami DATA/icsi DATA/committee

Every meeting is segmented with a cue table that was fitted without it or its team. The search tries one
value at a time and takes only clear gains, because a few hundred boundaries cannot settle fine ones.
It prints the values to copy; with --rounds 0 it only scores the present ones.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from fit_cues import fit

from streamseg import Boundary, Event, Segmenter
from streamseg.arrays import Floats
from streamseg.evaluation.report import Labelled, Report, report, segment
from streamseg.evaluation.scores import matches
from streamseg.text.calibration import ProbabilityCalibration
from streamseg.text.cues import CueTable
from streamseg.tuning import DEFAULT_TUNING, Tuning
from streamseg_connectors.cli.options import folder_options, settings_from
from streamseg_connectors.readers.labelled import read_labelled

FOLDS = 4
SEEDS = 3
# In points of Pk, which alone would reward silence.
F1_WORTH = 40
CLEAR_GAIN = 0.4
# Each word by which a corpus's median delay passes this costs a twentieth of a point.
DELAY_WORDS = 250

CHOICES = {
    "threshold": (0.5, 0.56, 0.62),
    "oldest": (0.2, 0.27, 0.4),
    "late_threshold": (0.62, 0.68, 0.75),
    "radius": (0.055, 0.07, 0.085),
    "target_rate": (0.5, 0.6, 0.75),
    "cue_weight": (1.0, 1.25, 1.5),
    "word_weight": (0.09, 0.12, 0.15),
    "speaker_weight": (0.025, 0.04, 0.06),
    "shrinkage": (3000.0, 15000.0, 50000.0),
    "memory": (500.0, 900.0, 2000.0),
    "language_weight": (1000.0, 2000.0, 4000.0),
    "switches_per_length": (0.8, 1.1, 1.5),
    "hazard_ramp": (5.0, 12.0, 20.0),
    "gap": (0.13, 0.17, 0.25),
    "retract_below": (0.1, 0.25, 0.35),
    "move_ratio": (2.0, 3.0, 6.0),
}


@cache
def corpus(folder: Path) -> list[Labelled]:
    return read_labelled(folder)[0]


def folds(meetings: Sequence[Labelled]) -> list[int]:
    """A team's meetings, which differ only in a last letter, share a fold."""
    teams = [meeting.name.rstrip("abcd") for meeting in meetings]
    return [sorted(set(teams)).index(team) % FOLDS for team in teams]


def table_without(folders: Sequence[Path], left_out: int) -> CueTable:
    corpora = [
        [meeting for meeting, fold in zip(meetings, folds(meetings), strict=True) if fold != left_out]
        for meetings in map(corpus, folders)
    ]
    return fit(corpora)[1]


def take(values: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """Remove those of these names, and return them."""
    return {name: values.pop(name) for name in names if name in values}


def tuning_with(values: dict[str, Any]) -> Tuning:
    rest, rule = dict(values), DEFAULT_TUNING.rule
    rule = rule._replace(**take(rest, rule._fields))
    return replace(DEFAULT_TUNING, rule=rule, **rest)


def held_out_events(folder: Path, tables: Sequence[CueTable], values: dict[str, Any]) -> list[list[Event]]:
    """For each seed and meeting, with the table of the meeting's fold."""
    tunings = [tuning_with(values | {"cues": table}) for table in tables]
    meetings, settings = corpus(folder), settings_from(folder_options(folder))
    return [
        segment(Segmenter(replace(settings, seed=seed), _tuning=tunings[fold]), meeting)
        for seed in range(SEEDS)
        for meeting, fold in zip(meetings, folds(meetings), strict=True)
    ]


def scored(folder: Path, tables: Sequence[CueTable], values: dict[str, Any]) -> Report:
    return report(corpus(folder) * SEEDS, held_out_events(folder, tables, values))


def reports(folders: Sequence[Path], tables: Sequence[CueTable], values: dict[str, Any]) -> list[Report]:
    return [scored(folder, tables, values) for folder in folders]


def as_a_stranger(folders: Sequence[Path], values: dict[str, Any], folder: Path) -> Report:
    """With a table that knows only the other corpora."""
    return scored(folder, [fit([corpus(each) for each in folders if each != folder])[1]] * FOLDS, values)


def tally_of_alerts(tables: Sequence[CueTable], values: dict[str, Any], folder: Path) -> Floats:
    """Over the base rate: how many alerts are right, and how many would be if people marked all switches."""
    settings = settings_from(folder_options(folder))
    base_rate = ProbabilityCalibration().at_length(settings.length.words).base_rate
    events = held_out_events(folder, tables, values | {"probability": ProbabilityCalibration()})
    references = [meeting.reference(settings) for meeting in corpus(folder)] * SEEDS
    pairs = [
        (matches(truth, [event.index]) == 1, event.probability)
        for truth, run in zip(references, events, strict=True)
        for event in run
        if isinstance(event, Boundary) and event.type == "alert"
    ]
    return np.asarray((np.array(pairs) - base_rate).sum(axis=0))


def merit(results: Sequence[Report]) -> float:
    return fmean(
        fmean(F1_WORTH * scores.f1 - scores.pk for scores in (result.alerts, result.confirmed))
        - max((result.median_delay or 0) - DELAY_WORDS, 0) / 20
        for result in results
    )


def main() -> None:
    parser = argparse.ArgumentParser(description="Search the weights and thresholds for text.")
    parser.add_argument("folders", nargs="+", type=Path, help="one labelled folder for each corpus")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--probability", action="store_true", help="also fit the probability of being right")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        tables = list(pool.map(partial(table_without, options.folders), range(FOLDS)))
        attempt = partial(reports, options.folders, tables)
        values: dict[str, float] = {}
        best = list(pool.map(partial(scored, tables=tables, values=values), options.folders))
        for name in [*CHOICES] * options.rounds:
            trials = [values | {name: value} for value in CHOICES[name]]
            trial, results = max(
                zip(trials, pool.map(attempt, trials), strict=True), key=lambda t: merit(t[1])
            )
            if merit(results) >= merit(best) + CLEAR_GAIN:
                values, best = trial, results
                print(f"merit {merit(best):.1f} with {values}", flush=True)
        if options.probability:
            right, claimed = np.sum([*pool.map(partial(tally_of_alerts, tables, values), options.folders)], 0)
            print(ProbabilityCalibration(marked=round(float(right / claimed), 2)))
        strangers = list(pool.map(partial(as_a_stranger, options.folders, values), options.folders))
    print("| Set | The cue table lacks | Alerts Pk | F1 | Count ratio | Confirmed Pk | Confirmed F1 |")
    print("|---" * 7 + "|")
    for folder, *results in zip(options.folders, best, strangers, strict=True):
        for lacking, each in zip(("the meeting's team", "the whole set"), results, strict=True):
            alerts = f"{each.alerts.pk:.1f} | {each.alerts.f1:.3f} | {each.alerts.count_ratio:.2f}"
            confirmed = f"{each.confirmed.pk:.1f} | {each.confirmed.f1:.3f}"
            print(f"| `{folder.name}` | {lacking} | {alerts} | {confirmed} |")


if __name__ == "__main__":
    main()
