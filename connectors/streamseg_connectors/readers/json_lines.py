"""JSON Lines, and the choice between that and one JSON document, which suffixes do not make reliably."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from streamseg_connectors.intake.payloads import usual_object
from streamseg_connectors.intake.times import Clock
from streamseg_connectors.readers import json_document
from streamseg_connectors.readers.entries import Entry, Problem
from streamseg_connectors.readers.formats import JSON
from streamseg_connectors.readers.json_messages import as_entry, why_invalid
from streamseg_connectors.readers.lines import Lines

_decode = json.JSONDecoder().decode


def read(lines: Lines) -> Iterator[Entry | Problem]:
    yield from _opening_document(lines)
    clock = Clock()
    for number, line in lines:
        try:
            value = usual_object(line.encode()) or _decode(line)
        except (ValueError, RecursionError) as error:
            if line.strip():
                yield Problem(number, f"{why_invalid(error)}; write one JSON object a line")
            continue
        yield as_entry(number, value, clock)


def _opening_document(lines: Lines) -> Iterator[Entry | Problem]:
    """Read the document that the stream begins with, if it does."""
    if not (first := next(lines.filled(), None)):
        return
    line = first[1]
    try:
        whole = json_document.utterances_in(_decode(line)) is not None
    except (ValueError, RecursionError):
        if re.match(str(JSON.signature), line) and _goes_on(line, lines):
            lines.put_back([first])
            yield from json_document.read(lines)
            return
        whole = False
    if whole:
        yield from json_document.read([first])
    else:
        lines.put_back([first])


def _goes_on(line: str, lines: Lines) -> bool:
    """Whether a line that is not JSON by itself begins a document, or is only a bad first record."""
    if line.startswith("[") or line.endswith("["):
        return True
    following = list(islice(lines.filled(), 1))
    lines.put_back(following)
    return any(not text.startswith("{") for _, text in following)
