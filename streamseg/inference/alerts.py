"""From smoothed probabilities to decisions: alert, move, retract, confirm. All lengths and ages are in L.

A boundary's probability spreads over neighbouring units. So it is summed over a neighbourhood, and the
boundary goes to the unit that is both likely itself and in a likely neighbourhood.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, kernel
from streamseg.events import BoundaryType

# Evidence takes about this long to gather. With less time, less of it has to do.
_UNHURRIED = 0.35


class Demands(NamedTuple):
    """What a user asks of alerts. The delay is in L."""

    sensitivity: float
    max_delay: float


@dataclass(frozen=True)
class AlertRule:
    radius: float = 0.07
    threshold: float = 0.56
    youngest: float = 0.05
    oldest: float = 0.27
    # An older boundary, up to the age at which all are settled, is still worth an alert if it is this likely.
    late_threshold: float = 0.68
    # The shortest segment, and the shortest last one, which the end may have cut off.
    gap: float = 0.17
    last_gap: float = 0.2
    # How far a boundary may move from its first place; less than `gap`, so that boundaries keep their order.
    reach: float = 0.1
    # A boundary moves only to a place this many times better, so that it does not flicker.
    move_ratio: float = 2.0
    retract_below: float = 0.25
    settle_age: float = 1.0
    # The engine catches up with its input in short steps only while an alert may be near.
    long_step: float = 0.11
    short_step: float = 0.035
    watch_from: float = 0.2
    max_delay: float = math.inf
    # The number of alerts in an L that the filter is steered towards, if it is.
    aim: float | None = 0.6

    def under(self, demands: Demands) -> "AlertRule":
        """Sensitivity divides the odds that a boundary needs, and so does a hurry."""
        sensitivity, delay = demands
        ease = sensitivity * max(_UNHURRIED / delay, 1.0) ** 0.5

        def eased(probability: float, by: float = ease) -> float:
            return probability if by == 1 else probability / (probability + by * (1 - probability))

        return replace(
            self,
            threshold=eased(self.threshold),
            late_threshold=eased(self.late_threshold),
            retract_below=eased(self.retract_below, max(ease, 1.0)),
            watch_from=eased(self.watch_from, max(ease, 1.0)),
            youngest=min(self.youngest, delay / 2),
            long_step=min(self.long_step, delay / 3),
            short_step=min(self.short_step, delay / 6),
            max_delay=delay,
            aim=None if self.aim is None else self.aim * sensitivity**0.3,
        )


class OpenBoundary(NamedTuple):
    unit: int
    position: float
    first_position: float
    id: int
    probability: float


class Decision(NamedTuple):
    """`next_unit` is where the following open boundary lies, if there is one."""

    type: BoundaryType
    boundary: OpenBoundary
    next_unit: int | None


class Outlook(NamedTuple):
    """For each unit from `first` on: its position, its neighbourhood's probability, its merit as a place."""

    first: int
    positions: Floats
    nearby: Floats
    merit: Floats

    def best(self, low: float, high: float, at_least: float = 0.0) -> int | None:
        """The row of the best place between two positions whose neighbourhood is likely enough."""
        row = _best(self.positions, self.nearby, self.merit, low, high, at_least)
        return row if row >= 0 else None


class Alerts:
    SAVED = ("open", "next_id", "last_confirmed", "last_review", "next_review", "recent_probability")

    def __init__(self, rule: AlertRule, next_id: int = 0) -> None:
        self.rule = rule
        self.open: list[OpenBoundary] = []
        self.next_id = next_id
        self.last_confirmed = self.last_review = self.recent_probability = 0.0
        self.next_review = rule.long_step

    def after_restore(self) -> None:
        self.open = [OpenBoundary(*boundary) for boundary in self.open]

    def review(
        self,
        first: int,
        positions: Floats,
        probabilities: Floats,
        now: float,
        final: bool,
        may_alert: bool = True,
    ) -> list[Decision]:
        """Decide what has changed, given the smoothed units from `first` on and how far we have read."""
        outlook = Outlook(first, positions, *_neighbourhoods(positions, probabilities, self.rule.radius))
        decisions = self._revise(outlook)
        if final:
            while self.open and now - self.open[-1].position < self.rule.last_gap:
                decisions.append(self._decision("retract", self.open.pop()))
        # The record that brought this review on may have run past the deadline.
        earliest = min(now, self.next_review) - self.rule.max_delay
        latest = now - (self.rule.last_gap if final else self.rule.youngest)
        if may_alert:
            decisions += self._raise(outlook, earliest, latest)
        while self.open and (final or self._is_due(self.open[0], outlook, now)):
            decisions.append(self._confirm())
        recent = outlook.best(self.last_review - self.rule.oldest, now)
        self.recent_probability = 0.0 if recent is None else float(outlook.nearby[recent])
        low, _ = self._room(len(self.open), len(self.open))
        brewing = outlook.best(max(low, now - self.rule.oldest), now, self.rule.watch_from) is not None
        self.last_review = now
        self.next_review = now + (self.rule.short_step if brewing else self.rule.long_step)
        return decisions

    def _decision(self, type: BoundaryType, boundary: OpenBoundary) -> Decision:
        return Decision(
            type, boundary, next((other.unit for other in self.open if other.unit > boundary.unit), None)
        )

    def _room(self, place: int, next_place: int) -> tuple[float, float]:
        """The positions free for a boundary that follows `open[:place]` and precedes `open[next_place:]`."""
        before = self.open[place - 1].position if place else self.last_confirmed
        after = self.open[next_place].position if next_place < len(self.open) else np.inf
        return before + self.rule.gap, after - self.rule.gap

    def _revise(self, outlook: Outlook) -> list[Decision]:
        decisions = []
        for place, boundary in reversed(list(enumerate(self.open))):
            if boundary.unit <= outlook.first:
                continue
            row = self._better_place(outlook, place)
            self.open[place] = revised = _placed(outlook, row, boundary.first_position, boundary.id)
            if revised.probability < self.rule.retract_below:
                decisions.append(self._decision("retract", self.open.pop(place)))
            elif revised.unit != boundary.unit:
                decisions.append(self._decision("move", revised))
        return decisions

    def _better_place(self, outlook: Outlook, place: int) -> int:
        """The row of a place within reach that is clearly better, or else the boundary's own."""
        rule, boundary = self.rule, self.open[place]
        row = boundary.unit - outlook.first
        low, high = self._room(place, place + 1)
        low, high = (
            max(low, boundary.first_position - rule.reach),
            min(high, boundary.first_position + rule.reach),
        )
        best = outlook.best(low, high, rule.retract_below)
        return (
            best if best is not None and outlook.merit[best] > rule.move_ratio * outlook.merit[row] else row
        )

    def _raise(self, outlook: Outlook, earliest: float, latest: float) -> list[Decision]:
        decisions, place = [], 0
        while place <= len(self.open):
            low, high = self._room(place, place)
            row = self._candidate(outlook, max(low, earliest), min(high, latest))
            if row is None:
                place += 1
                continue
            boundary = _placed(outlook, row, float(outlook.positions[row]), self.next_id)
            self.open.insert(place, boundary)
            decisions.append(self._decision("alert", boundary))
            self.next_id += 1
        return decisions

    def _candidate(self, outlook: Outlook, low: float, high: float) -> int | None:
        rule = self.rule
        for age, threshold in ((rule.oldest, rule.threshold), (rule.settle_age, rule.late_threshold)):
            # Age is taken at the last review, so that one long record cannot carry a boundary out of reach.
            row = outlook.best(max(low, self.last_review - age), high, threshold)
            if row is not None and self._is_peak(outlook, row):
                return row
        return None

    def _is_peak(self, outlook: Outlook, row: int) -> bool:
        """False on the slope of a peak that is too young, too old or already taken."""
        position = outlook.positions[row]
        return outlook.best(position - self.rule.radius, position + self.rule.radius) == row

    def _is_due(self, boundary: OpenBoundary, outlook: Outlook, now: float) -> bool:
        return now - boundary.first_position >= self.rule.settle_age or boundary.unit <= outlook.first

    def _confirm(self) -> Decision:
        boundary = self.open.pop(0)
        self.last_confirmed = boundary.position
        return self._decision("confirm", boundary)


def _placed(outlook: Outlook, row: int, first_position: float, id: int) -> OpenBoundary:
    position, probability = float(outlook.positions[row]), float(outlook.nearby[row])
    return OpenBoundary(outlook.first + row, position, first_position, id, probability)


@kernel
def _neighbourhoods(positions: Floats, probabilities: Floats, radius: float) -> tuple[Floats, Floats]:
    nearby, merit = np.zeros(len(positions)), np.zeros(len(positions))
    low = high = 0
    total = 0.0
    for row in range(len(positions)):
        while high < len(positions) and positions[high] <= positions[row] + radius:
            total += probabilities[high]
            high += 1
        while positions[low] < positions[row] - radius:
            total -= probabilities[low]
            low += 1
        nearby[row] = min(max(total, 0.0), 1.0)
        merit[row] = nearby[row] * probabilities[row]
    return nearby, merit


@kernel
def _best(positions: Floats, nearby: Floats, merit: Floats, low: float, high: float, at_least: float) -> int:
    best = -1
    for row in range(len(positions)):
        if (
            low <= positions[row] <= high
            and nearby[row] >= at_least
            and (best < 0 or merit[row] > merit[best])
        ):
            best = row
    return best
