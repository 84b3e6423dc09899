"""From finished chains to a model, each recording's segmentation, and how far the chains agree."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from statistics import fmean

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.inference.alerts import OfflineRule
from streamseg.inference.gibbs import NO_TOPIC, Labels
from streamseg.model import Model
from streamseg.offline.archive import Archive
from streamseg.offline.bayesseg import BayesSeg
from streamseg.offline.chain import Chain, split_r_hat
from streamseg.offline.corpus import Corpus, Sampler
from streamseg.offline.dirichlet import tally
from streamseg.offline.full import FullSampler
from streamseg.offline.layouts import layouts_of
from streamseg.offline.mallows import MallowsSampler
from streamseg.offline.merging import rank_by_merging
from streamseg.offline.methods import Material
from streamseg.offline.peaks import enough_peaks, nearby
from streamseg.offline.segmentation import Mixture, Runs, Segmentation
from streamseg.settings import Settings

# In L. The published models switch so often that only dense runs of switches make a boundary, and for a given
# count nearly all switches are candidates.
_PLAIN_PEAKS, _CANDIDATES = {"radius": 0.05, "gap": 0.5}, {"radius": 0.02, "gap": 0.1}


@dataclass(frozen=True)
class Convergence:
    """Each is None where there are too few draws or chains to tell.

    `r_hat` is the split R-hat of the chains' log probabilities, near 1 if they cover the same ground.
    `drift` is the worst of the same within single chains, near 1 once they have settled.
    `agreement` is how much of the chains' boundary probability coincides, from 0 to 1.
    """

    r_hat: float | None = None
    drift: float | None = None
    agreement: float | None = None


@dataclass(frozen=True)
class Fit:
    model: Model
    recordings: Mapping[str, Segmentation]
    convergence: Convergence


def sampled_fit(archive: Archive, material: Material, chains: Sequence[Chain]) -> Fit:
    """Boundaries pool all chains. Topics, and an ordered model's runs, are the likeliest chain's last."""
    corpus, topics = material.corpus, archive.settings.learned_topics
    samplers = [chain.sampler for chain in chains]
    full = [sampler for sampler in samplers if isinstance(sampler, FullSampler)]
    rule = material.rule if full else material.rule._replace(**_PLAIN_PEAKS)
    best = max(chains, key=lambda chain: fmean(chain.scores)).sampler
    labels = with_repeats(corpus, best.labels)
    probabilities = np.mean([chain.probabilities for chain in chains], axis=0)

    def for_count(recording: int, count: int) -> Ints:
        positions = corpus.positions[units := corpus.span(recording)]
        if full:
            chances = np.mean([sampler.given(recording, count) for sampler in full], axis=0)
            return enough_peaks(positions, chances, rule.radius, rule.gap, count)[:count]
        candidates = enough_peaks(positions, probabilities[units], count=count, **_CANDIDATES)
        offsets, draws = corpus.offsets[units.start : units.stop + 1], [each.labels for each in samplers]
        return rank_by_merging(offsets, candidates, draws, topics).units[:count]

    counts = tally(corpus.symbols, labels, corpus.vocabulary_size, topics)
    model = material.model(archive.settings, counts, _changes_within_segments(corpus, labels, best))
    runs = None
    if archive.settings.uses("topics"):
        order = best.order() if isinstance(best, MallowsSampler) else None
        # Without runs, topics change from token to token, and only a wider view shows which one leads.
        layouts = layouts_of(corpus, labels, reach=0 if order else 2)
        model = Model(model.settings, model.counts, model.symbols, order, layouts)
        runs = Runs(best.path, model.titles) if isinstance(best, MallowsSampler) else None
    recordings = _segmentations(archive, corpus, rule, probabilities, for_count, labels, runs)
    return Fit(model, recordings, _convergence(corpus, chains, rule.radius))


def exact_fit(archive: Archive, material: Material) -> Fit:
    """BayesSeg has no topics, so its model holds only the corpus's frequencies."""
    corpus = material.corpus
    exact, counts = BayesSeg(corpus), np.bincount(corpus.symbols)[:, None].astype(np.float64)

    def for_count(recording: int, count: int) -> Ints:
        return np.array(exact.best(recording, count + 1), np.int64)

    model = material.model(archive.settings.changed({"topics": 1}), counts, None)
    return Fit(
        model,
        _segmentations(archive, corpus, material.rule, exact.probabilities(), for_count, None),
        Convergence(),
    )


def _segmentations(
    archive: Archive,
    corpus: Corpus,
    rule: OfflineRule,
    probabilities: Floats,
    for_count: Callable[[int, int], Ints],
    labels: Labels | None,
    runs: Runs | None = None,
) -> dict[str, Segmentation]:
    return {
        name: Segmentation(
            name,
            kept,
            corpus.positions[units := corpus.span(recording)],
            probabilities[units],
            rule,
            partial(for_count, recording),
            mixture_of(corpus, labels, archive.settings, units.start),
            runs and runs._replace(path=runs.path[units]),
        )
        for recording, (name, kept) in enumerate(archive.recordings.items())
    }


def mixture_of(corpus: Corpus, labels: Labels | None, settings: Settings, first: int) -> Mixture:
    """For units that count from `first`."""

    def mixture(begin: int, end: int) -> tuple[float, ...]:
        if labels is None or not settings.uses("topics"):
            return ()
        tokens = labels[corpus.offsets[first + begin] : corpus.offsets[first + end]]
        counts = np.bincount(tokens, minlength=settings.topics) + (not len(tokens))
        return tuple((counts / counts.sum()).round(3).tolist())

    return mixture


def with_repeats(corpus: Corpus, labels: Labels) -> Labels:
    """A repeat takes the topic of the last token like it that has one. A symbol's first token always has."""
    order = np.argsort(corpus.symbols, kind="stable")
    sources = np.maximum.accumulate(np.arange(len(order)) * (labels[order] != NO_TOPIC))
    filled = np.empty_like(labels)
    filled[order] = labels[order[sources]]
    return filled


def _changes_within_segments(corpus: Corpus, labels: Labels, sampler: Sampler) -> float | None:
    changes = np.flatnonzero(np.diff(labels)) + 1
    changes = np.setdiff1d(changes, corpus.offsets[corpus.firsts])
    at_switches = np.isin(changes, corpus.offsets[:-1][sampler.switches])
    return 1 - float(at_switches.mean()) if len(changes) else None


def _convergence(corpus: Corpus, chains: Sequence[Chain], radius: float) -> Convergence:
    spans = [corpus.span(recording) for recording in range(len(corpus.firsts) - 1)]
    curves = [
        np.concatenate(
            [nearby(corpus.positions[units], chain.probabilities[units], radius) for units in spans]
        )
        for chain in chains
    ]
    overlaps = [
        2 * float(np.minimum(one, other).sum()) / total if (total := float((one + other).sum())) else 1.0
        for one, other in combinations(curves, 2)
    ]
    drifts = [drift for chain in chains if (drift := split_r_hat([chain.scores])) is not None]
    r_hat = split_r_hat([chain.scores for chain in chains])
    return Convergence(r_hat, max(drifts, default=None), fmean(overlaps) if overlaps else None)
