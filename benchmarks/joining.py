"""What joining costs: labelled motion, with every second channel in a slower sensor of its own.

python benchmarks/joining.py DATA/tug DATA/cmu86 DATA/ninapro_uneven
"""

import sys
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from streamseg.arrays import Floats
from streamseg.evaluation.scores import Reference, covering, matches
from streamseg_connectors import segment
from trials import recordings, references, settings_of

# The second sensor's share of the first one's rate.
SHARES = (1.0, 0.6, 0.25)


def starts(paths: list[Path], folder: Path) -> list[float]:
    chosen: dict[str, Any] = vars(settings_of(folder))
    rows = segment(paths, join=len(paths) > 1, notify=lambda _: None, **chosen)
    return [row["start_time"] for row in rows[1:]]


def written(path: Path, times: Floats, values: Floats) -> Path:
    header = ",".join(["time (s)", *(f"ch{place}" for place in range(values.shape[1]))])
    np.savetxt(path, np.column_stack([times, values]), "%.6f", ",", header=header, comments="")
    return path


def measure(folder: Path, scratch: Path) -> None:
    found: dict[float | None, list[list[int]]] = {share: [] for share in (None, *SHARES)}
    for take in recordings(folder):
        times = np.array([each.time for each in take.frames])
        values = np.array([list(dict(each.values).values()) for each in take.frames])
        first, second = values[:, ::2], values[:, 1::2]
        for share, boundaries in found.items():
            if share is None:
                paths = [written(scratch / "table.csv", times, np.hstack([first, second]))]
            else:
                rows = np.unique(np.arange(0, len(times) - 0.5, 1 / share).round().astype(int))
                paths = [written(scratch / "a.csv", times, first)]
                paths.append(written(scratch / "b.csv", times[rows], second[rows]))
            boundaries.append(np.searchsorted(times, np.array(starts(paths, folder)) - 1e-5).tolist())
    truths = references(folder)
    tables = [
        Reference(each, truth.offsets, truth.unit) for each, truth in zip(found[None], truths, strict=True)
    ]
    for share, boundaries in found.items():
        score = mean(map(covering, truths, boundaries))
        kept, total = sum(map(matches, tables, boundaries)), sum(map(len, found[None]))
        name = "one table" if share is None else f"rate x {share:g}"
        print(
            f"{folder.name}, {name}: covering {score:.3f}; {kept} of the table's {total} boundaries",
            flush=True,
        )


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for argument in sys.argv[1:]:
            measure(Path(argument), Path(scratch))
