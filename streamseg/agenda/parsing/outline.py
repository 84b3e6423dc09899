"""Finds the heads of a list: the lines that begin items. They are of the same kind as its first line."""

import re
from itertools import pairwise, takewhile

from streamseg.agenda.parsing.lines import Line, LineError
from streamseg.agenda.parsing.markers import BULLET, CLOCK, follows
from streamseg.agenda.parsing.markup import BOLD
from streamseg.agenda.parsing.timing import timing_of

# The most levels of titles and sections above the list.
_DEEPEST = 12
# Word's bullets of the first level and of lower ones, for a paste that has lost its indents.
_HEAVY_BULLETS, _LIGHT_BULLETS = "•●\uf0b7", "o◦○▪■§-–\uf0a7"
_NOTE_LABEL = re.compile(r"(?:notes?|details|background|owner|lead|presenter) ?:|\(|https?://", re.I)
_FULL_STOPS = (".", "。")

# The heads, or else the title lines to drop before trying again.
_Found = tuple[list[Line], set[Line]]


def heads_of(lines: list[Line]) -> list[Line]:
    """The first line of each item."""
    for _ in range(_DEEPEST):
        first = lines[0]
        find = _headings if first.heading else _marked if first.style else _unmarked
        heads, titles = find(lines)
        if heads:
            return heads
        lines = [line for line in lines if line not in titles]
    raise LineError(lines[0].number, "cannot tell where the list begins; remove what stands above it")


def _headings(lines: list[Line]) -> _Found:
    first = lines[0]
    peers = [line for line in lines if 0 < line.heading <= first.heading]
    if len(peers) < len(lines) and (len(peers) == 1 or _are_section_titles(peers, lines)):
        is_in_list = first.ordinal and any(
            line.style == first.style for line in lines[1:] if not line.heading
        )
        return _marked(lines) if is_in_list and first.heading == BOLD else ([], set(peers))
    return peers, set()


def _are_section_titles(heads: list[Line], lines: list[Line]) -> bool:
    """Such as "Morning" and "Afternoon", over items that are numbered continuously or have the times."""
    if any(line.ordinal or is_timed(line) for line in heads) and not all(
        line.style[:1].isalpha() and not is_timed(line) for line in heads
    ):
        return False
    among = set(heads)
    below = [line for line in lines if line not in among and not line.is_plain]
    peers = [line for line in below if line.level == below[0].level]
    if len(peers) < 2:
        return False
    ordinals = [line.ordinal for line in peers]
    is_rising = all(len(each) == 1 for each in ordinals) and all(a < b for a, b in pairwise(ordinals))
    spans_sections = any(peers[0].number < line.number < peers[-1].number for line in heads)
    return spans_sections and (is_rising or 2 * sum(map(is_timed, peers)) > len(peers))


def is_timed(line: Line) -> bool:
    return line.style == CLOCK or timing_of(line.text).is_timed


def _marked(lines: list[Line]) -> _Found:
    first = lines[0]
    if first.style == BULLET and sum(0 < line.heading < BOLD for line in lines) > 1:
        return [], set(takewhile(lambda line: not line.heading, lines))
    margin = [line for line in lines if line.style and line.indent <= first.indent + 1]
    if first.ordinal:
        heads = _numbered(lines)
    elif first.style == BULLET:
        heads = _bulleted(margin)
    else:
        heads = [line for line in lines if line.style == CLOCK and line.indent <= first.indent + 1]
    if len(heads) == 1 < len(margin) and first.style == CLOCK:
        return [], {first}
    if len({(line.style, line.bullet) for line in margin}) > 3 or len(heads) == 1 < len(margin) == len(lines):
        heads = _mixed(heads, margin)
    # A timed line such as "Coffee (10 min)" is an item even without a marker.
    timed = [line for line in lines if line.is_plain and line.indent <= first.indent and _is_timed_item(line)]
    return sorted({*heads, *timed}, key=lambda line: line.number), set()


def _is_timed_item(line: Line) -> bool:
    return is_timed(line) and bool(timing_of(line.text).title) and not _NOTE_LABEL.match(line.text)


def _mixed(heads: list[Line], margin: list[Line]) -> list[Line]:
    """Markers of many kinds form one list, unless consecutive lines of one kind look like a sub-list."""
    others = sorted(set(margin) - set(heads), key=lambda line: line.number)
    if not any(a.level == b.level and a.bullet == b.bullet for a, b in pairwise(others)):
        return margin
    if len(heads) == 1 and heads[0].style == BULLET:
        raise LineError(
            others[0].number, "the list changes its markers here; indent these lines, or mark all items alike"
        )
    return heads


def _bulleted(margin: list[Line]) -> list[Line]:
    bullets = [line for line in margin if line.style == BULLET or line.bullet]
    heavy = [line for line in bullets if line.bullet not in _LIGHT_BULLETS]
    return heavy if bullets[0].bullet in _HEAVY_BULLETS and len(heavy) > 1 else bullets


def _numbered(lines: list[Line]) -> list[Line]:
    heads, nested = lines[:1], None
    for line in lines[1:]:
        head = heads[-1]
        if not line.ordinal or len(line.ordinal) > len(head.ordinal):
            continue
        is_alike = line.style == heads[0].style and line.indent <= head.indent + 1
        if is_alike and line.ordinal < head.ordinal and line.ordinal[-1] <= 1:
            raise LineError(
                line.number,
                "the numbers start again here; indent these lines if they are notes, or else number on",
            )
        is_nested = nested and follows(line.ordinal, nested.ordinal) and line.level == nested.level
        # Numbers that are aligned on the right have no one indent.
        is_next = follows(line.ordinal, head.ordinal) and line.style[0].isalpha() == head.style[0].isalpha()
        if is_alike or len(line.ordinal) < len(head.ordinal) or (is_next and not is_nested):
            heads.append(line)
            nested = None
        else:
            nested = line
    return heads


def _unmarked(lines: list[Line]) -> _Found:
    opening = list(takewhile(lambda line: line.is_plain, lines))
    if len(opening) == len(lines):
        return _plain(lines)
    margin = min(line.indent for line in opening)
    plain = [line for line in lines if line.is_plain and line.indent <= margin]
    if sum(0 < line.heading < BOLD for line in lines) < 2 and _are_above_notes(plain, lines, len(opening)):
        return [line for line in plain if line is plain[0] or not _is_likely_note(line, plain[0])], set()
    return [], set(opening)


def _are_above_notes(plain: list[Line], lines: list[Line], opening: int) -> bool:
    """Whether the plain lines are the items and the marked ones their notes, and not the reverse."""
    titles = [line for line in plain if not _is_likely_note(line, plain[0])]
    marked = [line for line in lines if not line.is_plain]
    if sum(map(_is_timed_item, titles)) > max(1, sum(map(is_timed, marked))):
        return True
    if len(titles) < 2 or _are_section_titles(titles, lines) or marked[0].heading:
        return False
    among = set(titles)
    with_notes = [a for a, b in pairwise(lines) if a in among and b.style]
    if marked[0].indent > plain[0].indent and not lines[opening].after_blank:
        return len(with_notes) > 1 or not (marked[0].ordinal or marked[0].style == CLOCK)
    # A title, then marked items with unindented notes, differs from this only in its last lines.
    return len(with_notes) > 1 and (
        not lines[-1].is_plain or all(line.after_blank or line.text.endswith(":") for line in with_notes[1:])
    )


def _plain(lines: list[Line]) -> _Found:
    first, others = lines[0], lines[1:]
    margin = [line for line in lines if line.indent <= first.indent + 1]
    if len(others) > 1 and not is_timed(first):
        stands_apart = others[0].after_blank and not any(line.after_blank for line in others[1:])
        announces = first.text.endswith(":") and not any(line.text.endswith(":") for line in others)
        if len(margin) == 1 or announces or (stands_apart and others[0].indent <= first.indent):
            return [], {first}
    margin = [line for line in margin if line is first or timing_of(line.text).title]
    openers = [line for line in margin if line is first or line.after_blank]
    if len(openers) > 1 and _are_paragraphs(margin, openers):
        return openers, set()
    signs = {line: _note_evidence(line, above) for above, line in pairwise(margin)}
    # A single sign in the whole list is more likely careless typing.
    notes = {line for line in signs if signs[line]} if sum(signs.values()) > 1 else set()
    notes |= {line for line in margin[1:] if _is_surely_note(line, first)}
    return [line for line in margin if line not in notes], set()


def _note_evidence(line: Line, above: Line) -> int:
    words = len(line.text.split())
    if line.after_blank or words < 3 or is_timed(line):
        return 0
    return _is_likely_note(line, above) + (is_timed(above) and (words > 4 or line.text[0].islower()))


def _are_paragraphs(margin: list[Line], openers: list[Line]) -> bool:
    """Whether blank lines divide items with their notes, and not groups of items."""
    pairs = [(a, b) for a, b in pairwise(margin) if (a.after_blank or a is margin[0]) and not b.after_blank]
    notes = sum(
        _is_likely_note(line, above)
        or above.text.endswith(":")
        or (is_timed(above) and not is_timed(line))
        or len(line.text.split()) >= max(4, 2 * len(above.text.split()))
        for above, line in pairs
    )
    if 2 * notes > len(pairs):
        return True
    if len(pairs) > 1 and (notes or 2 < len(pairs) == len(openers) == len(margin) / 2):
        raise LineError(
            pairs[0][1].number,
            "cannot tell whether this is an item or a note on the line above; "
            "put a bullet before each item, or indent the notes",
        )
    return False


def _is_likely_note(line: Line, item: Line) -> bool:
    is_lower = line.text.partition(" ")[0].islower() and item.text[:1].isupper()
    return is_lower or _is_surely_note(line, item)


def _is_surely_note(line: Line, item: Line) -> bool:
    is_sentence = line.text.endswith(_FULL_STOPS) and (len(line.text.split()) > 3 or line.text[-1] != ".")
    return bool(_NOTE_LABEL.match(line.text) and not is_timed(line)) or (
        is_sentence and not item.text.endswith(_FULL_STOPS) and not is_timed(line)
    )
