"""A stream's checkpoint: one Zstandard frame with a line of JSON, and then its segmenter's state.

Checkpoints are files, since rows of that size would hold up the journal's commits. The database names the
valid one, so a file that a crash cut short is never read.
"""

import json
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import zstandard

from streamseg import StateError
from streamseg_connectors.session.stream import Checkpoint

FOLDER = "checkpoints"


def path_of(folder: Path, number: int, checkpoint: int) -> Path:
    """Streams go by their numbers here, so that no name becomes a path."""
    return folder / FOLDER / f"{number}-{checkpoint}.zst"


def compressed(content: bytes | bytearray) -> bytes:
    return zstandard.ZstdCompressor(level=1, write_checksum=True).compress(content)


def write(path: Path, checkpoint: Checkpoint) -> int:
    """Returns its size, once it is safely on disk."""
    with path.open("wb") as file:
        size = file.write(compressed(f"{checkpoint.document}\n".encode() + checkpoint.segmenter))
        file.flush()
        os.fsync(file.fileno())
    if os.name == "posix":
        with ExitStack() as stack:
            stack.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
            os.fsync(folder)
    return size


def read(path: Path) -> tuple[dict[str, Any], bytes]:
    try:
        document, _, segmenter = zstandard.decompress(path.read_bytes()).partition(b"\n")
        return json.loads(document), segmenter
    except (FileNotFoundError, zstandard.ZstdError, MemoryError, ValueError) as error:
        raise StateError(f"the checkpoint {path.name} is missing or damaged") from error
