"""A stream's checkpoint: a zip of its segmenter's state and a JSON document with the rest.

Checkpoints are files, since rows of that size would hold up the journal's commits. The database names the
valid one, so a file that a crash cut short is never read.
"""

import io
import json
import os
import zipfile
import zlib
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from streamseg import StateError

FOLDER = "checkpoints"


class Checkpoint(NamedTuple):
    document: str
    segmenter: bytes


def path_of(folder: Path, number: int, checkpoint: int) -> Path:
    """Streams go by their numbers here, so that no name becomes a path."""
    return folder / FOLDER / f"{number}-{checkpoint}.zip"


def write(path: Path, checkpoint: Checkpoint) -> int:
    """Returns its size, once it is safely on disk."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("stream.json", checkpoint.document)
        archive.writestr("segmenter.state", checkpoint.segmenter)
    with path.open("wb") as file:
        size = file.write(packed.getvalue())
        file.flush()
        os.fsync(file.fileno())
    if os.name == "posix":
        with ExitStack() as stack:
            stack.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
            os.fsync(folder)
    return size


def read(path: Path) -> tuple[dict[str, Any], bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as archive:
            return json.loads(archive.read("stream.json")), archive.read("segmenter.state")
    except (
        FileNotFoundError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        ValueError,
        RuntimeError,
    ) as error:
        raise StateError(
            f"the checkpoint {path.name} is missing or damaged ({type(error).__name__})"
        ) from error
