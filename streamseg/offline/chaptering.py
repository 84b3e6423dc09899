"""One level of one finished recording: the fit's sampler gives the posterior, and its best cuts are taken.

A cut gains the posterior around it, and a little more for being the likeliest unit there. Without a count it
must gain more than a threshold.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from streamseg.agenda.items import Agenda
from streamseg.agenda.report import AgendaReport, Stretch
from streamseg.arrays import Floats, Ints
from streamseg.corrections import QUIET
from streamseg.errors import SettingsError
from streamseg.events import Origin, Segment
from streamseg.inference.smc import SMOOTHING_LAG
from streamseg.labels.models import Name
from streamseg.offline.agenda import item_posterior
from streamseg.offline.archive import WholeRecording
from streamseg.offline.chain import Chain
from streamseg.offline.full import FullSampler
from streamseg.offline.motion import MotionCorpus, Take
from streamseg.offline.outcome import mixture_of, with_repeats
from streamseg.offline.partition import Steps, best_cuts
from streamseg.offline.peaks import nearby
from streamseg.offline.segmentation import described
from streamseg.offline.text import TextCorpus, Transcript
from streamseg.settings import MAX_LENGTH_SECONDS, WORDS_PER_SECOND, Length, Settings, check_range
from streamseg.text.calibration import NEAR_WORDS
from streamseg.text.scale import LENGTHS, length_of
from streamseg.tuning import Tuning

MAX_COUNT = 2_000
# The count times the units: the size of the table in which the best cuts are found.
_MAX_TABLE = 250_000_000
ITERATIONS = 4
# The power of a unit's own probability in its gain.
_EXACTNESS = 0.12
_ITEM_WEIGHT, _WITHIN_ITEMS, _ITEM_GAP = 0.7, 0.4, 0.5
# People give even a short talk a few chapters.
_FEWEST_LENGTHS = 4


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
            raise SettingsError(f"the least length, {self.min_length}, is over the most, {self.max_length}")

    @property
    def lengths(self) -> tuple[Length | None, Length | None]:
        return (
            None if self.min_length is None else Length.parse(self.min_length, "the least length"),
            None if self.max_length is None else Length.parse(self.max_length, "the most length"),
        )


class Wishes(NamedTuple):
    """By record. A merge that `is_last` means the last boundary shortly before its record."""

    layout: Layout
    splits: Sequence[int]
    merges: Sequence[tuple[int, bool]]
    agenda: Agenda | None
    titles: Mapping[int, str]


class Chaptering:
    """`read` gives the whole recording under some settings."""

    def __init__(
        self, read: Callable[[Settings], WholeRecording], settings: Settings, tuning: Tuning, wishes: Wishes
    ) -> None:
        self._tuning, self._wishes, count = tuning, wishes, wishes.layout.count
        self._whole = read(settings)
        if settings.infers_length and (length := self._suitable_length(count)):
            self._whole = read(settings.changed({"segment_length": str(length)}))
        self._stream = stream = self._whole.stream
        self._positions = np.append(stream.positions(), stream.now)
        self._mixture: Callable[[int, int], tuple[float, ...]] = lambda begin, end: ()
        # Each unit's posterior over the agenda's items, and their names.
        self._items: tuple[Floats, tuple[Name, ...]] | None = None
        if wishes.agenda and isinstance(stream, Transcript) and stream.turns.content.end:
            self._items = item_posterior(stream, wishes.agenda, tuning)

    def finer_settings(self) -> Settings:
        stream = self._stream
        return stream.settings.finer(min(stream.finer_length, _seconds(MAX_LENGTH_SECONDS)))

    def segments(self, name: str, level: int, report: AgendaReport) -> list[Segment]:
        stream, titles = self._stream, self._wishes.titles
        starts = self._starts(self._with_items(self._posterior()))
        units = [0, *(stream.unit_at(each.index) for each in starts), stream.end]
        found = described(self._whole, starts, self._mixture, self._name, name, level)
        for number, (segment, (begin, end)) in enumerate(zip(found, pairwise(units), strict=True)):
            first, last = segment.start_time, segment.end_time
            seconds = None if first is None or last is None else max(last - first, 0.0)
            words = stream.words_before(end) - stream.words_before(begin)
            report.add(Stretch(begin, end, segment.item, seconds, words))
            for index, title in titles.items():
                if segment.start <= min(index, self._whole.seen - 1) < segment.end:
                    found[number] = replace(segment, title=title)
        return found

    def _suitable_length(self, count: int | None) -> Length | None:
        """None where motion has shown its own."""
        stream = self._whole.stream
        whole = stream.now * stream.length.words
        if isinstance(stream, Take):
            return (
                _seconds(min(max(whole / WORDS_PER_SECOND / count, 0.1), MAX_LENGTH_SECONDS))
                if count
                else None
            )
        if count:
            return Length(min(max(whole / count, 10), 90_000), None)
        usual = length_of([stream.turns.rows.values], self._tuning.length_prior)
        return Length(min(usual, max(whole / _FEWEST_LENGTHS, LENGTHS[0])), None)

    def _posterior(self) -> Floats:
        """Each unit's probability of a switch; under a count, at the rate of switches that gives so many."""
        stream, settings, count = self._stream, self._stream.settings, self._wishes.layout.count
        if stream.end < 2 or (isinstance(stream, Transcript) and not stream.turns.content.end):
            return np.zeros(stream.end)
        random, tuning = np.random.default_rng(settings.seed), self._tuning.for_chapters()

        def sampled(sampler: FullSampler) -> Floats:
            chain = Chain(sampler, ITERATIONS).advanced(ITERATIONS)
            return sampler.given(0, count - 1) if count else chain.probabilities

        material: TextCorpus | MotionCorpus
        if isinstance(stream, Take):
            material = MotionCorpus([stream], settings, tuning.motion, by_posture=False)
        else:
            material = TextCorpus([stream], settings, tuning)
        posterior = sampled(sampler := material.full_sampler(random))
        if isinstance(material, TextCorpus):
            # A segment repeats its recent words, so its start shows best when it is read backwards.
            posterior[1:] = (
                posterior[1:] + sampled(material.full_sampler(random, backwards=True))[:0:-1]
            ) / 2
        self._mixture = mixture_of(
            material.corpus, with_repeats(material.corpus, sampler.labels), settings, 0
        )
        return posterior

    def _with_items(self, posterior: Floats) -> Floats:
        """A change of item is a boundary. Within an item, only a clear change of subject is one."""
        if self._items is None:
            return posterior
        changes = np.append(0.0, np.diff(self._items[0], axis=0).clip(0).sum(axis=1))
        return np.asarray(_ITEM_WEIGHT * changes + _WITHIN_ITEMS * posterior)

    def _name(self, begin: int, end: int) -> Name:
        if self._items is None:
            return Name()
        posterior, names = self._items
        return names[int((np.diff(self._positions[begin : end + 1]) @ posterior[begin:end]).argmax())]

    def _starts(self, posterior: Floats) -> list[Origin]:
        """Of all segments but the first."""
        stream, (layout, splits, merges, *_), positions = self._stream, self._wishes, self._positions[:-1]
        imposed = sorted({*self._imposed(splits)})
        fixed = np.unique([stream.unit_at(each.index) for each in imposed]).astype(np.int64)
        fixed = fixed[fixed > 0]
        if layout.count and layout.count <= len(imposed):
            raise SettingsError(f"its splits alone make {len(imposed) + 1:,} chapters, not {layout.count:,}")
        count = None if layout.count is None else layout.count - 1 - len(imposed) + len(fixed)
        radius, gap, threshold = self._rule()
        gains = (
            nearby(positions, posterior, radius)[: len(positions)] * (posterior.clip(0) + 1e-9) ** _EXACTNESS
        )
        gains -= threshold
        # Where frames are sparse, several blocks begin with the same one.
        gains[1:][np.diff(stream.indices()) == 0] = -np.inf
        for index, is_last in [*merges, (-1, True)]:
            if is_last:
                gains[fixed] = 0.0
                cuts = self._cuts(gains, fixed, count, gap)
            at = stream.position(stream.unit_at(index))
            earlier = (
                [each for each in positions[cuts] if at - SMOOTHING_LAG <= each <= at] if is_last else [at]
            )
            if index >= 0 and earlier:
                gains[abs(positions - earlier[-1]) <= QUIET] = -np.inf
        found = [stream.origin(unit) for unit in np.setdiff1d(cuts, fixed).tolist()]
        starts = sorted([*imposed, *found])
        return self._placed(stream, starts, set(found)) if isinstance(stream, Take) else starts

    def _imposed(self, splits: Sequence[int]) -> list[Origin]:
        """Text is cut only between turns."""
        stream = self._stream
        if isinstance(stream, Take):
            return [stream.origin_at(index) for index in splits if stream.end]
        return [stream.origin_at(index) for index in splits if 0 < stream.unit_at(index) < stream.end]

    def _rule(self) -> tuple[float, float, float]:
        """The radius of a cut's neighbourhood and the least gap between cuts, in L; and the threshold."""
        stream = self._stream
        _, _, radius, gap, threshold = stream.tuning.offline_rule
        if isinstance(stream, Transcript):
            # People agree on a boundary to within some words, however long the chapters are.
            near = min(NEAR_WORDS / stream.length.words, radius)
            radius, gap = near, max(gap * near / radius, gap / 4)
        if self._items:
            # An item can be dealt with in a few sentences.
            radius, gap = radius * _ITEM_GAP, gap * _ITEM_GAP
        return radius, gap, threshold / stream.settings.sensitivity**0.35

    def _cuts(self, gains: Floats, fixed: Ints, count: int | None, gap: float) -> Ints:
        layout, units = self._wishes.layout, len(gains)
        if count and count * units > _MAX_TABLE:
            raise SettingsError(f"it is too long to cut into exactly {layout.count:,}; give lengths instead")
        steps, (least, most) = Steps.free(units), layout.lengths
        steps = steps.at_least(*self._measured(least)) if least else steps
        steps = steps.at_most(*self._measured(most)) if most else steps
        # The first and the last segment may be shorter. The gap gives way to the user's wishes.
        edges = self._positions.copy()
        edges[[0, -1]] += -0.4 * gap, 0.4 * gap
        for share in (1.0, 0.25, 0.0) if units else ():
            if (
                cuts := best_cuts(gains, steps.at_least(edges, share * gap).through(fixed), count)
            ) is not None:
                return cuts
        if not (units or count):
            return fixed
        wishes = [
            f"{words} {length}"
            for words, length in (("at least", layout.min_length), ("at most", layout.max_length))
            if length
        ]
        what = f"{layout.count:,} chapters" if layout.count else "chapters"
        what += f" of {' and '.join(wishes)}" if wishes else ""
        raise SettingsError(f"it cannot be cut into {what}: it has {self._size()}")

    def _measured(self, length: Length) -> tuple[Floats, float]:
        """Where each unit begins and the last one ends, and this length, in seconds or else in words."""
        stream, whole = self._stream, self._whole
        if length.seconds is None and isinstance(stream, Take):
            raise SettingsError(f"motion has no words, so give a length such as 30s, not {length}")
        if length.seconds and whole.last_time is not None:
            times = np.array([*stream.times(), whole.last_time])
            # Time stands still at a record that has none, and where a clock goes back.
            steps = np.diff(times[known := ~np.isnan(times)]).clip(0)
            return np.append(0.0, steps.cumsum())[(known.cumsum() - 1).clip(0)], length.seconds
        return self._positions * stream.length.words if isinstance(
            stream, Take
        ) else stream.word_edges(), length.words

    def _size(self) -> str:
        stream, first, last = self._stream, self._whole.first_time, self._whole.last_time
        records = f"{self._whole.seen:,} frames" if isinstance(stream, Take) else f"{stream.end:,} lines"
        words = f", {stream.word_edges()[-1]:,.0f} words" if isinstance(stream, Transcript) else ""
        return records + words + ("" if first is None or last is None else f", {last - first:,.0f} s")

    def _placed(self, take: Take, starts: list[Origin], movable: set[Origin]) -> list[Origin]:
        """Each at its best frame, unless that would break a given length."""
        least, most = (each and each.seconds for each in self._wishes.layout.lengths)
        whole, edges = self._whole, [Origin(0, self._whole.first_time, None, ""), *starts]
        edges.append(Origin(whole.seen, whole.last_time, None, ""))
        for number, start in enumerate(starts, 1):
            before, after = edges[number - 1], edges[number + 1]
            placed = (
                take.place(take.unit_at(start.index), before.index + 1, start) if start in movable else start
            )
            seconds = np.diff(np.array([before.time, placed.time, after.time], np.float64))
            if placed.index < after.index and (
                not (least or most) or (least or 0) <= seconds.min() <= seconds.max() <= (most or np.inf)
            ):
                edges[number] = placed
        return edges[1:-1]


def _seconds(seconds: float) -> Length:
    return Length(seconds * WORDS_PER_SECOND, seconds)
