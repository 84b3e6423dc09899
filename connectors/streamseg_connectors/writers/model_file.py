"""A model to its file. Any other file is refused, so that a slip among the arguments moves no recording."""

from pathlib import Path

from streamseg import Model, SettingsError, StateError
from streamseg_connectors.readers.model_file import read_model
from streamseg_connectors.writers.outputs import Outputs
from streamseg_connectors.writers.replacing import obstacle_to_replacing, replacing


def check_target(path: Path, outputs: Outputs) -> None:
    """Call this before the work whose outcome goes to `path`. A bad path is bad usage."""
    if obstacle := obstacle_to_replacing(path):
        raise SettingsError(f"cannot write the model to {path}: {obstacle}")
    if outputs.is_foreign(path, _is_model):
        raise SettingsError(
            f"cannot write the model to {path}: it exists and is not a model that this release reads; "
            "give another name, or delete it"
        )


def write_model(path: Path, model: Model, outputs: Outputs, updates: Model | None = None) -> None:
    """If the file holds the model that this one `updates`, no copy is kept."""
    # Hours may have passed since the first check.
    if obstacle := obstacle_to_replacing(path):
        raise StateError(f"cannot write the model to {path}: {obstacle}")
    try:
        if updates and _is_model(path) and read_model(path).to_bytes() == updates.to_bytes():
            with replacing(path) as file:
                file.write(model.to_bytes())
        else:
            outputs.write(path, model.to_bytes())
    except OSError as error:
        raise StateError(f"cannot write the model to {path}: {error.strerror}") from None


def _is_model(path: Path) -> bool:
    try:
        read_model(path)
    except StateError:
        return False
    return True
