"""What to call a stretch, for people."""

from collections.abc import Container, Iterable
from typing import Any

from streamseg.events import NEW_MOVEMENT
from streamseg.rows import letters

NEW_LABEL = "New movement"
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
    title, movement, topic = stretch["title"], stretch.get("movement"), stretch["topic"]
    if not is_motion or (title and (movement or topic is None or title in given)):
        return str(title or ", ".join(stretch["keywords"][:3]) or "untitled")
    if movement not in (None, NEW_MOVEMENT):
        return str(movement)
    name = NEW_LABEL if movement or kind is None else f"Movement {letters(kind, stretch.get('level', 1))}"
    name = name if movement or topic is None else f"Topic {topic}"
    return ": ".join(filter(None, [name, ", ".join(stretch["channels"][:_NAMED_CHANNELS])]))
