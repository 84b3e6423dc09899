"""A model from its file."""

from pathlib import Path

from streamseg import Model, StateError

MAX_MODEL_BYTES = 64 << 20
_ZIP = b"PK\x03\x04"


def read_model(path: Path) -> Model:
    """Whatever goes wrong is a `StateError` that names the file."""
    try:
        with path.open("rb") as file:
            if file.read(len(_ZIP)) != _ZIP:
                raise StateError("this is not a model; `streamseg fit` and `run --save-model` make one")
            content = _ZIP + file.read(MAX_MODEL_BYTES)
        if len(content) > MAX_MODEL_BYTES:
            raise StateError(f"this is larger than a model may be ({MAX_MODEL_BYTES >> 20} MB)")
        return Model.from_bytes(content)
    except OSError as error:
        raise StateError(f"{path}: {error.strerror or error}") from None
    except ValueError as error:
        raise StateError(f"{path}: {error}") from None
