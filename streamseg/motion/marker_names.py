"""Finds, by their names, the channels that are markers' coordinates or a skeleton's root."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

# In place of the z channel of a 2D marker.
NO_AXIS = -1
# Nobody wears more sensors than a full suit has.
_MOST_WORN = 17

_UNIT = r"(?: ?[(\[]\w+[)\]])?"
_AXIS_LAST = re.compile(
    rf"(.*?[^\W_])[\W_]*?(?:pos(?:ition)?[\W_]*)?([xyz])(?:[\W_]*pos(?:ition)?)?{_UNIT}", re.IGNORECASE
)
# As in x0, hand_x_0, x[0] and x_nose.
_AXIS_FIRST = re.compile(
    rf"(?:(.*[\W_])?([xyz])[\W_]?(\d+)[)\]]?|([xyz])[\W_](?![xyz]$)(\w.*?)){_UNIT}", re.IGNORECASE
)
# A flattened list of lists, as in landmarks_5_2.
_AXIS_NUMBER = re.compile(r"(.*(?:landmark|keypoint|marker)s?[\W_]*\d+)[\W_]+(\d)\]?", re.IGNORECASE)
_VISIBILITY = r"vis(?:ib(?:le|ility))?|presence|likelihood|conf(?:idence)?|score|prob(?:ability)?|[vcp]"
_VISIBILITY_LAST = re.compile(rf"(.*?[^\W_])(?:[\W_]+|(?<=\d))(?:{_VISIBILITY})")
_VISIBILITY_FIRST = re.compile(rf"(.*[\W_])?(?:{_VISIBILITY})(?:[\W_]?(\d+)[)\]]?|[\W_](\w.*))")
_NOT_POSITION = re.compile(
    r"accel|gyro|magnet|rotat|veloc|force|moment|torque|euler|quat|(?:^|[\W_])acc$|\.[qr]$"
)
_MAYBE_NOT_POSITION = re.compile(
    r"acc|gyr|mag|rot|ang|vel|forc|moment|torq|eul|grav|ori|quat|imu|sensor|(?:^|[\W\d_])[agmqrvw]$"
)
_STATISTIC = re.compile(r"min|max|mean|std|var|rms")
_ROTATION = re.compile(r"(.*)\.(?:q[xyzw]|r[xyz])")
_ROOT = re.compile(r"root[\W_].*|hips[\W_]*[xyz](?:position|rotation)")
_HIPS = re.compile(r"(?:.*:)?(?:hips|pelvis)[\W_]*(?:[rt]?[xyz]|q[xyzw]|[xyz](?:position|rotation))")


class Coordinate(NamedTuple):
    """`marker` is spelled as in the channel's name, and `kind` is the part that may name a quantity."""

    marker: str
    axis: str
    kind: str


class Subject(NamedTuple):
    """The channels of each marker's x, y and z; and its others, such as visibility, which go with it.

    Unless `is_certain`, these may be worn sensors, and only the values can tell.
    """

    markers: list[list[int]]
    others: list[int]
    is_certain: bool


class Skeleton(NamedTuple):
    """`root` has the channels of the whole body's position and rotation."""

    root: set[int]
    subjects: list[Subject]


def read_names(names: Sequence[str]) -> Skeleton:
    """The root and the subjects among these channels.

    >>> read_names([f"{axis}{marker}" for marker in range(3) for axis in "xyv"]).subjects
    [Subject(markers=[[0, 1, -1], [3, 4, -1], [6, 7, -1]], others=[2, 5, 8], is_certain=True)]
    """
    root = _root(names)
    subjects = _subjects(names, root, coordinate, is_current=True)
    # If the root is fixed, the hips have the body's position and rotation.
    hips = {index for index, name in enumerate(names) if places_body(name)}
    hips -= {index for subject in subjects for marker in subject.markers for index in marker}
    return Skeleton(root | hips if root and len(root | hips) < len(names) else root, subjects)


def read_names_as_first_saved(names: Sequence[str]) -> Skeleton:
    """For the states and models that do not list their features, in which a marker's names end in x, y, z."""
    return Skeleton(root := _root(names), _subjects(names, root, _axis_last, is_current=False))


def places_body(name: str) -> bool:
    """Whether, in a skeleton with a root, this channel is the whole body's position or rotation."""
    return bool(_ROOT.fullmatch(name.lower()) or _HIPS.fullmatch(name.lower()))


def names_position(name: str) -> bool:
    """Whether a channel would count as a marker's coordinate, among others like it."""
    if not (found := coordinate(name)):
        return False
    quantity = found.kind.lower().rpartition(":")[2]
    return not (_NOT_POSITION.search(quantity) or _MAYBE_NOT_POSITION.search(quantity))


def coordinate(name: str) -> Coordinate | None:
    """The marker and the axis that a name denotes, if any.

    >>> [coordinate(name)[:2] for name in ("Head_X", "hand_y12", "z_index", "landmarks_5_2")]
    [('Head', 'X'), ('hand_12', 'y'), ('index', 'z'), ('landmarks_5', '2')]
    """
    if match := _AXIS_FIRST.fullmatch(name):
        if match[3]:
            return Coordinate((match[1] or "") + match[3], match[2], (match[1] or " ")[:-1])
        return None if _STATISTIC.fullmatch(match[5].lower()) else Coordinate(match[5], match[4], match[5])
    if match := _AXIS_NUMBER.fullmatch(name):
        return Coordinate(match[1], match[2], match[1])
    return _axis_last(name)


def _axis_last(name: str) -> Coordinate | None:
    return Coordinate(match[1], match[2], match[1]) if (match := _AXIS_LAST.fullmatch(name)) else None


def _root(names: Sequence[str]) -> set[int]:
    root = {index for index, name in enumerate(names) if _ROOT.fullmatch(name.lower())}
    return root if 3 <= len(root) < len(names) else set()


def _subjects(
    names: Sequence[str], root: set[int], read: Callable[[str], Coordinate | None], is_current: bool
) -> list[Subject]:
    """Group markers into bodies of at least four, or three if named like "head.x" or given a visibility.

    Without `is_current`, 2D markers and visibility channels are not recognised, as in the earliest states.
    """
    found = {index: each for index, name in enumerate(names) if index not in root and (each := read(name))}
    are_dotted = all(names[index][-2:-1] == "." for index in found)
    rotations, visibility = _companions(names) if found else ({}, {})
    groups: defaultdict[tuple[object, ...], dict[str, list[int]]] = defaultdict(dict)
    for (marker, is_upper), channels in _markers(found, is_current).items():
        # An image, and the world that a tracker infers from it, are different spaces.
        space = (channels[2] == NO_AXIS, "world" in marker, is_upper) if is_current else ()
        groups[marker.rpartition(":")[0], *space][marker] = channels

    tracked = {key for key, group in groups.items() if is_current and group.keys() <= visibility.keys()}
    bodies = {
        key: group
        for key, group in groups.items()
        if len(group) >= (3 if are_dotted or key in tracked else 4)
    }
    # Bones' rotations include the body's. With only one or two rigid objects, they are the movement itself.
    are_bones = sum(marker in rotations for group in bodies.values() for marker in group) >= 3
    subjects = []
    for key, group in bodies.items():
        others = [index for channels in group.values() for index in channels[3:]]
        for marker in group:
            others += rotations.get(marker, []) * are_bones + visibility.get(marker, []) * is_current
        markers = [channels[:3] for channels in group.values()]
        subjects.append(Subject(markers, others, key in tracked or len(group) > _MOST_WORN))
    return subjects


def _markers(found: dict[int, Coordinate], is_current: bool) -> dict[tuple[str, bool], list[int]]:
    """The channels of each marker. Where there is both an x_0 and an X_0, those are two markers."""
    spelled = {(each.marker, each.axis) for each in found.values()}
    axes: defaultdict[tuple[str, bool], dict[str, int]] = defaultdict(dict)
    is_case_sensitive = is_current and any(
        (marker, axis.swapcase()) in spelled for marker, axis in spelled if axis.isalpha()
    )
    doubtful = set()
    for index, (marker, axis, kind) in found.items():
        key = marker.lower(), is_case_sensitive and axis.isupper()
        quantity = kind.lower().rpartition(":")[2]
        if not _NOT_POSITION.search(quantity):
            axes[key][axis.lower()] = index
            doubtful |= {key} if _MAYBE_NOT_POSITION.search(quantity) else set()
    markers = {}
    for key, indices in axes.items():
        letters = "".join(sorted(indices))
        if letters == "xyz" or (is_current and (letters == "xy" or (letters.isdigit() and len(letters) > 1))):
            markers[key] = [indices[letter] for letter in letters] + [NO_AXIS] * (len(letters) == 2)
    # Among many markers, LACC is a shoulder and no accelerometer.
    doubtful &= markers.keys()
    are_few = 3 * len(doubtful) <= len(markers)
    return {key: channels for key, channels in markers.items() if are_few or key not in doubtful}


def _companions(names: Sequence[str]) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
    """By marker: the channels of its rotation, and those of its visibility."""
    rotations: dict[str, list[int]] = {}
    visibility: dict[str, list[int]] = {}
    for index, name in enumerate(map(str.lower, names)):
        if match := _ROTATION.fullmatch(name):
            rotations.setdefault(match[1], []).append(index)
        elif match := _VISIBILITY_LAST.fullmatch(name) or _VISIBILITY_FIRST.fullmatch(name):
            visibility.setdefault("".join(match.groups("")), []).append(index)
    return rotations, visibility
