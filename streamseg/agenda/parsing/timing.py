"""Finds the planned length or the time slot in an item's line, and leaves a title's own numbers alone."""

import re
from collections.abc import Iterator
from reprlib import repr as short_repr
from typing import NamedTuple
from unicodedata import numeric

from streamseg.agenda.item import MAX_TITLE
from streamseg.agenda.parsing.lines import narrow
from streamseg.errors import SettingsError

# In minutes: "500m" is a distance, and a longer gap between two start times is a night.
LONGEST_GUESS, LONGEST_SLOT = 240, 480
_HALF_DAY = 720

_NUMBER = r"\d{1,4}(?:[.,]\d{1,2})?"
# As in ".5 hours". After a word or a row of dots, the point is no part of the number.
_POINT_FIRST = r"(?<![\w.])(?<!\. )\.\d{1,2}"
_SHEET_NUMBER = r"\d{1,3}[.,]\d{4,17}|\d(?:\.\d{1,15})?[eE][-+]?\d\d?"
_MINUTES = r"min(?:ut(?:e[ns]?|os?|i|er|en|y)?|s)?\.?|mn|мин(?:ут[аы]?)?\.?|分[钟鐘間]?|분"
_HOURS = r"h(?:ours?|rs?|eures?|oras?)?\.?|std\.?|stunden?|час(?:а|ов)?|个?小[时時]|時間|시간"
_IN_WORDS = {"half an": 0.5, "quarter of an": 0.25, "a quarter of an": 0.25, "an": 1.0, "one": 1.0}
_FRACTION = r"(?:(?P<whole>\d)(?:[ -]|(?!\d)))?(?P<part>1/[234]|2/3|3/4|[½¼¾])(?: an)?"
_TO = r" ?(?:[-–—~]|to|bis|à) ?"
_DURATION = re.compile(
    r"(?:(?:~|≈|ca\.?|approx\.?|about|max\.?) ?|(?<![\dA-Za-z$€£¥#/])(?<!\d[.,:]))"
    rf"(?:(?:{_NUMBER}|{_POINT_FIRST})(?:[-–~]| to )|(?<![^\s(\[])(?<!\w ){_NUMBER} [-–] )??"
    rf"(?:(?P<hours>{_FRACTION}|{_NUMBER}|{_POINT_FIRST}|{'|'.join(_IN_WORDS)}) ?(?:{_HOURS})"
    rf"(?:(?P<past>[0-5]\d)|(?: and)? ?(?P<more>\d\d?) ?(?:{_MINUTES}|m))?"
    rf"|(?P<minutes>{_NUMBER})(?: ?(?P<word>{_MINUTES})| ?(?-i:m)|')"
    r"|(?P<seconds>\d{1,4}) ?sec(?:ond)?s?)(?![^\W\u3040-\u9fff]|')",
    re.I,
)
_CLOCK = r"([01]?\d|2[0-4])(?:([:.h])([0-5]\d)(?::00)?|(h))?(?: ?([ap])\.?m\b\.?| ?uhr\b| ?h\b)?"
_NOT_BARE = rf"(?=\d\d?(?:{_TO}\d\d?)?(?:[:.h]| ?[apu]))"
_SLOT = re.compile(
    rf"(?<![\w.,:$€£/]){_NOT_BARE}(?:{_CLOCK}{_TO})?{_CLOCK}(?![^\W\u3040-\u9fff]|[.,:/]\d|%)", re.I
)
_MINUTES_NEXT = re.compile(rf" ?(?:{_MINUTES}|hours?|hrs?)\b(?! of)")
_OPENERS, _CLOSERS, _SEPARATORS = "([{", ")]}", "-–—:|,;·•/@=…\t、"
_LABEL = re.compile(
    r"\b(?:time(?: allotted| ?box)?|duration|length|dauer|durée) ?: ?$|[约約⏱⏰]\ufe0f? ?$", re.I
)
_PREPOSITION = re.compile(
    r"\b(?:to|in|under|over|of|by|for|within|than|every|after|at|from|is|the|a) $", re.I
)
_EMPTY_BRACKETS = re.compile(r" ?[(\[{（【] ?[)\]}）】]")
_TRIMMED = " \t-–—:|,;·•=…、：，；－｜"


class Timing(NamedTuple):
    """`start` is a time of day, in minutes."""

    title: str
    minutes: float | None = None
    start: float | None = None
    opens_with_clock: bool = False

    @property
    def is_timed(self) -> bool:
        return self.minutes is not None or self.start is not None


class _Context(NamedTuple):
    """Where a match lies in its line: set off by brackets or separators, or in a phrase ("to 10 min")."""

    is_first: bool
    is_last: bool
    is_set_off: bool
    is_in_phrase: bool


def timing_of(text: str, among_timed: bool = False) -> Timing:
    """`among_timed` says that most items have a time, so that "Roof 10m" and "9.30 Roof" have one too.

    >>> timing_of("Roof (Bosun, 1h30)")[:2], timing_of("9:50-10:05 Roof")[:2], timing_of("5 m cable")[:2]
    (('Roof (Bosun)', 90.0), ('Roof', 15), ('5 m cable', None))
    """
    if len(text) > 2 * MAX_TITLE:
        return Timing(text)
    minutes = start = None
    opens_with_clock, typed = False, text
    if slot := next(_slots(narrow(text), among_timed), None):
        found, start, minutes = slot
        opens_with_clock, text = found.start() <= 1, _without(text, found)
    durations = list(_durations(narrow(text), among_timed))
    # Two, as in "Talk (20 min, 5 min)", could be parts or alternatives.
    if len(durations) == 1:
        minutes, text = _minutes(durations[0]), _without(text, durations[0])
    title = text.rstrip(_TRIMMED) if text == typed else text.strip(_TRIMMED)
    return Timing(" ".join(title.split()), minutes, start, opens_with_clock)


def has_several_durations(text: str) -> bool:
    return len(list(_durations(narrow(text[: 2 * MAX_TITLE]), False))) > 1


def opens_with_duration(text: str) -> bool:
    return bool((found := _DURATION.match(text)) and not text.startswith(" of ", found.end()))


def minutes_in(cell: str, unit: float = 1) -> float | None:
    """The length in a cell or a field. A bare number is multiplied by `unit`, in minutes.

    >>> [minutes_in(cell) for cell in ("10", "7,5", "5-10", "1h 5m", "0:15", "00:02:30", "tbd")]
    [10.0, 7.5, 10.0, 65.0, 15.0, 2.5, None]
    """
    text = narrow(cell).strip(" ()[]~")
    if not any(map(str.isdecimal, text)) and not _DURATION.fullmatch(text):
        return None
    if found := re.fullmatch(rf"(?:{_NUMBER}{_TO})?({_NUMBER}|{_POINT_FIRST}|{_SHEET_NUMBER})", text):
        return unit * _number(found[1])
    if found := _DURATION.fullmatch(text):
        return _minutes(found)
    if found := re.fullmatch(r"(0?[01]):([0-5]\d)(?::([0-5]\d))?", text):
        return 60 * int(found[1]) + int(found[2]) + int(found[3] or 0) / 60
    if (timing := timing_of(text, True)).minutes is not None and not timing.title:
        return timing.minutes
    raise SettingsError(f'cannot tell how long {short_repr(cell)} is; write it as "10 min" or "1h30"')


def minutes_between(start: float, end: float) -> float | None:
    """From one time of day to the next, on a 12- or 24-hour clock. None if that is implausible."""
    minutes = end - start if end >= start else (end - start) % _HALF_DAY
    return minutes if 0 < minutes <= LONGEST_SLOT else None


def _slots(text: str, among_timed: bool) -> Iterator[tuple[re.Match[str], float, float | None]]:
    """Each time of day or range of times, with its start and its length in minutes."""
    for found in _SLOT.finditer(text):
        first, last, context = found.groups()[:5], found.groups()[5:], _context_of(found)
        hour, mark, minute, bare_h, half = last
        is_sure = bool(mark == ":" or half or found[0].lower().endswith("uhr"))
        # "10h30" and "9.30" may be times of day, but "1h30" is a length and "3.11" a version.
        is_likely = (mark == "." and int(minute) % 5 == 0) or bool((mark or bare_h) and 7 <= int(hour) < 24)
        if not (is_sure or is_likely) or (mark == "." and _MINUTES_NEXT.match(text, found.end())):
            continue
        if first[0] is None:
            is_there = context.is_first or (context.is_set_off and is_sure and int(hour) > 0)
            if is_there and (is_sure or among_timed):
                yield found, _time_of_day(hour, minute, half), None
        elif (
            context.is_first
            or context.is_set_off
            or (context.is_last and is_sure and not context.is_in_phrase)
        ):
            start, end = _time_of_day(*first[::2]), _time_of_day(hour, minute, half)
            # In "2 - 10:00 Roof" the 2 is no start.
            is_slot = (first[1] or first[3] or first[4] or half) and first[1] in (None, mark or "h")
            minutes = minutes_between(0, (end - start) % _HALF_DAY)
            if is_slot and (is_sure or minutes):
                yield found, start, minutes


def _time_of_day(hour: str, minute: str | None, half: str | None) -> int:
    hours = int(hour) % 12 + 12 * (half.lower() == "p") if half else int(hour)
    return 60 * hours + int(minute or 0)


def _durations(text: str, among_timed: bool) -> Iterator[re.Match[str]]:
    for found in _DURATION.finditer(text):
        context, unit = _context_of(found), (found["word"] or "").lower()
        if context.is_set_off:
            is_bare = found["minutes"] and not unit
            if not (is_bare and _minutes(found) > LONGEST_GUESS):
                yield found
        elif (context.is_first and opens_with_duration(text)) or (
            context.is_last and not context.is_in_phrase
        ):
            # "15 minute city" and "5 m cable" are titles.
            is_sure = (unit or found["past"] or found["more"]) and not (context.is_first and unit == "minute")
            is_likely = among_timed and _minutes(found) <= LONGEST_GUESS and not found[0].endswith(" m")
            if is_sure or is_likely:
                yield found


def _context_of(found: re.Match[str]) -> _Context:
    text, (start, end) = found.string, found.span()
    before, after = text[max(start - 30, 0) : start], text[end : end + 30]
    before = _LABEL.sub("", before)
    left, right = before.rstrip(" "), after.lstrip(" ")
    # A hyphen with no space joins, as in "5 min-read".
    opens = not left or left[-1] in _OPENERS + _SEPARATORS or left.endswith("..")
    closes = not right.strip(".") or (right[0] in _CLOSERS + _SEPARATORS and not re.match(r"-\w", after))
    return _Context(not left, not right.strip("."), opens and closes, bool(_PREPOSITION.search(before)))


def _minutes(found: re.Match[str]) -> float:
    """Of a match of `_DURATION`."""
    if not found["hours"]:
        return _number(found["minutes"]) if found["minutes"] else int(found["seconds"]) / 60
    if part := found["part"]:
        hours = int(found["whole"] or 0) + (int(part[0]) / int(part[2]) if "/" in part else numeric(part))
    else:
        hours = _IN_WORDS.get(found["hours"].lower()) or _number(found["hours"])
    return 60 * hours + int(found["past"] or found["more"] or 0)


def _number(written: str) -> float:
    return float(written.replace(",", "."))


def _without(text: str, found: re.Match[str]) -> str:
    """The text as typed, less the match and the brackets or the separator that set it off."""
    before, after = text[: found.start()], text[found.end() :].lstrip(" ")
    if label := _LABEL.search(narrow(before)):
        before = before[: label.start()]
    before = before.rstrip(" ")
    if narrow(before[-1:]) in tuple(_OPENERS):
        after = after.lstrip(_TRIMMED)
        return _EMPTY_BRACKETS.sub("", before + after) if narrow(after[:1]) in _CLOSERS else before + after
    if not after.strip("."):
        return before.rstrip(_TRIMMED + "@/.")
    gap = "" if narrow(after[0]) in _CLOSERS + ":,;" else " "
    return before.rstrip(_TRIMMED + "@/") + gap + after
