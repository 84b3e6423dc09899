"""Plain text: one utterance a line, with its time and speaker on that line or in a heading above it."""

import re
from collections.abc import Iterable, Iterator

from streamseg.errors import RecordError
from streamseg_connectors.intake.times import Clock
from streamseg_connectors.readers.entries import Entry, Problem, utterance
from streamseg_connectors.readers.lines import Line
from streamseg_connectors.readers.speakers import Speakers, looks_like_name

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d{1,9})?(?: ?[AaPp][Mm]\b)?"
_TIME = rf"(?:\d{{4}}-\d\d-\d\d[T ])?{_CLOCK}Z?"
_SPAN = rf"(?P<start>{_TIME})(?: ?(?:-->|->|-|–|,) ?(?P<end>{_TIME}))?"
_SECONDS = r"(?P<start>\d{1,6}\.\d{1,6})s?(?: ?(?:-->|->|-) ?(?P<end>\d{1,6}\.\d{1,6})s?)?"
_NAME = r"(?P<name>[^\W\d_][^:\[\]\t]{0,63}?)"

_HEADINGS = [
    re.compile(rf"[\[(]?{_SPAN}[\])]?"),  # Google Meet
    re.compile(rf"\[(?P<name>[^\[\]]{{1,128}})\]\s+(?P<start>(?P<of_day>{_CLOCK}))"),  # Zoom
    re.compile(rf"{_NAME}(?:\t| \s)\s{{0,40}}{_SPAN}"),  # Otter
    re.compile(rf"(?P<doubtful>{_NAME}) (?:[-–|] )?[\[(]?{_SPAN}[\])]?:?"),
]
_STAMPS = [
    re.compile(rf"[\[(]{_SPAN}[\])](?::|\s[-–|]\s)?"),
    re.compile(rf"\[{_SECONDS}\]"),
    re.compile(rf"{_SPAN}(?:\s[-–|]|:)?\s"),
    re.compile(rf"(?P<doubtful>{_NAME}) [\[(]{_SPAN}[\])]:"),
]
_SPOKEN_TIME = re.compile(r"[1-9]\d?:\d\d(?: ?[AP]M)? [a-z]")
_FOOTER = re.compile(
    r"Transcribed by (?:https://)?otter\.ai$|(?:Transcription|Meeting) ended after \d+:\d\d"
    r"|This editable transcript was computer generated",
    re.IGNORECASE,
)


def is_heading(line: str) -> bool:
    return _heading(line) is not None


def read(lines: Iterable[Line]) -> Iterator[Entry | Problem]:
    """Read lines that are stripped and not blank."""
    clock, speakers = Clock(), Speakers()
    heading_speaker: str | None = None
    heading_times: dict[str, float] = {}
    stamped = False
    for number, typed in lines:
        line = typed.replace("\N{NO-BREAK SPACE}", " ")
        if _FOOTER.match(line):
            continue
        heading = _heading(line)
        stamp = None if heading or (not stamped and _SPOKEN_TIME.match(line)) else _stamp(line)
        try:
            speaker, times = _speaker_and_times(heading or stamp, clock)
        except RecordError as error:
            yield Problem(number, str(error))
            continue
        if heading:
            heading_speaker, heading_times = speaker, times
            continue
        text = line[stamp.end() :].strip() if stamp else line
        stamped |= stamp is not None
        if not (speaker := speaker or heading_speaker):
            speaker, text = speakers.split(text)
        times = times or heading_times
        yield utterance(number, text, speaker=speaker, **times, time_unit="s" if times else None)


def _heading(line: str) -> re.Match[str] | None:
    return _first_sure(pattern.fullmatch(line) for pattern in _HEADINGS)


def _stamp(line: str) -> re.Match[str] | None:
    return _first_sure(pattern.match(line) for pattern in _STAMPS)


def _first_sure(matches: Iterator[re.Match[str] | None]) -> re.Match[str] | None:
    for match in filter(None, matches):
        if "doubtful" not in match.re.groupindex or looks_like_name(match["name"]):
            return match
    return None


def _speaker_and_times(match: re.Match[str] | None, clock: Clock) -> tuple[str | None, dict[str, float]]:
    found = match.groupdict() if match else {}
    times = {
        field: clock.seconds(found[field], of_day="of_day" in found)
        for field in ("start", "end")
        if found.get(field)
    }
    return found.get("name"), times
