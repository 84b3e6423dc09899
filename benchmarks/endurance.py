"""Time and memory along a million utterances of ever-new words, and the size of an hour's meeting. Linux.

uv run python benchmarks/endurance.py DATA/icsi-galley
"""

import argparse
import gc
import random
import resource
import tracemalloc
from collections.abc import Iterator
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from time import process_time
from typing import Any

from streamseg import Segmenter
from streamseg_connectors.readers.labelled import read_labelled

LAP = 100_000
HOUR = 3_600


def endless_talk() -> Iterator[dict[str, Any]]:
    """Each utterance has two words never heard before. Subjects and speakers keep changing too."""
    draw = random.Random(0)
    for number in count():
        subject = [f"s{number // 200}w{draw.randrange(30)}" for _ in range(3)]
        yield {
            "text": " ".join(["so", f"a{number}", "is", "the", f"b{number}", *subject]),
            "speaker": f"speaker {number // 50 + draw.randrange(4)}",
            "start": 3.0 * number,
            "end": 3.0 * number + 2.5,
        }


def megabytes_held(data: bytes) -> float:
    """What a segmenter holds once it is restored: everything but the shared language tables."""
    tracemalloc.start()
    segmenter = Segmenter.from_bytes(data)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    del segmenter
    return held / 1e6


def million() -> None:
    segmenter, talk = Segmenter(), endless_talk()
    print(
        "| Utterances | µs each | Peak process, MB | State in memory, MB | Saved, MB |\n" + "|---" * 5 + "|"
    )
    for lap in range(1, 11):
        start = process_time()
        for record in islice(talk, LAP):
            segmenter.update(record)
        each = (process_time() - start) / LAP * 1e6
        data = segmenter.to_bytes()
        held, peak = megabytes_held(data), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        print(f"| {lap * LAP:,} | {each:.0f} | {peak:.0f} | {held:.1f} | {len(data) / 1e6:.1f} |", flush=True)


def hours(folder: Path) -> None:
    saved, held = [], []
    for meeting in read_labelled(folder)[0]:
        opening = meeting.utterances[0].start or 0
        hour = [said for said in meeting.utterances if (said.start or 0) < opening + HOUR]
        Segmenter().update_many(hour)  # Fills the shared tables, which are not the stream's.
        tracemalloc.start()
        segmenter = Segmenter()
        for said in hour:
            segmenter.update(replace(said, text=said.text + " "))  # A new string, so that it is counted.
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
        saved.append(len(segmenter.to_bytes()))
    print(
        f"An hour's meeting, at most: {max(held) / 1e6:.2f} MB in memory, {max(saved) / 1e6:.2f} MB saved\n"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure memory and time over long streams.")
    parser.add_argument("folder", type=Path, help="labelled meetings with times")
    hours(parser.parse_args().folder)
    million()
