"""Gives the filter's particles a label: the item of an agenda, or the topic of an ordered model.

Particles with one start share their statistics, so they stay one particle, with a share for each label. For
each label it also carries the probability that every other one is still pending. Newborns merge per label,
into the mean of what their parents had pending; that is exact as long as the label tells the path.
Of many labels, only a few are parents at each unit. They are resampled, so that no path loses in the mean.

A segment may owe its label a mention, as talk on an item does. Until that comes, each unit counts against the
label. So a segment with no mention loses by it, but by no more than the chance that it owed none.

The labels are summed out of each batch's hazards and likelihoods, and the plain filter weighs the rest.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np

from streamseg.arrays import Floats, Floats32, Ints, Series
from streamseg.elementary import exp
from streamseg.inference.particles import Parents, ParticleFilter, reweigh
from streamseg.inference.resampling import resample
from streamseg.inference.smoothing import smooth_labels
from streamseg.kernels import jitable

# A label's log-likelihood for one unit is clipped to this, so that no sum underflows.
_MAX_LOG_FACTOR = 30.0
_TINY = 1e-280
# Each parent label costs the square of the number of labels. Up to this many, none is dropped.
_MAX_PARENT_LABELS = 12
# Log-likelihood ratios of a unit: under a label, and at its onset. Then, in a segment that owes a mention,
# of the unit with none, and of the unit with or without one.
FIT, ONSET, UNMENTIONED, OWING = range(4)


class LabelPrior(NamedTuple):
    """The odds of what comes next, as a number for each label. They are listed in their usual order.

    A label is pending from the start with the chance `presence`, and the pending ones follow a generalized
    Mallows model with these `dispersions`. One that is not pending, as when it has been covered, is taken
    up with its `return_odds`. A switch's odds are multiplied by the label's hazard multiplier, and by the
    chance that anything is left to take up. With its `restart_odds` a label goes on in a new segment. The
    chance of that counts as a boundary's to the power of its restart exponent: above 1 a drift stays
    silent, and only a sure and sudden change is reported. A restart gains by the label's onset to the power
    of its onset exponent, or leaving for a moment and coming back would explain every mention better.

    A segment owes its label a mention with the mention chance. After a switch to a label, the one that it
    interrupts is pending again with the resume chance.
    """

    presence: Floats
    dispersions: Floats
    return_odds: Floats
    hazard_multipliers: Floats
    restart_odds: Floats
    restart_exponents: Floats
    mention_chances: Floats
    resume_chances: Floats
    onset_exponents: Floats


class OrderTuning(NamedTuple):
    """For following a model's order: the weight of its likelihood, and numbers for `LabelPrior`."""

    weight: float
    hazard_multiplier: float
    restart_odds: float
    return_odds: float
    restart_exponent: float


class LabelLikelihood(Protocol):
    def score(self, begin: int, end: int) -> Floats:
        """Four arrays of unit x label, which `FIT` and the next three index."""


class _Carried(NamedTuple):
    """Views of the particles' statistics: label x particle, the same, and label x other x particle.

    What a label has pending of itself is the mention that its segment owes.
    """

    shares: Floats
    onward: Floats
    pending: Floats


class LabelBatch(NamedTuple):
    """What the filter needs of the labels for one batch. The last three have a row for each unit."""

    prior: LabelPrior
    carried: _Carried
    factors: Floats
    parent_labels: Floats32
    parents_by_label: Floats32


class LabelledFilter(ParticleFilter):
    has_labels = True

    def __init__(
        self, capacity: int, statistics: int, prior: LabelPrior, likelihood: LabelLikelihood
    ) -> None:
        self._prior, self._likelihood = prior, likelihood
        self.labels = labels = len(prior.presence)
        # Counted from the end, since the evidence's statistics may grow.
        self._first_row = -(2 + labels) * labels
        super().__init__(capacity, statistics - self._first_row)
        # Given a start with a label, its parent's label; and given that, the parent, the nearest first.
        self.parent_labels = Series(np.float32, labels, labels, spare=32)
        self.parents_by_label = Series(np.float32, labels, capacity, spare=32)
        # Over each unit's label, as smoothing last saw it.
        self.posterior = Series(np.float32, labels)

    def extend(self, units: int) -> tuple[Parents, LabelBatch]:
        begin, labels = self.particles.end, self.labels
        rows = self.particles.statistics[self._first_row :].reshape(2 + labels, labels, -1)
        factors = np.exp(self._likelihood.score(begin, begin + units).clip(-_MAX_LOG_FACTOR, _MAX_LOG_FACTOR))
        self.posterior.grow(units)[:] = 0.0
        carried = _Carried(rows[0], rows[1], rows[2:])
        parents = self.parent_labels.grow(units), self.parents_by_label.grow(units)
        return super().extend(units)[0], LabelBatch(self._prior, carried, factors, *parents)

    def smoothed(self) -> Floats:
        """The probability of a boundary at each unit whose parents are still kept. It renews `posterior`."""
        first, count = self.parent_distances.first, self.particles.count
        shares = self.particles.statistics[self._first_row : self._first_row + self.labels, :count]
        return smooth_labels(
            self.starts - first,
            shares * self.weights,
            self.parent_distances.values,
            self.parent_labels.values,
            self.parents_by_label.values,
            self._prior.restart_exponents,
            self.posterior.between(first, self.particles.end),
        )

    def stop_smoothing(self, before: int) -> None:
        super().stop_smoothing(before)
        self.parent_labels.forget(before)
        self.parents_by_label.forget(before)

    def forget(self, before: int) -> None:
        super().forget(before)
        self.posterior.forget(before)

    def _histories(self) -> list[Series[Any]]:
        return [*super()._histories(), self.parent_labels, self.parents_by_label, self.posterior]


@jitable
def next_in_order(pending: Floats, dispersions: Floats) -> tuple[Floats, Floats]:
    """As label x case: the chance that the order puts a label next, and that it is pending once passed over.

    Under the Mallows model a label goes before m later ones with the chance 1 / sum of exp(-rho * v) for v
    from 0 to m, whatever has gone before. The next label is the first one that does so.
    """
    labels, cases = pending.shape
    chances, passed = np.empty((labels, cases)), np.empty((labels, cases))
    later, claimed = np.zeros(cases), np.zeros(cases)
    for label in range(labels - 1, -1, -1):
        rho = max(dispersions[label], 1e-8)
        first = 1 - exp(-rho)
        # The exponential vectorises only in a loop of its own.
        for case in range(cases):
            chances[label, case] = 1 - exp(-rho * (later[case] + 1))
        for case in range(cases):
            chances[label, case] = pending[label, case] * first / chances[label, case]
            later[case] += pending[label, case]
    for label in range(labels):
        for case in range(cases):
            leads = min(chances[label, case], 1.0)
            passed[label, case] = max(pending[label, case] - leads, 0.0) / (1 - leads + _TINY)
            chances[label, case] = (1 - claimed[case]) * leads
            claimed[case] += chances[label, case]
    return chances, passed


@jitable
def sum_out_labels(
    batch: LabelBatch, given: Floats, uniforms: Floats, hazards: Floats, log_likelihoods: Floats
) -> None:
    """Turn `hazards` and `log_likelihoods` into those of the starts alone, `given` the particles' weights."""
    (prior, carried, factors, parent_labels, parents_by_label), weights = batch, np.zeros(len(given))
    for particle in range(len(given)):
        weights[particle] = given[particle]
    shares, onsets, labels = carried.shares, factors[ONSET], factors.shape[2]
    switching, flows = np.zeros((labels, len(given))), np.zeros(labels)
    for unit in range(len(hazards)):
        newborn = len(weights) - len(hazards) + unit
        _leave(weights, newborn, hazards[unit], prior, carried, switching, flows, parents_by_label[unit])
        parents = _parent_labels(newborn, switching, flows, uniforms[unit], prior, carried)
        weights[newborn] = _arrive(newborn, parents, onsets[unit], prior, carried, parent_labels[unit])

        totals = np.zeros(newborn + 1)
        for label in range(labels):
            fit, owed = factors[FIT, unit, label], carried.pending[label, label]
            unmentioned, owing = factors[UNMENTIONED, unit, label], factors[OWING, unit, label]
            for particle in range(newborn + 1):
                factor = 1 - owed[particle] + owed[particle] * owing
                owed[particle] = min(owed[particle] * unmentioned / factor, 1.0)
                shares[label, particle] *= fit * factor
            for particle in range(newborn + 1):
                totals[particle] += shares[label, particle]
        for label in range(labels):
            for particle in range(newborn + 1):
                shares[label, particle] /= totals[particle] + _TINY
        for particle in range(newborn + 1):
            log_likelihoods[unit, particle] += np.log(totals[particle] + _TINY)
        reweigh(weights[: newborn + 1], log_likelihoods[unit])


@jitable
def _leave(
    weights: Floats,
    newborn: int,
    hazards: Floats,
    prior: LabelPrior,
    carried: _Carried,
    switching: Floats,
    flows: Floats,
    parents: Floats32,
) -> None:
    """Take what switches out of the elder particles, and sum it by label in `flows`.

    `switching` is label x particle: the weight that restarts, or goes onward, for odds of 1.
    """
    (shares, onward, _), ending, leaving = carried, np.zeros(newborn), np.zeros(newborn)
    for label in range(len(shares)):
        restart, flow = prior.restart_odds[label], 0.0
        for particle in range(newborn):
            hazard, odds = hazards[particle], restart + onward[label, particle]
            share = shares[label, particle] / (1 - hazard + hazard * odds)
            shares[label, particle] = share * (1 - hazard)
            ending[particle] += share * hazard * odds
            switching[label, particle] = weights[particle] * share * hazard
        for particle in range(newborn):
            leaving[particle] = switching[label, particle] * (restart + onward[label, particle])
            flow += leaving[particle]
        flows[label], scale = flow, 1 / (flow + _TINY)
        for place in range(parents.shape[1]):
            parents[label, place] = leaving[newborn - 1 - place] * scale if place < newborn else 0.0
    for particle in range(newborn):
        hazards[particle] = ending[particle]
        weights[particle] *= 1 - ending[particle]
    for label in range(len(shares)):
        for particle in range(newborn):
            shares[label, particle] /= 1 - ending[particle]


@jitable
def _parent_labels(
    newborn: int, switching: Floats, flows: Floats, uniform: float, prior: LabelPrior, carried: _Carried
) -> tuple[Ints, Floats, Floats]:
    """The labels that are drawn, each one's weight, and the mean of what it has pending, as label x parent.

    The last two come first for what restarts, and then for what goes onward.
    """
    labels = len(flows)
    olds, drawn = np.empty(labels, np.int64), np.empty(labels)
    for label in range(labels):
        olds[label], drawn[label] = label, flows[label]
    count = resample(olds, drawn, np.empty((0, 0)), _MAX_PARENT_LABELS, uniform) if newborn else 1
    weights, pending = np.zeros((2, count)), np.empty((2, labels, count))
    for parent in range(count):
        old, kept, left = olds[parent], 0.0, 0.0
        switches, onward = switching[old], carried.onward[old]
        for particle in range(newborn):
            kept += switches[particle]
            left += switches[particle] * onward[particle]
        scale = drawn[parent] / (flows[old] + _TINY)
        weights[0, parent] = scale * kept * prior.restart_odds[old]
        # The first particle comes from before all labels.
        weights[1, parent] = scale * left if newborn else 1.0
        for label in range(labels):
            if_kept = if_left = 0.0
            for particle in range(newborn if label != old else 0):
                part = switches[particle] * carried.pending[old, label, particle]
                if_kept, if_left = if_kept + part, if_left + part * onward[particle]
            pending[0, label, parent] = if_kept / (kept + _TINY)
            pending[1, label, parent] = if_left / (left + _TINY) if newborn else prior.presence[label]
    return olds, weights, pending


@jitable
def _arrive(
    newborn: int,
    parents: tuple[Ints, Floats, Floats],
    onsets: Floats,
    prior: LabelPrior,
    carried: _Carried,
    parent_labels: Floats32,
) -> float:
    """Share what switches among the newborn's labels, and return its weight. Onsets scale only its shares."""
    olds, weights, pending = parents
    (labels, count), switched = pending[1].shape, 0.0
    chances, passed = next_in_order(pending[1], prior.dispersions)
    in_order, returning, totals = np.empty((count, labels)), np.empty((count, labels)), np.zeros(labels)
    for parent in range(count):
        old, odds = olds[parent], _TINY
        for new in range(labels):
            may_return = new != old or not newborn
            returning[parent, new] = prior.return_odds[new] * (1 - pending[1, new, parent]) * may_return
            odds += chances[new, parent] + returning[parent, new]
        for new in range(labels):
            scale = weights[1, parent] / odds * onsets[new]
            in_order[parent, new] = scale * chances[new, parent]
            returning[parent, new] *= scale
            totals[new] += in_order[parent, new] + returning[parent, new]
        switched += weights[0, parent] + weights[1, parent]
        weights[0, parent] *= onsets[old] ** prior.onset_exponents[old]
        totals[old] += weights[0, parent]

    # As other label x new label, so that the inner loops run along a row.
    merged, onward = np.zeros((labels, labels)), np.zeros(labels)
    for label in range(labels):
        for parent in range(count):
            as_before, if_passed = pending[1, label, parent], passed[label, parent]
            for new in range(labels):
                if_in_order = if_passed if new > label else as_before
                merged[label, new] += in_order[parent, new] * if_in_order + returning[parent, new] * as_before
            merged[label, olds[parent]] += weights[0, parent] * pending[0, label, parent]
            for new in range(labels if label == olds[parent] and newborn else 0):
                flow = in_order[parent, new] + returning[parent, new]
                merged[label, new] += flow * prior.resume_chances[new]
        for new in range(labels):
            merged[label, new] = merged[label, new] / (totals[new] + _TINY) if new != label else 0.0
    chances, _ = next_in_order(merged, prior.dispersions)
    for label in range(labels):
        odds = prior.return_odds[label]
        for new in range(labels):
            onward[new] += chances[label, new] + odds * (1 - merged[label, new]) if new != label else 0.0

    for new in range(labels):
        carried.shares[new, newborn] = totals[new] / (switched + _TINY)
        carried.onward[new, newborn] = prior.hazard_multipliers[new] * onward[new]
        for label in range(labels):
            carried.pending[new, label, newborn], parent_labels[new, label] = merged[label, new], 0.0
        carried.pending[new, new, newborn] = prior.mention_chances[new]
        for parent in range(count):
            flow = in_order[parent, new] + returning[parent, new] + weights[0, parent] * (new == olds[parent])
            parent_labels[new, olds[parent]] = flow / (totals[new] + _TINY)
    return switched
