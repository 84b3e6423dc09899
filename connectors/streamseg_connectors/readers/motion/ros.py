"""The messages of a ROS topic, to frames. A bag and an MCAP file differ only in how they store them."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, is_dataclass
from functools import cache
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np
import orjson
import zstandard
from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

from streamseg.records import MAX_VALUES
from streamseg_connectors.intake.naming import few
from streamseg_connectors.readers.entries import Item, Notice, UnreadableError
from streamseg_connectors.readers.motion import choice
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.choice import Candidate
from streamseg_connectors.readers.motion.decoded import SECONDS, Row, read_recordings

# The frames that settle a topic's channels and its clock.
FIRST_FRAMES = 256
MAX_MESSAGE_BYTES = 2**20
MAX_DEPTH = 32

# rosbags writes a type's name into code that it then runs.
_TYPE = re.compile(r"[A-Za-z]\w*(?:/[A-Za-z]\w*){1,2}", re.ASCII)
_IDL_PARTS = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)
_ZSTD = b"\x28\xb5\x2f\xfd"
_NO_MOTION = re.compile(r"header|layout|(?:time)?stamp|.*covariance.*")
# Parts of a path that tell no channel from another.
_WRAPPERS = ("pose", "transform", "twist")


@dataclass
class Topic:
    """`definition` is the type's, in `language`. It is empty where the file leaves it to ROS itself."""

    name: str
    type: str
    encoding: str
    language: str = ""
    definition: str = ""
    count: int = 0
    first: bytes = b""


class Reading(NamedTuple):
    """Times are nanoseconds. `stamp` is 0 where the message has none."""

    logged: int
    stamp: int
    values: dict[str, float]


def read_topics(
    format: str,
    topics: Sequence[Topic],
    messages: Callable[[Topic], Iterable[tuple[int, bytes]]],
    select: str | None,
) -> Iterator[Item]:
    """`messages` gives those of a topic, each with the nanoseconds at which it was logged."""
    usable: dict[Candidate, tuple[Topic, Callable[[bytes], Any]]] = {}
    undecoded = []
    for topic in (each for each in topics if each.count and len(each.first) <= MAX_MESSAGE_BYTES):
        try:
            decode = _decoder(topic)
            width = len(_reading(0, decode(topic.first)).values)
        except Exception:  # One odd topic must not hide the others.
            undecoded.append(topic)
            continue
        kind = re.split(r"[/.]", topic.type)[-1]
        usable[Candidate(topic.name, topic.count, max(width, 1), kind)] = topic, decode
    unknown = few([f"{each.name[:24]} ({each.encoding[:12]})" for each in undecoded])
    if undecoded and (not usable or select in [each.name for each in undecoded]):
        raise UnreadableError(
            f"cannot decode {unknown}; record ROS or JSON messages as MCAP, which keeps their definitions"
        )
    used = choice.choose_one(list(usable), select)
    topic, decode = usable[used]
    frames = _frames(_reading(logged, decode(data)) for logged, data in messages(topic))
    first = list(islice(frames, FIRST_FRAMES))
    names = list(dict.fromkeys(name for frame in first for name in frame.values))
    stamps = [frame.stamp for frame in first]
    is_stamped = all(stamps[1:]) and stamps[-1] > 0 and all(early < late for early, late in pairwise(stamps))
    clock = "stamp (s)" if is_stamped else f"log {SECONDS}"
    late: dict[str, None] = {}
    remark = choice.remark([used], list(usable)) + f"; not decoded: {unknown}" * bool(undecoded)
    rows = _rows(chain(first, frames), names, is_stamped, late)
    origin = (first[0].stamp if is_stamped else first[0].logged) / 1e9
    yield from read_recordings(format, [clock, *names], [rows], remark, origin=origin)
    if late:
        yield Notice(0, f"left out: {few(list(late))} (not in the first {FIRST_FRAMES} frames)")


def _decoder(topic: Topic) -> Callable[[bytes], Any]:
    if topic.encoding == "json":
        return orjson.loads
    if topic.encoding not in ("cdr", "ros1") or not _TYPE.fullmatch(topic.type):
        raise ValueError(topic.type)
    type = topic.type if topic.type.count("/") == 2 else topic.type.replace("/", "/msg/")
    store = _store(type, topic.language, topic.definition) if topic.definition else _standard_store()
    deserialize = store.deserialize_cdr if topic.encoding == "cdr" else store.deserialize_ros1
    return lambda data: deserialize(_unpacked(data), type)


@cache
def _standard_store() -> Any:
    return get_typestore(Stores.LATEST)


def _store(type: str, language: str, definition: str) -> Any:
    types = {}
    if language == "ros2idl":
        for part in filter(str.strip, _IDL_PARTS.split(definition)):
            types.update(get_types_from_idl(part))
    else:
        types = get_types_from_msg(definition, type)
    store = get_typestore(Stores.EMPTY)
    store.register(types)
    return store


def _unpacked(data: bytes) -> bytes:
    """A bag may compress each message."""
    if not data.startswith(_ZSTD):
        return data
    return zstandard.ZstdDecompressor().stream_reader(data).read(MAX_MESSAGE_BYTES)


def _reading(logged: int, message: object) -> Reading:
    stamps: list[int] = []
    values: dict[str, float] = {}
    _flatten([], message, values, stamps)
    return Reading(logged, stamps[0] if stamps else 0, values)


def _flatten(path: list[str], value: Any, values: dict[str, float], stamps: list[int]) -> None:
    check_width(len(values), 0)
    if is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, int | float) and not isinstance(value, bool):
        values["_".join(path) or "value"] = value
    elif len(path) > MAX_DEPTH:
        return
    elif isinstance(value, dict):
        if stamp := _stamp(value):
            stamps.append(stamp)
        for parts, part in _parts(value):
            _flatten(path + parts, part, values, stamps)
    # Bytes are an image or the like.
    elif isinstance(value, list) or (isinstance(value, np.ndarray) and value.itemsize > 1):
        check_width(len(value), 0)
        for number, part in enumerate(value if isinstance(value, list) else value.tolist(), 1):
            own = (
                part.get("child_frame_id") if isinstance(part, dict) else getattr(part, "child_frame_id", "")
            )
            _flatten([str(own)] if own else [*path, str(number)], part, values, stamps)


def _parts(message: dict[str, Any]) -> Iterator[tuple[list[str], Any]]:
    joints = _field(message, "name", "joint_names")
    for key, part in message.items():
        if isinstance(joints, list) and isinstance(part, list | np.ndarray) and len(part) == len(joints):
            row = part if isinstance(part, list) else part.tolist()
            yield from (([f"{joint}.{key}"], each) for joint, each in zip(joints, row, strict=True))
        elif not _NO_MOTION.fullmatch(key) or isinstance(part, int | float):
            yield [] if key in _WRAPPERS else [key], part


def _stamp(message: dict[str, Any]) -> int:
    stamp = _field(message.get("header", message), "stamp") or message.get("timestamp")
    seconds, rest = _field(stamp, "sec", "secs"), _field(stamp, "nanosec", "nsec", "nsecs")
    return seconds * 10**9 + rest if isinstance(seconds, int) and isinstance(rest, int) else 0


def _field(value: Any, *names: str) -> Any:
    found = (value.get(name) if isinstance(value, dict) else getattr(value, name, None) for name in names)
    return next((each for each in found if each is not None), None)


def _frames(readings: Iterable[Reading]) -> Iterator[Reading]:
    """Joints and transforms may come in several messages. A frame is complete when one comes again."""
    frame = None
    for reading in readings:
        if frame and frame.values.keys().isdisjoint(reading.values):
            frame.values.update(reading.values)
            check_width(len(frame.values), 0)
        elif reading.values:
            yield from [frame] if frame else ()
            frame = reading
    yield from [frame] if frame else ()


def _rows(
    frames: Iterable[Reading], names: list[str], is_stamped: bool, late: dict[str, None]
) -> Iterator[Row]:
    """A value stands until the next comes, as in ROS. Names that have no column are added to `late`."""
    latest, origin = dict.fromkeys(names, math.nan), None
    for logged, stamp, values in frames:
        for name, value in values.items():
            if name in latest:
                latest[name] = value
            elif len(late) < MAX_VALUES:
                late[name] = None
        time = stamp if is_stamped else logged
        origin = time if origin is None else origin
        yield [(time - origin) / 1e9 if time or not origin else math.nan, *latest.values()]
