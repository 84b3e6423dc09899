"""The lines of WebVTT or SRT, to cues. The two differ in too little to need a parser each."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, repeat
from reprlib import repr as short_repr
from typing import TypeAlias

from streamseg.errors import RecordError
from streamseg_connectors.intake.times import Clock
from streamseg_connectors.readers.entries import Problem, UnreadableError
from streamseg_connectors.readers.lines import Line
from streamseg_connectors.readers.speakers import ends_sentence, is_name, reads_as_speech

MAX_TITLE_LINES = 12
MAX_CUE_LINES = 1000

MARKUP = re.compile(
    r"<rt\b[^<>]*>[^<>]*|</?(?:[bcisuv]|em|font|lang|ruby|rt|span|strong|\d+:\d+)\b[^<>]*>|\{\\[^{}]*\}",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br ?/?>|\\N", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,32};")
_DIRECTION_MARK = re.compile("[\u200e\u200f\u202a-\u202e]")
_TIMING = re.compile(r"(\d+:[\d:.,]+)\s*[-–—]+ ?>\s*(\S*)")
_BROKEN_TIMING = re.compile(r"\d+:\d\d[:.,]\d|.*-->")
_CUE_ID = re.compile(r"\d+|(?P<turn>[\w-]+/\d+)-\d+")
# Webex: 1 "Chair" (123456)
_NAMED_ID = re.compile(r'\d+ "([^<>]{1,200})"(?: \(\d+\))?')
_HEADER = re.compile(r"WEBVTT", re.IGNORECASE)
_NOT_A_CUE = re.compile(r"(?i:WEBVTT)|NOTE\b|(?:STYLE|REGION)\b|(?:Kind|Language|Region):|X-TIMESTAMP-MAP")
_UNPADDED_TIME = re.compile(r"(?:(?:0|[1-9]\d?)[:.]){3}\d+")
_SHORT_FRACTION = re.compile(r"(?<=\.)\d\d?$")

# The lines of a cue or a comment, and the timing among them, which is the first or follows an id.
_Block: TypeAlias = tuple[list[Line], re.Match[str] | None]


@dataclass(slots=True)
class Cue:
    line: int
    start: float
    end: float
    rows: list[str]
    turn: str | None = None  # Teams cuts a turn into cues, whose ids share this part.
    is_indented: bool = False  # With a cue for each token, whisper.cpp indents those that begin a word.
    continues: bool = False  # The rest of the last cue, from after a blank line.

    @property
    def text(self) -> str:
        return plain(" ".join(self.rows))


# Each stage that a cue passes through asks for its text.
@lru_cache(maxsize=16)
def plain(text: str) -> str:
    if "<" in text or "\\" in text:
        text = MARKUP.sub("", _BREAK.sub(" ", text))
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    return " ".join((text if text.isascii() else _DIRECTION_MARK.sub("", text)).split())


def cues_in(lines: Iterable[Line]) -> Iterator[Cue | Problem]:
    """A cue that ends a sentence comes at once. Any other may go on after a blank line, so it waits."""
    timings = _Timings()
    last: Cue | None = None
    is_held = False
    for block, timing in _without_title(_blocks(lines), timings):
        number, rows = block[0][0], [row.strip() for _, row in block]
        if last and not timing and _is_text(rows[0]):
            last = last if is_held else replace(last, line=number, rows=[], continues=True)
            last.rows += rows
            if len(last.rows) > MAX_CUE_LINES:
                raise _too_long(last.line)
        else:
            if last and is_held:
                yield last
            last = None
            try:
                if timing:
                    last = timings.cue(block, rows, timing)
                elif not _NOT_A_CUE.match(rows[0]):
                    raise RecordError(
                        f"{short_repr(rows[0])} begins text with no timing; put a line such as "
                        '"00:01:02.000 --> 00:01:06.800" above it'
                    )
            except RecordError as error:
                yield Problem(number, str(error))
        is_held = last is not None and not ends_sentence(plain(last.rows[-1]) if last.rows else "")
        if last and not is_held:
            # A copy, since later stages change it.
            yield Cue(last.line, last.start, last.end, last.rows, last.turn, last.is_indented, last.continues)
    if last and is_held:
        yield last


def _is_text(row: str) -> bool:
    return not (_NOT_A_CUE.match(row) or _CUE_ID.fullmatch(row) or _BROKEN_TIMING.match(row))


def _too_long(line: int) -> UnreadableError:
    return UnreadableError(
        f"a cue has over {MAX_CUE_LINES:,} lines; if this is plain text, name it .txt", line
    )


def _blocks(lines: Iterable[Line]) -> Iterator[_Block]:
    """Group lines into cues and comments, even where a blank line is missing or one too many."""
    block: list[Line] = []
    timing, times = 0, None  # the line of the block's timing, and its match
    for (number, raw), spacing in _spaced(iter(lines)):
        if not (line := raw.strip()):
            if block and number - block[-1][0] >= spacing and not _awaits_more(block, timing):
                yield block, times
                block, timing, times = [], 0, None
            continue
        if ">" in line and (match := _TIMING.match(line)):
            cue_id = [block.pop()] if block and _ends_with_id(block, timing, number) else []
            if block:
                yield block, times
            block, timing, times = cue_id, number, match
        elif timing and block[-1][0] == timing < number - spacing and _NOT_A_CUE.match(line):
            yield block, times
            block, timing, times = [], 0, None
        block.append((number, raw.rstrip()))
        if len(block) > MAX_CUE_LINES:
            raise _too_long(block[0][0])
    if block:
        yield block, times


def _spaced(lines: Iterator[Line]) -> Iterator[tuple[Line, int]]:
    """Each line, and how far apart a cue's rows are: 1, or 2 where every line end has been doubled."""
    last: Line | None = None
    is_wide = False
    for number, line in lines:
        if line.strip():
            if last and (number - last[0]) % 2:
                yield from zip(chain([(number, line)], lines), repeat(1))
                return
            is_wide |= last is not None and (number - last[0] > 2 or last[1].strip().isdigit())
            last = number, line
        yield (number, line), 1 + is_wide


def _awaits_more(block: list[Line], timing: int) -> bool:
    return (
        block[-1][0] == timing if timing else len(block) == 1 and bool(_CUE_ID.fullmatch(block[0][1].strip()))
    )


def _ends_with_id(block: list[Line], timing: int, next_timing: int) -> bool:
    """Under an empty cue, the next one's id stands where its text would, but nearer to the next timing."""
    number, row = block[-1]
    if not timing:
        return not (_HEADER.match(row) or (len(block) > 1 and ends_sentence(row)))
    return number > timing and (
        number - block[-2][0] > next_timing - number or bool(_CUE_ID.fullmatch(row.strip()))
    )


def _without_title(blocks: Iterator[_Block], timings: "_Timings") -> Iterator[_Block]:
    """Drop what stands above the first cue and is neither speech nor a broken cue, unless it is all."""
    titles: list[list[Line]] = []
    for block, timing in blocks:
        rows = [row.strip() for _, row in block]
        timings.has_header |= bool(_HEADER.match(rows[0]))
        if _NOT_A_CUE.match(rows[0]) and not timing:
            continue
        is_title = all(">" not in row and not _CUE_ID.fullmatch(row) for row in rows) and not (
            titles and any(map(reads_as_speech, rows))
        )
        if not is_title or sum(map(len, titles)) + len(block) > MAX_TITLE_LINES:
            yield block, timing
            yield from blocks
            return
        titles.append(block)
    yield from zip(titles, repeat(None))


class _Timings:
    """Makes one stream's cues. Its first timing shows how all are written."""

    def __init__(self) -> None:
        self.has_header = False
        self._clock = Clock()
        self._unpadded: bool | None = None

    def cue(self, block: list[Line], rows: list[str], timing: re.Match[str]) -> Cue:
        """`rows` are the block's, stripped."""
        timed, times = int(rows[0] != timing.string), timing.groups()
        if self._unpadded is None:
            self._unpadded = all(map(_UNPADDED_TIME.fullmatch, times))
        if self._unpadded:
            # Older Teams files drop every leading zero, so 0:0:5.40 is 5.040 s.
            times = tuple(_SHORT_FRACTION.sub(lambda digits: digits[0].zfill(3), time) for time in times)
        start, end = self._clock.seconds(times[0]), self._clock.seconds(times[1])
        cue_id, text = _CUE_ID.fullmatch(rows[0]) if timed else None, rows[timed + 1 :]
        # Their documents have no header or ids, and the speaker on a row of its own.
        if not (self.has_header or cue_id) and len(text) > 1 and is_name(text[0]):
            text[0] = f"<v {text[0]}>"
        is_indented = bool(text) and block[timed + 1][1].startswith(" ")
        if text and timed and (named := _NAMED_ID.fullmatch(rows[timed - 1])):
            text[0] = f"<v {named[1]}>{text[0]}"
        return Cue(block[0][0], start, end, text, cue_id and cue_id["turn"], is_indented)
