"""Whole recordings of motion, as a corpus: one codebook for all, and a symbol for each pair of codes."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Floats, Ints
from streamseg.inference.hazard import offline_odds
from streamseg.model import Model
from streamseg.motion import activity
from streamseg.motion.blocks import BLOCK, TICKS
from streamseg.motion.body import Features
from streamseg.motion.channels import Channels
from streamseg.motion.codebook import BIGRAMS_AFTER_PRUNING, CODES_PER_BLOCK
from streamseg.motion.measures import LEVEL, MEAN, SPEED, SPEED_LAG
from streamseg.motion.parameters import MotionTuning
from streamseg.motion.repertoire import Repertoire
from streamseg.motion.stream import MotionStream, make_topics
from streamseg.offline.corpus import Corpus, joined, most_used
from streamseg.offline.full import Context, FullSampler
from streamseg.offline.postures import explained_variance, means, quantise
from streamseg.settings import Settings

_STRIDE = TICKS // CODES_PER_BLOCK


class Take(MotionStream):
    """A stream that keeps all its blocks, with the postures that are to be coded.

    Only one that `keeps_frames` can place a boundary between blocks.
    """

    def __init__(
        self,
        settings: Settings,
        tuning: MotionTuning,
        channels: Channels,
        features: Features | None = None,
        keeps_frames: bool = False,
    ) -> None:
        super().__init__(settings, tuning, channels, features=features)
        self._keeps_frames = keeps_frames
        # Sample x (level, speed) x feature, and block x (level, speed) x feature.
        self.samples: list[NDArray[np.float32]] = []
        self.gains: list[NDArray[np.float32]] = []

    def indices(self) -> Ints:
        return self.blocks.origins.values["record"]

    def positions(self) -> Floats:
        return self.blocks.origins.values["position"]

    def times(self) -> Floats:
        return self.blocks.origins.values["time"]

    def can_start_at(self, index: int) -> bool:
        return self.end > 0

    def mixture(self, begin: int, end: int) -> tuple[float, ...]:
        return ()

    def catch_up(self, final: bool) -> None:
        self.settle(final)
        if not self._keeps_frames:
            self.history.forget(math.inf)
        ticks, positions = self.blocks.flush()
        if len(positions):
            history, end, gains = self.measure(ticks)
            places = np.arange(end - len(ticks) + _STRIDE - 1, end, _STRIDE)
            levels = history[:, places].T
            self.samples.append(np.stack([levels, levels - history[:, places - SPEED_LAG].T], axis=1))
            self.gains.append(gains)

    def settle_scales(self) -> None:
        """Put the whole recording's moments in place of the running ones."""
        measures = self.measures
        totals = activity.totals(measures, 0, self.end)
        mean, variance = np.nan_to_num(
            activity.describe(totals, measures.scales, self.body.owners, len(self.body.parts))[0]
        )
        variance[SPEED:] += self.tuning.floors.steadiness * (totals[0, SPEED:] > 0)
        measures.scales[:] = np.stack([totals[0], mean, variance], axis=-1)
        measures.energies[SPEED:, :, MEAN] = np.nan_to_num(np.exp(measures.values.values[:, SPEED:])).mean(
            axis=0
        )


class MotionCorpus:
    """With `by_posture`, as in the paper, codes know nothing of speed."""

    def __init__(
        self, takes: Sequence[Take], settings: Settings, tuning: MotionTuning, by_posture: bool
    ) -> None:
        self._takes, self._settings, self._tuning, self.rule = takes, settings, tuning, tuning.offline_rule
        for take in takes:
            take.settle_scales()
        zeros, scales, energies = _common_scales(takes)
        samples = np.concatenate([_samples(take, zeros) for take in takes])
        gains = np.median(np.concatenate([part for take in takes for part in take.gains]), axis=0)
        points = (samples * gains)[:, : 1 if by_posture else 2].reshape(len(samples), -1)
        codes = quantise(points, settings.codes, np.random.default_rng(settings.seed))

        blocks = np.array([take.end for take in takes])
        earlier, openings = np.roll(codes, 1), (blocks.cumsum() - blocks) * CODES_PER_BLOCK
        earlier[openings] = codes[openings]
        pairs, symbols = np.unique(earlier * settings.codes + codes, return_inverse=True)
        sizes = [np.full(count, CODES_PER_BLOCK) for count in blocks]
        positions = [take.positions() for take in takes]
        self.corpus: Corpus = joined(symbols, len(pairs), sizes, positions)

        centres = means(samples.reshape(len(samples), -1), codes).T.reshape(*samples.shape[1:], -1)
        self._repertoire = Repertoire(
            takes[0].channels.used,
            zeros,
            np.ascontiguousarray(centres, np.float32),
            np.stack(np.divmod(pairs, settings.codes), axis=1),
            scales,
            energies,
            explained_variance(points[:, : len(zeros)], codes),
            features=takes[0].body.chosen,
        )

    def full_sampler(self, random: np.random.Generator) -> FullSampler:
        tuning, topics = self._tuning, make_topics(self._settings, self._tuning)
        topics.add_symbols(np.full(self.corpus.vocabulary_size, tuning.bigram_prior))
        contexts = [self._context(take) for take in self._takes]
        return FullSampler(self.corpus, contexts, topics, tuning.code_weight, 0.0, self.rule, random)

    def model(self, settings: Settings, counts: Floats, changes_within_segments: float | None) -> Model:
        kept, known = most_used(counts, BIGRAMS_AFTER_PRUNING), self._repertoire
        known = known._replace(bigrams=known.bigrams[kept], changes_within_segments=changes_within_segments)
        return Model(self._takes[0].with_length(settings), counts[kept], known)

    def _context(self, take: Take) -> Context:
        tuning = self._tuning
        odds = offline_odds(np.full(take.end, BLOCK), np.zeros(take.end), tuning.switches_per_length)
        return Context(odds, tuning.ramp, take.evidence(), take.statistics)


def _common_scales(takes: Sequence[Take]) -> tuple[Floats, Floats, Floats]:
    """The corpus's mean levels, to count from; and the scales and energies of a usual recording in it."""
    scales = np.array([take.measures.scales for take in takes])
    energies = np.array([take.measures.energies for take in takes])
    scales[:, LEVEL, :, MEAN] += np.nan_to_num([take.measures.zeros for take in takes])
    blocks = scales[..., :1]
    usual, usual_energies = (
        (each * blocks).sum(axis=0) / blocks.sum(axis=0).clip(1) for each in (scales, energies)
    )
    zeros = np.where(blocks[:, LEVEL, :, 0].any(axis=0), usual[LEVEL, :, MEAN], np.nan)
    usual[LEVEL, :, MEAN] = 0.0
    usual[..., :1] = usual_energies[..., :1] = blocks.sum(axis=0)
    return zeros, usual, usual_energies


def _samples(take: Take, zeros: Floats) -> NDArray[np.float32]:
    samples = np.concatenate(take.samples)
    samples[:, LEVEL] += np.nan_to_num(take.measures.zeros - zeros)
    return samples
