"""Rewrites the forms that hold frames in an envelope of their own as flat objects. It keeps no state."""

import re
from typing import Any

from streamseg.column_roles import Role, column_roles
from streamseg_connectors.intake.detection.lines import MAX_LINE_CHARACTERS
from streamseg_connectors.intake.joining.pushed import by_moment

BATCH_KEYS = frozenset({"batch", "data", "frames", "payload", "readings", "records", "rows", "samples"})

_NAME_LISTS = ("name", "names", "joint_names")
_ENVELOPE_KEYS = BATCH_KEYS.union(_NAME_LISTS, ["msg"])
_TIME_KEYS = frozenset({"t", "ts", "time", "times", "timestamp", "timestamps"})
_NUMBER = r"[-+]?(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:[eE][-+]?\d{1,3})?|nan|inf|ovf"
_PAIR = re.compile(
    rf"'?([^\W\d][\w.()\[\]/%°-]{{0,63}}(?: [^\W\d][\w()/%°]{{0,30}})?)'? ?[:=] {{0,12}}({_NUMBER})"
    r"(?: ?(?:[%°]\w?|[^\W\d][\w/^]{0,5})(?= *(?:[,;|\t]|$)))?(?:[\s,;|]+|$)"
)
# The Arduino IDE's serial monitor puts the time before each line, and ESP-IDF's log the milliseconds.
_STAMP = re.compile(r"(?P<time>\d\d:\d\d:\d\d\.\d{3}) -> |[IDV] \((?P<millis>\d{1,12})\) \w{1,32}: ")
_MARK = re.compile("[:=(]")
_ROW = re.compile(rf"(?:{_NUMBER})(?:[\s,;]+(?:{_NUMBER}))*[\s,;]*")


def named_values(line: str) -> dict[str, Any] | None:
    """The frame in a line of names and numbers, as a serial plotter takes them.

    >>> named_values("thumb:500, index = 5.5"), named_values("Chair: 5 more minutes.")
    ({'thumb': 500.0, 'index': 5.5}, None)
    """
    if not _MARK.search(line) or len(line := line.strip()) > MAX_LINE_CHARACTERS:
        return None
    # Python prints a tuple or a dict.
    is_tuple = line[0] + line[-1] == "()"
    if is_tuple or (line[:2], line[-1]) == ("{'", "}"):
        line = line[1:-1]
    stamp = _STAMP.match(line)
    frame: dict[str, Any] = {stamp.lastgroup or "": stamp[stamp.lastgroup or 0]} if stamp else {}
    position = stamp.end() if stamp else 0
    if (stamp or is_tuple) and _ROW.fullmatch(line, position):
        return frame | {"value": [_reading(number) for number in re.findall(_NUMBER, line[position:])]}
    while (pair := _PAIR.match(line, position)) and pair[1] not in frame:
        frame[pair[1]], position = _reading(pair[2]), pair.end()
    return frame if position == len(line) else None


def _reading(number: str) -> float | None:
    return None if number[-1] in "nf" else float(number)


def unwrapped(message: dict[str, Any]) -> list[dict[str, Any]]:
    """The frames of a batch, or else the message with any list of names put to its values.

    >>> unwrapped({"name": ["elbow", "wrist"], "position": [1, 2], "effort": []})
    [{'elbow.position': 1, 'wrist.position': 2}]
    """
    if "text" in message or "control" in message:
        return [message]
    if _ENVELOPE_KEYS.isdisjoint(message):
        is_timed = any(type(message[key]) is list for key in _TIME_KEYS.intersection(message))
        return (is_timed and "values" not in message and rows_of(message)) or [message]
    if "op" in message and isinstance(inner := message.get("msg"), dict):
        message = inner  # rosbridge
    for key in sorted(BATCH_KEYS.intersection(message)):
        if _is_batch(batch := message[key]):
            return by_moment(batch) if all(map(_is_reading, batch)) else batch
    return [_with_names(message)]


def rows_of(columns: dict[str, Any]) -> list[dict[str, Any]]:
    """The frames of an object that has a list for each channel, or none if their lengths differ."""
    lists = {name: column for name, column in columns.items() if isinstance(column, list)}
    if len(lists) < 2 or len(set(map(len, lists.values()))) > 1:
        return []
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def _is_batch(value: object) -> bool:
    """Objects with no time of their own may as well be the markers of one frame."""
    if not (isinstance(value, list) and value and all(isinstance(each, dict) for each in value)):
        return False
    return "text" not in value[0] and ("frame" in value[0] or Role.TIME in column_roles(list(value[0])[:100]))


def _is_reading(item: dict[str, Any]) -> bool:
    """One sensor's, as Sensor Logger pushes them."""
    kinds = (type(item.get(key)) for key in ("name", "values", "time"))
    return tuple(kinds) in ((str, dict, int), (str, dict, float))


def _with_names(message: dict[str, Any]) -> dict[str, Any]:
    """As ROS's JointState has them. Joints may come in another order in each message."""
    key = next((key for key in _NAME_LISTS if isinstance(message.get(key), list)), "")
    names = message.get(key)
    if not names or not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        return message
    named: dict[str, Any] = {}
    for field, value in message.items():
        if field == key or value == []:
            continue
        if not (isinstance(value, list) and len(value) == len(names)):
            named[field] = value
        elif field == "values":
            named[field] = dict(zip(names, value, strict=True))
        else:
            named |= {f"{name}.{field}": each for name, each in zip(names, value, strict=True)}
    return named
