"""A result's transcript and its words, to a piece for each speaker."""

import re
from collections.abc import Sequence
from itertools import pairwise

from streamseg_connectors.intake.feeds.steps import Piece

# Thai, Lao, Burmese, Khmer, kana, Han and their punctuation.
_UNSPACED = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]{2}")


def gap(before: str, after: Piece) -> str:
    """What goes between a text and the piece that continues it."""
    return "" if after.attached or _UNSPACED.match(before[-1:] + after.text[:1]) else " "


def end_of(start: float | None, duration: float | None) -> float | None:
    return None if start is None or duration is None else round(start + duration, 7)


def by_speaker(whole: Piece, words: Sequence[Piece]) -> list[Piece]:
    """Cut a result where the speaker changes. What its words do not tell is taken from the whole.

    >>> words = [Piece("Ready", "A", 1, 2), Piece("?"), Piece("Yes", "B", 3, 4)]
    >>> [piece[:4] for piece in by_speaker(Piece("Ready? Yes."), words)]
    [('Ready?', 'A', 1, 2), ('Yes.', 'B', 3, 4)]
    """
    if not whole.text.strip():
        return []
    turns = _turns(words)
    texts = _cut(whole.text, turns) or [joined(turn) for turn in turns]
    return [
        Piece(
            text.strip(),
            next((word.speaker for word in turn if word.speaker is not None), whole.speaker),
            next((word.start for word in turn if word.start is not None), whole.start),
            next((word.end for word in reversed(turn) if word.end is not None), whole.end),
        )
        for text, turn in zip(texts, turns, strict=True)
    ]


def _turns(words: Sequence[Piece]) -> list[list[Piece]]:
    """A word with no speaker stays with its neighbours."""
    turns: list[list[Piece]] = [[]]
    speaker = None
    for word in words:
        if word.speaker is not None:
            if speaker not in (None, word.speaker):
                turns.append([])
            speaker = word.speaker
        turns[-1].append(word)
    return turns


def _cut(transcript: str, turns: list[list[Piece]]) -> list[str] | None:
    """Each turn as the transcript writes it, or None if that spells the words differently."""
    if len(turns) == 1:
        return [transcript]
    starts, position = [], 0
    for turn in turns:
        for word in turn:
            if (found := transcript.find(word.text, position)) < 0:
                return None
            if word is turn[0]:
                starts.append(found)
            position = found + len(word.text)
    return [transcript[start:end] for start, end in pairwise([0, *starts[1:], len(transcript)])]


def joined(words: Sequence[Piece]) -> str:
    return words[0].text + "".join(gap(before.text, word) + word.text for before, word in pairwise(words))
