"""Throughput on 22 channels, the time of single calls, and eight hours at 120 Hz, on one core. Linux.

uv run python benchmarks/motion_speed.py
"""

import resource
from collections.abc import Callable
from itertools import count
from statistics import median
from time import perf_counter, process_time

import numpy as np

from streamseg import Segmenter, Settings
from streamseg.arrays import Floats
from streamseg.evaluation import glove

ROUNDS, FRAMES = 5, 100_000
HOURS, RATE = 8, 120
SEEDS = count()


def movement(frames: int) -> Floats:
    """The simulated glove and three more sensors, in new takes, slowed to a gesture every 1,300 frames."""
    takes: list[Floats] = []
    while sum(map(len, takes)) < frames:
        random = np.random.default_rng(seed := next(SEEDS))
        take = glove.simulate(random.permutation(list(glove.GESTURES)).tolist(), seed).values
        take = np.hstack([take, take[:, :3] / 2]).repeat(3, axis=0)
        takes.append(take + random.normal(0, 0.4, take.shape))
    return np.concatenate(takes)[:frames]


def throughput(work: Callable[[], object]) -> str:
    rates = []
    for _ in range(ROUNDS):
        start = perf_counter()
        work()
        rates.append(FRAMES / (perf_counter() - start))
    return f"{median(rates):,.0f} frames/s ({min(rates):,.0f} to {max(rates):,.0f})"


def speed(values: Floats, rate: float) -> None:
    settings = Settings(rate=rate)
    records = [{"values": row, "time": index / rate} for index, row in enumerate(values.tolist())]
    print(f"At {rate:g} Hz, so {rate * settings.motion_seconds:,.0f} frames to a segment length:")
    print("  an array:", throughput(lambda: Segmenter(settings).update_many(values)))
    print("  a list of records:", throughput(lambda: Segmenter(settings).update_many(records)))
    segmenter, times = Segmenter(settings), np.zeros(len(records))
    for index, record in enumerate(records):
        start = perf_counter()
        segmenter.update(record)
        times[index] = perf_counter() - start
    shares = ", ".join(
        f"{share}% under {1000 * np.percentile(times, share):.3f} ms" for share in (99, 99.9, 100)
    )
    print(f"  one at a time: {1 / times.mean():,.0f} frames/s; {shares}")


def endurance() -> None:
    segmenter = Segmenter(Settings(rate=RATE))
    print("| Hour | µs a frame | Peak process, MB | Saved, MB |\n" + "|---" * 4 + "|")
    for hour in range(1, HOURS + 1):
        taken = 0.0
        for _ in range(12):
            values, start = movement(300 * RATE), process_time()
            segmenter.update_many(values)
            taken += process_time() - start
        saved, peak = len(segmenter.to_bytes()), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(
            f"| {hour} | {taken / 3600 / RATE * 1e6:.1f} | {peak / 1e3:.0f} | {saved / 1e6:.2f} |", flush=True
        )


if __name__ == "__main__":
    Segmenter().update_many(movement(10_000))  # Loads the compiled code.
    endurance()
    frames = movement(FRAMES)
    for hertz in (RATE, glove.RATE):
        speed(frames, hertz)
