"""Searches the `AgendaTuning` values in `streamseg/labels/models.py`.

    uv run --group research python scripts/tune_agenda.py DATA/ami DATA/icsi DATA/devcalls

Each meeting follows its reference labels, then a spoiled copy of them, and then gets digressions from the
folder before its own. As in `tune_text.py`, only clear gains are taken.
"""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import sqrt
from pathlib import Path
from statistics import fmean
from typing import Any

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))

from tune_models import Choices, search
from tune_text import corpus, take

from agenda_scores import Followed, follow, reference_agendas, spoiled_agendas, with_digressions
from streamseg.tuning import DEFAULT_TUNING, Tuning
from streamseg_connectors.cli.options import folder_options, settings_from

# In points of Pk.
F1_WORTH, ITEMS_WORTH, OFF_WORTH = 40, 40, 10
# The benchmark spoils its agendas otherwise.
SEED = 100
CHOICES: Choices = {
    "weight": (0.12, 0.16, 0.22),
    "share": (0.007, 0.012, 0.02),
    "mention_chance": (0.3, 0.6, 0.85),
    "mention_rate": (0.005, 0.01, 0.02),
    "onset_exponent": (0.4, 0.7, 1.0),
    "resume_chance": (0.4, 0.7),
    "digression_multiplier": (1.0, 2.0, 4.0),
    "onset_weight": (0.55, 0.8, 1.0),
    "dispersion": (2.0, 2.7, 3.2),
    "off_restart_odds": (0.2, 0.4),
    "digression_odds": (0.08, 0.16, 0.25),
    "hazard_multiplier": (0.45, 0.6, 0.9),
    "restart_odds": (0.15, 0.3, 0.6),
    "return_odds": (0.012, 0.03),
    "presence": (0.9, 0.95),
    "opening_chance": (0.15, 0.3, 0.5),
    "threshold": (0.4, 0.45, 0.5),
}


def tuning_with(values: dict[str, Any]) -> Tuning:
    agenda, rest = DEFAULT_TUNING.agenda, dict(values)
    seeding = agenda.seeding._replace(**take(rest, agenda.seeding._fields))
    rule = agenda.rule._replace(**take(rest, agenda.rule._fields))
    return replace(DEFAULT_TUNING, agenda=replace(agenda, seeding=seeding, rule=rule, **rest))


def attempt(folders: Sequence[Path], values: dict[str, float]) -> list[Followed]:
    results = []
    for place, folder in enumerate(folders):
        meetings, settings = corpus(folder), settings_from(folder_options(folder))
        true, spliced = (
            reference_agendas(meetings),
            with_digressions(meetings, corpus(folders[place - 1]), SEED),
        )
        for case in (meetings, true), (meetings, spoiled_agendas(meetings, SEED)), (spliced, true):
            results.append(follow(*case, settings, tuning_with(values)))
    return results


def merit(results: Sequence[Followed]) -> float:
    return fmean(
        F1_WORTH * each.report.confirmed.f1
        - each.report.confirmed.pk
        + ITEMS_WORTH * each.settled
        + OFF_WORTH * sqrt(each.off_recall * each.off_precision)
        for each in results
    )


def show(label: object, results: Sequence[Followed]) -> None:
    cells = (
        f"{(found := each.report.confirmed).pk:.1f}, {found.f1:.2f}, {each.settled:.0%}" for each in results
    )
    print(f"merit {merit(results):.1f}; Pk, F1, items right: {' | '.join(cells)}; {label}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Search the weights for following an agenda.")
    parser.add_argument("folders", nargs="+", type=Path, help="one labelled folder for each corpus")
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    search(partial(attempt, options.folders), CHOICES, options.rounds, merit, show)
