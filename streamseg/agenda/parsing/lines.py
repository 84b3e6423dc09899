"""What the stages hand on: lines, the drafts of items, and errors that name a line."""

from dataclasses import dataclass, field

from streamseg.errors import SettingsError

# One character for one, so that a place in the narrow text is the same place in the text as typed.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | str.maketrans("【】〜’′−‐‑", "[]~''---")


def narrow(text: str) -> str:
    """For matching only: full-width marks and digits as their ASCII twins."""
    return text.translate(_NARROW)


class LineError(SettingsError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line, self.cause = line, cause

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


@dataclass(eq=False)
class Line:
    """A line that is not blank. `typed` has lost its Markdown, and `text` its bullet or number too.

    `style` is the same for all markers of one kind, such as "1." or "a)", and empty if there is none.
    """

    number: int
    typed: str
    text: str
    indent: int = 0
    after_blank: bool = False
    heading: int = 0
    is_struck: bool = False
    style: str = ""
    bullet: str = ""
    ordinal: tuple[int, ...] = ()

    @property
    def is_plain(self) -> bool:
        return not (self.style or self.heading)

    @property
    def level(self) -> tuple[int, str, int]:
        return self.heading, self.style, self.indent


@dataclass
class Draft:
    """An item. `start` is its time of day, in minutes."""

    line: Line
    title: str
    notes: list[str] = field(default_factory=list)
    minutes: float | None = None
    start: float | None = None
