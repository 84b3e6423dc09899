"""Times with no colon and lengths with no unit, which only the list as a whole tells from other numbers."""

import re
from itertools import pairwise

from streamseg.agenda.parsing.lines import Draft, Line
from streamseg.agenda.parsing.timing import LONGEST_GUESS

# From here on, four digits may as well be a year.
_EVENING_HOUR = 19
_LONGEST_STEP = 120

_TIME = r"([01]\d|2[0-3])([0-5][05])(?: ?h(?:rs)?)?"
_OPENING_TIMES = re.compile(
    rf"^([-*•–|\"(\[\s]{{0,8}}(?:\d\d?[.)]\s)?){_TIME}(?:( ?(?:[-–—~,;|\t]|to) ?){_TIME})?(?![\w%]|[.:/-]\d)"
)
_IN_BRACKETS = re.compile(r"(?<=\S) ?[(\[（](\d{1,3})[)\]）]$")


def add_colons(lines: list[Line]) -> None:
    """Write "0900 Roof" as "09:00 Roof", where the lines that open so make a timetable."""
    timed = [(line, found) for line in lines if (found := _OPENING_TIMES.match(line.text))]
    starts = [60 * int(found[2]) + int(found[3]) for _, found in timed]
    steps = [late - early for early, late in pairwise(starts)]
    if not steps or min(steps) <= 0:
        return
    has_leading_zero = starts[0] < 600
    # Round amounts, as in "1000 trees" and "1500 m race", lie hours apart.
    is_close = len(steps) > 1 and max(steps) <= _LONGEST_STEP and starts[0] < 60 * _EVENING_HOUR
    if has_leading_zero or is_close:
        for line, found in timed:
            end = f"{found[4]}{found[5]}:{found[6]}" if found[4] else ""
            written = f"{found[1]}{found[2]}:{found[3]}{end}"
            line.text, line.typed = (text.replace(found[0], written, 1) for text in (line.text, line.typed))


def take_bracketed_minutes(drafts: list[Draft]) -> None:
    """Read "Roof (10)" as a length where most items have one. People plan in fives, and count in ones."""
    untimed = (draft for draft in drafts if draft.minutes is None)
    marked = [(draft, found) for draft in untimed if (found := _IN_BRACKETS.search(draft.title))]
    numbers = [int(found[1]) for _, found in marked]
    in_fives = sum(number % 5 == 0 for number in numbers if number)
    is_usual = 2 * len(numbers) > len(drafts) and in_fives > max(len(numbers) / 2, 1)
    if is_usual and max(numbers) <= LONGEST_GUESS:
        for draft, found in marked:
            draft.title, draft.minutes = draft.title[: found.start()], int(found[1])
