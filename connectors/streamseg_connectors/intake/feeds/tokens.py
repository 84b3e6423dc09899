"""Builds utterances from tokens that come a few at a time."""

from collections.abc import Mapping
from typing import Any

from streamseg_connectors.intake.feeds.sentences import as_one, ends_sentence, grouped, letters_of
from streamseg_connectors.intake.feeds.steps import Final, Piece


class Tokens:
    """Until one of them brings a space or is bare punctuation, tokens are taken for whole words."""

    def __init__(self) -> None:
        self._held: list[Piece] = []
        self._are_parts = False

    def __bool__(self) -> bool:
        return bool(self._held)

    def add(self, final: Final) -> list[Piece]:
        """The utterances that are now complete."""
        tokens = [*self._held, *final.pieces]
        self._are_parts |= any(" " in each.text or not letters_of(each.text) for each in final.pieces)
        groups = grouped([each._replace(attached=self._are_parts) for each in tokens])
        self._held = groups.pop() if groups and not (final.closes or _is_complete(groups[-1][-1])) else []
        if self._held and tokens[-1].text[-1].isspace():
            self._held.append(Piece(" "))
        return [whole for whole in map(as_one, groups) if letters_of(whole.text)]

    def release(self) -> list[Piece]:
        return self.add(Final([]))

    def saved(self) -> dict[str, Any]:
        return {"held": [list(each) for each in self._held], "are_parts": self._are_parts}

    def restore(self, saved: Mapping[str, Any]) -> None:
        self._held, self._are_parts = [Piece(*each) for each in saved["held"]], saved["are_parts"]


def _is_complete(word: Piece) -> bool:
    """Whatever comes next. The stop after a digit may prove to be a decimal point."""
    return word.closes or (ends_sentence(word.text, "and") and not word.text[-2:-1].isdigit())
