"""A turn's time, and any name beside it: in a heading above the speech, or as a stamp before it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import repeat
from re import Pattern
from typing import NamedTuple

from streamseg_connectors.intake.times import Clock
from streamseg_connectors.readers.speakers import Speakers, is_name, looks_like_name

CLOCK = r"\d{1,3}:\d\d(?::\d\d(?:[:;]\d\d)?)?(?:[.,]\d{1,9})?(?:\s?[AaPp](?:[Mm]\b|\.[Mm]\.))?"
DATE = r"\d{1,4}[-./]\d\d?[-./]\d{1,4}T?"
_TIME = rf"(?:\d{{4}}-\d\d-\d\d[T ])?{CLOCK}Z?"
_SPAN = rf"(?P<start>{_TIME})(?: ?(?:-->|->|-|–|,) ?(?P<end>{_TIME}))?"
_SECONDS = r"(?P<start>\d{1,6}\.\d{1,6})s?(?: ?(?:-->|->|-) ?(?P<end>\d{1,6}\.\d{1,6})s?)?"
_NAME = r"(?P<name>[^\W\d_][^:\[\]\t]{0,63}?)"
_AFTER = r"(?::|\s[-–—|](?=\s))"
# Teams spells its times out for screen readers, and they come along when a transcript is copied.
_IN_WORDS = re.compile(
    r"(?:(?P<name>[^\W\d_][^:\t]{0,99}?) )??(?=\d)"
    r"(?:(?P<hours>\d{1,3}) (?:hours?|Stunden?|heures?|horas?|or[ae]|uur),? ?)?"
    r"(?:(?P<minutes>\d{1,3}) (?i:minu[a-z]{1,4}),? ?)?"
    r"(?:(?P<seconds>\d\d?) (?i:se[ckg][ou]nd[a-z]{0,2}) ?)?"
    rf"(?<=[a-z ])(?P<start>{CLOCK})?"
)

# Every heading and stamp has one of these. Looking for it spares most lines the slower patterns.
_SIGN_OF_TIME = re.compile(r"\d(?:[:.]\d| (?i:[hmosu]))")

_HEADINGS = [
    re.compile(rf"[\[(]?{_SPAN}[\])]?"),  # Google Meet
    re.compile(rf"\[(?P<name>[^\[\]]{{1,128}})\]\s+(?P<start>(?P<of_day>{CLOCK}))"),  # Zoom
    re.compile(
        rf"(?P<name>[^\W\d_][^:\t]{{0,127}}?)(?:\t| \s)\s{{0,40}}[\[(]?{_SPAN}[\])]?:?"
    ),  # Otter, Teams
    re.compile(rf"(?P<doubtful>{_NAME}) (?:[-–—|·] )?[\[(]?{_SPAN}[\])]?:?"),
]
_STAMPS = [
    re.compile(rf"[\[(]{_SPAN}[\])]{_AFTER}?"),
    re.compile(rf"\[{_SECONDS}\]"),
    re.compile(rf"{_SPAN}{_AFTER}?\s"),
    re.compile(rf"{_NAME}\t[\[(]?{_SPAN}[\])]?{_AFTER}?\s"),
    re.compile(rf"(?P<doubtful>{_NAME}) [\[(]{_SPAN}[\])]{_AFTER}"),
    re.compile(rf"(?P<doubtful>{_NAME}):? \[{_SPAN}\]"),
    re.compile(rf"(?P<doubtful>{_NAME}): \({_SPAN}\)"),
    re.compile(rf"(?P<doubtful>{_NAME}): (?=0\d:\d\d |\d\d?:\d\d:){_SPAN}\s"),
    re.compile(rf"(?P<doubtful>{_NAME}) (?:[-–—|] )?{_SPAN}:\s"),
]
# A video's frames. Their rate is not stated; at any usual one, this errs by half a second at most.
_FRAME_RATE = 30
_FRAMES = re.compile(r"[:;](?<=\d:\d\d:\d\d.)(\d\d)$")
# f4 and its like end a turn with the time at which it ended.
_CLOSING = re.compile(r"\s[#\[(](\d\d?:\d\d:\d\d)(?:[-.,](\d{1,3}))?[#\])]$")
# "10:30 works for me" has no stamp, unless other lines have.
SPOKEN_TIME = re.compile(r"[1-9]\d?:\d\d(?: ?[AP]M)? [a-z]")
# "January 1, 2026, 10:00AM" is no speaker and time.
_DATE = re.compile(
    r".*\b(?:(?:19|20)\d\d\b|\d\d?,$|(?:Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.? \d\d?$)"
)


class Stamp(NamedTuple):
    """`times` has a start and perhaps an end, as written. `length` is how much of the line it takes."""

    name: str | None
    times: dict[str, str]
    length: int
    of_day: bool = False
    is_in_words: bool = False
    is_doubtful: bool = False  # "5 minutes" alone may be speech.

    def seconds(self, clock: Clock) -> dict[str, float]:
        return {
            field: clock.seconds(_FRAMES.sub(_as_fraction, time), of_day=self.of_day)
            for field, time in self.times.items()
        }


class Figures:
    """Reads the times among the figures around one stream's labels. With dates, they count from the first."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._date = ""
        self._days = 0
        self._origin: float | None = None

    def seconds(self, figures: str) -> dict[str, float]:
        dated = re.search(DATE, figures)
        figures = re.sub(DATE, " ", figures)
        times = re.findall(CLOCK, figures) or re.findall(r"(?<![\w.])\d+\.\d+", figures)[-2:]
        if not (dated and times and ":" in times[0]):
            return Stamp(None, dict(zip(("start", "end"), times, strict=False)), 0).seconds(self._clock)
        self._days += _days_between(self._date or dated[0], dated[0])
        self._date = dated[0]
        moment = 86_400 * self._days + Clock(origin=0).seconds(times[0], of_day=True)
        self._origin = moment if self._origin is None else self._origin
        return {"start": moment - self._origin}


def _as_fraction(frames: re.Match[str]) -> str:
    return f".{1000 * min(int(frames[1]), _FRAME_RATE - 1) // _FRAME_RATE:03}"


def _days_between(earlier: str, later: str) -> int:
    """Day and month are in the order that makes the step shortest.

    >>> _days_between("02/03/2026", "04/03/2026"), _days_between("2/28/26", "3/1/26")
    (2, 1)
    """
    steps = []
    fields = [[int(field) for field in re.findall(r"\d+", each)] for each in (earlier, later)]
    for year, month, day in ((2, 1, 0), (2, 0, 1), (0, 1, 2)):
        with suppress(ValueError):
            first, second = (date(each[year], each[month], each[day]) for each in fields)
            steps.append((second - first).days)
    return min((step for step in steps if step >= 0), default=0)


def without_closing_time(speech: str) -> tuple[str, str | None]:
    """
    >>> without_closing_time("Good morning. #00:00:05-3#")
    ('Good morning.', '00:00:05.3')
    """
    if not (speech.endswith(("#", "]", ")")) and (match := _CLOSING.search(speech[-20:]))):
        return speech, None
    return speech[: -len(match[0])].rstrip(), f"{match[1]}.{match[2] or 0}"


def heading_in(line: str, speakers: Speakers) -> Stamp | None:
    """
    >>> heading_in("Chair 1 minute 12 seconds", Speakers())[:2], heading_in("Maybe 5 minutes", Speakers())
    (('Chair', {'start': '72'}), None)
    """
    if not _SIGN_OF_TIME.search(line):
        return None
    return _in_words(line, speakers) or _first_sure(map(Pattern.fullmatch, _HEADINGS, repeat(line)), speakers)


def stamp_in(line: str, speakers: Speakers) -> Stamp | None:
    if not _SIGN_OF_TIME.search(line):
        return None
    return _first_sure(map(Pattern.match, _STAMPS, repeat(line)), speakers)


def _in_words(line: str, speakers: Speakers) -> Stamp | None:
    if not (match := _IN_WORDS.fullmatch(line)):
        return None
    units = [match[unit] for unit in ("hours", "minutes", "seconds")]
    is_full = sum(unit is not None for unit in units) > 1 or (any(units) and bool(match["start"]))
    name = match["name"]
    if not any(units) or (name and not speakers.knows(name) and not (is_full and is_name(name))):
        return None
    seconds = sum(int(unit or 0) * length for unit, length in zip(units, (3600, 60, 1), strict=True))
    return Stamp(
        name, {"start": str(seconds)}, len(line), is_in_words=True, is_doubtful=not (name or is_full)
    )


def _first_sure(matches: Iterator[re.Match[str] | None], speakers: Speakers) -> Stamp | None:
    for match in filter(None, matches):
        found = match.groupdict("")
        name, start, end = found.get("name", ""), found["start"], found.get("end")
        if "doubtful" not in found or speakers.knows(name) or _could_head_a_turn(name):
            times = {"start": start, "end": end} if end else {"start": start}
            return Stamp(name or None, times, match.end(), "of_day" in found)
    return None


def _could_head_a_turn(name: str) -> bool:
    is_capitalised = all(word[0].isupper() for word in name.split())
    return (looks_like_name(name) or (is_capitalised and is_name(name))) and not _DATE.match(name)
