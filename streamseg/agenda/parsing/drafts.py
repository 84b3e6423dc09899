"""Builds items from an outline's lines: titles, notes and planned minutes."""

import re
from itertools import pairwise

from streamseg.agenda.item import MAX_TITLE
from streamseg.agenda.parsing.lines import Draft, Line, LineError
from streamseg.agenda.parsing.markers import CLOCK
from streamseg.agenda.parsing.markup import BOLD
from streamseg.agenda.parsing.outline import heads_of, is_timed
from streamseg.agenda.parsing.timing import has_several_durations, timing_of

# In characters. No editor wraps a line that is shorter.
_WRAPPED = 55
# Two lines that together are longer than this are a title and its notes.
_MAX_WRAPPED = 300
_DANGLING = re.compile(r"(?:,|\s(?:and|or|of|the|for|to|with|in|on|a|an|&))$")
_RUN_TOGETHER = re.compile(r"\s2[.)]\s|\\n|\s[•*]\s|[,;，；、].*[,;，；、]")


def drafts_of(lines: list[Line]) -> tuple[list[Draft], list[Line]]:
    """The items, and the lines that belong to none."""
    lines = _rejoined(lines)
    heads = heads_of(lines)
    if len(lines) == 1 and _RUN_TOGETHER.search(lines[0].text[:MAX_TITLE]):
        raise LineError(lines[0].number, "this looks like several items; put each on a line of its own")
    among_timed = 2 * sum(timing_of(line.text, True).is_timed for line in heads) > max(len(heads), 2)
    places = {line: at for at, line in enumerate(lines)}
    starts = [places[head] for head in heads]
    bodies = [lines[start + 1 : end] for start, end in pairwise([*starts, len(lines)])]
    has_paragraphs = any(line.is_plain and line.after_blank for body in bodies[:-1] for line in body[:1])
    drafts, others = [], lines[: starts[0]]
    for head, body in zip(heads, bodies, strict=True):
        own = 0 if head.is_struck else _own_lines(head, body, head is heads[-1] and not has_paragraphs)
        others += [head] * head.is_struck + body[own:]
        if not head.is_struck:
            drafts.append(_draft(head, body[:own], among_timed or head.style == CLOCK))
    return drafts, others


def _rejoined(lines: list[Line]) -> list[Line]:
    """Join wrapped lines, and markers or times that a paste has put on a line of their own."""
    times_lead = timing_of(lines[-1].text, True).title != ""
    joined = lines[:1]
    for line in lines[1:]:
        above = joined[-1]
        is_bare = not above.text or (
            above.style == CLOCK and times_lead and not timing_of(above.text, True).title
        )
        if line.is_plain and (is_bare or _wraps(above, line)):
            above.text = f"{above.text} {line.text}".strip()
        else:
            joined.append(line)
    for line in joined:
        if line.style == CLOCK and not timing_of(line.text, True).title:
            line.style = ""
    return [line for line in joined if line.text.strip()] or joined


def _wraps(above: Line, line: Line) -> bool:
    if line.after_blank or above.heading or len(above.text) + len(line.text) >= _MAX_WRAPPED:
        return False
    is_lower = line.text.partition(" ")[0].islower()
    if above.is_plain and not (is_lower and above.text[:1].isupper()) and line.indent <= above.indent:
        return False
    is_cut = len(above.text) >= _WRAPPED and above.text[-1].isalnum() and is_lower
    return (is_cut or bool(_DANGLING.search(above.text[-8:]))) and not timing_of(above.text).minutes


def _own_lines(head: Line, body: list[Line], may_have_footer: bool) -> int:
    """How many lines come before the heading of the next group of items, or before a closing remark."""
    for at, line in enumerate(body):
        if 0 < line.heading < BOLD and line.heading <= (head.heading or BOLD):
            return at
        stands_apart = line.after_blank and not line.style and line.indent <= head.indent
        is_last_of_several = at == len(body) - 1 and (
            line.heading or line.text.endswith(":") or line.text.isupper()
        )
        if stands_apart and not head.heading and (may_have_footer or is_last_of_several):
            return at
    return len(body)


def _draft(head: Line, body: list[Line], among_timed: bool) -> Draft:
    if has_several_durations(head.text):
        raise LineError(head.number, "this item has several lengths; keep one, or make it several items")
    if head.is_plain and head.text.isdecimal() and len(head.text) <= 3:
        raise LineError(head.number, f'a number alone is no item; if it is a length, write "{head.text} min"')
    title, minutes, start, _ = timing_of(head.text, among_timed)
    draft, parts = Draft(head, title, [], minutes, start), []
    for line in body:
        timing = timing_of(line.text, line.is_plain and not line.text[:1].isalpha())
        if timing.is_timed and not timing.title and draft.minutes is None:
            draft.minutes, draft.start = timing.minutes, draft.start or timing.start
            continue
        draft.notes.append(" ".join(line.text.split()))
        if line.style and is_timed(line) and timing.minutes:
            parts.append((line.indent, timing.minutes))
    if draft.minutes is None and parts:
        draft.minutes = sum(minutes for indent, minutes in parts if indent == parts[0][0])
    return draft
