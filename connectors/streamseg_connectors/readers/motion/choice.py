"""Which of a file's arrays, streams or topics is the motion."""

import re
from collections.abc import Sequence
from enum import IntEnum
from itertools import chain
from typing import NamedTuple

from streamseg.column_roles import Role, column_roles, spoken
from streamseg_connectors.intake.naming import few
from streamseg_connectors.readers.entries import UnreadableError

# What is this many times shorter than the longest is a table of settings, whatever its name.
SHORT = 30
LISTED = 40


class Rank(IntEnum):
    NO_MOTION = 0
    INDIRECT = 1  # commands, derivatives, copies and other signals of the body
    UNKNOWN = 2
    SENSOR = 3
    POSTURE = 4


# The first rank that has one of a name's words is the name's.
_WORDS = {
    Rank.NO_MOTION: "image rgb depth audio scan cloud map info rosout string diagnostic event mask "
    "reward done terminal timeout stim limit offset calib calibration param parameter mean std static "
    "score occupancy visualization",
    Rank.INDIRECT: "action cmd command goal target desired next vel qvel velocity velocities twist effort "
    "force torque wrench moment cos sin emg eeg ecg eda analog unidentified unlabeled unlabelled",
    Rank.POSTURE: "joint qpos angle glove marker trajectory trajectories keypoint landmark skeleton mocap "
    "kinematic pose pos position motion track",
    Rank.SENSOR: "state obs observation imu acc accel acceleration accelerometer gyr gyro gyroscope quat "
    "quaternion orientation rotation odom odometry tf transform",
}
_PATTERNS = {rank: re.compile(rf"\b(?:{words.replace(' ', '|')})s?\b") for rank, words in _WORDS.items()}


class Candidate(NamedTuple):
    """`name` may be a path. `type` is what the file says that it holds, as "JointState"."""

    name: str
    frames: int
    width: int
    type: str = ""

    @property
    def ranks(self) -> tuple[Rank, Rank]:
        """By the last part of the path that says anything, and by the worst that does."""
        *groups, last = self.name.split("/")
        # One `state` or `action` a frame is a label, where a row of them is motion.
        role = column_roles([last or "data"] if self.width == 1 else [f"{last}_1"])[0]
        if role is not Role.MOTION and (self.width == 1 or role is not Role.TIME):
            return Rank.NO_MOTION, Rank.NO_MOTION
        known = [rank for part in (*groups, f"{last} {self.type}") if (rank := _rank(part)) != Rank.UNKNOWN]
        return (known[-1], min(known)) if known else (Rank.UNKNOWN, Rank.UNKNOWN)


def _rank(name: str) -> Rank:
    words = spoken(name)
    return next((rank for rank, pattern in _PATTERNS.items() if pattern.search(words)), Rank.UNKNOWN)


def most_like_motion(candidates: Sequence[Candidate]) -> Candidate:
    ranks = {each: each.ranks for each in candidates}
    if not (possible := [each for each in candidates if ranks[each][0] and each.frames and each.width]):
        raise UnreadableError(f"found nothing that looks like motion; {_advice(candidates)}")
    longest = max((each.frames for each in possible if ranks[each][0] >= Rank.UNKNOWN), default=0)
    return max(
        possible, key=lambda each: (SHORT * each.frames >= longest, ranks[each], each.frames * each.width)
    )


def named(candidates: Sequence[Candidate], select: str) -> list[list[Candidate]]:
    """For each name between commas, those that have it as their path, or else as whole parts of that."""
    found = []
    for name in [select] if any(each.name == select for each in candidates) else select.split(","):
        part = f"/{name.strip().strip('/')}/".casefold()
        paths = {each: f"/{each.name.strip('/')}/".casefold() for each in candidates}
        exact = [each for each in candidates if each.name == name]
        exact = exact or [each for each in candidates if paths[each] == part]
        if not (matches := exact or [each for each in candidates if part in paths[each]]):
            raise UnreadableError(f"nothing in this file is called {name!r}; {_advice(candidates)}")
        found.append(matches)
    return found


def choose_one(candidates: Sequence[Candidate], select: str | None) -> Candidate:
    """For streams that each have their own clock."""
    if not select:
        return most_like_motion(candidates)
    if len(found := list(chain(*named(candidates, select)))) > 1:
        raise UnreadableError(f"only one stream can be read at a time; {_advice(found)}")
    return found[0]


def remark(used: Sequence[Candidate], candidates: Sequence[Candidate]) -> str:
    """For the end of the notice."""
    others = sorted(set(candidates) - set(used), key=lambda each: (-each.ranks[0], each.name))
    names = [each.name.split("*/")[-1] for each in others]
    advice = f"; --select NAME chooses another: {few(names)}" if others else ""
    return f"; read from {few([each.name for each in used])}{advice}"


def _advice(candidates: Sequence[Candidate]) -> str:
    if not candidates:
        return "save the motion as numbers, frames x channels or frames x markers x 3"
    names = ["".join(filter(str.isprintable, each.name[:200])) for each in candidates[:LISTED]]
    more = f" and {len(candidates) - LISTED:,} more" * (len(candidates) > LISTED)
    return f"give --select with one of: {', '.join(names)}{more}"
