"""Joins the pieces of an utterance, for each channel apart."""

from collections.abc import Mapping
from typing import Any

from streamseg import Utterance
from streamseg_connectors.intake.feeds.steps import Final, Pause, Piece
from streamseg_connectors.intake.feeds.words import gap

MAX_HELD_CHARACTERS = 2_000
MAX_CHANNELS = 32
# Neighbouring words overlap a little. A longer step back is a clock that has restarted.
_OVERLAP_SECONDS = 0.5


class Fragments:
    """A method that changes what is held returns the utterances that it completes."""

    def __init__(self) -> None:
        self._held: dict[str | None, Utterance] = {}
        self._session: str | None = None

    def __bool__(self) -> bool:
        return bool(self._held)

    def add(self, final: Final) -> list[Utterance]:
        complete = self.release_all() if final.session != self._session else []
        self._session = final.session
        for piece in final.pieces:
            if piece.text:
                complete += self._extend(final.channel, piece)
            if piece.closes:
                complete += self._release(final.channel)
        if final.closes:
            complete += self._release(final.channel)
        if len(self._held) > MAX_CHANNELS:
            complete += self._release(next(iter(self._held)))
        return complete

    def lacks(self, final: Final) -> bool:
        """Whether this is just the punctuation that comes next. An earlier session may have had its like."""
        match self._held.get(final.channel), final.pieces:
            case Utterance() as held, [Piece(attached=True) as mark]:
                return mark.start == held.end and not held.text.endswith(mark.text)
        return False

    def pause(self, pause: Pause, is_new: bool) -> list[Utterance]:
        ended = [
            channel
            for channel, held in self._held.items()
            if pause.channel in (None, channel) and _ends(pause, held, is_new)
        ]
        return [self._held.pop(channel) for channel in ended]

    def release_all(self) -> list[Utterance]:
        complete, self._held = list(self._held.values()), {}
        return complete

    def saved(self) -> dict[str, Any]:
        held = [[channel, it.text, it.speaker, it.start, it.end] for channel, it in self._held.items()]
        return {"held": held, "session": self._session}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._held = {channel: Utterance(*fields) for channel, *fields in saved["held"]}
        self._session = saved["session"]

    def _extend(self, channel: str | None, piece: Piece) -> list[Utterance]:
        held = self._held.get(channel)
        if held and _continues(held, piece):
            self._held[channel] = Utterance(
                held.text + gap(held.text, piece) + piece.text,
                held.speaker or piece.speaker,
                piece.start if held.start is None else held.start,
                held.end if piece.end is None else piece.end,
            )
            return []
        complete = self._release(channel)
        # A full stop that comes after its utterance has gone is no utterance of its own.
        if not piece.attached or any(map(str.isalnum, piece.text)):
            self._held[channel] = Utterance(piece.text, piece.speaker, piece.start, piece.end)
        if len(piece.text) > MAX_HELD_CHARACTERS:
            complete += self._release(channel)
        return complete

    def _release(self, channel: str | None) -> list[Utterance]:
        return [self._held.pop(channel)] if channel in self._held else []


def _continues(held: Utterance, piece: Piece) -> bool:
    new_speaker = None not in (held.speaker, piece.speaker) and held.speaker != piece.speaker
    restarted = held.end is not None and piece.start is not None and piece.start < held.end - _OVERLAP_SECONDS
    return not (new_speaker or restarted) and len(held.text) + len(piece.text) < MAX_HELD_CHARACTERS


def _ends(pause: Pause, held: Utterance, is_new: bool) -> bool:
    """A pause that comes late or is delivered again must not cut a later utterance in two."""
    if pause.time is None or held.start is None:
        return is_new
    return pause.time == held.end or (is_new and pause.time > held.start)
