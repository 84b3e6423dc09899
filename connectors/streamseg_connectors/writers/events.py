"""Events to standard output, flushed at once: JSON Lines for programs, readable lines for people."""

import json
import os
import sys
from collections.abc import Iterable, Iterator

from streamseg import Boundary, Current, Event
from streamseg_connectors.writers.terminal import event_lines, label_of

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Unrepeated:
    """For people, leaves out a `current` that says only what the stream's latest alert has said."""

    def __init__(self) -> None:
        self._alerted: dict[str, str] = {}

    def __call__(self, events: Iterable[Event]) -> Iterator[Event]:
        for event in events:
            label = (
                self._alerted.pop(event.stream, None) if event.type in ("current", "retract", "end") else None
            )
            if isinstance(event, Boundary) and event.type == "alert":
                self._alerted[event.stream] = label_of(event)
            if not (isinstance(event, Current) and label_of(event) == label):
                yield event


def write_events(events: Iterable[Event], as_json: bool) -> None:
    texts = (_encode(event.to_dict()) if as_json else "\n".join(event_lines(event)) for event in events)
    print("".join(f"{text}\n" for text in texts), end="", flush=True)


def discard_output() -> None:
    """After a broken pipe, so that neither later events nor Python's last flush complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
