"""Takes the room out of markers and skeletons, which it knows by the names of their channels.

Markers become distances between them. Those need no knowledge of which way is up, and a hidden marker takes
only its own distances with it, where it would shift a centre and with that every other marker.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from streamseg.arrays import Floats, Ints, kernel

# Skin slips and cameras err by about this share of a distance.
_TOLERANCE = 0.005

_AXIS = re.compile(
    r"(.*?[^\W_])[\W_]*?(?:pos(?:ition)?[\W_]*)?([xyz])(?:[\W_]*pos(?:ition)?)?(?: ?[(\[]\w+[)\]])?"
)
_NO_PLACE = re.compile(
    r"accel|gyro|magnet|rotat|veloc|force|moment|torque|euler|quat|(?:^|[\W_])acc$|\.[qr]$"
)
_PERHAPS_NO_PLACE = re.compile(
    r"acc|gyr|mag|rot|ang|vel|forc|moment|torq|eul|grav|ori|quat|imu|sensor|(?:^|[\W\d_])[agmqrvw]$"
)
_TURN = re.compile(r"(.*)\.(?:q[xyzw]|r[xyz])")
_ROOT = re.compile(r"root[\W_].*|hips[\W_]*[xyz](?:position|rotation)")


class Features(NamedTuple):
    """By the channels' places: those that pass as they are, and for each distance the six of two markers."""

    kept: list[int]
    pairs: list[list[int]]


class Body:
    """Turns channels into features: by default those that their names call for.

    >>> body = Body(["root.x", "root.y", "root.z", "knee", *(f"{m}.{a}" for m in "BCD" for a in "xyz")])
    >>> body.left_out, body.markers, body.width
    (['root.x', 'root.y', 'root.z'], ['B', 'C', 'D'], 4)
    """

    def __init__(self, names: Sequence[str], absolute: bool = False, chosen: Features | None = None) -> None:
        self._names, self._absolute = names, absolute
        self.chosen = kept, pairs = chosen or _features(names, absolute)
        self._changes = bool(pairs) or len(kept) < len(names)
        self._kept, self._pairs = np.array(kept, np.int64), np.array(pairs, np.int64).reshape(-1, 6)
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
        self._owners = np.array(owners + [(number[pair[0]], number[pair[3]]) for pair in pairs])

    def widened(self, names: Sequence[str]) -> tuple["Body", Ints]:
        """For channels that go on beyond ours, and the places before which features are then inserted.

        The features so far all stay, since they have a past, though these names might call for others.
        """
        old, wanted = len(self._names), _features(names, self._absolute)
        kept = [place for place in wanted.kept if place >= old]
        pairs = [pair for pair in wanted.pairs if max(pair) >= old]
        chosen = Features(self.chosen.kept + kept, self.chosen.pairs + pairs)
        places = np.array([len(self._kept)] * len(kept) + [self.width] * len(pairs), np.int64)
        return Body(names, self._absolute, chosen), places

    def shared(self) -> tuple[Sequence[str], Ints]:
        """The most leading channels whose names call only for features of ours, and where those are."""
        ours = {str(each): place for place, each in enumerate(chain(*self.chosen))}
        for count in range(len(self._names), 0, -1):
            wanted = _features(self._names[:count], self._absolute)
            if None not in (places := [ours.get(str(each)) for each in chain(*wanted)]):
                break
        return self._names[:count], np.array(places, np.int64)

    def relative(self, frames: Floats) -> Floats:
        return _relative(frames, self._kept, self._pairs) if self._changes else frames

    def resolutions(self, of_channels: Floats, values: Floats) -> Floats:
        """Each feature's smallest change that means anything, given a usual value of each."""
        if not self._changes:
            return of_channels.copy()
        return np.concatenate(
            [of_channels[self._kept], _TOLERANCE * np.nan_to_num(values[len(self._kept) :])]
        )

    def by_part(self, scores: Floats) -> Floats:
        """From a score for each feature, a mean for each of `parts`."""
        owners = self._owners.ravel()
        return np.bincount(owners, scores.repeat(2)) / np.bincount(owners)


def _features(names: Sequence[str], absolute: bool) -> Features:
    lowered = [] if absolute else [name.lower() for name in names]
    root = {place for place, name in enumerate(lowered) if _ROOT.fullmatch(name)}
    root = root if 3 <= len(root) < len(names) else set()
    subjects = _subjects({place: name for place, name in enumerate(lowered) if place not in root})
    points = {stem: axes for subject in subjects for stem, axes in subject.items()}
    # A skeleton's bones are turned with the body. One or two rigid objects have no other movement.
    turns = {
        place: match[1]
        for place, name in enumerate(lowered)
        if (match := _TURN.fullmatch(name)) and match[1] in points
    }
    taken = root.union(turns if len(set(turns.values())) >= 3 else (), *points.values())
    return Features(
        [place for place in range(len(names)) if place not in taken],
        [points[one] + points[other] for subject in subjects for one, other in _pairs(list(subject))],
    )


def _stem(name: str) -> str:
    match = _AXIS.fullmatch(name.lower())
    return name[: len(match[1])] if match else name


def _in_order(markers: Iterable[int], names: Sequence[str]) -> list[int]:
    subjects: defaultdict[str, list[int]] = defaultdict(list)
    for place in sorted(markers):
        subjects[_stem(names[place]).lower().rpartition(":")[0]].append(place)
    return list(chain(*subjects.values()))


def _subjects(names: dict[int, str]) -> list[dict[str, list[int]]]:
    """Each subject's markers and their channels. It takes three markers to make a body.

    Three worn sensors are often named like three markers, so those must be named as capture files are read.
    """
    axes: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for place, name in names.items():
        if (match := _AXIS.fullmatch(name)) and not _NO_PLACE.search(match[1].rpartition(":")[2]):
            axes[match[1]][match[2]] = place
    triples = {stem: [places[axis] for axis in "xyz"] for stem, places in axes.items() if len(places) == 3}
    doubtful = {stem for stem in triples if _PERHAPS_NO_PLACE.search(stem.rpartition(":")[2])}
    subjects: defaultdict[str, dict[str, list[int]]] = defaultdict(dict)
    for stem, channels in triples.items():
        # Among many markers, LACC is a shoulder and no accelerometer.
        if stem not in doubtful or 3 * len(doubtful) <= len(triples):
            subjects[stem.rpartition(":")[0]][stem] = channels
    dotted = all(name[-2:-1] == "." for name in names.values() if _AXIS.fullmatch(name))
    return [subject for subject in subjects.values() if len(subject) >= (3 if dotted else 4)]


def _pairs(markers: Sequence[str]) -> list[tuple[str, str]]:
    """About three a marker, and far apart in the list, since neighbours tend to sit on one bone."""
    count = len(markers)
    strides = sorted({max(count // share, 1) for share in (5, 3, 2)})
    ends = {tuple(sorted((place, (place + stride) % count))) for place in range(count) for stride in strides}
    return [(markers[one], markers[other]) for one, other in sorted(ends)]


@kernel
def _relative(frames: Floats, kept: Ints, pairs: Ints) -> Floats:
    features = np.empty((len(frames), len(kept) + len(pairs)))
    for row in range(len(frames)):
        for place in range(len(kept)):
            features[row, place] = frames[row, kept[place]]
        for place in range(len(pairs)):
            squared = one_size = other_size = 0.0
            for axis in range(3):
                one, other = frames[row, pairs[place, axis]], frames[row, pairs[place, axis + 3]]
                squared += (one - other) ** 2
                one_size += abs(one)
                other_size += abs(other)
            # A marker at the very origin is hidden.
            features[row, len(kept) + place] = np.sqrt(squared) if one_size and other_size else np.nan
    return features
