"""From a finished recording's posterior to the starts of its chapters, within what the user asks for.

A cut gains the posterior around it that no other cut claims, and more for being the likeliest unit there. The
cuts with the greatest sum of gains are taken. Without a count, each must gain more than a threshold.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from streamseg.arrays import Floats
from streamseg.corrections import QUIET
from streamseg.errors import SettingsError
from streamseg.events import Origin
from streamseg.inference.alerts import OfflineRule
from streamseg.inference.smc import SMOOTHING_LAG
from streamseg.offline.archive import WholeRecording
from streamseg.offline.motion import Take
from streamseg.offline.partition import Steps, best_cuts
from streamseg.offline.peaks import spans_of
from streamseg.settings import Length, check_range

MAX_COUNT = 2_000
# The count times the units: the size of the table in which the best cuts are found.
_MAX_TABLE = 250_000_000
# The power of a unit's own probability in its gain.
_EXACTNESS = 0.15


@dataclass(frozen=True)
class Layout:
    """How many chapters there are to be, and how long. `chapters` explains each."""

    count: int | None = None
    min_length: str | None = None
    max_length: str | None = None

    def __post_init__(self) -> None:
        if self.count is not None:
            check_range("count", self.count, 1, MAX_COUNT)
        least, most = self.lengths
        if least and most and least.words > most.words:
            raise SettingsError(f"no chapter can be at least {self.min_length} and at most {self.max_length}")

    def __str__(self) -> str:
        """
        >>> str(Layout(3, max_length="5m"))
        '3 chapters of at most 5m'
        """
        bounds = [
            f"at {word} {length}"
            for word, length in (("least", self.min_length), ("most", self.max_length))
            if length
        ]
        count = f"{self.count:,} chapter{'s' * (self.count > 1)}" if self.count else "chapters"
        return f"{count} of {' and '.join(bounds)}" if bounds else count

    @property
    def lengths(self) -> tuple[Length | None, Length | None]:
        return (
            None if self.min_length is None else Length.parse(self.min_length, "the shortest chapter"),
            None if self.max_length is None else Length.parse(self.max_length, "the longest chapter"),
        )


class Mark(NamedTuple):
    """A chapter starts at this record, however short; none starts near it; or the last before it is none."""

    kind: Literal["split", "merge", "merge last"]
    record: int


class Cutting:
    def __init__(self, whole: WholeRecording, rule: OfflineRule, layout: Layout) -> None:
        self._whole, self._rule, self._layout = whole, rule, layout
        self._edges = np.append(whole.stream.positions(), whole.stream.now)
        self._imposed: set[Origin] = set()

    def starts(self, posterior: Floats, marks: Sequence[Mark]) -> list[Origin]:
        """Of all chapters but the first. A later mark overrules an earlier one."""
        stream, positions = self._whole.stream, self._edges[:-1]
        low, high = spans = spans_of(positions, posterior := posterior.clip(0), self._rule.radius)
        gains = (high - low).clip(max=1.0) * (posterior + 1e-9) ** _EXACTNESS
        gains -= self._rule.threshold
        # Where frames are sparse, several blocks begin with the same one.
        gains[1:][np.diff(stream.indices()) == 0] = -np.inf
        for kind, record in marks:
            if kind == "split":
                if 0 < record < self._whole.seen and stream.can_start_at(record):
                    self._imposed.add(stream.origin_at(record))
                continue
            meant = record if kind == "merge" else self._last_before(record, gains, spans)
            if meant is not None:
                self._imposed = {each for each in self._imposed if each.index != meant}
                gains[abs(positions - self._position(meant)) <= QUIET] = -np.inf
        starts = self._best(gains, spans, self._layout)
        return self._placed(stream, starts) if isinstance(stream, Take) else starts

    def _last_before(self, record: int, gains: Floats, spans: Floats) -> int | None:
        """One that was found long before may not be the one that a live stream had, and is left."""
        earlier = [each for each in self._best(gains, spans, Layout()) if each.index <= record]
        if not earlier:
            return None
        is_recent = self._position(record) - self._position(earlier[-1].index) <= SMOOTHING_LAG
        return earlier[-1].index if is_recent or earlier[-1] in self._imposed else None

    def _position(self, record: int) -> float:
        return self._whole.stream.position(self._whole.stream.unit_at(record))

    def _best(self, gains: Floats, spans: Floats, layout: Layout) -> list[Origin]:
        stream, imposed, gap = self._whole.stream, self._imposed, self._rule.gap
        if layout.count and layout.count <= len(imposed):
            raise SettingsError(f"its splits alone make {len(imposed) + 1:,} chapters, not {layout.count:,}")
        fixed = np.setdiff1d([stream.unit_at(each.index) for each in imposed], 0).astype(np.int64)
        count = layout.count and layout.count - 1 - len(imposed) + len(fixed)
        if not (count or len(gains)):
            return []
        if count and count * len(gains) > _MAX_TABLE:
            raise SettingsError(f"it is too long to cut into exactly {layout.count:,}; give lengths instead")
        steps, (least, most) = Steps.free(len(gains)), layout.lengths
        steps = steps.at_least(*self._measured(least)) if least else steps
        steps = steps.at_most(*self._measured(most)) if most else steps
        gains = gains.copy()
        gains[fixed] = 0.0
        # The gap gives way to the layout.
        for share in (1.0, 0.25, 0.0):
            if (
                cuts := best_cuts(
                    gains, spans, steps.at_least(self._edges, share * gap).through(fixed), count
                )
            ) is not None:
                return sorted([*imposed, *map(stream.origin, np.setdiff1d(cuts, fixed).tolist())])
        raise SettingsError(f"it cannot be cut into {layout}: it has {self._size()}")

    def _measured(self, length: Length) -> tuple[Floats, float]:
        """Where each unit begins and the last one ends, and this length: in seconds, or else in words."""
        stream, last_time = self._whole.stream, self._whole.last_time
        if length.seconds and last_time is not None:
            times = np.append(stream.times(), last_time)
            # Time stands still at a record that has none, and where a clock goes back.
            steps = np.diff(times[known := ~np.isnan(times)]).clip(0)
            return np.append(0.0, steps.cumsum())[(known.cumsum() - 1).clip(0)], length.seconds
        if not isinstance(stream, Take):
            return stream.word_edges(), length.words
        if length.seconds is None:
            raise SettingsError(f"motion has no words, so give a length such as 30s, not {length}")
        return self._edges * stream.clock.length, length.seconds

    def _size(self) -> str:
        whole, stream = self._whole, self._whole.stream
        size = (
            f"{whole.seen:,} frames"
            if isinstance(stream, Take)
            else f"{stream.words_before(stream.end):,} words in {stream.end:,} lines"
        )
        if whole.first_time is None or whole.last_time is None:
            return size
        return f"{size} over {whole.last_time - whole.first_time:,.0f} s"

    def _placed(self, take: Take, starts: list[Origin]) -> list[Origin]:
        """Each at its best frame, unless that would break a given length."""
        whole, (least, most) = self._whole, (each and each.seconds for each in self._layout.lengths)
        edges = [
            Origin(0, whole.first_time, None, ""),
            *starts,
            Origin(whole.seen, whole.last_time, None, ""),
        ]
        for number, start in enumerate(starts, 1):
            before, after = edges[number - 1], edges[number + 1]
            placed = take.place(take.unit_at(start.index), before.index + 1, start)
            seconds = np.diff(np.array([before.time, placed.time, after.time], np.float64))
            fits = not (least or most) or (least or 0) <= seconds.min() <= seconds.max() <= (most or np.inf)
            if fits and placed.index < after.index and start not in self._imposed:
                edges[number] = placed
        return edges[1:-1]
