"""Reproduces "Global Models of Document Structure Using Latent Permutations" (Chen and others 2009).

    uv run --group research python benchmarks/mallows.py DATA/cities DATA/elements

As in the paper, each of five chains is scored alone and the scores are averaged. A chain is what
`streamseg fit --chains 1 --seed N` gives. Times include reading the records into a corpus, and not compiling.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, stdev
from time import perf_counter
from typing import NamedTuple

import numpy as np

from alignment import alignment
from streamseg import Settings, fit
from streamseg.arrays import Ints
from streamseg.evaluation.report import Labelled
from streamseg.evaluation.scores import score
from streamseg.offline.archive import Archive
from streamseg.offline.chain import Chain
from streamseg.offline.corpus import Corpus
from streamseg.offline.hmm import HmmSampler
from streamseg.offline.methods import SAMPLED
from streamseg.offline.outcome import Fit
from streamseg_connectors.cli.options import folder_options, settings_from
from streamseg_connectors.readers.labelled import read_labelled
from tables import print_table

HEADS = ("Method", "Topics", "Recall", "Precision", "F", "Pk", "WindowDiff", "Segments", "Seconds")


class Figures(NamedTuple):
    recall: float
    precision: float
    f: float
    pk: float
    window_diff: float
    segments: float
    seconds: float


# Gives each recording's topics, one a record. A boundary is a change of topic.
Labeller = Callable[[Sequence[Labelled], Settings], list[Ints]]


def one_chain(method: str, recordings: Sequence[Labelled], settings: Settings) -> Fit:
    return fit({each.name: each.utterances for each in recordings}, settings, method=method, chains=1)


def ordered(method: str, recordings: Sequence[Labelled], settings: Settings) -> list[Ints]:
    cuts = (each.cut() for each in one_chain(method, recordings, settings).recordings.values())
    return [np.array([each.topic for each in cut for _ in range(each.start, each.end)]) for cut in cuts]


def markov_chain(recordings: Sequence[Labelled], settings: Settings) -> list[Ints]:
    """The last state of the method `hmm`, which the segments of its fit would merge."""
    archive = archived(recordings, settings)
    corpus, (_, iterations) = archive.close(by_posture=False).corpus, SAMPLED["hmm"]
    sampler = HmmSampler(corpus, settings.topics, np.random.default_rng(settings.seed))
    Chain(sampler, iterations).advanced(iterations)
    return by_record(archive, corpus, sampler.path.astype(np.int64))


def clustering(recordings: Sequence[Labelled], settings: Settings) -> list[Ints]:
    """Repeated bisection of unit-length tf-idf vectors, like the paper's CLUTO, on the models' own tokens."""
    from scipy.sparse import csr_matrix
    from sklearn.cluster import BisectingKMeans
    from sklearn.feature_extraction.text import TfidfTransformer

    archive = archived(recordings, settings)
    corpus = archive.close(by_posture=False).corpus
    counts = csr_matrix((np.ones(len(corpus.symbols)), corpus.symbols, corpus.offsets), copy=True)
    counts.sum_duplicates()
    clusters = BisectingKMeans(
        settings.topics, random_state=settings.seed, bisecting_strategy="largest_cluster"
    )
    return by_record(archive, corpus, clusters.fit_predict(TfidfTransformer().fit_transform(counts)))


def bayesseg(recordings: Sequence[Labelled], settings: Settings) -> list[Ints]:
    """It is given the true count, as in the paper. Its segments are only numbered, and do not align."""
    found = one_chain("bayesseg", recordings, settings).recordings
    return [
        np.searchsorted(
            found[each.name].boundaries(segments=len(each.boundaries) + 1),
            np.arange(len(each.utterances)),
            "right",
        )
        for each in recordings
    ]


def archived(recordings: Sequence[Labelled], settings: Settings) -> Archive:
    archive = Archive(settings)
    for each in recordings:
        archive.add(each.name, each.utterances)
    return archive


def by_record(archive: Archive, corpus: Corpus, by_unit: Ints) -> list[Ints]:
    """A record with no words is no unit, and goes with the one before it."""
    return [
        by_unit[corpus.span(at)][kept.stream.indices()[1:].searchsorted(np.arange(kept.seen), "right")]
        for at, kept in enumerate(archive.recordings.values())
    ]


LABELLERS: dict[str, Labeller] = {
    **{name: partial(ordered, name) for name in ("mallows", "mallows-constrained", "mallows-uniform")},
    "hmm": markov_chain,
    "clustering": clustering,
    "bayesseg": bayesseg,
}


def measure(labeller: Labeller, recordings: Sequence[Labelled], settings: Settings) -> Figures:
    start = perf_counter()
    topics = labeller(recordings, settings)
    seconds = perf_counter() - start
    found = [(np.flatnonzero(np.diff(each)) + 1).tolist() for each in topics]
    scores = score([each.reference(settings) for each in recordings], found)
    headings = [
        label
        for each in recordings
        for label, size in zip(each.labels, np.diff([0, *each.boundaries, len(each.utterances)]), strict=True)
        for _ in range(size)
    ]
    aligned = alignment(headings, np.concatenate(topics).tolist())
    return Figures(*aligned, scores.pk, scores.window_diff, fmean(map(len, found)) + 1, seconds)


def cells(chains: Sequence[Figures]) -> list[str]:
    """Means, with the standard errors of the two figures that matter most."""

    def cell(name: str, digits: int) -> str:
        values = [getattr(each, name) for each in chains]
        error = f" ± {stdev(values) / len(values) ** 0.5:.{digits}f}" if len(values) > 1 else ""
        return f"{fmean(values):.{digits}f}{error if name in ('f', 'pk') else ''}"

    return list(map(cell, Figures._fields, (3, 3, 3, 1, 1, 1, 0)))


def rows(folder: Path, methods: Sequence[str], sizes: Sequence[int], chains: int) -> Iterator[list[str]]:
    recordings, settings = read_labelled(folder)[0], settings_from(folder_options(folder))
    for method in methods:
        labeller = LABELLERS[method]
        labeller(recordings[:2], replace(settings, topics=2))  # Compiles.
        if method == "bayesseg":
            yield [f"`{method}`", *[""] * 4, *cells([measure(labeller, recordings, settings)])[3:]]
            continue
        for topics in sizes:
            seeded = (replace(settings, topics=topics, seed=seed) for seed in range(chains))
            yield [
                f"`{method}`",
                str(topics),
                *cells([measure(labeller, recordings, each) for each in seeded]),
            ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Reproduce the paper on the usual order of topics.")
    parser.add_argument("folders", nargs="+", type=Path, help="text whose references have labels")
    parser.add_argument("--methods", nargs="+", choices=LABELLERS, default=list(LABELLERS))
    parser.add_argument("--topics", nargs="+", type=int, default=[10, 20])
    parser.add_argument("--chains", type=int, default=5)
    options = parser.parse_args()
    for each in options.folders:
        print(f"\n{each.name}")
        print_table(HEADS, rows(each, options.methods, options.topics, options.chains))
