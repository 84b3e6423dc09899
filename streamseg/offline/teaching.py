"""Gives a fit of motion its movements, by the user's labels or by its own segments."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from operator import index
from reprlib import repr as short_repr
from typing import TypeAlias

from streamseg.errors import SettingsError
from streamseg.events import NEW_MOVEMENT
from streamseg.model import Model
from streamseg.motion.descriptors import Stretch
from streamseg.motion.movements import MAX_MOVEMENTS, MAX_NAME_CHARACTERS, Movements
from streamseg.motion.repertoire import Repertoire
from streamseg.offline import movements
from streamseg.offline.archive import Archive
from streamseg.offline.motion import Take
from streamseg.offline.movements import Example
from streamseg.offline.outcome import Fit

# For each recording's name: its labelled stretches, each a half-open span of frames and a label.
Labels: TypeAlias = Mapping[str, Sequence[tuple[int, int, str]]]


def taught_by(labels: Labels, archive: Archive) -> Movements:
    takes, stretches, names = _takes(archive), [], []
    if not takes:
        raise SettingsError("labels teach movements, and these recordings are text")
    for name, spans in labels.items():
        if name not in takes:
            raise SettingsError(f"there are labels for {short_repr(name)}, which is none of the recordings")
        for span in spans:
            start, end, label = _checked(span, name, archive.recordings[name].seen)
            if label != NEW_MOVEMENT:
                stretches.append(Example([*takes].index(name), _blocks(takes[name], start, end)))
                names.append(label)
    if not 0 < len(set(names)) <= MAX_MOVEMENTS:
        raise SettingsError(f"the labels must name 1 to {MAX_MOVEMENTS} movements, not {len(set(names)):,}")
    return movements.taught(_wholes(takes), stretches, names)


def found_in(fit: Fit, archive: Archive) -> Movements | None:
    takes = _takes(archive)
    segments = [
        Example(number, _blocks(take, *span))
        for number, (name, take) in enumerate(takes.items())
        for span in pairwise([0, *fit.recordings[name].boundaries(), archive.recordings[name].seen])
    ]
    return movements.found(_wholes(takes), segments) if takes else None


def with_movements(fit: Fit, archive: Archive, known: Movements | None) -> Fit:
    """Its model knows them, and its segments name them."""
    if not (known and isinstance((old := fit.model).symbols, Repertoire)):
        return fit
    for take in _takes(archive).values():
        take.movements = known
    symbols = old.symbols._replace(movements=known)
    return replace(fit, model=Model(old.settings, old.counts, symbols, old.order, old.layouts))


def _takes(archive: Archive) -> dict[str, Take]:
    return {name: each.stream for name, each in archive.recordings.items() if isinstance(each.stream, Take)}


def _wholes(takes: Mapping[str, Take]) -> list[Stretch]:
    return [take.measured(0, take.end) for take in takes.values()]


def _blocks(take: Take, start: int, end: int) -> Stretch:
    begin = min(take.unit_at(start), take.end - 1)
    return take.stretch(begin, max(take.unit_at(end), begin + 1))


def _checked(span: tuple[int, int, str], name: str, frames: int) -> tuple[int, int, str]:
    where = f"recording {short_repr(name)}: the label {short_repr(span)}"
    try:
        start, end, label = span
        start, end, label = index(start), index(end), " ".join(label.split())
    except (TypeError, ValueError, AttributeError):
        raise SettingsError(
            f"{where} must be a first frame, an end and a name, as (0, 120, 'squat')"
        ) from None
    if not 0 <= start < end <= frames:
        raise SettingsError(f"{where} must lie within its {frames:,} frames, and end after its start")
    if not 0 < len(label) <= MAX_NAME_CHARACTERS:
        raise SettingsError(f"{where} must have a name of 1 to {MAX_NAME_CHARACTERS} characters")
    return start, end, label
