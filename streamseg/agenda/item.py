"""One item of an agenda, and the limits on an agenda's size."""

from dataclasses import dataclass
from numbers import Real
from reprlib import repr as short_repr
from typing import Any

from streamseg.errors import SettingsError

# The filter's transition matrix grows with the square of this.
MAX_ITEMS = 200
# Characters: of a title, of one item's notes, and of all of them together.
MAX_TITLE, MAX_NOTES, MAX_SIZE = 2_000, 100_000, 250_000
MAX_MINUTES = 1_440
# Characters of an agenda as typed.
MAX_TEXT = 500_000


@dataclass(frozen=True, slots=True)
class AgendaItem:
    """The talk is matched against the words of `title` and `notes`. `minutes` is the planned length."""

    title: str
    notes: str = ""
    minutes: float | None = None

    def __post_init__(self) -> None:
        _check_text("the title", self.title, MAX_TITLE, "move the rest to the notes")
        _check_text("the notes", self.notes, MAX_NOTES, "keep the most telling words")
        if not self.title.strip():
            raise SettingsError("the title is empty; name the item in a few words")
        if self.minutes is not None:
            object.__setattr__(self, "minutes", _checked_minutes(self.minutes))


def _check_text(name: str, text: object, limit: int, advice: str) -> None:
    if not isinstance(text, str):
        raise SettingsError(f"{name} must be text, not {short_repr(text)}")
    if len(text) > limit:
        raise SettingsError(f"{name} may have {limit:,} characters, not {len(text):,}; {advice}")


def _checked_minutes(minutes: Any) -> float:
    is_number: bool = isinstance(minutes, Real) and not isinstance(minutes, bool)
    if not (is_number and 0 <= minutes <= MAX_MINUTES):
        raise SettingsError(f"minutes must be a number from 0 to {MAX_MINUTES:,}, not {short_repr(minutes)}")
    return float(minutes)
