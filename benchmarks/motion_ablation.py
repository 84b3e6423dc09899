"""Covering of alerts with each source switched off and with a misjudged length; repeats; false alerts.

uv run python benchmarks/motion_ablation.py DATA/cmu86 DATA/tug
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np

from streamseg import Segmenter, Settings
from streamseg.evaluation import glove
from streamseg.evaluation.repeats import score_repeats
from streamseg.evaluation.report import report, segment
from streamseg_connectors.cli.options import folder_options, settings_from
from streamseg_connectors.readers.labelled import read_labelled

SEEDS = 5


def variants(settings: Settings) -> Iterator[tuple[str, Settings]]:
    yield "Defaults", settings
    for name, factor in (("Half the length", 0.5), ("Twice the length", 2)):
        yield name, settings.changed({"segment_length": f"{settings.motion_seconds * factor}s"})
    yield "No rejuvenation", settings.changed({"sweeps": 0})
    for sources in (["posture"], ["energy"], ["rhythm"], ["topics", "repetition"]):
        yield f"Without {' and '.join(sources)}", settings.changed({"without": sources})
    yield "The plain model", settings.changed({"plain": True})


def column(folder: Path) -> Iterator[tuple[str, str]]:
    recordings, settings = read_labelled(folder)[0], settings_from(folder_options(folder))
    for name, variant in variants(settings):
        seeded = [variant.changed({"seed": seed}) for seed in range(SEEDS)]
        reports = [
            report(recordings, [segment(Segmenter(each), take) for take in recordings], each)
            for each in seeded
        ]
        yield name, f"{fmean(each.alerts.covering for each in reports):.3f}"
    if any(len(set(each.labels)) < len(each.labels) for each in recordings) and all(
        each.labels for each in recordings
    ):
        repeats = score_repeats(recordings, (segment(Segmenter(settings), each) for each in recordings))
        yield "Repeats: precision / recall", f"{repeats.precision:.2f} / {repeats.recall:.2f}"


def false_alerts() -> Iterator[tuple[str, int]]:
    """Over 200 segment lengths with no change."""
    random, frames = np.random.default_rng(0), round(2_000 * glove.RATE)
    streams = {f"Noise in {width} channels": random.normal(size=(frames, width)) for width in (1, 22)}
    for name in ("rest", "grasp"):
        streams[f"The simulated glove's {name}"] = glove.perform(glove.GESTURES[name], frames, random)
    for name, values in streams.items():
        noisy = values if name.startswith("Noise") else np.round(values + random.normal(0, 0.4, values.shape))
        yield (
            name,
            sum(event.type == "alert" for event in Segmenter(Settings(rate=glove.RATE)).update_many(noisy)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description="Ablate the evidence for motion.")
    parser.add_argument("folders", nargs="+", type=Path)
    folders = parser.parse_args().folders
    columns = [dict(column(folder)) for folder in folders]
    print(f"| | {' | '.join(folder.name for folder in folders)} |\n" + "|---" * (len(folders) + 1) + "|")
    for name in max(columns, key=len):
        print(f"| {name} | {' | '.join(each.get(name, '') for each in columns)} |")
    for name, count in false_alerts():
        print(f"{name}: {count} alerts in 200 segment lengths")


if __name__ == "__main__":
    main()
