"""What a recording's segments are called, live or in hindsight."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from streamseg.arrays import Floats
from streamseg.events import NEW_MOVEMENT
from streamseg.labels.models import Name
from streamseg.motion.stream import MotionStream
from streamseg.text.key_sentence import key_sentence
from streamseg.text.stream import TextStream
from streamseg.text.titles import Title, best_title, by_keyword, rank

REMEMBERED_SEGMENTS = 100


class Named(NamedTuple):
    """A segment: where the first on its subject starts, its phrase's key, and its agenda item's title."""

    subject: int
    key: int
    item: str | None


class Namer:
    """It remembers the finished segments, so that a later one is not called the same."""

    def __init__(self, stream: TextStream | MotionStream) -> None:
        self._stream = stream
        self.finished: list[Named] = []

    def name(
        self,
        units: tuple[int, int],
        subject: int,
        keywords: Sequence[str],
        label: Name,
        others: tuple[Floats, int],
        shown: Title | None = None,
        unfinished: Sequence[Named] = (),
        is_finished: bool = False,
    ) -> tuple[dict[str, Any], Title | None]:
        """An event's fields that name these units, and the phrase that their talk gives.

        A `label` goes before the phrase, but an agenda item's later segments are "Item: phrase". `others` are
        the other segments' signatures, and the place among them of the one before. A phrase that has been
        `shown` stays unless another is clearly better. A finished segment gets its text and key sentence.
        """
        fields = label._asdict()
        if not isinstance(stream := self._stream, TextStream):
            movement = stream.movement(*units)
            title = None if movement == NEW_MOVEMENT else movement or label.title
            return fields | {"movement": movement, "title": title}, None
        earlier, item = [*self.finished, *unfinished], label.title if label.item else None
        ranking = rank(talk := stream.talk(*units), *others)
        taken = [each.key for each in earlier if each.subject != subject or each.item]
        phrase = best_title(talk, ranking, taken, shown) or by_keyword(talk, keywords, taken)
        if phrase and not label.title:
            fields["title"] = phrase.text
        elif phrase and item and any(each.item == item for each in earlier):
            fields["title"] = item if phrase.text.casefold() in item.casefold() else f"{item}: {phrase.text}"
        if is_finished:
            fields |= {"key_sentence": key_sentence(talk, ranking, phrase), "text": talk.text()}
            named = Named(subject, phrase.key if phrase else 0, item)
            self.finished = [*self.finished, named][-REMEMBERED_SEGMENTS:]
        return fields, phrase
