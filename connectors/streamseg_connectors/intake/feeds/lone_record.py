"""A recording whose only record is very long is a whole transcript, and is cut into sentences."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any

from streamseg import Utterance
from streamseg.records import MAX_STAMP, MAX_TEXT_CHARACTERS, as_utterance
from streamseg_connectors.intake.feeds.fields import Message, tag
from streamseg_connectors.intake.feeds.sentences import sentences, spread
from streamseg_connectors.intake.feeds.steps import Piece
from streamseg_connectors.intake.times import Clock

LONG_CHARACTERS = 1_000
# A name before a colon is a speaker's if it comes so often, or has a time before it.
_TURNS_OF_A_SPEAKER = 3

# What began a line before the lines were joined: "[00:05] Chair: ", or a part of that.
_TURN = re.compile(
    r"(?:\[(?P<time>\d{1,3}(?::\d\d)?:[0-5]\d(?:\.\d{1,3})?)\] ?|(?<=[.?!…\"”] )|(?<=[。？！\n])|^)"
    r"(?:(?P<name>[^\W\d_][\w'-]{0,30}(?: [A-Z\d][\w'-]{0,30}){0,2})(?:: |：))?"
)


def is_overlong(message: Message) -> bool:
    """Whether a record is too long to be one utterance."""
    return len(tag(message, "text")) > MAX_TEXT_CHARACTERS and "values" not in message


class LoneRecord:
    """Holds a long first record until another follows, which leaves it whole, or the recording ends."""

    def __init__(self, is_first: bool = True) -> None:
        self._held: Utterance | None = None
        self._is_first = is_first

    def __bool__(self) -> bool:
        return self._held is not None

    @property
    def is_waiting(self) -> bool:
        """For the first record, or for the one that releases it."""
        return self._is_first or self._held is not None

    def take(self, message: Message) -> list[Utterance] | None:
        """What a plain record brings. None if that is just itself."""
        if self._is_first and is_overlong(message):
            record = replace(as_utterance({**message, "text": ""}, MAX_STAMP), text=message["text"])
            return self.before([as_utterance(each, MAX_STAMP) for each in _cut(record)])
        if not (self.is_waiting or is_overlong(message)):
            return None
        record = as_utterance(message, MAX_STAMP)
        # OpenAI's plain result shows by its "usage" that it is a transcript, however short.
        if self._is_first and (len(record.text) > LONG_CHARACTERS or "usage" in message):
            self._held, self._is_first = record, False
            return []
        utterances = self.before([record])
        return utterances if len(utterances) > 1 else None

    def before(self, others: list[Utterance]) -> list[Utterance]:
        """Other utterances, after the record that waited for them."""
        if not others:
            return others
        held, self._held, self._is_first = self._held, None, False
        return [held, *others] if held else others

    def release(self) -> list[Utterance]:
        held, self._held = self._held, None
        return [held] if held else []

    def end(self) -> list[Utterance]:
        held, self._held, self._is_first = self._held, None, True
        return _cut(held) if held else []

    def saved(self) -> dict[str, Any]:
        return {"held": self._held and asdict(self._held), "is_first": self._is_first}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._held, self._is_first = saved["held"] and Utterance(**saved["held"]), saved["is_first"]


def _cut(record: Utterance) -> list[Utterance]:
    turns = list(_turns(record))
    if len(turns) > 1 and record.end is not None and all(each.start is None for each in turns[1:]):
        turns = list(_sharing_time(turns, record))
    pieces = [piece for turn in turns for piece in sentences(spread(turn))]
    cut = [replace(record, text=it.text, speaker=it.speaker, start=it.start, end=it.end) for it in pieces]
    return cut or [record]


def _turns(record: Utterance) -> Iterator[Piece]:
    openings = [each for each in _TURN.finditer(record.text) if each[0]]
    counts = Counter(each["name"] for each in openings if each["name"])
    speaker, start, position = record.speaker, record.start, 0
    for opening in openings:
        if opening["time"] or counts[opening["name"]] >= _TURNS_OF_A_SPEAKER:
            time = Clock().seconds(opening["time"]) if opening["time"] else None
            yield Piece(record.text[position : opening.start()], speaker, start, time)
            speaker, position = opening["name"] or speaker, opening.end()
            start = time
    yield Piece(record.text[position:], speaker, start, record.end)


def _sharing_time(turns: list[Piece], record: Utterance) -> Iterator[Piece]:
    if (start := record.start) is None or record.end is None:
        yield from turns
        return
    per_character = (record.end - start) / (sum(len(each.text) for each in turns) or 1)
    for turn in turns:
        yield turn._replace(start=start, end=(start := start + per_character * len(turn.text)))
