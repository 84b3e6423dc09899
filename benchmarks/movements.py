"""How many frames a live stream names rightly, on takes that its model was not taught; and with no labels.

uv run python benchmarks/movements.py DATA
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from math import comb
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamseg import Boundary, Model, Segment, Segmenter, Settings, fit
from streamseg.evaluation.report import Labelled, report, segment
from streamseg.events import NEW_MOVEMENT, Event
from streamseg.tuning import DEFAULT_TUNING, Tuning
from streamseg_connectors.cli.options import folder_options, settings_from
from streamseg_connectors.readers.labelled import read_labelled
from tables import print_table

# How many takes of each set are taught, and how many such choices are tried.
TAUGHT, SPLITS = {"ninapro_uneven": 3, "mocap6": 4, "cmu86": 5, "tug": 4}, 8


class Naming(NamedTuple):
    """Shares of frames, but for `alerts`. A movement that was never taught is right if it is called new."""

    right: float
    taught: float
    untaught: float
    alerts: float
    covering: float


def spans_of(take: Labelled) -> list[tuple[int, int, str]]:
    edges = pairwise([0, *take.boundaries, len(take.frames)])
    return [(start, end, str(label)) for (start, end), label in zip(edges, take.labels, strict=True)]


def per_frame(spans: Sequence[tuple[int, int, str | None]]) -> NDArray[np.str_]:
    return np.repeat([str(label) for *_, label in spans], [end - start for start, end, _ in spans])


def named(events: Sequence[Event]) -> NDArray[np.str_]:
    return per_frame([(each.start, each.end, each.movement) for each in events if isinstance(each, Segment)])


def splits(takes: Sequence[Labelled], taught: int) -> Iterator[tuple[list[Labelled], list[Labelled]]]:
    choices = list(combinations(range(len(takes)), taught))
    for chosen in random.Random(0).sample(choices, min(SPLITS, len(choices))):
        yield [takes[each] for each in chosen], [each for at, each in enumerate(takes) if at not in chosen]


def taught_model(takes: Sequence[Labelled], settings: Settings) -> Model:
    labels = {take.name: spans_of(take) for take in takes}
    return fit({take.name: take.frames for take in takes}, settings, labels=labels).model


def naming(
    trials: Sequence[tuple[Model, Sequence[Labelled]]], settings: Settings, tuning: Tuning = DEFAULT_TUNING
) -> Naming:
    takes, runs, truths, alerts = [], [], [], []
    for model, others in trials:
        for take in others:
            truth = per_frame(spans_of(take))
            truths.append(truth := np.where(np.isin(truth, model.movements), truth, NEW_MOVEMENT))
            runs.append(events := segment(Segmenter(settings, model=model, _tuning=tuning), take))
            takes.append(take)
            alerts += [
                each.movement == truth[each.seen - 1]
                for each in events
                if isinstance(each, Boundary) and each.type == "alert"
            ]
    truth = np.concatenate(truths)
    is_right, is_new = np.concatenate([*map(named, runs)]) == truth, truth == NEW_MOVEMENT
    shares = (
        fmean(each) if len(each) else np.nan for each in (is_right, is_right[~is_new], is_right[is_new])
    )
    return Naming(*shares, fmean(alerts), report(takes, runs, settings).confirmed.covering)  # type: ignore[call-arg]


def adjusted_rand_index(one: NDArray[np.str_], other: NDArray[np.str_]) -> float:
    def pairs(*keys: NDArray[np.str_]) -> int:
        return sum(comb(count, 2) for count in np.unique(keys, axis=1, return_counts=True)[1].tolist())

    expected = pairs(one) * pairs(other) / comb(len(one), 2)
    return (pairs(one, other) - expected) / ((pairs(one) + pairs(other)) / 2 - expected)


def row(takes: Sequence[Labelled], taught: int, settings: Settings) -> list[str]:
    chosen = list(splits(takes, taught))
    *shares, covering = naming([(taught_model(own, settings), others) for own, others in chosen], settings)
    tested = [take for _, others in chosen for take in others]
    cold = {take.name: segment(Segmenter(settings), take) for take in takes}
    without = report(tested, [cold[take.name] for take in tested], settings).confirmed.covering
    model = fit({take.name: take.frames for take in takes}, settings).model
    found = np.concatenate([named(segment(Segmenter(settings, model=model), take)) for take in takes])
    agreement = adjusted_rand_index(
        truth := np.concatenate([per_frame(spans_of(each)) for each in takes]), found
    )
    return [
        *("" if np.isnan(share) else f"{share:.1%}" for share in shares),
        f"{covering:.3f} / {without:.3f}",
        f"{agreement:.2f}",
        f"{len(model.movements)} / {len(set(truth))}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the naming of movements.")
    parser.add_argument("data", type=Path)
    parser.add_argument("--no-length", action="store_true", help="without each set's options.txt")
    options, rows = parser.parse_args(), []
    for name, taught in TAUGHT.items():
        settings = Settings() if options.no_length else settings_from(folder_options(options.data / name))
        rows.append([f"`{name}` ({taught})", *row(read_labelled(options.data / name)[0], taught, settings)])
    heads = "Set (takes taught)", "Frames right", "… of taught movements", "… of others", "Alerts right"
    print_table([*heads, "Covering: with / without", "No labels: ARI", "Movements: found / true"], rows)


if __name__ == "__main__":
    main()
