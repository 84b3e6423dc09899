"""Drops what surrounds the list: a title, the date, the attendees, other sections."""

from itertools import takewhile

from streamseg.agenda.parsing import phrases
from streamseg.agenda.parsing.lines import Line, narrow
from streamseg.agenda.parsing.markers import BULLET, CLOCK
from streamseg.agenda.parsing.timing import timing_of

# Lines of a title and an address, above the first detail.
_LONGEST_TITLE = 3


def list_lines(lines: list[Line]) -> list[Line]:
    """The lines of the list itself."""
    lines = _without_attendees(_labelled_section(lines))
    lines = lines[_details_end(lines) :]
    return lines[1:] if len(lines) > 1 and not lines[0].style and _is_title(lines[0]) else lines


def _labelled_section(lines: list[Line]) -> list[Line]:
    """The section under a label such as "Agenda", unless that label is itself an item."""
    labels = (at for at, line in enumerate(lines[:-1]) if phrases.LABEL.fullmatch(narrow(line.text)))
    if (at := next(labels, None)) is None or _is_an_item(lines[at], lines[:at], lines[at + 1 :]):
        return lines
    label, rest = lines[at], lines[at + 1 :]
    return list(takewhile(lambda line: not _ends_section(line, label, rest[0]), rest)) or rest


def _is_an_item(label: Line, above: list[Line], below: list[Line]) -> bool:
    def has_peer(lines: list[Line]) -> bool:
        return any(line.level == label.level and not _is_metadata(line) for line in lines)

    if label.style:
        return bool(label.ordinal) or has_peer(above) or below[0].indent <= label.indent
    if label.heading:
        return has_peer(above) and has_peer(below)
    if any(line.ordinal[:1] == (1,) for line in above):
        return True
    if not phrases.NAMES_AGENDA.search(narrow(label.text)):
        return has_peer(above) and has_peer(below)
    stands_out = label.text.endswith(":") or label.text.isupper() or not below[0].is_plain
    titles = [line for line in above if line.level == label.level and not _is_metadata(line)]
    return not stands_out and (len(titles) > 1 or any(phrases.BUSINESS.search(line.text) for line in titles))


def _is_metadata(line: Line) -> bool:
    return _is_detail(line) or bool(phrases.OTHER_SECTION.fullmatch(narrow(line.text)))


def _ends_section(line: Line, label: Line, first: Line) -> bool:
    if label.heading and line.heading:
        return line.heading <= label.heading and first.heading != label.heading
    if label.style:
        return line.indent <= label.indent
    is_like_items = bool(line.heading) == bool(first.heading) and not first.style
    stands_apart = (line.after_blank or line.heading) and not (line.style or is_like_items)
    is_section = phrases.OTHER_SECTION.fullmatch(narrow(line.text))
    return bool(stands_apart and is_section and line.indent <= label.indent)


def _without_attendees(lines: list[Line]) -> list[Line]:
    """Names under "Attendees", one a line, look just like items."""
    labels = (at for at, line in enumerate(lines[:-1]) if _is_attendee_label(line))
    if (at := next(labels, None)) is None:
        return lines
    above, label, first = lines[:at], lines[at], lines[at + 1]
    items = (
        line for line in above if not _is_metadata(line) and (not line.is_plain or line.text.endswith(":"))
    )
    if any(line.level == label.level or line.style for line in items):
        return lines
    if first.heading or first.ordinal or (first.after_blank and first.is_plain and not label.heading):
        return lines
    names = list(takewhile(lambda line: line.level == first.level and not line.after_blank, lines[at + 2 :]))
    return lines[at + 2 + len(names) :]


def _is_attendee_label(line: Line) -> bool:
    text = narrow(line.text)
    return bool(
        (line.heading or text.endswith(":")) and not line.ordinal and phrases.ATTENDEES.fullmatch(text)
    )


def _details_end(lines: list[Line]) -> int:
    """Where the block of "Date:" and the like ends, with the title above it."""
    end = details = 0
    is_sure = False
    for at, line in enumerate(lines):
        if _is_detail(line) and (is_sure or line.style != BULLET or _is_sure_detail(line)):
            end, details, is_sure = at + 1, details + 1, is_sure or _is_sure_detail(line)
            continue
        stands_apart = end and (line.after_blank or not line.is_plain)
        if stands_apart or line.style not in ("", CLOCK) or at - end >= _LONGEST_TITLE:
            break
    # "Location: the new office" may be an item, and "Date: to be agreed" the last one.
    if end in (0, len(lines)) or _is_under_an_item(lines, end):
        return 0
    is_set_off = lines[end].after_blank or not lines[end].is_plain
    return end if is_set_off or details > 1 or (is_sure and end <= 2) else 0


def _is_detail(line: Line) -> bool:
    return _is_sure_detail(line) or (not line.ordinal and bool(phrases.DETAIL.match(narrow(line.text))))


def _is_sure_detail(line: Line) -> bool:
    if phrases.DATE.match(narrow(line.typed).strip()):
        return True
    if line.is_plain and line.text[:1].isdecimal() and (slot := timing_of(line.text)).opens_with_clock:
        return not slot.title
    return not line.ordinal and bool(phrases.SURE_DETAIL.match(narrow(line.text)))


def _is_under_an_item(lines: list[Line], end: int) -> bool:
    """As "Time: 10 min" under the first of several headings, or indented under a plain line."""
    above = [line for line in lines[:end] if line.heading]
    has_peers = above and any(line.heading == above[-1].heading for line in lines[end:])
    is_indented = lines[end - 1].indent > lines[0].indent
    return bool(has_peers and not _is_title(above[-1])) or (is_indented and not _is_title(lines[0]))


def _is_title(line: Line) -> bool:
    text = narrow(line.text)
    names = phrases.NAMES_AGENDA.search(text) or phrases.NAMES_MEETING.search(text)
    return bool(phrases.NAMES_AGENDA.match(text) or (names and not phrases.BUSINESS.search(text)))
