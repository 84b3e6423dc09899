"""ClaSS, ADWIN, PageHinkley and ruptures, on one core each.

The peers are favoured: each has the best of its settings
on the very recordings that are scored, and channels scaled by the whole recording. Those that read one
channel get the first principal component. ruptures is offline, and is told the true number of boundaries.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from time import process_time
from typing import Any, NamedTuple

import numpy as np
import ruptures
from claspy.streaming.segmentation import StreamingClaSPSegmentation
from river import drift

from streamseg import Settings
from streamseg.arrays import Floats
from streamseg.evaluation.scores import Reference
from tallies import covering, tally_of
from trials import recordings, settings_of

# ruptures' time and memory grow with the square of this.
MOST_OFFLINE_FRAMES = 4_000
NAMES = "ClaSS", "ADWIN", "PageHinkley", "ruptures, offline"


class Take(NamedTuple):
    """`length` is L in frames."""

    reference: Reference
    values: Floats
    scaled: Floats
    component: Floats
    length: float


# From a recording to the index and the `seen` of each alert.
Method = Callable[[Take], list[tuple[int, int]]]


def class_(windows_per_length: int, threshold: float, take: Take) -> list[tuple[int, int]]:
    window = max(round(take.length / windows_per_length), 4)
    memory = max(round(6 * take.length), 20 * window)
    model = StreamingClaSPSegmentation(memory, 3 * window, window, threshold=threshold, log_cps=True)
    alerts: list[tuple[int, int]] = []
    for seen, value in enumerate(take.component, 1):
        model.update(value)
        alerts += [(int(index), seen) for index in model.change_points[len(alerts) :]]
    return alerts


def river_(make: Callable[[Take], Any], of_speed: bool, take: Take) -> list[tuple[int, int]]:
    """A detector gives no place, so its alert lies where it fires. It is muted for L/2 afterwards."""
    signal = abs(np.diff(take.component, prepend=take.component[0])) if of_speed else take.component
    detector, alerts = make(take), [(0, 0)]
    for index, value in enumerate((signal / signal.std()).tolist()):
        detector.update(value)
        if detector.drift_detected and index - alerts[-1][0] >= take.length / 2:
            alerts.append((index, index + 1))
    return alerts[1:]


def adwin(delta: float, take: Take) -> Any:
    return drift.ADWIN(delta, clock=max(min(round(take.length / 25), 32), 1))


def page_hinkley(threshold: float, take: Take) -> Any:
    return drift.PageHinkley(round(take.length / 4), delta=0.05, threshold=threshold * take.length)


def ruptures_(with_speed: bool, take: Take) -> list[tuple[int, int]]:
    stride = len(take.scaled) // MOST_OFFLINE_FRAMES + 1
    signal = take.scaled[::stride]
    signal = np.hstack([signal, scaled(abs(np.gradient(signal, axis=0)))]) if with_speed else signal
    search = ruptures.KernelCPD("rbf", min_size=max(round(take.length / 4 / stride), 2))
    ends = search.fit_predict(signal, n_bkps=len(take.reference.boundaries))
    return [(int(end) * stride, len(take.values)) for end in ends[:-1]]


def methods() -> Iterator[tuple[str, list[Method]]]:
    both = (False, True)
    class_settings = [*product((50, 25, 12), (1e-50, 1e-15)), *product((25, 12, 6), (1e-7,)), (6, 1e-15)]
    yield "ClaSS", [partial(class_, *each) for each in class_settings]
    yield (
        "ADWIN",
        [
            partial(river_, partial(adwin, delta), speed)
            for delta in (0.1, 2e-3, 1e-6, 1e-15)
            for speed in both
        ],
    )
    yield (
        "PageHinkley",
        [
            partial(river_, partial(page_hinkley, size), speed)
            for size in (0.03, 0.1, 0.2, 0.4)
            for speed in both
        ],
    )
    yield "ruptures, offline", [partial(ruptures_, speed) for speed in both]


def scaled(values: Floats) -> Floats:
    result: Floats = np.nan_to_num(
        (values - np.nanmean(values, axis=0)) / (np.nanstd(values, axis=0) + 1e-12)
    )
    return result


def read_takes(folder: Path, settings: Settings) -> Iterator[Take]:
    for recording in recordings(folder):
        rows = (frame.values for frame in recording.frames)
        values = np.array([list(row.values()) if isinstance(row, dict) else row for row in rows], np.float64)
        reference, standard = recording.reference(settings), scaled(values)
        component = standard @ np.linalg.svd(standard, full_matrices=False).Vh[0]
        length = settings.motion_seconds * len(values) / reference.offsets[-1]
        yield Take(reference, values, standard, component, length)


def trial(method: Method, takes: list[Take]) -> tuple[Floats, float]:
    """The tally, and frames a second."""
    method(takes[-1]._replace(component=takes[-1].component[:1500]))  # Compiles.
    start = process_time()
    alerts = list(map(method, takes))
    rate = sum(len(take.values) for take in takes) / (process_time() - start)
    found = [sorted({index for index, _ in each if index > 0}) for each in alerts]
    return tally_of([take.reference for take in takes], found), rate


def best_of(folder: Path, name: str) -> tuple[Floats, float]:
    """A method's `trial` with the best of its settings."""
    takes = list(read_takes(folder, settings_of(folder)))
    return max((trial(method, takes) for method in dict(methods())[name]), key=lambda each: covering(each[0]))
