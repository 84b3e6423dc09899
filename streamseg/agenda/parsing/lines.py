"""The data that the stages share: lines, draft items, and errors that name a line."""

from dataclasses import dataclass, field

from streamseg.errors import SettingsError

# One character for one, so that an index into the narrow text also fits the original.
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)} | str.maketrans("【】〜’′−‐‑", "[]~''---")


def narrow(text: str) -> str:
    """For matching only: full-width marks and digits as ASCII."""
    return text.translate(_NARROW)


class LineError(SettingsError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line, self.cause = line, cause

    def __str__(self) -> str:
        return f"line {self.line}: {self.cause}"


@dataclass(eq=False)
class Line:
    """A line that is not blank. `typed` is without Markdown, and `text` also without its bullet or number.

    `style` names the kind of marker, such as "1." or "a)", and is empty if there is none. `ordinal` is its
    number: (2, 1) for "2.1" or "2a". `heading` is the level of a heading, or 0.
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
    """An item under construction. `start` is its time of day, in minutes."""

    line: Line
    title: str
    notes: list[str] = field(default_factory=list)
    minutes: float | None = None
    start: float | None = None
