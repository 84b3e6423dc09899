"""Learns how a text marks its speakers, where that is not with "Name:" or a heading that `stamps` knows.

A line is taken apart into the figures and marks before a name, the name, and those after it. If the same
ones stand around a few recurring names, turn after turn, they are the layout.
"""

import re
from collections.abc import Iterator
from itertools import chain, pairwise, repeat
from typing import NamedTuple

from streamseg_connectors.readers.lines import Line
from streamseg_connectors.readers.markdown import unmarked
from streamseg_connectors.readers.speakers import (
    MAX_NAME_WORDS,
    Speakers,
    begins_with_speaker,
    ends_sentence,
    is_name,
    is_numbered,
    is_remark,
    looks_like_name,
)
from streamseg_connectors.readers.stamps import CLOCK, DATE, heading_in, stamp_in

# The first turn is among so many lines, and no more than as many wait for the layout.
OPENING_LINES = 40
# So many turns settle it. A text that ends sooner needs fewer.
TURNS, FEWEST_TURNS = 8, 3
# Of one turn, while the layout is in doubt. A quarter as many under a lone label that could be speech.
MAX_TURN_LINES = 20

_OPENING_CHARACTERS = 300
_TIME = rf"{CLOCK}Z?"
_SECONDS = r"\d{1,6}\.\d{1,6}(?!\d)s?"
_NUMBER = r"\d{1,9}(?!\d)"
_TAG = r"<\w{1,20},[\w,]{1,60}>"
_DASH = r"[-–—]{1,2}(?=\s|$)"
_GAP = r"(?:\t|\s\s)"
_FIGURES = [DATE, _TIME, _SECONDS, _NUMBER]
_KINDS = [*_FIGURES, _TAG, _DASH]
_TOKEN = re.compile("|".join(f"({kind})" for kind in _KINDS) + r"|\S")
_OPENERS, _CLOSERS = ([re.escape(mark) for mark in marks] for marks in ("[(<{【（", "])>}】）"))
# STM files begin each line with a recording and a channel.
_RECORDING = rf"\S{{1,80}} \w (?=\S{{1,64}} {_SECONDS} {_SECONDS} )"
_WORD = r"\w[\w.'’@-]{0,40}+"
_ASIDE = r"(?: ?\([^\W\d_](?:[^()]|\([^()]*\)){0,120}\))?"
_LABEL = re.compile(
    rf"(?P<before>(?P<recording>{_RECORDING})|(?:{DATE}|{_TIME}|{_SECONDS}|[\W\d_]){{0,60}}+)"
    rf"(?P<name>{_WORD}(?:,? {_WORD}){{0,{MAX_NAME_WORDS - 1}}}?{_ASIDE})"
    rf"(?P<after>(?:\s*(?:(?:, \[|[\[(（<])?(?:{DATE},?|{_TIME})|{_SECONDS} {_SECONDS}|{_TAG}|[-=]>"
    rf"|(?<=\s){_DASH}|[–—](?=\s)|[{''.join(_CLOSERS)}|»：]|:(?![\d/]))){{1,8}}|{_GAP}|(?<=\b[QA]\.) |$)"
)


class Label(NamedTuple):
    """`figures` are the dates, times and numbers around the name. A line may have them and no name."""

    name: str | None
    figures: str
    speech: str


class Shape(NamedTuple):
    """A pattern for each token before and after the name. `is_heading`: the speech is below it."""

    before: tuple[str, ...]
    after: tuple[str, ...]
    is_heading: bool

    @property
    def is_plain(self) -> bool:
        """Whether speech can look like this, as "Friday - we sail" and a line of one word do."""
        return self.after == () or (self.after == (_DASH,) and not self.is_heading)


class Layout:
    """Finds the labels of one shape. With a clear shape, anything in the name's place is one."""

    def __init__(self, shape: Shape, names: set[str]) -> None:
        self._shape, self._names = shape, names
        before, after = (r"\s*".join(tokens) for tokens in shape[:2])
        if shape.is_heading:
            after += "$"
        elif shape.after in ((), (_DASH,)):
            after = rf"(?<=[\s.]){after}" if after else r"(?<=\.)\s"
        self._label = re.compile(rf"({before})\s*+([^\t]{{1,160}}?)(\s{{0,40}}{after})")
        margin = shape.before[:-1] if shape.before and shape.before[-1] in _OPENERS else shape.before
        has_margin = any(token in _FIGURES for token in margin)
        self._margin = re.compile(r"\s*".join(margin) + r"(?:\s|$)") if has_margin else None

    def label_in(self, line: str, awaits_speech: bool = False) -> Label | None:
        line = _bare(line)
        opening = line[:_OPENING_CHARACTERS]
        if match := self._label.match(opening):
            name, speech = match[2].strip(), line[match.end() :].strip()
            if name in self._names or self._is_new_name(name, speech, awaits_speech):
                return Label(name, f"{match[1]} {match[3]}", speech)
        if self._margin and (match := self._margin.match(opening)):
            return Label(None, match[0], line[match.end() :].strip())
        return None

    def _is_new_name(self, name: str, speech: str, awaits_speech: bool) -> bool:
        if self._shape.is_plain:
            is_cased_alike = not name.islower() or any(map(str.islower, self._names))
            return is_cased_alike and not awaits_speech and _could_speak(name, speech, self._shape)
        is_enclosed = self._shape.after[0] in _CLOSERS
        if is_enclosed or {DATE, _TIME} & {*self._shape.before, *self._shape.after}:
            return len(_without_aside(name).split()) <= 2 * MAX_NAME_WORDS and not is_remark(name)
        return _could_speak(name, speech, self._shape)


def with_layout(lines: Iterator[Line]) -> Iterator[tuple[Line, Layout | None]]:
    """Each line, and the layout from its first turn on. Lines wait only while they may be such turns."""
    held: list[Line] = []
    layout = None
    is_timed = False
    for count, line in enumerate(lines):
        held.append(line)
        text = unmarked(line[1][:_OPENING_CHARACTERS]).text
        heading = heading_in(text, Speakers())
        is_timed |= heading is not None
        # Further into what may be turns, words before a colon may be speech.
        if (heading and heading.name) or (len(held) <= FEWEST_TURNS and _has_known_label(text)):
            break
        while held and (verdict := _layout_of(held, is_timed, has_ended=False)) is not None:
            if isinstance(verdict, Layout):
                layout = verdict
                break
            yield held.pop(0), None
        if layout or count - len(held) >= OPENING_LINES:
            break
    while held and not layout:
        if isinstance(verdict := _layout_of(held, is_timed, has_ended=True), Layout):
            layout = verdict
        else:
            yield held.pop(0), None
    yield from zip(chain(held, lines), repeat(layout))


def _has_known_label(text: str) -> bool:
    """Not a fact such as "Date: 2 March", nor "[Speaker 2]", which may stand among names in brackets."""
    if stamp := stamp_in(text, Speakers()):
        return bool(stamp.name) or begins_with_speaker(text[stamp.length :].strip())
    return begins_with_speaker(text) and ends_sentence(text) and text[0].isalpha()


def _layout_of(held: list[Line], is_timed: bool, has_ended: bool) -> Layout | bool | None:
    """The layout of turns that begin at the first line. False if none do, None if it is too soon to say."""
    lines = [line for _, line in held]
    first = _parsed(lines[0])
    # `plain` knows a name on a line of its own beside a time.
    if not first or (is_timed and first[0] == Shape((), (), True)):
        return False
    shape, name = first
    names, turns = _turns(lines, Layout(shape, {name}))
    # With a speaker's name right below it, it is a title.
    if not turns or set(turns[0][:1]) & set(names):
        return False
    spoken = [turn for turn in turns if turn]
    longest = max(map(len, turns))
    # Where sentences have no full stops, a short one looks like a name, so every line must have a speaker.
    is_doubtful = shape.is_plain and 4 * sum(_has_stop(turn[-1]) for turn in spoken) < len(spoken)
    most_lines = MAX_TURN_LINES if len(names) > 1 or not shape.is_plain else MAX_TURN_LINES // 4
    is_broken = longest > most_lines or (is_doubtful and longest > 1 and not any(map(_has_stop, lines)))
    has_ended |= is_broken or len(lines) >= OPENING_LINES
    needed = FEWEST_TURNS if has_ended and not (is_doubtful or (is_broken and shape.is_plain)) else TURNS
    recur = len(names) - len(set(names)) >= max(1, len(names) // 4)
    take_turns = sum(one != other for one, other in pairwise(names)) > 1
    if len(spoken) >= needed and recur and (take_turns or longest == 1 or not shape.is_plain):
        return Layout(shape, set(names))
    return False if has_ended else None


def _turns(lines: list[str], layout: Layout) -> tuple[list[str], list[list[str]]]:
    """Each turn's name, and its lines of speech. There are none unless the first line begins one."""
    names: list[str] = []
    turns: list[list[str]] = []
    for line in lines:
        label = layout.label_in(line, awaits_speech=bool(turns) and not turns[-1])
        if label and label.name:
            names.append(label.name)
            turns.append([])
        if not turns:
            break
        turns[-1] += filter(None, [label.speech if label else line])
    return names, turns


def _has_stop(line: str) -> bool:
    return ends_sentence(line) or ". " in line


def _bare(line: str) -> str:
    """Without Markdown. A name in bold needs no mark after it, so it is given a tab."""
    text, is_heading, name = unmarked(line)
    if name and re.match(r" \w", text.removeprefix(name)):
        return f"{name}\t{text[len(name) + 1 :]}"
    return line if is_heading else text


def _parsed(line: str) -> tuple[Shape, str] | None:
    """The shape of what may be a label, and its name."""
    if not (match := _LABEL.match(opening := _bare(line)[:_OPENING_CHARACTERS])) or opening[0] == "#":
        return None
    before = (_RECORDING,) if match["recording"] else _tokens(match["before"])
    after = _tokens(match["after"]) or ((_GAP,) if re.fullmatch(_GAP, match["after"]) else ())
    speech = opening[match.end() :].strip()
    shape = Shape(before, after, not speech)
    is_known = begins_with_speaker(opening) or (not before and after in ((":",), ("：",)))
    return None if is_known or not _could_speak(match["name"], speech, shape) else (shape, match["name"])


def _tokens(marks: str) -> tuple[str, ...]:
    return tuple(
        _KINDS[token.lastindex - 1] if token.lastindex else re.escape(token[0])
        for token in _TOKEN.finditer(marks)
    )


def _without_aside(name: str) -> str:
    return (name.partition("(")[0].strip() if name.endswith(")") else "") or name


def _could_speak(label: str, speech: str, shape: Shape) -> bool:
    name = _without_aside(label)
    if name in ("Q.", "A.") or is_numbered(name):
        return True
    if is_remark(name) or ends_sentence(name) or not name[0].isalpha():
        return False
    if not shape.is_plain:
        return looks_like_name(name) or is_name(name) or name.lower() == "you"
    is_stutter = speech.lower().startswith(name.lower())
    is_capitalised = is_name(name) and all(word[0].isupper() for word in name.split())
    is_word = bool(re.fullmatch(rf"{_WORD}(?:,? {_WORD})*", name))
    return is_word and not is_stutter and (looks_like_name(name) or is_capitalised)
