"""What a fit says of one recording."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import numpy as np

from streamseg.arrays import Floats, Ints
from streamseg.emitter import EarlierSegments
from streamseg.errors import SettingsError
from streamseg.events import Origin, Segment, TracePoint
from streamseg.inference.alerts import OfflineRule
from streamseg.inference.gibbs import Labels
from streamseg.labels.models import Name
from streamseg.naming import REMEMBERED_SEGMENTS, Namer
from streamseg.offline.archive import WholeRecording
from streamseg.offline.corpus import unit_lengths
from streamseg.offline.peaks import find_peaks
from streamseg.settings import check_range

# Each topic's share of the units from one up to another.
Mixture: TypeAlias = Callable[[int, int], tuple[float, ...]]


class Runs(NamedTuple):
    """From an ordered model: each unit's topic, and each topic's title."""

    path: Labels
    titles: tuple[str, ...]


class Segmentation:
    """`best` gives the units that begin the later of so many segments; `mixture`, a stretch's topics.

    With `runs`, segments are named, and are those runs unless a threshold or a count is given.
    """

    def __init__(
        self,
        name: str,
        kept: WholeRecording,
        positions: Floats,
        probabilities: Floats,
        rule: OfflineRule,
        best: Callable[[int], Ints],
        mixture: Mixture,
        runs: Runs | None = None,
    ) -> None:
        self._name, self._kept, self._best, self._mixture = name, kept, best, mixture
        self._positions, self._rule, self._runs = positions, rule, runs
        self._probabilities = np.append(0.0, probabilities[1:]).clip(max=1.0)
        self._indices, self._lengths = kept.stream.indices(), unit_lengths(positions)

    @property
    def probabilities(self) -> Floats:
        """For each record, the probability that a segment begins with it. The first has 0."""
        return np.bincount(self._indices, self._probabilities, self._kept.seen).clip(max=1.0)

    def boundaries(self, *, threshold: float | None = None, segments: int | None = None) -> list[int]:
        """The first record of each later segment: those that pass a threshold, or for so many segments."""
        return [int(self._indices[unit]) for unit in self._starts(threshold, segments)[1:]]

    def cut(self, *, threshold: float | None = None, segments: int | None = None) -> list[Segment]:
        """The same as `segment` events, which tile the recording and say what each stretch is about."""
        starts = [self._kept.stream.origin(unit) for unit in self._starts(threshold, segments)[1:]]
        return described(self._kept, starts, self._mixture, self._name_of, self._name)

    def trace(self, *, threshold: float | None = None, segments: int | None = None) -> list[TracePoint]:
        """Each unit's probability, and the topics of the whole segment that it lies in."""
        stream, points = self._kept.stream, []
        for begin, end in pairwise([*self._starts(threshold, segments), stream.end]):
            topics = self._mixture(begin, end)
            points += [
                TracePoint(*stream.origin(unit)[:2], self._probabilities.item(unit), topics)
                for unit in range(begin, end)
            ]
        return points

    def _name_of(self, begin: int, end: int) -> Name:
        """The topic that fills most of a stretch, and its title."""
        if self._runs is None:
            return Name()
        topics, places = np.unique(self._runs.path[begin:end], return_inverse=True)
        topic = int(topics[np.bincount(places, self._lengths[begin:end]).argmax()])
        return Name(topic=topic, title=self._runs.titles[topic])

    def _starts(self, threshold: float | None, segments: int | None) -> list[int]:
        check_choice(threshold, segments)
        if segments is not None:
            units = self._best(segments - 1)
        elif threshold is None and self._runs is not None:
            units = np.flatnonzero(np.diff(self._runs.path)) + 1
        else:
            rule = self._rule
            peaks = find_peaks(self._positions, self._probabilities, rule.radius, rule.gap)
            least = rule.threshold if threshold is None else threshold
            units = peaks.units[peaks.strengths >= least]
        # Where frames are sparse, several blocks begin with the same one.
        starts = np.sort(np.append(0, units))
        return [*starts[np.unique(self._indices[starts], return_index=True)[1]].tolist()]


def described(
    kept: WholeRecording,
    starts: Sequence[Origin],
    mixture: Mixture,
    name_of: Callable[[int, int], Name],
    name: str,
    level: int = 1,
) -> list[Segment]:
    """The segments of a recording whose later ones have these `starts`. The two functions take units."""
    stream = kept.stream
    edges = [(0, kept.first_time), *(each[:2] for each in starts), (kept.seen, kept.last_time)]
    units = [0, *(stream.unit_at(each.index) for each in starts), stream.end]
    descriptions, signatures = zip(*(stream.describe(*span) for span in pairwise(units)), strict=True)
    earlier, namer, found = EarlierSegments(stream), Namer(stream), []
    for seq, (begin, end) in enumerate(pairwise(units)):
        description, signature = descriptions[seq], signatures[seq]
        repeats, repeats_time = earlier.repeated_by(signature, but_the_last=True)
        before = signatures[max(seq - REMEMBERED_SEGMENTS // 2, 0) : seq]
        others = np.array([*before, *signatures[seq + 1 : seq + 1 + REMEMBERED_SEGMENTS // 2]])
        names, _ = namer.name(
            (begin, end),
            edges[seq][0] if repeats is None else repeats,
            description.keywords,
            name_of(begin, end),
            (others.reshape(len(others), *signature.shape), len(before) - 1),
            is_finished=True,
        )
        found.append(
            Segment(
                stream=name,
                seq=seq,
                seen=kept.seen,
                start=edges[seq][0],
                end=edges[seq + 1][0],
                start_time=edges[seq][1],
                end_time=edges[seq + 1][1],
                repeats=repeats,
                repeats_time=repeats_time,
                level=level,
                segment_length=str(stream.length),
                **description._replace(topics=mixture(begin, end))._asdict() | names,
            )
        )
        earlier.add(signature, found[-1])
    return found


def check_choice(threshold: float | None, segments: int | None) -> None:
    if threshold is not None and segments is not None:
        raise SettingsError("give a threshold or a number of segments, not both")
    if threshold is not None:
        check_range("threshold", threshold, 0.001, 10.0)
    if segments is not None:
        check_range("segments", segments, 1, 100_000)
