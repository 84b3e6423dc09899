"""WebVTT and SRT. They differ in too little to need a reader each."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from reprlib import repr as short_repr

from streamseg.errors import RecordError
from streamseg_connectors.intake.times import Clock
from streamseg_connectors.readers.entries import Entry, Problem, UnreadableError, utterance
from streamseg_connectors.readers.lines import Line, Lines
from streamseg_connectors.readers.speakers import Speakers

MAX_TITLE_LINES = 4
MAX_CUE_LINES = 1000
MAX_JOINED_CHARACTERS = 10_000
# YouTube repeats each finished line in a cue of 10 ms.
ECHO_SECONDS = 0.02

_TIMING = re.compile(r"(\d+:[\d:.,]+)\s*[-–—]+ ?>\s*(\S*)")
_CUE_ID = re.compile(r"\d+|(?P<turn>[\w-]+/\d+)-\d+")
_NOT_A_CUE = re.compile(r"(?i:WEBVTT)|(?:NOTE|STYLE|REGION)\b|(?:Kind|Language):")
_UNPADDED_TIME = re.compile(r"(?:(?:0|[1-9]\d?)[:.]){3}\d+")
_SHORT_FRACTION = re.compile(r"(?<=\.)\d\d?$")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>", re.IGNORECASE)
_MARKUP = re.compile(r"</?(?:[bciuv]|font|lang|ruby|rt|\d+:\d+)\b[^<>]*>|\{\\[^{}]*\}", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,32};")


@dataclass(slots=True)
class _Cue:
    line: int
    start: float
    end: float
    rows: list[str]
    turn: str | None  # Teams cuts a turn into cues, whose ids share this part.


def read(lines: Lines) -> Iterator[Entry | Problem]:
    speakers = Speakers()
    for cue in _join_turns(_drop_rolled_rows(_cues(lines))):
        if isinstance(cue, Problem):
            yield cue
            continue
        unvoiced, *voiced = _VOICE.split(" ".join(cue.rows))
        parts = [speakers.split(_plain(unvoiced))]
        parts += zip(map(_plain, voiced[::2]), map(_plain, voiced[1::2]), strict=True)
        for speaker, turn in groupby(parts, itemgetter(0)):
            if text := " ".join(speech for _, speech in turn if speech):
                yield utterance(cue.line, text, speaker=speaker or None, start=cue.start, end=cue.end)


def _plain(marked_up: str) -> str:
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _MARKUP.sub("", marked_up))
    return " ".join(text.split())


def _blocks(lines: Lines) -> Iterator[list[Line]]:
    """Group lines into cues and comments, even where a blank line is missing or one too many."""
    block: list[Line] = []
    timed = False
    for number, raw in lines:
        line = raw.strip()
        if not line:
            if block and not _awaits_more(block, timed):
                yield block
                block, timed = [], False
            continue
        if _TIMING.match(line):
            if timed:
                cue_id = [block.pop()] if _CUE_ID.fullmatch(block[-1][1]) else []
                yield block
                block = cue_id
            timed = True
        block.append((number, line))
        if len(block) > MAX_CUE_LINES:
            raise UnreadableError(
                f"a cue has over {MAX_CUE_LINES:,} lines; if this is plain text, name it .txt", block[0][0]
            )
    if block:
        yield block


def _awaits_more(block: list[Line], timed: bool) -> bool:
    return bool(_TIMING.match(block[-1][1]) if timed else _CUE_ID.fullmatch(block[0][1]) and len(block) == 1)


def _without_title(blocks: Iterator[list[Line]]) -> Iterator[list[Line]]:
    """Drop a short first block that has no cue id or arrow, unless it is all that there is."""
    if first := next(blocks, None):
        is_title = len(first) <= MAX_TITLE_LINES and not any(
            ">" in row or _CUE_ID.fullmatch(row) for _, row in first
        )
        yield next(blocks, first) if is_title else first
        yield from blocks


def _cues(lines: Lines) -> Iterator[_Cue | Problem]:
    clock = Clock()
    unpadded: bool | None = None
    for block in _without_title(_blocks(lines)):
        number, first = block[0]
        rows = [row for _, row in block]
        timing = next(filter(None, map(_TIMING.match, rows)), None)
        if not timing:
            if not _NOT_A_CUE.match(first):
                yield Problem(
                    number,
                    f"{short_repr(first)} begins text with no timing; put a line such as "
                    '"00:01:02.000 --> 00:01:06.800" above it, or remove the blank line before it',
                )
            continue
        times = timing.groups()
        if unpadded is None:
            unpadded = all(map(_UNPADDED_TIME.fullmatch, times))
        if unpadded:
            # Older Teams files drop every leading zero, so 0:0:5.40 is 5.040 s.
            times = tuple(_SHORT_FRACTION.sub(lambda digits: digits[0].zfill(3), time) for time in times)
        try:
            start, end = map(clock.seconds, times)
        except RecordError as error:
            yield Problem(number, str(error))
            continue
        cue_id = _CUE_ID.fullmatch(first)
        yield _Cue(number, start, end, rows[rows.index(timing.string) + 1 :], cue_id and cue_id["turn"])


def _drop_rolled_rows(cues: Iterable[_Cue | Problem]) -> Iterator[_Cue | Problem]:
    """Rolling captions show a row again above the next one. Keep its first showing."""
    last_row = None
    rolling = False
    for cue in cues:
        if isinstance(cue, _Cue) and cue.rows:
            first_row = _plain(cue.rows[0])
            repeats = first_row == last_row
            last_row = _plain(cue.rows[-1])
            echo = cue.end - cue.start < ECHO_SECONDS
            if repeats and (echo or len(cue.rows) > 1):
                # A word or two may really be said twice.
                rolling |= echo or first_row.count(" ") > 1
                if rolling:
                    del cue.rows[0]
        yield cue


def _join_turns(cues: Iterable[_Cue | Problem]) -> Iterator[_Cue | Problem]:
    held: _Cue | None = None
    size = 0
    for cue in cues:
        if held and isinstance(cue, _Cue) and cue.turn == held.turn and size < MAX_JOINED_CHARACTERS:
            size += sum(map(len, cue.rows))
            held.rows += cue.rows
            held.end = cue.end
            continue
        if held:
            yield held
        held = cue if isinstance(cue, _Cue) and cue.turn else None
        if held:
            size = sum(map(len, held.rows))
        else:
            yield cue
    if held:
        yield held
