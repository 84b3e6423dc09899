"""Rejuvenation against one-pass updates on the paper's bars, live and from a cold start.

uv run python benchmarks/bars.py
"""

from collections.abc import Mapping, Sequence
from statistics import fmean

from streamseg import Boundary, Segmenter, Settings
from streamseg.evaluation.bars import BARS, simulate_bars

WORDS = 100_000
SEEDS = range(10)


def recovered_bars(topics: Sequence[Mapping[str, float]]) -> int:
    """How many bars have a topic that puts at least 10% on each of their cells and 80% on all five."""

    def shows(topic: Mapping[str, float], bar: Sequence[str]) -> bool:
        shares = [topic.get(cell, 0.0) for cell in bar]
        return min(shares) >= 0.1 and sum(shares) >= 0.8

    return sum(any(shows(topic, bar) for topic in topics) for bar in BARS)


def trial(seed: int, sweeps: int) -> tuple[int, float, float]:
    """The bars recovered, and the F1 of alerts and of confirmed boundaries, by exact matches."""
    utterances, boundaries = simulate_bars(WORDS, seed)
    segmenter = Segmenter(Settings(plain=True, segment_length="100w", sweeps=sweeps, seed=seed))
    events = segmenter.update_many(utterances)
    bars = recovered_bars(segmenter.topics(25))
    events += segmenter.finish()

    def f1(kind: str) -> float:
        found = [event.index for event in events if isinstance(event, Boundary) and event.type == kind]
        return 2 * len({*found} & {*boundaries}) / (len(found) + len(boundaries))

    return bars, f1("alert"), f1("confirm")


if __name__ == "__main__":
    print("| | Seeds with all ten bars | Alerts F1 | Confirmed F1 |\n|---|---|---|---|")
    for name, sweeps in (("Rejuvenation", 2), ("One pass", 0)):
        bars, alerts, confirmed = zip(*(trial(seed, sweeps) for seed in SEEDS), strict=True)
        whole = f"{bars.count(len(BARS))} of {len(SEEDS)}"
        print(f"| {name} | {whole} | {fmean(alerts):.3f} | {fmean(confirmed):.3f} |")
