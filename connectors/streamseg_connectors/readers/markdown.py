"""The Markdown that people and programs put around a transcript's turns."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from streamseg_connectors.readers.lines import Line

MAX_FRONT_MATTER_LINES = 200
# Markup is looked for no further into a line, so that a whole transcript on one line costs little.
_MARKED_CHARACTERS = 100_000
_OPENING_CHARACTERS = 102

RULE = re.compile(r"([-=_*])(?: ?\1){2,200}|(?:```|~~~)\w{0,20}|<!--.{0,1000}-->")

_FENCES = ("---", "+++")
_KEY = re.compile(r"(?:[a-z_][\w-]{0,40}|Title|Date) ?[:=]")
_HEADING = re.compile(r"#{1,6}\s{1,8}(?=.{0,500}$)")
_BULLET = re.compile(r"(?:(?:[-*+•>]|\d{1,4}\.(?= (?:\*\*|\[)))\s{1,8}){1,4}")
_BOLD_OPENING = re.compile(
    r"(?P<before>(?:[\[(][\d:., –>-]{4,40}[\])]|[\d:.]{4,12}) (?:[-–—|] )?)?"
    r"(?P<bold>\*\*|__)(?P<name>[^\W\d_][^*:\[\]]{0,63}?)(?P<colon>:?)(?P=bold)"
)
_TIME_FOLLOWS = re.compile(r"\s+(?:[-–—|·] )?(?=[*_]?[\[(]?\d{1,3}:\d\d)")
_LINKS = [
    (re.compile(pattern), kept)
    for pattern, kept in [
        (r"\\([-\\`*_\[\]()#+.!>])", r"\1"),
        (r"!\[[^\[\]]{0,300}\]\([^()]*\) ?| ?\{#[^{}]{1,100}\}$", ""),
        (r"[\[(]{1,2}(\d{1,3}:\d\d[-–\d:., ]{0,30})[\])]{1,2}\([^()\s]*[/.#?][^()\s]*\)[\])]?", r"[\1]"),
        (r"\[([^\[\]]{1,300})\]\((?:https?://|mailto:|[.#/])[^()\s]*\)", r"\1"),
        (r"`(\d{1,3}:\d\d[\d:.]{0,12})`", r"[\1]"),
        (r"`([^`]{1,300})`", r"\1"),
    ]
]
_EMPHASIS = re.compile(
    r"(?<![\w*])(\*{1,3}|_{1,3})([^\s*_](?:[^*_]|(?<=[^\W_])_(?=[^\W_])){0,300})(?<!\s)\1(?![\w*])"
)
_MARKUP = re.compile(r"[\\`*_]|\]\(|\{#")
_MARKED_OPENING = re.compile(r"[-+*•>#_`\\!]|\d{1,4}\. ")


class Unmarked(NamedTuple):
    """A line without its markup. `name` is the words in bold where a speaker would stand."""

    text: str
    is_heading: bool = False
    name: str | None = None


def unmarked(line: str, is_markdown: bool = False) -> Unmarked:
    """Unless the text is known for Markdown, only a line that begins with markup is taken for it.

    >>> unmarked("- **Chair** [00:01:02](https://example.org/v#t=62): *Good* morning.")
    Unmarked(text='Chair\\t[00:01:02]: Good morning.', is_heading=False, name='Chair')
    """
    opening = line[:_OPENING_CHARACTERS]
    has_markup = "**" in opening or "](" in opening or _MARKED_OPENING.match(line)
    if len(line) > _MARKED_CHARACTERS or not (has_markup or (is_markdown and _MARKUP.search(line))):
        return Unmarked(line)
    heading = _HEADING.match(line)
    if marker := heading or _BULLET.match(line):
        line = line[marker.end() :]
    for pattern, kept in _LINKS:
        line = pattern.sub(kept, line)
    name = None
    if bold := _BOLD_OPENING.match(line):
        name, before, rest = bold["name"].strip(), bold["before"] or "", line[bold.end() :]
        if time := _TIME_FOLLOWS.match(rest):
            line = f"{before}{name}\t{rest[time.end() :]}"
        elif before and not rest.startswith(":"):
            line = f"{before}{name}:{rest.removeprefix(' -')}"
        else:
            line = f"{before}{name}{bold['colon']}{rest}"
    return Unmarked(_EMPHASIS.sub(r"\2", line).strip(), heading is not None, name)


def without_front_matter(lines: Iterator[Line]) -> tuple[Iterator[Line], bool]:
    """The other lines, and whether there was any. Rules above and below a transcript are none."""
    seen = list(islice(lines, 1))
    if seen and seen[0][1] in _FENCES:
        for line in islice(lines, MAX_FRONT_MATTER_LINES):
            seen.append(line)
            if not _KEY.match(seen[1][1]):
                break
            if line[1] in (seen[0][1], "..."):
                return lines, True
    return chain(seen, lines), False
