"""BVH: a skeleton that lists each joint's channels, then one frame a line."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from reprlib import repr as short_repr

from streamseg.interface import places_body
from streamseg_connectors.intake.tables.cells import positive
from streamseg_connectors.intake.tables.columns import Column
from streamseg_connectors.intake.tables.sample import Sample
from streamseg_connectors.intake.tables.timing import by_rate
from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.readers.motion.rows import Rows

MAX_SKELETON_LINES = 100_000

_JOINT = re.compile(r"(?:ROOT|JOINT)\b\s*([^{]*)", re.IGNORECASE)
# Not LeftHip or hip_l, which is a leg's.
_HIPS = re.compile(r"(?!(?:.*[\W_])?(?:[lr]|left|right)[\W_])(?:.*[\W_])?(?:hips?|pelvis)", re.IGNORECASE)
_DEEPEST_HIPS = 4
_CHANNELS = re.compile(r"\bCHANNELS\s+(\d{1,3})\b([^{}]*)", re.IGNORECASE)
_SETTING = re.compile(r"(Frames|Frame\s*Time)\s*:?\s*(\S*)", re.IGNORECASE)
_AXES = {"xposition": "x", "yposition": "y", "zposition": "z"}
_AXES |= {"xrotation": "rx", "yrotation": "ry", "zrotation": "rz"}


@dataclass
class _Joint:
    """`axes` are those of its channels, which are the columns from `first` on."""

    name: str
    first: int
    axes: list[str] = field(default_factory=list)
    children: list["_Joint"] = field(default_factory=list)


def read(lines: Lines) -> Iterator[Item]:
    joints: list[_Joint] = []
    # The joint that each open brace belongs to.
    nesting: list[_Joint] = []
    width, number, promised = 0, 0, None
    for number, line in islice(lines.filled(), MAX_SKELETON_LINES):
        if named := _JOINT.match(line):
            joints.append(_Joint(named[1].strip(), width))
            if nesting:
                nesting[-1].children.append(joints[-1])
        for brace in re.findall("[{}]", line) if joints else ():
            if brace == "{":
                nesting.append(joints[-1])
            elif nesting:
                nesting.pop()
        if channels := _CHANNELS.search(line):
            joints = joints or [_Joint("", 0)]
            joints[-1].axes += (axes := _axes(channels, number))
            check_width(width := width + len(axes), number)
        elif setting := _SETTING.match(line):
            if setting[1].lower() == "frames":
                promised = positive(setting[2])
                continue
            step, rows = positive(setting[2]), Rows(lines, None, [""] * width)
            columns, order = _columns(joints, rows.sample)
            frames = Frames("a BVH file", number, columns, by_rate(step and 1 / step), order=order)
            yield frames.notice()
            yield from rows.read(frames, promised)
            return
    if number:
        raise UnreadableError(
            'found no "Frame Time:" after a skeleton, as a BVH file has; export it again', number
        )


def _columns(joints: list[_Joint], sample: Sample) -> tuple[list[Column], list[int]]:
    """The columns, and the order that lists each joint's as x, y, z."""
    columns: list[Column] = []
    order: list[int] = []
    carriers = {id(joint) for joint in _carriers(joints[0], sample)} if joints else set()
    for joint in joints:
        name, is_root = joint.name, joint is joints[0]
        # The engine knows by these names what only places and turns the body.
        if is_root:
            name = "root"
        elif id(joint) in carriers and not (joints[0].axes and places_body(f"{name}.rx")):
            name = f"root.{name}"
        ranks = [[*_AXES.values(), ""].index(axis) for axis in joint.axes]
        order += [joint.first + index for index in sorted(range(len(ranks)), key=ranks.__getitem__)]
        columns += [_column(name, axis, is_root) for axis in joint.axes]
    return columns, order


def _carriers(joint: _Joint, sample: Sample) -> Iterator[_Joint]:
    """The joints from below a root that is only a point of reference down to the one that turns the body."""
    while not _HIPS.fullmatch(joint.name):
        children = [child for child in joint.children if _leads_to_hips(child)] or joint.children
        if len(children) != 1:
            return
        child = children[0]
        turns = [joint.first + at for at, axis in enumerate(joint.axes) if axis.startswith("r")]
        is_still = all(row[column] == sample[0][column] for row in sample for column in turns)
        # A joint in a plain chain, as of a finger or a robot's arm, bends it.
        may_carry = "x" in child.axes or len(child.children) > 1 or not turns
        if not (
            (is_still and may_carry) or (_leads_to_hips(child) and (is_still or len(joint.children) == 1))
        ):
            return
        yield (joint := child)


def _leads_to_hips(joint: _Joint) -> bool:
    for _ in range(_DEEPEST_HIPS):
        if _HIPS.fullmatch(joint.name):
            return True
        if len(joint.children) != 1:
            break
        joint = joint.children[0]
    return False


def _axes(channels: re.Match[str], line: int) -> list[str]:
    words = channels[2].lower().split()
    if len(words) != int(channels[1]) or not all(word in _AXES or word.endswith("scale") for word in words):
        raise UnreadableError(
            f"cannot read {short_repr(channels[0])}; "
            'write a count and that many channels, as in "CHANNELS 3 Zrotation Xrotation Yrotation"',
            line,
        )
    return [_AXES.get(word, "") for word in words]


def _column(joint: str, axis: str, is_root: bool) -> Column:
    if not axis:
        return Column(joint, "scale")
    return Column(f"{joint}.{axis}", "" if is_root or axis.startswith("r") else "position of a joint")
