"""A tree of named arrays, as HDF5, MATLAB and .npz files hold, to frames.

Arrays are known by their paths. An attribute is an array under its owner's path.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from streamseg.column_roles import Role, column_roles, spoken
from streamseg.records import MAX_VALUES
from streamseg_connectors.intake.naming import few
from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.motion import choice
from streamseg_connectors.readers.motion.array_layout import Array, Layout, Tree, layout_of
from streamseg_connectors.readers.motion.choice import Candidate, Rank
from streamseg_connectors.readers.motion.decoded import BLOCK_VALUES, Row, read_recordings

# As demo_0, or the 3 of a cell or struct array.
_RECORDING = re.compile(
    r"(?<![^/])((?:demo|episode|ep|traj|trajectory|trial|take|run|rollout|session|subject)[ _-]?|)"
    r"(\d{1,9})(?![^/])",
    re.IGNORECASE,
)


def read_arrays(format: str, arrays: Mapping[str, Array], select: str | None) -> Iterator[Item]:
    tree = Tree(arrays)
    series = _series(arrays, select)
    layouts: dict[Candidate, Layout] = {}
    misshapen: dict[Candidate, tuple[int, ...]] = {}
    for name, paths in series.items():
        if layout := layout_of(paths.values(), tree):
            layouts[Candidate(name, layout.shape[layout.axis], layout.width)] = layout
        else:
            shape = arrays[min(paths.values())].shape
            misshapen[Candidate(name, max(shape), math.prod(shape) // max(shape))] = shape
    candidates = list(layouts)
    used = _used([*candidates, *misshapen], select, {each for each in layouts if layouts[each].labels})
    if odd := next((each for each in used if each in misshapen), None):
        raise UnreadableError(
            f"the shape of {odd.name[:200]!r} is {misshapen[odd]}; save frames x channels or frames x "
            f"markers x 3, with up to {MAX_VALUES:,} channels, or give --select another name"
        )
    lead = layouts[used[0]].path

    # A clock and a number of the episode are columns like any other, for the table to settle.
    beside = {role: tree.vector_beside(lead, used[0].frames, role) for role in (Role.TIME, Role.EPISODE)}
    taken = [each for each in candidates if layouts[each].path in beside.values() and each not in used]
    parts = [(series[each.name], layouts[each]) for each in taken + used]
    stems = [each.name.rpartition("/")[2] for each in taken] + _stems([each.name for each in used])
    names = [
        name
        for stem, (_, layout) in zip(stems, parts, strict=True)
        for name in layout.names(stem, is_alone=len(used) == 1)
    ]
    numbers = sorted(series[used[0].name])
    recordings = (
        _rows([(paths.get(number) or paths.get(()), layout) for paths, layout in parts], arrays)
        for number in numbers
    )
    remark = f"; {len(numbers):,} recordings" * (len(numbers) > 1)
    remark += choice.remark(used, [each for each in candidates if each not in taken])
    is_bare = len(parts) == 1 and parts[0][1].is_bare
    yield from read_recordings(format, names, recordings, remark, tree.rate(lead), has_header=not is_bare)


def _series(arrays: Mapping[str, Array], select: str | None) -> dict[str, dict[tuple[int, ...], str]]:
    """Under a name such as data/demo_*/qpos, the path of each recording, by its numbers."""
    series: defaultdict[str, dict[tuple[int, ...], str]] = defaultdict(dict)
    # A recording that is selected by its number stands by itself.
    is_one = bool(_RECORDING.search(select or ""))
    for path, array in arrays.items():
        is_image = len(array.shape) > 2 and array.dtype.itemsize == 1
        if array.is_numeric and math.prod(array.shape) > 1 and not is_image:
            numbers = () if is_one else tuple(int(number) for _, number in _RECORDING.findall(path))
            series[path if is_one else _RECORDING.sub(r"\1*", path)][numbers] = path
    return {name if len(paths) > 1 else min(paths.values()): paths for name, paths in series.items()}


def _used(candidates: list[Candidate], select: str | None, labelled: set[Candidate]) -> list[Candidate]:
    """A name that fits several arrays, as a group's does, leaves the choice among those to the rule."""
    if not select:
        return _chosen(candidates, labelled)
    groups = choice.named(candidates, select)
    used = [each for group in groups for each in (_chosen(group, labelled) if group[1:] else group)]
    if len({(each.frames, each.name.count("*")) for each in used}) > 1:
        lengths = [f"{each.name[-30:]} ({each.frames:,})" for each in used]
        raise UnreadableError(f"these differ in their frames: {few(lengths, 8)}; give --select one of them")
    return list(dict.fromkeys(used))


def _chosen(candidates: list[Candidate], labelled: set[Candidate]) -> list[Candidate]:
    """The best, with its like in the same group: x with y and z, a marker with the other markers."""
    best = choice.most_like_motion(candidates)
    group, _, last = best.name.rpartition("/")
    # Wide arrays of one shape are likelier versions of each other.
    if best in labelled or "*" in last or best.width > 4:
        return [best]
    alike = [each for each in candidates if each.name.rpartition("/")[0] == group and each[1:] == best[1:]]
    if best.width > 1:
        return [each for each in alike if each.ranks == best.ranks]
    # Roles depend on the neighbours: beside a thumb, the index is a finger.
    roles = column_roles([each.name.rpartition("/")[2] for each in alike])
    return [
        each
        for each, role in zip(alike, roles, strict=True)
        if each.ranks[0] >= min(best.ranks[0], Rank.UNKNOWN)
        or (role is Role.MOTION and spoken(each.name).endswith("index"))
    ]


def _stems(names: Sequence[str]) -> list[str]:
    """The ends of the paths, long enough to differ."""
    paths = [[part.strip("_*") for part in name.split("/") if part != "*"] or ["value"] for name in names]
    for depth in range(1, max(map(len, paths)) + 1):
        if len(set(stems := ["_".join(path[-depth:]) for path in paths])) == len(paths):
            break
    return stems


def _rows(parts: Sequence[tuple[str | None, Layout]], arrays: Mapping[str, Array]) -> Iterator[Row]:
    first = next(path for path, _ in reversed(parts) if path)
    lengths = {layout.frames_in(arrays[path]) if path else None for path, layout in parts}
    if len(lengths) > 1 or not isinstance(frames := lengths.pop(), int):
        raise UnreadableError(
            f"{first[:200]!r} or an array beside it is missing or shaped unlike the other recordings; "
            "save them all alike"
        )
    step = max(BLOCK_VALUES // sum(layout.width for _, layout in parts), 1)
    for start in range(0, frames, step):
        blocks: list[Any] = [
            layout.block(arrays[path], start, start + step) for path, layout in parts if path
        ]
        yield from np.hstack(blocks, dtype=object).tolist()
