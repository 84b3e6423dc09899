"""The live page after eight hours, beside the same after ten minutes; and what it costs the engine.

uv run python benchmarks/page.py DATA/icsi
"""

import argparse
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import count, cycle, islice, product
from pathlib import Path
from typing import Any

import numpy as np
from playwright.sync_api import Browser

from browser import chromium
from streamseg import Settings
from streamseg.evaluation import glove
from streamseg.settings import WORDS_PER_SECOND
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.readers.labelled import read_labelled
from streamseg_connectors.web.dashboard import Dashboard
from streamseg_connectors.web.server import serve_page
from tables import print_table

Timed = Iterator[tuple[float, Mapping[str, Any]]]
WATCHED_SECONDS, TURN = 15, 2_000
FRAME_GAPS = """() => {
    window.gaps = [];
    let last = performance.now();
    const note = (now) => { gaps.push(now - last); last = now; requestAnimationFrame(note); };
    requestAnimationFrame(note);
}"""


def meeting(folder: Path) -> Timed:
    now = 0.0
    for utterance in cycle([each for recording in read_labelled(folder)[0] for each in recording.utterances]):
        yield now, {"text": utterance.text, "speaker": utterance.speaker, "start": now}
        now += len(utterance.text.split()) / WORDS_PER_SECOND


def hand() -> Timed:
    rows = (row for seed in count() for row in glove.simulate(seed=seed).values.tolist())
    return (
        (index / glove.RATE, {"values": row, "time": index / glove.RATE}) for index, row in enumerate(rows)
    )


def feeder(dashboard: Dashboard | None) -> Callable[[Iterable[Mapping[str, Any]]], None]:
    """Joined as `run --web` joins them."""
    intake = Intake(
        "stream",
        Settings(),
        lambda _: None,
        partial(dashboard.on_point, "stream") if dashboard else None,
        in_seconds=(lambda record: dashboard.on_record(record, intake.segmenter)) if dashboard else None,
    )
    intake.segmenter.listeners.least_traced = Dashboard.least_traced

    def feed(messages: Iterable[Mapping[str, Any]]) -> None:
        for message in messages:
            if (events := intake.take(message)) and dashboard:
                dashboard.on_events(events)

    return feed


def before(moment: float, stream: Timed) -> Iterator[Mapping[str, Any]]:
    for at, message in stream:
        yield message
        if at >= moment:
            return


def watched(browser: Browser, stream: Timed, hours: float, speed: float) -> list[str]:
    """The stream goes on at `speed` while the browser's frames are timed."""
    feed = feeder(dashboard := Dashboard())
    feed(before(3_600 * hours, stream))
    with serve_page(dashboard, ("127.0.0.1", 0)) as url:
        page, began = browser.new_page(viewport={"width": 1400, "height": 900}), time.monotonic()
        page.goto(url)
        page.locator(".chapter").first.wait_for(state="attached", timeout=120_000)
        loaded = time.monotonic() - began
        page.wait_for_timeout(1_000)
        page.evaluate(FRAME_GAPS)
        for step in range(10 * WATCHED_SECONDS):
            feed(before(3_600 * hours + speed * step / 10, stream))
            page.wait_for_timeout(100)
        gaps = np.array(page.evaluate("gaps"))
        page.close()
    return [
        f"{loaded:.1f}",
        f"{1_000 / gaps.mean():.0f}",
        f"{np.percentile(gaps, 99):.0f}",
        f"{gaps.max():.0f}",
    ]


def cost(stream: Timed, records: int, is_followed: bool = False) -> float:
    """How many times the time that the records take with no page; the median of five rounds.

    The two take short turns, since the machine's speed swings.
    """
    messages, seconds = [message for _, message in islice(stream, records)], np.zeros((5, 2))
    for round_ in seconds:
        feeders = feeder(None), feeder(dashboard := Dashboard())
        for at, side in product(range(0, records, TURN), (0, 1)):
            for view in dashboard.views if is_followed else ():
                dashboard.since(view, {"lines": records, "samples": records})
            began = time.process_time()
            feeders[side](messages[at : at + TURN])
            round_[side] += time.process_time() - began
    return float(np.median(seconds[:, 1] / seconds[:, 0]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time the live page in Chromium.")
    parser.add_argument("folder", type=Path, help="labelled meetings, which are played end to end")
    streams: dict[str, tuple[Callable[[], Timed], int]] = {
        "A meeting": (partial(meeting, parser.parse_args().folder), 10),
        "A glove": (hand, 1),
    }
    with chromium() as real:
        rows = (
            [f"{name}, {age}", *watched(real, make(), hours, speed)]
            for name, (make, speed) in streams.items()
            for age, hours in (("10 minutes", 1 / 6), ("8 hours", 8))
        )
        print_table(["", "Loads in, s", "Frames/s", "99% of frames within, ms", "Worst, ms"], rows)
    for name, (make, _) in streams.items():
        alone, followed = (cost(make(), 20_000, is_followed) for is_followed in (False, True))
        print(f"{name} takes {alone:.2f} times as long with a page, and {followed:.2f} while it is followed.")
