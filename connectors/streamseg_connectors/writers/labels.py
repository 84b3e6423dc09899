"""What to call a stretch, for people."""

from collections.abc import Container, Iterable
from string import ascii_lowercase, ascii_uppercase
from typing import Any

_NAMED_CHANNELS = 3


class Labels:
    """For one level of a recording, in the form of events. Stretches that repeat one another share a kind."""

    def __init__(self, firsts: Iterable[int] = ()) -> None:
        """`firsts` has where the first stretch of each kind starts."""
        self._kinds = {first: kind for kind, first in enumerate(firsts)}

    @property
    def firsts(self) -> list[int]:
        return list(self._kinds)

    def kind_of(self, stretch: dict[str, Any], settled: bool = True) -> int | None:
        """Kinds count from 0. A stretch that is new, and may yet change, has none so far."""
        first = stretch["start"] if stretch["repeats"] is None else stretch["repeats"]
        return self._kinds.setdefault(first, len(self._kinds)) if settled else self._kinds.get(first)


def label_of(stretch: dict[str, Any], kind: int | None, is_motion: bool, given: Container[str] = ()) -> str:
    """`given` are the titles that a person gave, which nothing else tells from a motor topic's."""
    if not is_motion or (stretch["title"] and (stretch["topic"] is None or stretch["title"] in given)):
        return str(stretch["title"] or ", ".join(stretch["keywords"][:3]) or "untitled")
    name = "New movement" if kind is None else f"Movement {letters(kind, stretch.get('level', 1))}"
    name = name if stretch["topic"] is None else f"Topic {stretch['topic']}"
    return ": ".join(filter(None, [name, ", ".join(stretch["channels"][:_NAMED_CHANNELS])]))


def letters(number: int, level: int = 1) -> str:
    """Those of finer levels are small, since each level has kinds of its own.

    >>> letters(0), letters(25), letters(26), letters(26, level=2)
    ('A', 'Z', 'AA', 'aa')
    """
    alphabet = ascii_uppercase if level == 1 else ascii_lowercase
    return (letters(number // 26 - 1, level) if number >= 26 else "") + alphabet[number % 26]
