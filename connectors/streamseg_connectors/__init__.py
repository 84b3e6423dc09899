"""Everything that touches the world. Imports the engine, never the reverse."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from streamseg_connectors.files import recordings_in
    from streamseg_connectors.segmenting import segment

__all__ = ["recordings_in", "segment"]

# Importing numba takes longer than all of `streamseg --help` may.
_LOADED_LATE = {"recordings_in": "files", "segment": "segmenting"}


def __getattr__(name: str) -> object:
    if name in _LOADED_LATE:
        return getattr(import_module(f"{__name__}.{_LOADED_LATE[name]}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
