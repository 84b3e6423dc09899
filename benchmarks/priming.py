"""Live alerts from a model of other recordings, beside a cold start; and a fit of the scored ones themselves.

    uv run python benchmarks/priming.py DATA/icsi-galley DATA/icsi DATA/ami

The first folder is scored, and a model is fitted on each of the others. Each has its `options.txt`.
"""

import argparse
from collections.abc import Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from statistics import fmean

from streamseg import Model, Segmenter, fit
from streamseg.evaluation.report import Labelled, report, segment
from streamseg.evaluation.scores import Scores, score
from streamseg.offline.outcome import Fit
from streamseg_connectors.cli.options import folder_options, settings_from
from streamseg_connectors.readers.labelled import read_labelled
from tables import print_table

SEEDS = range(3)


@cache
def recordings(folder: Path) -> list[Labelled]:
    return read_labelled(folder)[0]


def fitted(folder: Path, pool: Executor) -> Fit:
    corpus = {each.name: each.utterances or each.frames for each in recordings(folder)}
    return fit(corpus, settings_from(folder_options(folder)), executor=pool)


def live(folder: Path, model: Model | None, seed: int) -> tuple[Scores, float]:
    settings = settings_from(folder_options(folder)).changed({"seed": seed})
    events = [segment(Segmenter(settings, model=model), each) for each in recordings(folder)]
    result = report(recordings(folder), events, settings)
    return result.alerts, result.median_delay or 0.0


def cells(name: str, scores: Sequence[Scores], delay: str = "") -> list[str]:
    pks = [each.pk for each in scores]
    spread = f" ({min(pks):.1f}–{max(pks):.1f})" if len(pks) > 1 else ""
    means = (fmean(getattr(each, field) for each in scores) for field in ("covering", "f1"))
    ratio = fmean(each.count_ratio for each in scores)
    return [name, f"{fmean(pks):.1f}{spread}", *(f"{mean:.3f}" for mean in means), f"{ratio:.2f}", delay]


def rows(scored: Path, others: Sequence[Path], pool: Executor) -> list[list[str]]:
    models = {f"Live, from a model of `{folder.name}`": fitted(folder, pool).model for folder in others}
    found = []
    for name, model in ({"Live, from a cold start": None} | models).items():
        scores, delays = zip(*pool.map(partial(live, scored, model), SEEDS), strict=True)
        found.append(cells(name, scores, f"{fmean(delays):.3g}"))
    offline = fitted(scored, pool).recordings.values()
    references = [each.reference(settings_from(folder_options(scored))) for each in recordings(scored)]
    counted = [
        each.boundaries(segments=len(truth.boundaries) + 1)
        for each, truth in zip(offline, references, strict=True)
    ]
    found.append(cells("Offline", [score(references, [each.boundaries() for each in offline])]))
    return [*found, cells("Offline, count given", [score(references, counted)])]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Score live alerts with and without a model, and offline.")
    parser.add_argument("scored", type=Path)
    parser.add_argument("others", nargs="*", type=Path)
    options = parser.parse_args()
    with ProcessPoolExecutor() as executor:
        heads = [f"`{options.scored.name}`", "Pk (range)", "Covering", "F1", "Count ratio", "Delay"]
        print_table(heads, rows(options.scored, options.others, executor))
