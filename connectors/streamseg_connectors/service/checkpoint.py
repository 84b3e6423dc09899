"""A stream's checkpoint: one Zstandard frame with a line of JSON, the segmenter's state, and any view.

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
    document, segmenter, view = checkpoint
    line = f'{document[:-1]},"story_bytes":{len(view)}}}\n'
    with path.open("wb") as file:
        size = file.write(compressed(b"".join([line.encode(), segmenter, view])))
        file.flush()
        os.fsync(file.fileno())
    if os.name == "posix":
        with ExitStack() as stack:
            stack.callback(os.close, folder := os.open(path.parent, os.O_RDONLY))
            os.fsync(folder)
    return size


def read(path: Path) -> tuple[dict[str, Any], bytes, bytes]:
    try:
        line, _, rest = zstandard.decompress(path.read_bytes()).partition(b"\n")
        document = json.loads(line)
        end = len(rest) - document.get("story_bytes", 0)
        return document, rest[:end], rest[end:]
    except (FileNotFoundError, zstandard.ZstdError, MemoryError, ValueError) as error:
        raise StateError(f"the checkpoint {path.name} is missing or damaged") from error
