"""Controls: the messages that take no index."""

from collections.abc import Mapping
from reprlib import repr as short_repr
from typing import Any

from streamseg.errors import RecordError

# Each is a method of the segmenter, with these arguments.
CORRECTIONS = {"split": ("index",), "merge": ("index",), "rename": ("title", "index")}


def is_control(message: Mapping[str, Any]) -> bool:
    return message.get("control") is not None


def has_control(message: Mapping[str, Any]) -> bool:
    """The same before its keys are tidied."""
    return any(isinstance(message.get(key), str) for key in ("control", "Control", "CONTROL"))


def control_of(message: Mapping[str, Any]) -> object:
    """Its name in lower case, or None for a record."""
    control = message.get("control")
    return control.strip().lower() if isinstance(control, str) else control


def ends_recording(item: object) -> bool:
    return isinstance(item, Mapping) and control_of(item) in ("end", "begin")


def is_correction(message: Mapping[str, Any]) -> bool:
    return isinstance(control := control_of(message), str) and control in CORRECTIONS


def arguments_of(correction: Mapping[str, Any]) -> dict[str, Any]:
    """Any other key is refused: if it were meant as the place, the wrong one would be corrected."""
    names, given = CORRECTIONS[str(control_of(correction))], changes_in(correction)
    if others := [key for key in given if key not in names]:
        known = " and ".join(f'"{name}"' for name in names)
        raise RecordError(f"it takes only {known}, not {short_repr(others[0])}")
    return {name: given.get(name) for name in names}


def changes_in(control: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): control[key] for key in control if key not in ("control", "seq", "ref")}
