"""Throughput beside NLTK's TextTiling, the time of single calls, and start-up, all on one core.

uv run --group research python benchmarks/speed.py DATA/icsi-galley
"""

import argparse
import subprocess
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np
import wordfreq
from nltk.tokenize import TextTilingTokenizer

from streamseg import Segmenter
from streamseg_connectors.readers.labelled import read_labelled

ROUNDS = 7
Meeting = list[dict[str, Any]]


def seconds(work: Callable[[], object]) -> float:
    start = perf_counter()
    work()
    return perf_counter() - start


def in_batches(meetings: list[Meeting]) -> None:
    for meeting in meetings:
        segmenter = Segmenter()
        segmenter.update_many(meeting)
        segmenter.finish()


def call_times(meetings: list[Meeting]) -> list[float]:
    times = []
    for meeting in meetings:
        segmenter = Segmenter()
        for record in meeting:
            start = perf_counter()
            segmenter.update(record)
            times.append(perf_counter() - start)
    return times


def text_tiling(meetings: list[Meeting]) -> None:
    # Its default of 20 words to a block is four times slower than this.
    tokenizer = TextTilingTokenizer(w=100, k=10, stopwords=wordfreq.top_n_list("en", 150))
    for meeting in meetings:
        tokenizer.tokenize("\n\n".join(record["text"] for record in meeting))


def command(*arguments: str) -> None:
    program = Path(sys.executable).with_name("streamseg")
    subprocess.run([program, *arguments], input=b"Hello.", capture_output=True, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Time streamseg on a labelled folder.")
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    meetings = [list(map(asdict, each.utterances)) for each in read_labelled(folder)[0]]
    count = sum(map(len, meetings))

    in_batches(meetings)
    rates = sorted(count / seconds(partial(in_batches, meetings)) for _ in range(ROUNDS))
    peer = count / seconds(partial(text_tiling, meetings))
    print(f"In batches: {median(rates):,.0f} utterances/s ({rates[0]:,.0f} to {rates[-1]:,.0f})")
    print(f"TextTiling: {peer:,.0f} utterances/s; streamseg is {median(rates) / peer:.0f} times as fast")

    times = np.concatenate([call_times(meetings) for _ in range(ROUNDS)]) * 1000
    print(f"One at a time: {1000 / times.mean():,.0f} utterances/s over {len(times):,} calls")
    print(
        *(f"  {share}% under {np.percentile(times, share):.3f} ms" for share in (50, 99, 99.99, 100)),
        sep="\n",
    )

    for arguments in (["run", "-"], ["--help"], ["run", str(folder)]):
        taken = median(seconds(partial(command, *arguments)) for _ in range(ROUNDS))
        print(f"streamseg {' '.join(arguments)}: {taken:.2f} s")


if __name__ == "__main__":
    main()
