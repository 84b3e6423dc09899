"""Events to standard output, flushed at once: JSON Lines for programs, readable lines for people."""

import json
import os
import sys
from collections.abc import Iterable

from streamseg import Event
from streamseg_connectors.writers.terminal import event_lines


def write_events(events: Iterable[Event], as_json: bool) -> None:
    for event in events:
        lines = [json.dumps(event.to_dict(), separators=(",", ":"))] if as_json else event_lines(event)
        print(*lines, sep="\n", flush=True)


def discard_output() -> None:
    """After a broken pipe, so that neither later events nor Python's last flush complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
