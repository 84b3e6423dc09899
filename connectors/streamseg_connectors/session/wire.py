"""Corrects segments that are kept as they go on the wire."""

from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import Any

from streamseg import Correction, Segment, corrected

# What was stored by an earlier release, or for the page, has only some of an event's fields.
_BLANK: dict[str, Any] = {"stream": "", "seq": 0, "seen": 0, "end_time": None, "speakers": ()}


def corrected_wire(events: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """`streamseg.corrected`, from dicts to dicts."""
    return [segment.to_dict() for segment in corrected(map(_event, events))]


def _event(wire: Mapping[str, Any]) -> Segment | Correction:
    kind, given = Segment if "start" in wire else Correction, _BLANK | dict(wire)
    values = {each.name: given[each.name] for each in fields(kind) if each.name in given}
    frozen: dict[str, Any] = {name: tuple(it) if isinstance(it, list) else it for name, it in values.items()}
    return kind(**frozen)
