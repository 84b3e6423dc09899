"""The name of a movement in a label's text, and which spellings are one name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from streamseg.events import NEW_MOVEMENT
from streamseg_connectors.writers.labels import NEW_LABEL

MAX_NAME = 200
# What exports call a stretch with no name. A letter means another movement in each take.
UNNAMED = re.compile(
    rf"(?i:{NEW_MOVEMENT}|{NEW_LABEL})(?::.*)?|(?:Movement (?:[A-Z]{{1,3}}|[a-z]{{1,3}})|Topic \d+):.*"
)


def name_in(text: str, channels: Collection[str] = ()) -> str:
    """Empty if it names nothing. A person may have corrected either half of an export's text.

    >>> [name_in(each, ["knee"]) for each in ("Movement A: knee", "squat: knee", "New movement: squat")]
    ['', 'squat', 'squat']
    """
    text = re.sub(r"^'(?=[-=+@])", "", " ".join(text.split()))
    head, _, tail = (each.strip() for each in text.partition(":"))
    are_channels = [each in channels for each in tail.split(", ")]
    if UNNAMED.fullmatch(text):
        return tail if channels and are_channels == [False] else ""
    return head if all(are_channels) else text


def key_of(name: str) -> str:
    """
    >>> key_of("Jump jack") == key_of("JumpJack") == key_of("jump_jack")
    True
    """
    return re.sub(r"[\s_]", "", unicodedata.normalize("NFKC", name).casefold())


def spellings(names: Iterable[str]) -> dict[str, list[str]]:
    """By key, with the most frequent first."""
    found = defaultdict[str, list[str]](list)
    for name, _ in Counter(names).most_common():
        found[key_of(name)].append(name)
    return found
