"""A transcript's header: its separator, and the meaning of each column. JSON keys mean the same."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_HEADER_CHARACTERS = 10_000

_SEPARATORS = "\t,;|"
# In order of preference, for a table that has several.
_SYNONYMS = {
    "text": "text utterance transcript transcription transcripttext sentence speech dialogue dialog caption "
    "subtitle content inhalt äußerung transkript texte contenu texto contenido transcripción 文本 内容 "
    "发言内容 message words said line word",
    "speaker": "speaker speakername speakerlabel speakerid spk participant who name person author username "
    "user role sprecher sprecherin redner locuteur intervenant orateur hablante orador 说话人 发言人",
    "start": "start starttime starttimestamp begin begintime onset from in timestamp timecode time ts "
    "beginn anfang startzeit zeit début debut temps inicio tiempo 开始时间 开始 时间",
    "end": "end endtime endtimestamp endts stop stoptime finish to out ende endzeit fin 结束时间 结束",
    "ref": "ref",
}
_ALL_SYNONYMS = frozenset(" ".join(_SYNONYMS.values()).split())
_UNIT = re.compile(
    r"(?:[\W_]in)?(?:[\W_]|(?<=[a-z])(?=[A-Z]))(?i:(ms|msec|millis\w{0,6})|(mins?|minutes)|s|secs?|seconds)\W?$"
)
_DECORATION = re.compile(r"\([^()]*\)|[\W_]")
# The readers of JSON put keys in lower case, which leaves "startMs" with no sign of where its unit begins.
_JOINED_UNIT = re.compile(r"^(start|begin|end|time)(time|stamp)?(?=ms$|millis|sec)")


class Name(NamedTuple):
    place: int
    synonym: str
    per_second: float | None  # if it states a unit


@dataclass(slots=True)
class Header:
    separator: str
    names: list[str]
    columns: dict[str, int] = field(default_factory=dict)
    per_second: dict[str, float] = field(default_factory=dict)  # for the times whose name states a unit

    @property
    def is_sure(self) -> bool:
        """Whether this cannot be speech, or a title such as "Transcript"."""
        if "text" not in self.columns:
            return False
        named_text = self.names[self.columns["text"]].lower() == "text"
        return len(self.columns) > 1 or (named_text and not any(" " in name for name in self.names))


def parse_header(line: str) -> Header:
    """Read a line as a header, with the separator that makes the most of it."""
    line = line[:MAX_HEADER_CHARACTERS]
    # All that it lacks give the same reading.
    absent = next((each for each in _SEPARATORS if each not in line), None)
    readings = (_parse(line, each) for each in _SEPARATORS if each in line or each == absent)
    return max(readings, key=lambda header: (len(header.columns), len(header.names)))


def _parse(line: str, separator: str) -> Header:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    header = Header(separator, [cell.strip() for cell in cells])
    for meaning, (best, *_) in meanings_of(header.names).items():
        header.columns[meaning] = best.place
        if meaning in ("start", "end") and best.per_second:
            header.per_second[meaning] = best.per_second
    return header


def meanings_of(names: Iterable[str]) -> dict[str, list[Name]]:
    """For each meaning that any has, the names that have it, the best first."""
    found: dict[str, Name] = {}
    for place, written in enumerate(names):
        unit = _UNIT.search(name := _JOINED_UNIT.sub(lambda time: f"{time[0]}_", written))
        key = _DECORATION.sub("", name[: unit.start()] if unit else name).lower()
        if key in _ALL_SYNONYMS:
            found.setdefault(key, Name(place, key, unit and (1000 if unit[1] else 1 / 60 if unit[2] else 1)))
    return {
        meaning: fitting
        for meaning, synonyms in _SYNONYMS.items()
        if found and (fitting := [found[each] for each in synonyms.split() if each in found])
    }
