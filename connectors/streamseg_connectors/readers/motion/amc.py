"""Acclaim AMC: a frame is its number, then a line for each bone. The skeleton (ASF) is not needed."""

import math
from collections.abc import Iterator
from itertools import islice
from reprlib import repr as short_repr

from streamseg_connectors.intake.tables.columns import Column
from streamseg_connectors.intake.tables.timing import NO_TIMES
from streamseg_connectors.readers.entries import Entry, Item, Problem, UnreadableError
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames

MAX_HEADER_LINES = 30

_ROOT = ("x", "y", "z", "rx", "ry", "rz")

Bones = dict[str, list[str]]


def read(lines: Lines) -> Iterator[Item]:
    radians, number = False, 0
    for number, line in islice(lines.filled(), MAX_HEADER_LINES):  # noqa: B007 (the first frame's line)
        radians |= line.upper() == ":RADIANS"
        if line.isdigit():
            break
    else:
        if number:
            raise UnreadableError(
                "found no line with a frame's number, as an AMC file has; export it again", number
            )
        return
    widths: dict[str, int] = {}
    frames = None
    for start, bones in _blocks(lines, number, widths):
        if not frames:
            widths.update((bone, len(cells)) for bone, cells in bones.items())
            frames = Frames("an AMC file", start, _columns(widths), NO_TIMES)
            yield frames.notice()
        odd = [bone for bone in widths | bones if bone not in bones or len(bones[bone]) != widths.get(bone)]
        if odd:
            yield Problem(
                start,
                f"a frame has {frames.width} values and this one has {sum(map(len, bones.values()))}, "
                f"differing at {short_repr(odd[0])}; give every frame the same bones",
            )
            continue
        [frame] = frames.add(start, [cell for bone in widths for cell in bones[bone]])
        yield _in_degrees(frame) if radians and isinstance(frame, Entry) else frame


def _blocks(lines: Lines, start: int, known: dict[str, int]) -> Iterator[tuple[int, Bones]]:
    """Each frame's line and bones. Once the bones are `known`, the last of them completes a frame."""
    bones: Bones = {}
    is_open, values = True, 0
    for number, line in lines.filled():
        if line[0] in "#:":
            continue
        bone, *cells = line.split()
        if not cells and bone.isdigit():
            if is_open:
                yield start, bones
            start, bones, is_open, values = number, {}, True, 0
            continue
        if bone in bones:
            yield start, bones  # The next frame's number is missing.
            start, bones, values = number, {}, 0
        elif not is_open:
            start = number
        bones[bone], is_open = cells, True
        check_width(values := values + max(len(cells), 1), number)
        if bones.keys() == known.keys():
            yield start, bones
            bones, is_open, values = {}, False, 0
    if is_open:
        yield start, bones


def _columns(widths: dict[str, int]) -> list[Column]:
    root = "root" if "root" in widths else next(iter(widths), "")
    return [
        Column(f"root.{_ROOT[index]}" if bone == root and width == len(_ROOT) else f"{bone}.{index + 1}")
        for bone, width in widths.items()
        for index in range(width)
    ]


def _in_degrees(frame: Entry) -> Entry:
    values = {
        name: value if name in ("root.x", "root.y", "root.z") else math.degrees(value)
        for name, value in frame.message["values"].items()
    }
    return Entry(frame.line, {"values": values})
