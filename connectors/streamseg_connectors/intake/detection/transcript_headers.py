"""A transcript's header: its separator, and the meaning of each column."""

import csv
import re
from dataclasses import dataclass, field

MAX_HEADER_CHARACTERS = 10_000

_SEPARATORS = "\t,;|"
# In order of preference, for a table that has several.
_SYNONYMS = {
    "text": "text utterance transcript transcription transcripttext sentence speech dialogue dialog caption "
    "subtitle content message words said line word",
    "speaker": "speaker speakername speakerlabel speakerid spk participant who name person author role",
    "start": "start starttime starttimestamp begin begintime onset from in timestamp timecode time",
    "end": "end endtime endtimestamp stop stoptime finish to out",
    "ref": "ref",
}
_UNIT = re.compile(
    r"(?:[\W_]in)?(?:[\W_]|(?<=[a-z])(?=[A-Z]))(?i:(ms|msec|millis\w{0,6})|(mins?|minutes)|s|secs?|seconds)\W?$"
)
_DECORATION = re.compile(r"\([^()]*\)|[\W_]")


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
    readings = (_parse(line[:MAX_HEADER_CHARACTERS], separator) for separator in _SEPARATORS)
    return max(readings, key=lambda header: (len(header.columns), len(header.names)))


def _parse(line: str, separator: str) -> Header:
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    header = Header(separator, [cell.strip() for cell in cells])
    keys = [_DECORATION.sub("", _UNIT.sub("", name)).lower() for name in header.names]
    for meaning, synonyms in _SYNONYMS.items():
        column = next((keys.index(synonym) for synonym in synonyms.split() if synonym in keys), None)
        if column is None:
            continue
        header.columns[meaning] = column
        if meaning in ("start", "end") and (unit := _UNIT.search(header.names[column])):
            header.per_second[meaning] = 1000 if unit[1] else 1 / 60 if unit[2] else 1
    return header
