"""Token updates per second on one core, beside tomotopy's LDA on the same documents.

uv run --with tomotopy python benchmarks/token_speed.py DATA/icsi DATA/icsi-galley
"""

import argparse
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median
from time import process_time

import numpy as np
import tomotopy

from streamseg import Settings
from streamseg.offline.archive import Archive
from streamseg.offline.corpus import Corpus
from streamseg.offline.switching import SwitchingSampler, even_switches
from streamseg_connectors.readers.labelled import read_labelled

ALPHA, BETA = 0.1, 0.01
DOCUMENT_TOKENS = 500
# Both get faster as topics form, so both are timed at the same stages.
ROUNDS, SWEEPS = 20, 10


def read_corpus(folders: list[Path]) -> Corpus:
    archive = Archive(Settings())
    for folder in folders:
        for meeting in read_labelled(folder)[0]:
            archive.add(f"{folder}/{meeting.name}", meeting.utterances)
    return archive.close(by_posture=False).corpus


def seconds(work: Callable[[], object]) -> float:
    start = process_time()
    work()
    return process_time() - start


def compare(corpus: Corpus, topics: int) -> None:
    switches = even_switches(corpus, len(corpus.symbols) // DOCUMENT_TOKENS)
    ours = SwitchingSampler(corpus, topics, np.random.default_rng(0), fixed=switches)
    theirs = tomotopy.LDAModel(k=topics, alpha=ALPHA, eta=BETA, seed=0)
    theirs.optim_interval = 0
    for first, end in pairwise(np.unique(corpus.offsets[np.append(switches, True)])):
        theirs.add_doc(list(map(str, corpus.symbols[first:end])))

    def our_sweeps(sweeps: int = SWEEPS) -> None:
        for _ in range(sweeps):
            ours.sweep_labels(ALPHA, BETA)

    # Neither compiling nor setting up is timed.
    our_sweeps(1)
    theirs.train(1, workers=1)
    times = [(seconds(our_sweeps), seconds(lambda: theirs.train(SWEEPS, workers=1))) for _ in range(ROUNDS)]
    our_rate, their_rate = (SWEEPS * len(corpus.symbols) / median(each) for each in zip(*times, strict=True))
    print(
        f"{topics} topics: streamseg {our_rate / 1e6:.1f} million tokens/s, "
        f"tomotopy {their_rate / 1e6:.1f} million, ratio {our_rate / their_rate:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="labelled meetings")
    corpus = read_corpus(parser.parse_args().folders)
    print(
        f"{len(corpus.symbols):,} tokens of {corpus.vocabulary_size:,} symbols; tomotopy uses {tomotopy.isa}"
    )
    for topics in (10, 50):
        compare(corpus, topics)


if __name__ == "__main__":
    main()
