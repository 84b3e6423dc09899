"""Lines for people. Whatever a transcript holds, it reaches the terminal as plain text."""

import sys
import unicodedata
from collections.abc import Sequence

from streamseg import Boundary, Correction, Current, End, Event, ItemReport, Segment
from streamseg.events import NEW_MOVEMENT
from streamseg.settings import WORDS_PER_SECOND, Length
from streamseg.units import UNIX_SECONDS
from streamseg_connectors.summaries import SegmentSummary

_SHOWN_SPEAKERS = 3
_SHOWN_QUOTE = 60
_SHOWN_TITLE = 40
_UNITS = ((86_400, "days"), (3_600, "h"), (60, "min"))
# Before the lines of a finer level, once for each level above it.
_INDENT, _DEEPEST = "|   ", 8
# Persian, the scripts of India and emoji are spelled with these.
_JOINERS = "\u200c\u200d"
_STATUS = {"in_order": "", "off_agenda": "", "out_of_order": "out of order", "skipped": "skipped"}


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() or each in _JOINERS else ascii(each)[1:-1] for each in text)


def tell(message: str) -> None:
    """Put a warning, an error or progress on standard error."""
    print(f"streamseg: {printable(message)}", file=sys.stderr, flush=True)


def event_lines(event: Event) -> list[str]:
    match event:
        case Boundary():
            quoted = event.quote and event.type in ("alert", "move")
            lines = [f'{_head(event)}  "{_shortened(event.quote)}"' if quoted else _head(event)]
            if event.type == "alert":
                lines.append(f"{'':<22} now: {_about(event)}")
        case Segment():
            span = (
                f"{_place(event.start, event.start_time, event)}-{_place(event.end, event.end_time, event)}"
            )
            speakers = f"  ({', '.join(event.speakers[:_SHOWN_SPEAKERS])})" if event.speakers else ""
            lines = [f"{'segment':<8} {span:<13} {_about(event)}{speakers}"]
        case Correction():
            return [correction_line(event)]
        case Current():
            lines = [f"{'on':<8} {_place(event.index, event.time, event):<13} {label_of(event)}"]
        case End():
            report = [f"{'':<8} {row}" for row in agenda_report(event.agenda or ())]
            lines = [f"{'end':<8} {event.seen:,} records ({event.reason})", *report]
    return [_line(event, line) for line in lines]


def correction_line(event: Correction, boundary: Boundary | None = None) -> str:
    """A `boundary` at the same record tells its time."""
    place = _place(event.index, boundary.time, boundary) if boundary else f"#{event.index}"
    return _line(event, f"{event.type:<8} {place:<13} {event.title or 'no boundary'}")


def summary_line(summary: SegmentSummary) -> str:
    ends = (summary.start, summary.start_time), (summary.end, summary.end_time)
    span = "-".join(_place(index, time, summary) for index, time in ends)
    return _line(
        summary, f"{'summary':<8} {span:<13} {': '.join(filter(None, [summary.title, summary.summary]))}"
    )


def promotion_line(alert: Boundary, finer_id: int) -> str:
    """For an alert at a place where that of a finer level has been shown."""
    label = f"; now: {label_of(alert)}" * bool(label_of(alert))
    return _line(alert, f"{_head(alert)}  in place of {finer_id}{label}")


def renaming_line(event: Boundary) -> str:
    """For news of a boundary whose movement is no longer the one that was shown."""
    return _line(event, f"{_head(event)}; it is {label_of(event)}")


def length_line(event: Boundary | Segment) -> str:
    return _line(event, f"{'length':<8} about {spelled_out(str(event.segment_length))} a segment")


def length_in(spelled: str) -> Length:
    """Read the length of an event. An inferred one may be longer than any that can be given."""
    amount = float(spelled[:-1])
    return Length(amount, None) if spelled.endswith("w") else Length(amount * WORDS_PER_SECOND, amount)


def spelled_out(spelled: str) -> str:
    """
    >>> [spelled_out(each) for each in ("1500w", "6.2996s", "420s", "2.2e+06s")]
    ['1,500 words', '6.3 s', '7 min', '25.5 days']
    """
    words, seconds = length_in(spelled)
    if seconds is None:
        return f"{words:,.0f} words"
    size, unit = next((each for each in _UNITS if seconds >= 2 * each[0]), (1, "s"))
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def _line(event: Event | SegmentSummary, text: str) -> str:
    depth = min(getattr(event, "level", 1) - 1, _DEEPEST)
    return printable(f"{event.stream}  {_INDENT * depth}{text}")


def _head(event: Boundary) -> str:
    place = _place(event.index, event.time, event)
    return f"{event.type:<8} {place:<13} boundary {event.id}, {event.probability:.0%}"


def label_of(event: Boundary | Segment | Current) -> str:
    """The movement, the agenda's item or the ordered model's topic, if there is one."""
    title = _shortened(event.title or "", _SHOWN_TITLE)
    if movement := getattr(event, "movement", None):
        return _shortened(event.title or ("(new movement)" if movement == NEW_MOVEMENT else movement))
    if event.item is not None:
        return f"item {event.item} ({title})" if event.item else "off the agenda"
    return "" if event.topic is None else f"topic {event.topic}" + f" ({title})" * bool(title)


def _about(event: Boundary | Segment) -> str:
    is_labelled = event.movement or event.item or event.topic is not None
    title = _shortened(event.title or "", _SHOWN_QUOTE) if not is_labelled else ""
    about = ": ".join(filter(None, [label_of(event), title, ", ".join(event.keywords or event.channels)]))
    return (
        about
        if event.repeats is None
        else f"{about}; back to {_place(event.repeats, event.repeats_time, event)}"
    )


def _place(index: int, time: float | None, event: Boundary | Segment | Current | SegmentSummary) -> str:
    is_motion = isinstance(event, Boundary | Segment) and bool(event.channels)
    return f"#{index}" if time is None else clock(time, tenths=is_motion)


def agenda_report(items: Sequence[ItemReport]) -> list[str]:
    """Time against plan, or words where the stream has no times."""
    if not (items := [each for each in items if each.item or each.words]):
        return []
    has_times = any(each.seconds is not None for each in items)
    rows = [["", "item", "time" if has_times else "words", "plan", "over", ""], *map(_row, items)]
    # A column with nothing under its name is left out.
    shown = [at for at in range(len(rows[0])) if any(row[at] for row in rows[1:])]
    widths = {at: max(width_of(row[at]) for row in rows) for at in shown}

    def padded(cell: str, at: int) -> str:
        room = " " * (widths[at] - width_of(cell))
        return cell + room if at in (1, 5) else room + cell

    return ["  ".join(padded(row[at], at) for at in shown).rstrip() for row in rows]


def _row(report: ItemReport) -> list[str]:
    title = printable(_shortened(report.title or "", _SHOWN_TITLE)) if report.item else "off the agenda"
    spent, plan, over = report.seconds, report.planned_seconds, ""
    if spent is not None and plan is not None and report.status != "skipped":
        excess = int(spent) - int(plan)
        over = "-+"[excess >= 0] + clock(abs(excess))
    return [
        str(report.item or ""),
        title,
        f"{report.words:,}" if spent is None else clock(max(spent, 0)),
        "" if plan is None else clock(plan),
        over,
        _STATUS.get(report.status, report.status),
    ]


def width_of(text: str) -> int:
    return sum(
        1 + (unicodedata.east_asian_width(each) in "WF") - bool(unicodedata.combining(each)) for each in text
    )


def clock(time: float, tenths: bool = False) -> str:
    """A time as its record has it. The page's `clock` keeps the same rule.

    A Unix time is the time of day in UTC. That needs no first record, which `watch` may have missed, and
    is the same for every reader.

    >>> clock(75.29), clock(75.29, True), clock(3675), clock(-5), clock(1_700_000_000)
    ('1:15', '1:15.2', '1:01:15', '-0:05', '22:13:20Z')
    """
    # A sum of steps may fall just short of its true value.
    seconds, tenth = divmod(int(10 * abs(time) + 1e-6), 10)
    hours, minutes = divmod(seconds // 60, 60)
    rest = f"{seconds % 60:02}" + f".{tenth}" * tenths
    if time >= UNIX_SECONDS[0]:
        return f"{hours % 24:02}:{minutes:02}:{rest}Z"
    return "-" * (time < 0) + (f"{hours}:{minutes:02}:{rest}" if hours else f"{minutes}:{rest}")


def _shortened(text: str, most: int = _SHOWN_QUOTE) -> str:
    return text if len(text) <= most else text[: most - 3].rstrip() + "..."
