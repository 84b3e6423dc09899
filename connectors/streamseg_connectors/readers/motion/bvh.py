"""BVH: a skeleton that lists each joint's channels, then one frame a line."""

import re
from collections.abc import Iterator
from itertools import islice
from reprlib import repr as short_repr

from streamseg_connectors.intake.tables.cells import positive
from streamseg_connectors.intake.tables.columns import Column
from streamseg_connectors.intake.tables.timing import by_rate
from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.readers.motion.rows import Rows

MAX_SKELETON_LINES = 100_000

_JOINT = re.compile(r"(?:ROOT|JOINT)\b\s*([^{]*)", re.IGNORECASE)
_CHANNELS = re.compile(r"\bCHANNELS\s+(\d{1,3})\b([^{}]*)", re.IGNORECASE)
_SETTING = re.compile(r"(Frames|Frame\s*Time)\s*:?\s*(\S*)", re.IGNORECASE)
_AXES = {"xposition": "x", "yposition": "y", "zposition": "z"}
_AXES |= {"xrotation": "rx", "yrotation": "ry", "zrotation": "rz"}


def read(lines: Lines) -> Iterator[Item]:
    # Channels come in the order of the text, so nesting does not matter.
    columns: list[Column] = []
    order: list[int] = []
    joint, joints, number, promised = "", 0, 0, None
    for number, line in islice(lines.filled(), MAX_SKELETON_LINES):
        if named := _JOINT.match(line):
            joint, joints = named[1].strip() if joints else "root", joints + 1
        if channels := _CHANNELS.search(line):
            axes = _axes(channels, number)
            ranks = [[*_AXES.values(), ""].index(axis) for axis in axes]
            order += [len(columns) + index for index in sorted(range(len(axes)), key=ranks.__getitem__)]
            columns += [_column(joint, axis, is_root=joints == 1) for axis in axes]
            check_width(len(columns), number)
        elif setting := _SETTING.match(line):
            if setting[1].lower() == "frames":
                promised = positive(setting[2])
                continue
            step = positive(setting[2])
            frames = Frames("a BVH file", number, columns, by_rate(step and 1 / step), order=order)
            yield frames.notice()
            yield from Rows(lines, None, [""] * len(columns)).read(frames, promised)
            return
    if number:
        raise UnreadableError(
            'found no "Frame Time:" after a skeleton, as a BVH file has; export it again', number
        )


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
