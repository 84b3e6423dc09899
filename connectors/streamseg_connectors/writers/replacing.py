"""Replaces a file all at once, so that a crash or a full disk leaves the earlier one whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A link stays a link, and a file keeps its permissions."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".streamseg-{secrets.token_hex(6)}")
    try:
        with draft.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def write_text(path: Path, text: str) -> None:
    with replacing(path) as file:
        file.write(encoded(text))


def obstacle_to_replacing(path: Path) -> str | None:
    """Why `replacing` would fail or do harm, whatever the file holds."""
    target = Path(os.path.realpath(path))
    try:
        if not target.parent.is_dir():
            return f"there is no folder {path.parent}"
        if target.exists() and not target.is_file():
            return "it is a folder" if target.is_dir() else "it is not a regular file"
        if not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
            return "permission denied"
    except OSError as error:
        return error.strerror
    return None
