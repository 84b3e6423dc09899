"""A model to its file. It replaces only a model, so that a slip among the arguments costs no recording."""

from pathlib import Path

from streamseg import Model, SettingsError, StateError
from streamseg_connectors.readers.model_file import read_model
from streamseg_connectors.writers.replacing import obstacle_to_replacing, replacing


def check_target(path: Path) -> None:
    """Call this before the work whose outcome goes to `path`. A bad path is bad usage."""
    if obstacle := _obstacle(path):
        raise SettingsError(f"cannot write the model to {path}: {obstacle}")


def write_model(path: Path, model: Model) -> None:
    # Hours may have passed since the first check.
    if obstacle := _obstacle(path):
        raise StateError(f"cannot write the model to {path}: {obstacle}")
    try:
        with replacing(path) as file:
            file.write(model.to_bytes())
    except OSError as error:
        raise StateError(f"cannot write the model to {path}: {error.strerror}") from None


def _obstacle(path: Path) -> str | None:
    if obstacle := obstacle_to_replacing(path):
        return obstacle
    try:
        if path.exists() and path.stat().st_size:
            read_model(path)
    except StateError:
        return "it exists and is not a model that this release reads; give another name, or delete it"
    return None
