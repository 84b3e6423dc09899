"""A text to its lines, without Markdown."""

import html
import re
from collections.abc import Iterator

from streamseg.agenda.items import MAX_NOTES
from streamseg.agenda.parsing.lines import Line, LineError

MAX_LINES = 10_000
# A line that is all bold is a heading below the six real levels.
BOLD = 7

_BREAK = re.compile(r"\r\n|[\n\r\v\f\x85\u2028\u2029]")
_SPACES = str.maketrans("\xa0\u2002\u2003\u2009\u202f\u3000", " " * 6, "\ufeff\u200b\u200e\u200f\xad")
_DOCUMENT = re.compile(r"%PDF-|\{\\rtf|PK\x03\x04|<\?xml|<!doctype|<html|<[ou]l\b|BEGIN:VCALENDAR", re.I)
_FRONT_MATTER = re.compile(r"[\w-]{1,40} ?[:=]")
_QUOTING = re.compile(r" {0,3}(?:> ?){1,9}")
_UNDERLINE = re.compile(r"={2,}|-{2,}")
_NO_CONTENT = re.compile(r"[-=_*~#+—–─━\s,;\"]*|(?:```|~~~)[`~\w ]*|\[[^\]]{1,80}\]: \S+|\[toc\]|sep=.", re.I)
_HEADING = re.compile(r"(#{1,6})(?:\s+|(?=[^\W\d]))")
_ALL_BOLD = re.compile(r"(\*\*|__)[^*_]{1,300}\1(?::| ?[-–—(\[] ?\d[^*_]{0,20})?")
_STRUCK = re.compile(r"[^~]{0,12}~~[^~]+~~(?: ?\([^()]*\))?")
_INLINE = [
    (re.compile(pattern), kept)
    for pattern, kept in [
        (r"!?\[([^\[\]]{0,300})\]\([^()\s]{0,20}[/.#][^()]{0,500}\)", r"\1"),
        (r"\[\[([^\[\]]{1,300})\]\]", r"\1"),
        (r"\[([^\[\]]{2,300})\]\[[\w-]{0,40}\]", r"\1"),
        (r"</?(?:b|i|u|em|strong|span|a|p|sub|sup)(?: [^<>]{0,500})?>", ""),
        (r"<br ?/?>", " "),
        (r"`([^`]{1,300})`", r"\1"),
        (r"\*\*([^*]{1,300})\*\*", r"\1"),
        (r"(?<![\w*\\])\*{1,3}([^\s*][^*]{0,300})(?<![\s\\])\*{1,3}(?![\w*])", r"\1"),
        (r"(?<![\w\\])_{1,3}([^\s_][^_]{0,300})(?<![\s\\])_{1,3}(?!\w)", r"\1"),
        (r"\\([-\\`*_{}\[\]()#+.!])", r"\1"),
    ]
]
_ENTITY = re.compile(r"&#?\w{1,8};")
_STRUCK_PART = re.compile(r"~~[^~]{1,300}~~ ?")


def lines_of(text: str) -> list[Line]:
    lines: list[Line] = []
    after_blank = False
    for number, whole in _content(_BREAK.split(text.translate(_SPACES))):
        if len(whole) > MAX_NOTES or len(lines) == MAX_LINES:
            limits = f"{MAX_LINES:,} lines of {MAX_NOTES:,} characters"
            raise LineError(number, f"an agenda may have {limits}; give only the list of items")
        if "\0" in whole or (not lines and _DOCUMENT.match(whole.strip())):
            raise LineError(number, "this is not plain text; copy the list into a text file, as UTF-8")
        if quoting := _QUOTING.match(whole):
            whole = whole[quoting.end() :]
        if not _NO_CONTENT.fullmatch(content := whole.strip()):
            lines.append(_line(number, whole, after_blank))
            after_blank = False
            continue
        if lines and not after_blank and _UNDERLINE.fullmatch(content):
            _underline(lines, content)
        after_blank = True
    return lines


def _underline(lines: list[Line], rule: str) -> None:
    """Under the last of several lines, or under a bullet, a rule only divides."""
    line = lines[-1]
    if (len(lines) == 1 or line.after_blank) and not line.heading and line.text[:1].isalpha():
        line.heading = 1 if rule[0] == "=" else 2


def _content(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Without front matter and comments."""
    skipped, opened = _front_matter(lines), 0
    for number, line in enumerate(lines[skipped:], skipped + 1):
        kept = []
        was_open, parts = opened, re.split("(<!--|-->)", line)
        for part in parts:
            if part == "<!--":
                opened = opened or number
            elif opened:
                opened = 0 if part == "-->" else opened
            else:
                kept.append(part)
        if (rest := "".join(kept)).strip() or not (was_open or len(parts) > 1):
            yield number, rest
    if opened:
        raise LineError(opened, "this comment is never closed; end it with -->")


def _front_matter(lines: list[str]) -> int:
    fence, rest = lines[0].strip(), [line.strip() for line in lines[1:]]
    is_there = fence in ("---", "+++") and fence in rest and _FRONT_MATTER.match(rest[0])
    # Rules above and below a whole list are no front matter.
    return rest.index(fence) + 2 if is_there and any(rest[rest.index(fence) + 1 :]) else 0


def _line(number: int, whole: str, after_blank: bool) -> Line:
    text = whole.lstrip()
    margin, text = whole[: len(whole) - len(text)], text.rstrip()
    heading = BOLD if _ALL_BOLD.fullmatch(text) and not margin else 0
    if hashes := _HEADING.match(text):
        heading, text = len(hashes[1]), text[hashes.end() :]
        text = text.rstrip("#").rstrip() if text.rstrip("#").endswith(" ") else text
    is_struck = bool(_STRUCK.fullmatch(text))
    text = text.replace("~~", "") if is_struck else _STRUCK_PART.sub("", text)
    for pattern, kept in _INLINE:
        text = pattern.sub(kept, text)
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]).strip() or " ", text)
    return Line(number, margin + text, text, len(margin.expandtabs(4)), after_blank, heading, is_struck)
