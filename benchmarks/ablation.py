"""What each part of the model is worth on labelled meetings, as means over seeds.

uv run python benchmarks/ablation.py DATA/icsi-galley DATA/ami
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from streamseg import Segmenter
from streamseg.evaluation.report import Report, report, segment
from streamseg.settings import SOURCES
from streamseg_connectors.cli.options import folder_options, settings_from
from streamseg_connectors.readers.labelled import read_labelled

SEEDS = range(10)


class Variant(NamedTuple):
    name: str
    changes: dict[str, Any]
    # A series takes the meetings in the order of their names, and carries its topics from each to the next.
    series: bool = False


MOTION_ONLY = ("posture", "energy", "rhythm")
VARIANTS = [
    Variant("Defaults", {}),
    Variant("No rejuvenation", {"sweeps": 0}),
    Variant("As a series", {}, series=True),
    Variant("As a series, no rejuvenation", {"sweeps": 0}, series=True),
    *(Variant(f"Without {source}", {"without": [source]}) for source in SOURCES if source not in MOTION_ONLY),
    Variant("The plain model", {"plain": True}),
]


def trial(folder: Path, variant: Variant, seed: int) -> Report:
    meetings, _ = read_labelled(folder)
    settings = settings_from(folder_options(folder)).changed(variant.changes | {"seed": seed})
    segmenter = Segmenter(settings)
    return report(meetings, [segment(segmenter, each, variant.series) for each in meetings], settings)


def row(name: str, reports: list[Report]) -> str:
    pks = [each.alerts.pk for each in reports]
    cells = [
        name,
        f"{fmean(pks):.1f} ({min(pks):.1f}–{max(pks):.1f})",
        f"{fmean(each.alerts.f1 for each in reports):.3f}",
        f"{fmean(each.alerts.count_ratio for each in reports):.2f}",
        f"{fmean(each.median_delay or 0 for each in reports):.0f}",
        f"{fmean(each.confirmed.pk for each in reports):.1f}",
        f"{fmean(each.confirmed.f1 for each in reports):.3f}",
    ]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Ablate the model on labelled folders.")
    parser.add_argument("folders", nargs="+", type=Path)
    with ProcessPoolExecutor() as pool:
        for folder in parser.parse_args().folders:
            print(
                f"\n| `{folder.name}` | Pk (range) | F1 | Count ratio | Delay | Confirmed Pk | Confirmed F1 |"
            )
            print("|---" * 7 + "|")
            for variant in VARIANTS:
                print(row(variant.name, list(pool.map(partial(trial, folder, variant), SEEDS))), flush=True)
