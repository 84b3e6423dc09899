"""Reproduces "A Hierarchical Bayesian Model for Topic Segmentation" (Körding and others).

    uv run --group research python benchmarks/paper.py DATA --figure docs/roc.svg

DATA holds `icsi`, `icsi-galley` and `ninapro`. Without it, only the simulation is run. Times include reading
the records into a corpus, and not compiling.
"""

import argparse
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor, ProcessPoolExecutor
from pathlib import Path
from statistics import fmean
from time import perf_counter
from typing import Any

import numpy as np

from bars import recovered_bars
from paper_meetings import Fitter, meetings
from streamseg import Settings, fit
from streamseg.evaluation.bars import BARS, simulate_bars
from streamseg.offline.outcome import Fit
from streamseg.records import Record
from streamseg_connectors.readers.labelled import read_labelled
from tables import print_table

SEEDS = range(10)


def fitter(executor: Executor) -> Fitter:
    def timed_fit(
        recordings: Mapping[str, Iterable[Record]], method: str, chains: int = 2, **settings: Any
    ) -> tuple[Fit, float]:
        start = perf_counter()
        return fit(
            recordings, Settings(**settings), method=method, chains=chains, executor=executor
        ), perf_counter() - start

    return timed_fit


def bars(timed_fit: Fitter) -> None:
    def trial(method: str, seed: int) -> tuple[float, ...]:
        utterances, truth = simulate_bars(10_000, seed)
        result, seconds = timed_fit({"bars": utterances}, method, segment_length="100w", seed=seed)
        probabilities = result.recordings["bars"].probabilities
        found = recovered_bars(result.model.topics(25))
        at_truth, elsewhere = probabilities[truth].sum(), np.delete(probabilities, truth).sum()
        return found, at_truth, elsewhere, seconds

    def row(method: str) -> list[str]:
        trial(method, 0)
        found, at_truth, elsewhere, seconds = zip(*(trial(method, seed) for seed in SEEDS), strict=True)
        whole = f"{found.count(len(BARS))} of {len(SEEDS)}"
        return [
            f"`{method}`",
            whole,
            *(f"{fmean(each):.1f}" for each in (found, at_truth, elsewhere)),
            f"{max(seconds):.1f}",
        ]

    heads = [
        "Seeds with all ten bars",
        "Bars",
        "Switches at the 99 true places",
        "Switches elsewhere",
        "Longest fit, s",
    ]
    print_table(["Method", *heads], map(row, ("paper", "full", "hmm")))


def glove(folder: Path, timed_fit: Fitter) -> None:
    takes = {take.name: take.frames for take in read_labelled(folder)[0]}

    def row(method: str, length: str) -> list[str]:
        result, seconds = timed_fit(takes, method, segment_length=length)
        analysis = result.model.controllers()
        controllers, shares = analysis.controllers, result.model.shares
        still = [f"{each.share:.0%}" for each in controllers if each.is_stillness]
        stays, focus = (sorted(getattr(each, name) for each in controllers) for name in ("stays", "focus"))
        return [
            f"`{method}`, L = {length}",
            f"{analysis.explained_variance:.0%}",
            f"{len(result.model.counts):,}",
            f"{min(shares):.0%}–{max(shares):.0%}",
            still[0] if still else "none",
            f"{stays[0]:.0%}–{stays[-1]:.0%}",
            f"{focus[0]:.0%}–{focus[-1]:.0%}",
            f"{analysis.changes_within_segments:.0%}",
            f"{seconds:.0f}",
        ]

    heads = [
        "Variance explained",
        "Bigrams",
        "Shares",
        "Stillness",
        "Stays",
        "Focus",
        "Changes within segments",
    ]
    # There are 50 codes to an L, so at 2 s every frame has one, as in the paper.
    choices = [("paper", "2s"), ("paper", "80s"), ("full", "2s"), ("full", "80s")]
    print_table(["Method", *heads, "Seconds"], (row(*choice) for choice in choices))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Reproduce the switching-topic paper.")
    parser.add_argument("data", nargs="?", type=Path, help="the folder of the labelled sets")
    parser.add_argument("--figure", type=Path, help="draw the ROC curves to this file")
    options = parser.parse_args()
    with ProcessPoolExecutor(2) as pool:
        bars(fitter(pool))
        if options.data:
            meetings(options.data, fitter(pool), options.figure)
            glove(options.data / "ninapro", fitter(pool))
