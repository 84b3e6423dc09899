"""Gives the filter's particles a label: the item of an agenda, or the topic of an ordered model.

Particles with one start share their statistics, so they stay one particle, with a share for each label. For
each label it also carries how far every other one is still due. Newborns merge per label, into the mean
of what their parents had due; that is exact as long as the label tells the path, and close otherwise.

The labels are summed out of each batch's hazards and likelihoods, and the plain filter weighs the rest.
"""

from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Floats, Series, kernel
from streamseg.inference.particles import ParticleFilter
from streamseg.inference.smoothing import smooth_labels

# One unit can speak against a label by no more than this in logarithms, so that no sum underflows.
_MOST_TELLING = 30.0
_TINY = 1e-300


class Ordering(NamedTuple):
    """The odds of what comes next, as a number for each label. They are listed in their usual order.

    A label is due from the start with the chance `presence`, and the due ones follow a generalized Mallows
    model with these `dispersions`. One that is not due, as when it has been covered, is taken up with the
    odds `strays`. A switch's odds are multiplied by `paces`, and by the chance that anything is left to take
    up. With the odds `restarts` a label goes on in a new segment. Its chance at a unit counts as a boundary's
    to the power `reticence`: above 1 a drift stays silent, and only a sure and sudden change is told.
    """

    presence: Floats
    dispersions: Floats
    strays: Floats
    paces: Floats
    restarts: Floats
    reticence: Floats


class LabelSource(Protocol):
    def score(self, begin: int, end: int) -> tuple[Floats, Floats]:
        """As unit x label, in logarithms: how well each unit fits a label, and how it heralds one."""


class _Carried(NamedTuple):
    """Views of the particles' statistics: label x particle, the same, and label x due label x particle."""

    shares: Floats
    onward: Floats
    due: Floats


class LabelledFilter(ParticleFilter):
    SAVED = (*ParticleFilter.SAVED, "parent_labels", "parents_by_label", "beliefs")

    def __init__(self, capacity: int, statistics: int, ordering: Ordering, source: LabelSource) -> None:
        self._ordering, self._source = ordering, source
        self.labels = labels = len(ordering.presence)
        # Counted from the end, since the sources' statistics may grow.
        self._first_row = -(2 + labels) * labels
        super().__init__(capacity, statistics - self._first_row)
        # Given a start with a label, its parent's label; and given that, the parent, the nearest first.
        self.parent_labels = Series(np.float32, labels, labels, spare=32)
        self.parents_by_label = Series(np.float32, labels, capacity, spare=32)
        # Each unit's label, as smoothing last saw it.
        self.beliefs = Series(np.float32, labels)

    def weigh(self, hazards: Floats, log_likelihoods: Floats, uniforms: Floats) -> None:
        begin, units, labels = self.particles.end, len(hazards), self.labels
        rows = self.particles.statistics[self._first_row :].reshape(2 + labels, labels, -1)
        fits, heralds = self._source.score(begin, begin + units)
        _sum_out(
            self.weights.copy(),
            hazards,
            log_likelihoods,
            _factors(fits),
            _factors(heralds),
            self._ordering,
            _Carried(rows[0], rows[1], rows[2:]),
            self.parent_labels.grow(units),
            self.parents_by_label.grow(units),
        )
        self.beliefs.grow(units)[:] = 0.0
        super().weigh(hazards, log_likelihoods, uniforms)

    def smoothed(self) -> Floats:
        """The probability of a boundary at each unit whose parents are still kept. It renews the beliefs."""
        first, count = self.parent_distances.first, self.particles.count
        shares = self.particles.statistics[self._first_row : self._first_row + self.labels, :count]
        return smooth_labels(
            self.starts - first,
            shares * self.weights,
            self.parent_distances.values,
            self.parent_labels.values,
            self.parents_by_label.values,
            self._ordering.reticence,
            self.beliefs.between(first, self.particles.end),
        )

    def stop_smoothing(self, before: int) -> None:
        super().stop_smoothing(before)
        self.parent_labels.forget(before)
        self.parents_by_label.forget(before)

    def forget(self, before: int) -> None:
        super().forget(before)
        self.beliefs.forget(before)

    def _histories(self) -> list[Series[Any]]:
        return [*super()._histories(), self.parent_labels, self.parents_by_label, self.beliefs]


def _factors(logarithms: Floats) -> Floats:
    return np.asarray(np.exp(logarithms.clip(-_MOST_TELLING, _MOST_TELLING)))


@kernel
def next_in_order(due: Floats, dispersions: Floats, chances: Floats, passed: Floats) -> None:
    """Fill in the chance that the order puts each label next, and how far it is due if it is passed over.

    Under the Mallows model a label goes before m later ones with the chance 1 / sum of exp(-rho * v) for v
    from 0 to m, whatever has gone before. The next label is the first one that does so.
    """
    later, unclaimed = 0.0, 1.0
    for label in range(len(due) - 1, -1, -1):
        rho = max(dispersions[label], 1e-9)
        chances[label] = due[label] * np.expm1(-rho) / np.expm1(-rho * (later + 1))
        later += due[label]
    for label in range(len(due)):
        leads = min(chances[label], 1.0)
        passed[label] = max(due[label] - leads, 0.0) / (1 - leads + _TINY)
        chances[label] = unclaimed * leads
        unclaimed *= 1 - leads


@kernel
def _sum_out(
    weights: Floats,
    hazards: Floats,
    log_likelihoods: Floats,
    fits: Floats,
    heralds: Floats,
    ordering: Ordering,
    carried: _Carried,
    parent_labels: NDArray[np.float32],
    parents_by_label: NDArray[np.float32],
) -> None:
    """Turn `hazards` and `log_likelihoods` into those of the starts alone. `weights` is scratch."""
    shares, labels = carried.shares, fits.shape[1]
    # For a label that goes on and for one that is left: the weight, and that times what was due.
    flows, flowing_due = np.zeros((2, labels)), np.zeros((2, labels, labels))
    for unit in range(len(hazards)):
        newborn = len(weights) - len(hazards) + unit
        _leave(weights, newborn, hazards[unit], ordering, carried, flows, flowing_due, parents_by_label[unit])
        weights[newborn] = _arrive(
            newborn, flows, flowing_due, heralds[unit], ordering, carried, parent_labels[unit]
        )

        best = -np.inf
        for particle in range(newborn + 1):
            total = 0.0
            for label in range(labels):
                shares[label, particle] *= fits[unit, label]
                total += shares[label, particle]
            for label in range(labels):
                shares[label, particle] /= total + _TINY
            log_likelihoods[unit, particle] += np.log(total + _TINY)
            if weights[particle] > 0:
                best = max(best, log_likelihoods[unit, particle])
        total = 0.0
        for particle in range(newborn + 1):
            weights[particle] *= np.exp(min(log_likelihoods[unit, particle] - best, 0.0))
            total += weights[particle]
        for particle in range(newborn + 1):
            weights[particle] /= total


@kernel
def _leave(
    weights: Floats,
    newborn: int,
    hazards: Floats,
    ordering: Ordering,
    carried: _Carried,
    flows: Floats,
    flowing_due: Floats,
    parents: NDArray[np.float32],
) -> None:
    """Take what switches out of the elder particles."""
    shares, onward, due = carried
    restarting, leaving, ending = np.zeros(newborn), np.zeros(newborn), np.zeros(newborn)
    for label in range(len(shares)):
        flows[0, label] = flows[1, label] = 0.0
        for particle in range(newborn):
            hazard, share = hazards[particle], shares[label, particle]
            again, on = hazard * ordering.restarts[label], hazard * onward[label, particle]
            share /= 1 - hazard + again + on
            shares[label, particle] = share * (1 - hazard)
            ending[particle] += share * (again + on)
            restarting[particle], leaving[particle] = (
                weights[particle] * share * again,
                weights[particle] * share * on,
            )
            flows[0, label] += restarting[particle]
            flows[1, label] += leaving[particle]
        for other in range(len(shares)):
            kept = left = 0.0
            for particle in range(newborn):
                kept += restarting[particle] * due[label, other, particle]
                left += leaving[particle] * due[label, other, particle]
            flowing_due[0, label, other], flowing_due[1, label, other] = kept, left
        total = flows[0, label] + flows[1, label] + _TINY
        for place in range(parents.shape[1]):
            parent = newborn - 1 - place
            parents[label, place] = (restarting[parent] + leaving[parent]) / total if parent >= 0 else 0.0
    for particle in range(newborn):
        hazards[particle] = ending[particle]
        weights[particle] *= 1 - ending[particle]
        for label in range(len(shares)):
            shares[label, particle] /= 1 - ending[particle]


@kernel
def _arrive(
    newborn: int,
    flows: Floats,
    flowing_due: Floats,
    heralds: Floats,
    ordering: Ordering,
    carried: _Carried,
    parent_labels: NDArray[np.float32],
) -> float:
    """Deal what switches to the newborn's labels, and return its weight. Heralds scale only its shares."""
    labels = len(heralds)
    arriving, new_due, switched = np.zeros((labels, labels)), flowing_due[0], 0.0
    due, chances, passed = np.zeros(labels), np.zeros(labels), np.zeros(labels)
    # The first particle has no parent, and comes from before all labels.
    for old in range(labels if newborn else 1):
        flow, current = (flows[1, old], old) if newborn else (1.0, -1)
        for label in range(labels):
            due[label] = flowing_due[1, old, label] / (flow + _TINY) if newborn else ordering.presence[label]
        scale = flow / (_onward(due, current, ordering, chances, passed) + _TINY)
        arriving[old, old] += flows[0, old]
        switched += flow + flows[0, old]
        for new in range(labels):
            if new != current:
                in_order = scale * heralds[new] * chances[new]
                astray = scale * heralds[new] * ordering.strays[new] * (1 - due[new])
                arriving[new, old] += in_order + astray
                for label in range(new):
                    new_due[new, label] += in_order * passed[label] + astray * due[label]
                for label in range(new + 1, labels):
                    new_due[new, label] += (in_order + astray) * due[label]

    for new in range(labels):
        total = 0.0
        for old in range(labels):
            total += arriving[new, old]
        carried.shares[new, newborn] = total / (switched + _TINY)
        for label in range(labels):
            parent_labels[new, label] = arriving[new, label] / (total + _TINY)
            carried.due[new, label, newborn] = due[label] = new_due[new, label] / (total + _TINY)
        carried.onward[new, newborn] = ordering.paces[new] * _onward(due, new, ordering, chances, passed)
    return switched


@kernel
def _onward(due: Floats, current: int, ordering: Ordering, chances: Floats, passed: Floats) -> float:
    """As `next_in_order`, and return the odds of going on to any other label, in order or not."""
    next_in_order(due, ordering.dispersions, chances, passed)
    total = 0.0
    for label in range(len(due)):
        if label != current:
            total += chances[label] + ordering.strays[label] * (1 - due[label])
    return total
