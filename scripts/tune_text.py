"""Searches the weights and thresholds in `streamseg/tuning.py`, and gives cross-validated scores.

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

from fit_cues import fit

from streamseg import Segmenter
from streamseg.evaluation.report import Labelled, Report, report, segment
from streamseg.evidence.cues import CueTable
from streamseg.tuning import DEFAULT_TUNING, Tuning
from streamseg_connectors.cli.options import folder_options, settings_from
from streamseg_connectors.readers.labelled import read_labelled
from streamseg_connectors.writers.scores import score_table

FOLDS = 4
SEEDS = 3
# In points of Pk, which alone would reward silence.
F1_WORTH = 40
CLEAR_GAIN = 0.4
# Each word by which a corpus's median delay passes this costs a twentieth of a point.
DELAY_WORDS = 290

CHOICES = {
    "threshold": (0.42, 0.5, 0.58),
    "oldest": (0.2, 0.25, 0.4),
    "late_threshold": (0.6, 0.65, 0.7, 0.8),
    "radius": (0.07, 0.085, 0.1),
    "cue_weight": (1.1, 1.4, 1.7),
    "word_weight": (0.07, 0.1, 0.14),
    "speaker_weight": (0.03, 0.06, 0.1),
    "concentration": (200.0, 300.0, 450.0),
    "doubt": (3000.0, 15000.0, 50000.0),
    "memory": (300.0, 600.0, 1200.0),
    "language_weight": (1000.0, 2000.0, 4000.0),
    "switches_per_length": (1.0, 1.4, 2.0),
    "maturing": (3.0, 5.0, 8.0),
    "gap": (0.2, 0.25, 0.3),
    "retract_below": (0.05, 0.1, 0.2),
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


def tuning_with(values: dict[str, Any]) -> Tuning:
    rule = {name: value for name, value in values.items() if hasattr(DEFAULT_TUNING.rule, name)}
    rest = {name: value for name, value in values.items() if name not in rule}
    return replace(DEFAULT_TUNING, rule=replace(DEFAULT_TUNING.rule, **rule), **rest)


def reports(folders: Sequence[Path], tables: Sequence[CueTable], values: dict[str, Any]) -> list[Report]:
    tunings = [tuning_with(values | {"cues": table}) for table in tables]

    def score(folder: Path) -> Report:
        meetings, settings = corpus(folder), settings_from(folder_options(folder))
        events = [
            segment(Segmenter(replace(settings, seed=seed), _tuning=tunings[fold]), meeting)
            for seed in range(SEEDS)
            for meeting, fold in zip(meetings, folds(meetings), strict=True)
        ]
        return report(meetings * SEEDS, events)

    return [score(folder) for folder in folders]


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
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        tables = list(pool.map(partial(table_without, options.folders), range(FOLDS)))
        attempt = partial(reports, options.folders, tables)
        values: dict[str, float] = {}
        best = attempt(values)
        for name in [*CHOICES] * options.rounds:
            trials = [values | {name: value} for value in CHOICES[name]]
            trial, results = max(
                zip(trials, pool.map(attempt, trials), strict=True), key=lambda t: merit(t[1])
            )
            if merit(results) >= merit(best) + CLEAR_GAIN:
                values, best = trial, results
                print(f"merit {merit(best):.1f} with {values}", flush=True)
    for folder, result in zip(options.folders, best, strict=True):
        print(f"\n{folder}\n{score_table(result)}")


if __name__ == "__main__":
    main()
