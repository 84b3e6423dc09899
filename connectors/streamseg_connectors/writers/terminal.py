"""Lines for people. Whatever a transcript holds, it reaches the terminal as plain text."""

import sys

from streamseg import Boundary, End, Event, Segment

_SHOWN_SPEAKERS = 3
_SHOWN_QUOTE = 60


def printable(text: str) -> str:
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def tell(message: str) -> None:
    """Put a warning, an error or progress on standard error."""
    print(f"streamseg: {printable(message)}", file=sys.stderr, flush=True)


def event_lines(event: Event) -> list[str]:
    match event:
        case Boundary():
            place = _place(event.index, event.time, event)
            head = f"{event.type:<8} {place:<13} boundary {event.id}, {event.probability:.0%}"
            quoted = event.quote and event.type in ("alert", "move")
            lines = [f'{head}  "{_shortened(event.quote)}"' if quoted else head]
            if event.type == "alert":
                lines.append(f"{'':<22} now: {_about(event)}")
        case Segment():
            span = (
                f"{_place(event.start, event.start_time, event)}-{_place(event.end, event.end_time, event)}"
            )
            speakers = f"  ({', '.join(event.speakers[:_SHOWN_SPEAKERS])})" if event.speakers else ""
            lines = [f"{'segment':<8} {span:<13} {_about(event)}{speakers}"]
        case End():
            lines = [f"{'end':<8} {event.seen:,} records ({event.reason})"]
    return [printable(f"{event.stream}  {line}") for line in lines]


def _about(event: Boundary | Segment) -> str:
    about = ", ".join(event.keywords or event.channels)
    return (
        about
        if event.repeats is None
        else f"{about}; back to {_place(event.repeats, event.repeats_time, event)}"
    )


def _place(index: int, time: float | None, event: Boundary | Segment) -> str:
    return f"#{index}" if time is None or time < 0 else _clock(time, tenths=bool(event.channels))


def _clock(time: float, tenths: bool) -> str:
    """
    >>> _clock(75.29, False), _clock(75.29, True), _clock(3675, False)
    ('1:15', '1:15.2', '1:01:15')
    """
    minutes, seconds = divmod(int(time), 60)
    hours, minutes = divmod(minutes, 60)
    whole = f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"
    return f"{whole}.{int(time * 10) % 10}" if tenths else whole


def _shortened(quote: str) -> str:
    return quote if len(quote) <= _SHOWN_QUOTE else quote[: _SHOWN_QUOTE - 3].rstrip() + "..."
