"""Makes markers and skeletons independent of the body's place and heading.

They are known by their channels' names and first values. Markers become distances between them. Those need
no knowledge of which way is up, and a hidden marker takes only its own distances with it, where it would
shift a centre and with that every other marker.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from streamseg.arrays import Flags, Floats, Ints
from streamseg.kernels import jitable, kernel
from streamseg.motion import marker_names
from streamseg.motion.marker_names import NO_AXIS, Skeleton, Subject
from streamseg.motion.worn_sensors import are_markers

# Skin slips and cameras err by about this share of a distance.
_TOLERANCE = 0.005


class Features(NamedTuple):
    """By the channels' places: those that pass as they are, and for each distance the six of two markers.

    While they `are_provisional`, what may be markers passes as it is, until the values have told.
    """

    kept: list[int]
    pairs: list[list[int]]
    are_provisional: bool = False

    @classmethod
    def saved(cls, listed: Sequence[Any] | None, names: Sequence[str], absolute: bool) -> "Features":
        """Those that a state or a model lists, or that it was made with if it lists none."""
        if listed is None:
            skeleton = Skeleton(set(), []) if absolute else marker_names.read_names_as_first_saved(names)
            return _features(len(names), *skeleton)
        kept, pairs, _ = features = cls(*listed)
        # Kernels check no bounds.
        places = [
            *kept,
            *(place for pair in pairs for at, place in enumerate(pair) if (at % 3, place) != (2, NO_AXIS)),
        ]
        if any(len(pair) != 6 for pair in pairs) or not all(
            type(place) is int and 0 <= place < len(names) for place in places
        ):
            raise ValueError("its features do not match its channels")
        return features


class Body:
    """Turns channels into features: by default those that their names call for, or provisional ones.

    >>> body = Body(["root.x", "root.y", "root.z", "knee", *(f"{m}.{a}" for m in "BCD" for a in "xyz")])
    >>> body = body.settled(np.tile(np.arange(13.0), (16, 1)))
    >>> body.left_out, body.markers, body.width
    (['root.x', 'root.y', 'root.z'], ['B', 'C', 'D'], 4)
    """

    def __init__(self, names: Sequence[str], absolute: bool = False, chosen: Features | None = None) -> None:
        self._names, self._absolute = names, absolute
        self.chosen = kept, pairs, _ = chosen or _at_first(len(names), self._skeleton())
        self._changes = bool(pairs) or len(kept) < len(names)
        self.kept, self.pairs = np.array(kept, np.int64), np.array(pairs, np.int64).reshape(-1, 6)
        self.width = len(kept) + len(pairs)
        used = set(kept).union(*pairs)
        self.left_out = [name for place, name in enumerate(names) if place not in used]

        # A marker goes by the place of its x. They are listed subject by subject.
        firsts = dict.fromkeys(place for pair in pairs for place in pair[::3])
        marker = {place: _stem(names[place]) for place in _in_order(firsts, names)}
        self.markers = list(marker.values())
        self.parts = [names[place] for place in kept] + self.markers
        self.features = self.parts[: len(kept)] + [
            f"{marker[pair[0]]} to {marker[pair[3]]}" for pair in pairs
        ]
        number = {place: number for number, place in enumerate(marker, len(kept))}
        owners = [(place, place) for place in range(len(kept))]
        self.owners = np.array(owners + [(number[pair[0]], number[pair[3]]) for pair in pairs])

    def settled(self, ticks: Floats) -> "Body":
        """With the features that the names and these first ticks, as tick x feature, call for."""
        (root, subjects), values = self._skeleton(), self.as_channels(ticks)

        def points(subject: Subject) -> Floats:
            return values[:, [[place for place in each if place != NO_AXIS] for each in subject.markers]]

        subjects = [each for each in subjects if each.is_certain or are_markers(points(each))]
        return Body(self._names, self._absolute, _features(len(self._names), root, subjects))

    def lookalikes(self) -> list[str]:
        """What is named like a marker, and passes as it is."""
        kept = set(self.chosen.kept)
        firsts = [marker[0] for subject in self._skeleton().subjects for marker in subject.markers]
        return [_stem(self._names[place]) for place in firsts if place in kept]

    def widened(self, names: Sequence[str], may_change: bool) -> tuple["Body", Ints]:
        """For channels that go on beyond ours, and the places before which features are then inserted.

        The features so far all stay. They `may_change` later only if nothing has been learned of them.
        """
        old, (root, subjects) = len(self._names), self._skeleton(names)
        are_provisional = bool(may_change and subjects and not self.chosen.pairs)
        if are_provisional:
            subjects = []
        elif not self.chosen.pairs:
            # One more of what passes as it is does so too.
            subjects = [each for each in subjects if each.markers[0][0] >= old]
        wanted = _features(len(names), root, subjects)
        kept = [place for place in wanted.kept if place >= old]
        pairs = [pair for pair in wanted.pairs if max(pair) >= old]
        chosen = Features(self.chosen.kept + kept, self.chosen.pairs + pairs, are_provisional)
        places = np.array([len(self.kept)] * len(kept) + [self.width] * len(pairs), np.int64)
        return Body(names, self._absolute, chosen), places

    def as_channels(self, features: Floats) -> Floats:
        """From row x feature to row x channel, with NaN for the channels that do not pass as they are."""
        values = np.full((len(features), len(self._names)), np.nan)
        values[:, self.kept] = features[:, : len(self.kept)]
        return values

    def relative(self, frames: Floats) -> Floats:
        """From frame x channel to frame x feature."""
        features = np.empty((len(frames), self.width))
        _relative(frames, self.kept, self.pairs, features)
        return features

    def resolutions(self, of_channels: Floats, values: Floats) -> Floats:
        """Each feature's smallest change that means anything, given a usual value of each."""
        if not self._changes:
            return of_channels.copy()
        return np.concatenate([of_channels[self.kept], _TOLERANCE * np.nan_to_num(values[len(self.kept) :])])

    def flags(self, of_channels: Flags) -> Flags:
        """Each feature's, of which a distance has none."""
        if not self._changes:
            return of_channels
        flags = np.zeros(self.width, np.bool_)
        flags[: len(self.kept)] = of_channels[self.kept]
        return flags

    def _skeleton(self, names: Sequence[str] = ()) -> Skeleton:
        return marker_names.read_names(() if self._absolute else names or self._names)


def _at_first(width: int, skeleton: Skeleton) -> Features:
    if all(subject.is_certain for subject in skeleton.subjects):
        return _features(width, *skeleton)
    return _features(width, skeleton.root, [])._replace(are_provisional=True)


def _features(width: int, root: set[int], subjects: Sequence[Subject]) -> Features:
    taken = root.union(*(chain(*subject.markers, subject.others) for subject in subjects))
    return Features(
        [place for place in range(width) if place not in taken],
        [one + other for subject in subjects for one, other in _pairs(subject.markers)],
    )


def _stem(name: str) -> str:
    return found.marker if (found := marker_names.coordinate(name)) else name


def _in_order(markers: Iterable[int], names: Sequence[str]) -> list[int]:
    subjects: defaultdict[str, list[int]] = defaultdict(list)
    for place in sorted(markers):
        subjects[_stem(names[place]).lower().rpartition(":")[0]].append(place)
    return list(chain(*subjects.values()))


def _pairs(markers: Sequence[list[int]]) -> list[tuple[list[int], list[int]]]:
    """About three a marker, and far apart in the list, since neighbours tend to sit on one bone."""
    count = len(markers)
    strides = sorted({max(count // share, 1) for share in (5, 3, 2)})
    ends = {tuple(sorted((place, (place + stride) % count))) for place in range(count) for stride in strides}
    return [(markers[one], markers[other]) for one, other in sorted(ends)]


@kernel
def _relative(frames: Floats, kept: Ints, pairs: Ints, features: Floats) -> None:
    for row in range(len(frames)):
        fill_features(frames[row], kept, pairs, features[row])


@jitable
def fill_features(frame: Floats, kept: Ints, pairs: Ints, features: Floats) -> None:
    for place in range(len(kept)):
        features[place] = frame[np.uint64(kept[place])]
    for place in range(len(pairs)):
        squared = one_size = other_size = 0.0
        for axis in range(2 if pairs[place, 2] == NO_AXIS else 3):
            one, other = frame[pairs[place, axis]], frame[pairs[place, axis + 3]]
            squared += (one - other) ** 2
            one_size += abs(one)
            other_size += abs(other)
        # A marker at the very origin is hidden.
        features[len(kept) + place] = np.sqrt(squared) if one_size and other_size else np.nan
