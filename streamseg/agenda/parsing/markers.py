"""Removes the bullets and numbers from lines.

"2." is always a marker. "2 ", "2.1 " and "B. " may begin a title, and count only as part of a sequence.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from streamseg.agenda.parsing.lines import Line, narrow
from streamseg.agenda.parsing.timing import opens_with_duration, timing_of

BULLET, CLOCK = "bullet", "clock"
Ordinal = tuple[int, ...]

# Word's bullets arrive as private characters of the Symbol and Wingdings fonts.
_BULLET = re.compile(
    r"(?:([•·‣⁃∙・･■-◿★☆☐-☒✅✓✔❖➔➢➤→⇒※\uf020-\uf0ff])\ufe0f?|(-{1,2}>|=>|--?|[*+–—»])(?=\s|[^\W\d]|\[)"
    r"|(§)(?!\s?\d)|(o)(?=\t| {2}| [A-Z]))\s*"
)
_TASK_BOX = re.compile(r"\[[ xX✓-]?\]\s*")
_WORD = r"(?:agenda item|item|topic|top|punkt|point|punto|ponto|tema|пункт|议题|議題|议程|안건)"
_HANZI = "一二三四五六七八九"
_END = r"\s?[-–—:.)、]?(?:\s+|$)"
_NUMBERS = {
    "item 1": rf"(?i){_WORD} ?(?:no\. ?|#)?(\d{{1,3}})\s?(?:[:)、]|\.(?!\d)|[-–—](?!\d)|$)\s*",
    "item 1 ": rf"(?i){_WORD} ?#?(\d{{1,3}})\s+",
    "1.1": rf"(\d{{1,2}}(?:\.\d{{1,2}}){{1,4}})(?:{_END}|(?=[\u3040-\u9fff]))",
    "1a": r"(\d{1,2}\.?[a-h]|\d{1,2} ?\([a-h](?=\)))[.)](?:\s+|$)",
    "1.": r"(\d{1,3})(?:\.?\)|、|\.(?!\d))(?:-\s)?\s*",
    "(1)": r"[(\[](\d{1,3})[)\]]\.?\s*",
    "1": r"[#§]?\s?(\d{1,3})(?:\s?[-–—:/,;]\s+|[-–—:/,;](?=[^\W\d])|\s+|$)",
    "①": r"([①-⒛❶-➓Ⅰ-Ⅻ]|\d(?=\ufe0f?\u20e3))[\ufe0f\u20e3]{0,2}[.、]?\s*",
    "一、": rf"第?([{_HANZI}十]{{1,3}})(?:[、.]|[项項][、:,]?)\s*",
    "(一)": rf"\(([{_HANZI}十]{{1,3}})\)、?\s*",
    "议题一": rf"{_WORD}([{_HANZI}十]{{1,3}})[、:\s]\s*",
}
_AMBIGUOUS_STYLES = ("item 1 ", "1.1", "1")
_LETTERS = re.compile(r"(\(?)([^\W\d_]|[ivx]{2,6}|[IVX]{2,6})(\)\s*|\.(?:\s+|$))")
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_ROMAN = ["x" * tens + units for tens in range(4) for units in _UNITS]
_LARGEST_GAP = 3


class _Marker(NamedTuple):
    style: str
    ordinal: Ordinal
    end: int
    is_sure: bool


def mark(lines: list[Line]) -> None:
    """Set each line's `style`, `bullet` and `ordinal`, and take the marker out of its `text`."""
    for line in lines:
        _take_bullet(line)
    options = [[each for each in _markers(line) if each.is_sure or not line.bullet] for line in lines]
    if _are_times([each.ordinal for some in options for each in some if each.style == "1.1"], lines):
        options = [[each for each in some if each.style != "1.1"] for some in options]
    seen = {(each.style, each.ordinal) for some in options for each in some}
    latest: dict[str, Ordinal] = {}
    for line, some in zip(lines, options, strict=True):
        if marker := _choose(some, latest, seen):
            latest[marker.style] = marker.ordinal
            line.style, line.ordinal, line.text = marker.style, marker.ordinal, line.text[marker.end :]
            _take_bullet(line)
            if len(line.ordinal) == 2 and line.ordinal[1] == 0:
                line.style, line.ordinal = "1.", line.ordinal[:1]
    timed = [line for line in lines if not line.style and timing_of(line.text, True).opens_with_clock]
    for line in timed if len(timed) > 1 else ():
        line.style = CLOCK


def _take_bullet(line: Line) -> None:
    for pattern in (_BULLET, _TASK_BOX):
        if found := pattern.match(narrow(line.text)):
            line.bullet = line.bullet or found[0][0]
            line.style, line.text = line.style or BULLET, line.text[found.end() :]


def _markers(line: Line) -> Iterator[_Marker]:
    text = narrow(line.text)
    for style, pattern in _NUMBERS.items():
        if found := re.match(pattern, text):
            is_sure = style not in _AMBIGUOUS_STYLES
            # "2 Minutes of the last meeting" is numbered, and "2 min Welcome" is not.
            if is_sure or not (opens_with_duration(text) and text[found.end() :][:1].islower()):
                yield _Marker(style, _ordinal(found[1]), found.end(), is_sure)
            return
    if found := _LETTERS.match(text):
        opening, letters, closing = found.groups()
        is_sure = closing[0] == ")"
        letter, roman = ("A", "I") if letters.isupper() else ("a", "i")
        if letters.lower() in _ROMAN:
            ordinal = (_ROMAN.index(letters.lower()),)
            yield _Marker(opening + roman + closing[0], ordinal, found.end(), is_sure or len(letters) > 1)
        if len(letters) == 1:
            first = max(start for start in "\0aαа" if start <= letters.lower()[0])
            ordinal = (ord(letters.lower()[0]) - ord(first) + 1,)
            yield _Marker(opening + letter + closing[0], ordinal, found.end(), is_sure)


def _ordinal(written: str) -> Ordinal:
    """
    >>> [_ordinal(each) for each in ("2.10", "3b", "二十一", "十", "④")]
    [(2, 10), (3, 2), (21,), (10,), (4,)]
    """
    if written[0].isdecimal():
        parts = re.findall(r"\d+|[a-h]", written)
        return tuple(int(part) if part.isdecimal() else ord(part) - ord("a") + 1 for part in parts)
    if len(written) == 1:
        return (int(unicodedata.numeric(written)),)
    tens, _, units = written.rpartition("十")
    return (10 * max(_HANZI.find(tens) + 1, 1) + (_HANZI.find(units) + 1 if units else 0),)


def _are_times(dotted: list[Ordinal], lines: list[Line]) -> bool:
    """Whether "9.30" is a time here, and not the thirtieth part of item 9."""
    if any(re.match(r"\d{1,2}\.\d(?!\d)", line.text) for line in lines):
        return False
    return not any(follows(later, earlier) for earlier, later in pairwise(dotted))


def follows(later: Ordinal, earlier: Ordinal) -> bool:
    return later == (*earlier[:-1], earlier[-1] + 1)


def _choose(
    options: list[_Marker], latest: dict[str, Ordinal], seen: set[tuple[str, Ordinal]]
) -> _Marker | None:
    """Prefer the reading that continues a sequence: after "H.", an "I." is a letter."""
    next_in_line = (each for each in options if follows(each.ordinal, latest.get(each.style, (-2,))))
    likely = (each for each in options if each.is_sure or _is_in_sequence(each, latest, seen))
    return next(next_in_line, None) or next(likely, None)


def _is_in_sequence(marker: _Marker, latest: dict[str, Ordinal], seen: set[tuple[str, Ordinal]]) -> bool:
    """`latest` has each style's last number so far, and `seen` every possible marker in the text."""
    style, (*parent, last) = marker.style, marker.ordinal
    if (style, (*parent, last + 1)) in seen and (last <= 1 or parent):
        return True
    if parent:
        above = [each[0] for each in latest.values()]
        begins = (style, (parent[0] + 1, last)) in seen and parent == [1]
        return last <= 1 and (begins or parent[0] in above or parent[0] - 1 in latest.get(style, ())[:1])
    if style in latest:
        return last == 1 or 0 < last - latest[style][0] <= _LARGEST_GAP
    # A number whose full stop was forgotten, or the only letter under an item.
    if style == "1":
        return ("1.", (last,)) not in seen and latest.get("1.") == (last - 1,)
    return last == 1 and style in ("a.", "i.")
