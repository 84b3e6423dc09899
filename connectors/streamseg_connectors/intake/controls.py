"""Controls: the messages that take no index."""

from collections.abc import Mapping
from typing import Any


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


def changes_in(control: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): control[key] for key in control if key not in ("control", "seq", "ref")}
