"""Reads an agenda, and tells the user how it was understood."""

from collections.abc import Sequence
from typing import NamedTuple

from streamseg.agenda.items import Agenda
from streamseg.agenda.parsing.lines import Line

_QUOTED_LINES, _QUOTED_CHARACTERS = 4, 30


class Reading(NamedTuple):
    agenda: Agenda
    passed_over: Sequence[Line]

    def summary(self) -> str:
        """
        >>> print(read("Agenda\\n- Roof (10 min)\\n  tiles\\n- Budget").summary())
        2 items from "Roof" to "Budget", 1 with notes, 10 min planned for 1; passed over line 1 "Agenda"
        """
        items = self.agenda.items
        first, last = _quoted(items[0].title), _quoted(items[-1].title)
        parts = [f"{len(items)} items from {first} to {last}" if len(items) > 1 else f"1 item, {first}"]
        if noted := sum(bool(item.notes) for item in items):
            parts.append(f"{noted} with notes")
        if planned := [item.minutes for item in items if item.minutes is not None]:
            parts.append(
                f"{sum(planned):.4g} min planned" + f" for {len(planned)}" * (len(planned) < len(items))
            )
        lines = [f"line {line.number} {_quoted(line.typed)}" for line in self.passed_over[:_QUOTED_LINES]]
        if more := self.passed_over[_QUOTED_LINES:]:
            lines.append(f"and {len(more)} more up to line {more[-1].number}")
        return ", ".join(parts) + f"; passed over {', '.join(lines)}" * bool(lines)


def read(content: object) -> Reading:
    """Read typed text, JSON text or a list of items."""
    # Loading the parser would slow every start-up.
    from streamseg.agenda.parsing.parser import parse_content

    items, passed_over = parse_content(content)
    return Reading(Agenda(items), passed_over)


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    if len(text) > _QUOTED_CHARACTERS:
        text = text[: _QUOTED_CHARACTERS - 3].rstrip() + "..."
    return f'"{text}"'
