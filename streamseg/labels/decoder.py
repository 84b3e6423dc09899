"""Names stretches of a stream by the labels that its filter believes in."""

import numpy as np

from streamseg.arrays import Floats
from streamseg.inference.smc import Tracker
from streamseg.labels.models import Course, Name

# The current name changes only to one that is likelier by this much, so that it does not flicker.
_CLEAR_LEAD = 0.3


class Follower:
    """With no course, nothing has a name."""

    SAVED = ("current",)

    def __init__(self, tracker: Tracker, course: Course | None) -> None:
        self._tracker, self._course = tracker, course
        self.current: int | None = None
        tracker.follow(course and (course.ordering, course.source))

    @property
    def has_course(self) -> bool:
        return self._course is not None

    def name(self, begin: int, end: int) -> Name:
        """Of the units from `begin` to `end`, as far as they are in the window."""
        if not self._course or (beliefs := self._beliefs(self._course, begin, end)) is None:
            return Name()
        return self._course.names[beliefs.argmax()]

    def news(self, begin: int) -> tuple[Name, float] | None:
        """The name of the open segment and its probability, if that is not the one last given."""
        if not self._course or (beliefs := self._beliefs(self._course, begin, self._tracker.end)) is None:
            return None
        best = int(beliefs.argmax())
        if beliefs[best] < (0.0 if self.current is None else beliefs[self.current]) + _CLEAR_LEAD:
            return None
        self.current = best
        return self._course.names[best], float(beliefs[best])

    def _beliefs(self, course: Course, begin: int, end: int) -> Floats | None:
        by_label = self._tracker.beliefs(begin, end)
        return None if by_label is None else np.bincount(course.named, by_label).astype(np.float64)
