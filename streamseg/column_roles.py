"""What a column's name says that it holds. A name that says nothing else is motion."""

import re
from collections.abc import Sequence
from enum import Enum


class Role(Enum):
    """The values are fit for a message."""

    MOTION = "motion"
    TIME = "clock"  # can give the frame's time
    DATE = "part of a date, or a duration"
    COUNTER = "counter"
    STATUS = "status"
    LABEL = "label or id"
    EPISODE = "episode"  # a recording ends where it changes
    KEY = "names the row's channels"  # of a long table
    UNLABELLED = "unlabelled marker"


_PER_SECOND = {
    word: per_second
    for words, per_second in [
        ("min mins minutes", 1 / 60),
        ("s sec secs second seconds", 1.0),
        ("ms msec msecs millis millisec millisecond milliseconds", 1e3),
        ("us µs μs usec usecs micros microsec microsecond microseconds", 1e6),
        ("ns nsec nsecs nanosecs nanos nanosec nanosecond nanoseconds", 1e9),
    ]
    for word in words.split()
}
_WORD = re.compile(r"[A-Z]{2,}(?![a-z])|[A-Z]?[^\W\d_A-Z]+|[A-Z]|\d+")
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")
_UNLABELLED = re.compile(r"(?:.*:)?(?:unlabell?ed|unnamed[ _]?\d|(?:\*|U_)\d+(?:$|[\W_]))", re.IGNORECASE)
_FINGER = re.compile(r"thumb|middle|ring|pinky|little")
_ALSO_READINGS = {"action", "err", "error", "id", "phase", "state", "target"}
_SOURCE = re.compile(
    r"(?:(?P<stem>landmark|lm|key ?point|point|joint|marker|body ?part|rigid body|body|bone|segment|hand"
    r"(?:edness)?|finger|side|person|sensor|imu|device|node|channel|axis|tag|variable|source|topic)"
    r"(?: ?(?:id|index|idx|no|num|number|name|type))?)|id|name|type"
)

# Patterns for a name's words, in lower case and joined by spaces. The first that fits the whole name wins.
_RULES = [
    (Role.MOTION, r".+ [qr]?[xyzw]"),
    (Role.STATUS, r".*\b(?:status|quality|battery|v?batt?|rssi|valid|flags?|err(?:or)?|residual|crc)\b.*"),
    (Role.STATUS, r".*\b(?:confidence|likelihood|visibility|accuracy|checksum|tracked|trigger)\b.*|sync"),
    (
        Role.STATUS,
        r".*\b(?:heap|version|firmware|port|pid|bytes|retries|reconnects|(?:sample|baud) rate)\b.*|code",
    ),
    (Role.STATUS, r".*\bcovariance\b.*"),
    (Role.EPISODE, r"episode(?: ?(?:index|idx|id|no|num|number))?"),
    (Role.LABEL, r"(?:next |is )?(?:reward|done|success|truncated|terminated|terminal)s?"),
    (Role.COUNTER, r".+ (?:seq|sequence)"),
    (Role.DATE, r"(?:utc )?(?:year|month|day|hours?|minute|nano)|utc second|d ?t|start|end|stop|onset"),
    (Role.DATE, r".*\b(?:duration|interval|time ?zone|delta t(?:ime)?|time (?:delta|diff))\b.*|fps"),
    (Role.TIME, r".*\b(?:(?:date|up|unix|sample)?time(?:stamp|code)?s?|stamp|clock|epoch|elapsed|date)\b.*"),
    (Role.TIME, r"sampletimefine|utc|unix|ticks?|zeit(?:stempel)?|temps|tiempo|tempo|tijd|время|时间|時間"),
    (
        Role.COUNTER,
        r"(?:sub ?)?(?:frame|sample|packet|seq|sequence|row|record)s?(?: ?(?:n[or]?|num|number))?",
    ),
    (Role.COUNTER, r"(?:(?:frame|sample|packet|seq|row) ?)?(?:index|idx|count|cnt)|(?:frame|sample) ?id"),
    (Role.COUNTER, r".*counter|no|nr|unnamed 0|level 0"),
    (Role.LABEL, r".*\b(?:labels?|class|(?:re)?stimulus|(?:re)?repetition|annotation|category)\b.*"),
    (Role.LABEL, r"(?:.* )?(?:id|uuid)|ref|name|text|message|comments?|notes?|tag|type|mode|marker|target"),
    (
        Role.LABEL,
        r"(?:activity|gesture|exercise|action|event|state|phase|task|condition|segment|subject|user"
        r"|participant|trial|session|device)(?: ?(?:id|no|num|number|code|name|type|index))?",
    ),
]
_PATTERNS = [(role, re.compile(pattern)) for role, pattern in _RULES]


def column_roles(names: Sequence[str]) -> list[Role]:
    """The role of each column. Some names depend on their neighbours.

    >>> [role.name for role in column_roles(["index", "Time (ms)", "acc_x", "label"])]
    ['COUNTER', 'TIME', 'MOTION', 'LABEL']
    >>> [role.name for role in column_roles(["thumb", "index"])]
    ['MOTION', 'MOTION']
    """
    plain = list(map(spoken, names))
    roles = [_role(name, words) for name, words in zip(names, plain, strict=True)]
    has_fingers = any(map(_FINGER.match, plain))
    has_date_parts = not {"hour", "minute", "day"}.isdisjoint(plain)
    for column, words in enumerate(plain):
        if words == "index" and has_fingers and (column or plain.count("index") == 1):
            roles[column] = Role.MOTION
        elif words in _PER_SECOND and has_date_parts:
            roles[column] = Role.DATE
    if names and names[0].strip() in ("", "#"):
        roles[0] = Role.COUNTER
    if Role.MOTION not in roles:
        return [Role.MOTION if role is Role.UNLABELLED else role for role in roles]
    return roles


def spoken(name: str) -> str:
    """Its words in lower case, without what is in brackets."""
    return " ".join(_words(_BRACKETED.sub(" ", name)))


def per_second(name: str) -> float | None:
    """How many of the unit that a time column's name states make a second.

    >>> [per_second(name) for name in ("Time (s)", "timestampMs", "time")]
    [1.0, 1000.0, None]
    """
    return next((_PER_SECOND[word] for word in reversed(_words(name)) if word in _PER_SECOND), None)


def is_unlabelled(marker: str) -> bool:
    """Whether this is a name that capture software gives to a marker that it could not identify."""
    return bool(_UNLABELLED.match(marker))


def channel_name(parts: Sequence[str]) -> str:
    """For a label of several levels. A colon sets a subject apart, as in capture files.

    >>> channel_name(["DLC_resnet50", "mouse1", "snout", "x"]), channel_name(["acc", "x"])
    ('mouse1:snout.x', 'acc_x')
    """
    if len(parts) > 2 and parts[-1].lower() in ("x", "y", "z", "likelihood"):
        return f"{':'.join(parts[1:-1])}.{parts[-1].lower()}"
    return "_".join(parts)


def is_measured(name: str, values: Sequence[float]) -> bool:
    """A motor's `id` and a controller's `error` vary by fractions, as no id or status does."""
    fractions = {value for value in values if not value.is_integer()}
    return len(fractions) >= min(4, len(values) or 1) and spoken(name) in _ALSO_READINGS


def names_source(name: str) -> bool:
    """Whether such a column may say whose readings a row of a long table holds."""
    return bool(_SOURCE.fullmatch(spoken(name)))


def prefix_for(name: str) -> str:
    """What goes before a key in that column that is only a number."""
    match = _SOURCE.fullmatch(spoken(name))
    return ((match and match["stem"]) or "id").replace(" ", "")


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name[:200])]


def _role(name: str, words: str) -> Role:
    if is_unlabelled(name):
        return Role.UNLABELLED
    # Short names are times only with nothing but a unit of time beside them: T10 is a marker, T (°C) is heat.
    rest = [word for word in _words(name) if word not in _PER_SECOND]
    if rest in (["t"], ["ts"]) or (not rest and words not in ("", "s", "min")):
        return Role.TIME
    return next((role for role, pattern in _PATTERNS if pattern.fullmatch(words)), Role.MOTION)
