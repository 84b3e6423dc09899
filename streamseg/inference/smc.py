"""Runs the filter over a stream of units, and rejuvenates it on a schedule set by what was read.

The filter learns topics in one pass, so it is stuck with its early guesses. Rejuvenation draws a
segmentation of the window from the filter, lets Gibbs sweeps relabel the window in hindsight, and then
runs the filter again, under the better topics, over the units since the last rejuvenation.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Protocol

import numpy as np

from streamseg.arrays import Floats, Ints, Series, inserted
from streamseg.inference.hazard import SwitchPrior
from streamseg.inference.labelled import LabelledFilter, LabelSource, Ordering
from streamseg.inference.particles import ParticleFilter
from streamseg.inference.topics import TopicModel
from streamseg.settings import Settings

# Lengths in L.
SMOOTHING_LAG = 1.4
HALF_LIFE = 50.0
# These bound time and memory when L is very long or units are very short.
MAX_SMOOTHED_UNITS = 2_048
MAX_WINDOW_UNITS = 8_192
MAX_WINDOW_TOKENS = 12_000


class Source(Protocol):
    """Evidence of how well units fit the segment that each particle stands for."""

    @property
    def statistics(self) -> int:
        """How many numbers it keeps in each particle. They start at zero."""

    def score(self, starts: Ints, statistics: Floats, log_likelihoods: Floats) -> None:
        """Add to `log_likelihoods` (unit x particle), and update `statistics` (statistic x particle).

        The last particles are the batch's newborns, one for each unit. A particle sees no unit before
        its start. Terms that all particles share may be left out.
        """

    def refresh(self, starts: Ints, end: int, statistics: Floats) -> None:
        """Bring up to date, after Gibbs sweeps, the statistics of particles that have seen up to `end`."""

    def forget(self, before: int) -> None:
        """Drop the observations of units that have left the window."""


def rows_of(sources: Sequence[Source]) -> list[slice]:
    """Where each source keeps its statistics in the particles."""
    edges = accumulate((source.statistics for source in sources), initial=0)
    return [slice(*pair) for pair in pairwise(edges)]


class Tracker:
    """When units are filtered again, the topics lack the counts that lie within `blind` L of them."""

    SAVED = ("positions", "odds", "prior", "topics", "random", "rejuvenated_at", "faded_at")
    REBUILDABLE = ("filter", "checkpoint")

    def __init__(
        self,
        settings: Settings,
        sources: Sequence[Source],
        topics: TopicModel,
        prior: SwitchPrior,
        blind: float = 1.0,
    ) -> None:
        self._settings, self._blind = settings, blind
        self._sources = sources
        self._rows = rows_of(sources)
        self.topics, self.prior = topics, prior
        self.random = np.random.default_rng(settings.seed)
        self.positions = Series(np.float64)
        self.odds = Series(np.float64)
        self.filter = ParticleFilter(settings.particles, self._rows[-1].stop)
        self.checkpoint = self.filter.particles.copy()
        self.rejuvenated_at = self.faded_at = 0.0

    @property
    def end(self) -> int:
        """How many units have been filtered."""
        return self.positions.end

    @property
    def first_smoothed(self) -> int:
        return self.filter.parent_weights.first

    def advance(self, positions: Floats, sizes: Floats, scores: Floats, pace: float = 1.0) -> None:
        """Filter the next units, which the sources have observed: their places and sizes in L, and cues.

        `pace` multiplies the rate of switches at them.
        """
        self.positions.extend(positions)
        self.odds.extend(self.prior.odds(sizes, scores, pace))
        while self.filter.particles.end < self.end:
            begin, end = self._next_batch(self.end)
            self._filter_batch(begin, end)
            self.topics.label(self.filter.draw_start(self.random.random()), begin, end, self.random)
        now = float(positions[-1])
        if self._rejuvenation_is_due(now):
            self._slide_window(now)
            if self._settings.sweeps:
                self._rejuvenate()
            self.checkpoint = self.filter.particles.copy()
            self.rejuvenated_at = now
        self.filter.stop_smoothing(self._too_old(positions[0], self.end))

    def unit_at(self, position: float) -> int:
        """The first unit in the window that lies at `position` or later, or else `end`."""
        return self.positions.first + int(self.positions.values.searchsorted(position))

    def smoothed(self) -> tuple[Floats, Floats]:
        """The position of each unit from `first_smoothed` on, and the probability of a boundary there."""
        probabilities = self.filter.smoothed()
        if self.first_smoothed == self.positions.first:
            # The stream's start, or the window's, is no boundary.
            probabilities[:1] = 0.0
        return self.positions.between(self.first_smoothed, self.end), probabilities

    def beliefs(self, begin: int, end: int) -> Floats | None:
        """Each label's share of those units from `begin` to `end` that are in the window, if any are."""
        begin, end = max(begin, self.positions.first), min(end, self.end)
        if begin >= end or not isinstance(self.filter, LabelledFilter):
            return None
        sizes = np.diff(self.topics.offsets.between(begin, end + 1)) + 1.0
        return np.asarray(np.average(self.filter.beliefs.between(begin, end), axis=0, weights=sizes))

    def follow(self, labels: tuple[Ordering, LabelSource] | None) -> None:
        """Give the particles other labels, or none. What is in the window is filtered again."""
        sizes, first_smoothed = (self._settings.particles, self._rows[-1].stop), self.first_smoothed
        self.filter = LabelledFilter(*sizes, *labels) if labels else ParticleFilter(*sizes)
        self.checkpoint = self.filter.particles.copy()
        if self.end:
            self.rebuild(first_smoothed)

    def add_statistics(self, source: Source, rows: Ints) -> None:
        """A source has come to keep more: insert them before these of its rows."""
        places = self._rows[self._sources.index(source)].start + rows
        for particles in (self.filter.particles, self.checkpoint):
            particles.statistics = inserted(particles.statistics, places, 0.0, 0)
        self._rows = rows_of(self._sources)

    def rebuild(self, first_smoothed: int) -> None:
        """Make the particles anew from the window alone, as for state that another method saved."""
        self.filter.forget(self.positions.first)
        self.checkpoint.count, self.checkpoint.end = 0, self.positions.first
        for end in self._replay():
            self.filter.smoothed()
            self.filter.stop_smoothing(min(self._too_old(self.positions.at(end - 1), end), first_smoothed))
        self.filter.stop_smoothing(first_smoothed)
        self.checkpoint = self.filter.particles.copy()

    def _next_batch(self, limit: int) -> tuple[int, int]:
        begin = self.filter.particles.end
        return begin, min(begin + self._settings.particles // 2, max(limit, begin + 1))

    def _filter_batch(self, begin: int, end: int) -> None:
        particles = self.filter.particles
        uniforms = self.random.random(end - begin + 1)
        self.filter.branch(end - begin, uniforms[-1])

        starts, first = self.filter.starts, self.positions.first
        log_likelihoods = np.zeros((end - begin, len(starts)))
        for source, rows in zip(self._sources, self._rows, strict=True):
            source.score(starts, particles.statistics[rows], log_likelihoods)
        hazards = self.prior.hazards(
            self.odds.between(begin, end), self.positions.between(first, end), starts - first
        )
        self.filter.weigh(hazards, log_likelihoods, uniforms)

    def _rejuvenation_is_due(self, now: float) -> bool:
        since = self.checkpoint.end
        return (
            now - self.rejuvenated_at >= self._settings.period
            or self.end - since >= MAX_WINDOW_UNITS // 4
            or self.topics.symbols.end - self.topics.first_token(since) >= MAX_WINDOW_TOKENS // 4
        )

    def _slide_window(self, now: float) -> None:
        offsets = self.topics.offsets.values
        too_old = self.positions.values.searchsorted(now - self._settings.window)
        too_many = offsets.searchsorted(offsets[-1] - MAX_WINDOW_TOKENS)
        first = max(self.positions.first + int(max(too_old, too_many)), self.end - MAX_WINDOW_UNITS)
        # The units to be replayed stay, and one before them to stand for the past.
        first = min(first, self.checkpoint.end - 1)
        for part in (self.positions, self.odds, self.filter, self.topics):
            part.forget(first)
        for source in self._sources:
            source.forget(first)
        if now - self.faded_at >= HALF_LIFE:
            self.topics.fade()
            self.faded_at = now

    def _rejuvenate(self) -> None:
        switches = self.filter.draw_switches(self.random.random())
        for _ in range(self._settings.sweeps):
            self.topics.sweep(switches, self.odds.values, self.random)
        saved = self.checkpoint
        for source, rows in zip(self._sources, self._rows, strict=True):
            source.refresh(saved.starts[: saved.count], saved.end, saved.statistics[rows])
        deque(self._replay(), maxlen=0)

    def _replay(self) -> Iterator[int]:
        """Filter again from the checkpoint. What was said later shows which words pervade all segments."""
        self.filter.rewind(self.checkpoint)
        while self.filter.particles.end < self.end:
            position = self.positions.at(self.filter.particles.end)
            begin, end = self._next_batch(self.unit_at(position + self._blind / 2))
            near = (
                self.unit_at(position - self._blind),
                self.unit_at(self.positions.at(end - 1) + self._blind),
            )
            self.topics.count(*near, -1.0)
            self._filter_batch(begin, end)
            self.topics.count(*near, 1.0)
            yield end

    def _too_old(self, position: float, end: int) -> int:
        """The first unit that is still smoothed, once the filter has passed `position` and reached `end`."""
        return max(self.unit_at(position - SMOOTHING_LAG), end - MAX_SMOOTHED_UNITS)
