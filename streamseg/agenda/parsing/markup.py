"""Splits a text into lines and removes their Markdown.

A library parses the inline markup. Blocks are recognised line by line, since most agendas are not valid
Markdown: CommonMark would join plain lines into a paragraph, and read an indented list as code.
"""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt

from streamseg.agenda.item import MAX_NOTES
from streamseg.agenda.parsing.lines import Line, LineError
from streamseg.errors import SettingsError

MAX_LINES = 10_000
# The Markdown parser stops at each mark, and skips the text between them quickly.
MAX_MARKS, _MARK = 50_000, re.compile(r"[\[\]!\\<&`*_]")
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
_STRUCK_PART = re.compile(r"~~[^~]{1,300}~~ ?")
# Markup that CommonMark does not accept: wiki links, undefined references, and "**Roof: **tiles".
_LOOSE = re.compile(r"\[\[([^\[\]]{1,300})\]\]|\[([^\[\]]{2,300})\]\[[\w-]{0,40}\]|\*\*([^*]{1,300})\*\*")
# Text that CommonMark would take for markup: the stars of "2*3*4", and a backslash before a separator.
_LITERAL = re.compile(r"(?<=[^\W_])\*(?=[^\W_])|\\(?=[|,;\"])")
_HTML_TAG = re.compile(r"</?(?:b|i|u|em|strong|span|a|p|sub|sup)[ >]|<(br)\b")
_CSV_CELL = re.compile(r'"((?:[^"]|"")*)"[,;\t]*')

_MARKDOWN = MarkdownIt("commonmark", {"maxNesting": 5}).disable("autolink")
_MARKDOWN.inline.terminator_re = _MARK
# "[Bosun](10m)" is no link.
_MARKDOWN.validateLink = lambda url: any(mark in url for mark in "/.#")  # type: ignore[method-assign]


def lines_of(text: str) -> list[Line]:
    """The lines that have content."""
    if len(_MARK.findall(text)) > MAX_MARKS:
        raise SettingsError(f"the agenda has more than {MAX_MARKS:,} Markdown marks; give it as plain text")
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
    """Make the last line a heading, unless it ends a paragraph or has a bullet."""
    line = lines[-1]
    if (len(lines) == 1 or line.after_blank) and not line.heading and line.text[:1].isalpha():
        line.heading = 1 if rule[0] == "=" else 2


def _content(lines: list[str]) -> Iterator[tuple[int, str]]:
    """Numbered lines, without front matter and comments. A line that is all comment is left out."""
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
    """How many lines it has, fences included."""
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
    text = _without_markup(text)
    line = Line(number, margin + text, text, len(margin.expandtabs(4)), after_blank, heading, is_struck)
    if cell := _CSV_CELL.fullmatch(text):
        line.text = cell[1].replace('""', '"')
    return line


def _without_markup(text: str) -> str:
    text = _LITERAL.sub(r"\\\g<0>", _LOOSE.sub(r"\1\2\3", text))
    parts = []
    for token in _MARKDOWN.inline.parse(text, _MARKDOWN, {}, []):
        if token.type == "html_inline" and (tag := _HTML_TAG.match(token.content)):
            parts.append(" " if tag[1] else "")
        elif token.type == "text_special" and token.content.isspace():
            parts.append(" ")
        else:
            parts.append(token.content)
    return "".join(parts)
