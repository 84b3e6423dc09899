"""Tells of guesses that no final result replaces, since their speech is lost."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from streamseg_connectors.intake.feeds.sentences import letters_of
from streamseg_connectors.intake.feeds.steps import Guess

MAX_WAITING = 200
_LETTERS = 60
# Another speaker's finals may come first.
_FINALS_TO_WAIT = 3


@dataclass
class Guesses:
    """Those of one recording. Each that waits has its last letters, and the finals that it has left."""

    waiting: list[list[Any]] = field(default_factory=list)
    passed: int = 0
    lost: int = 0
    mark: str = ""
    has_told: bool = False

    def add(self, guess: Guess, notify: Callable[[str], None]) -> None:
        if not (letters := letters_of(guess.text[-4 * _LETTERS :])[-_LETTERS:]):
            return
        self.waiting.append([letters, _FINALS_TO_WAIT])
        self.passed, self.mark = self.passed + 1, str(guess.mark)[:_LETTERS]
        if len(self.waiting) > MAX_WAITING:
            del self.waiting[0]
            self.lost += 1
        # A live stream may not end for hours.
        if (
            not self.has_told
            and self.lost >= MAX_WAITING // 4
            and 2 * self.lost > self.passed - len(self.waiting)
        ):
            self.has_told = True
            notify(self._warning(" so far"))

    def add_final(self, final: str) -> None:
        said = letters_of(final)
        unsaid = [[letters, left - 1] for letters, left in self.waiting if not _is_in(letters, said)]
        self.waiting = [each for each in unsaid if each[1]]
        self.lost += len(unsaid) - len(self.waiting)

    def end(self, notify: Callable[[str], None]) -> None:
        """A few were only misheard, unless no final followed them at all."""
        is_cut_off = any(left == _FINALS_TO_WAIT for _, left in self.waiting)
        if is_cut_off or 4 * (self.lost + len(self.waiting)) > self.passed:
            notify(self._warning(""))

    def _warning(self, when: str) -> str:
        count = self.lost + len(self.waiting)
        return (
            f'left out {count:,} message{"s" * (count > 1)}{when} that "{self.mark}" marks as a guess and '
            "that no final result repeats; if that is speech to be used, remove the key"
        )


def _is_in(letters: str, said: str) -> bool:
    """Whether half of its runs of four letters are, as a final corrects some words."""
    runs = [letters[at : at + 4] for at in range(max(len(letters) - 3, 1))]
    return 2 * sum(run in said for run in runs) >= len(runs)
