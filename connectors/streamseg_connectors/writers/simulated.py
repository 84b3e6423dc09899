"""A simulated stream's file, and its true boundaries beside it. They replace only an earlier simulation."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from streamseg import SettingsError, StreamsegError
from streamseg_connectors.readers.labelled import MAX_REFERENCE_BYTES
from streamseg_connectors.writers.outputs import Outputs
from streamseg_connectors.writers.replacing import obstacle_to_replacing, replacing


def reference_path(path: Path) -> Path:
    return path.with_suffix(".ref.json")


def check_target(path: Path) -> None:
    if path.suffix.lower() != ".jsonl":
        raise SettingsError(f"the stream is JSON Lines, so give --out a name that ends in .jsonl, not {path}")
    for each in (path, reference_path(path)):
        if obstacle := obstacle_to_replacing(each):
            raise SettingsError(f"cannot write {each}: {obstacle}")
    try:
        in_the_way = _other_file(path)
    except OSError as error:
        raise SettingsError(f"cannot write {error.filename}: {error.strerror}") from None
    if in_the_way:
        raise SettingsError(f"{in_the_way} exists and is not from a simulation; give --out another name")


def write_simulated(
    path: Path, lines: Iterable[str], boundaries: list[int], origin: Mapping[str, Any]
) -> None:
    """The reference holds the stream's digest, by which a later run knows both for its own."""
    digest, records = hashlib.sha256(), 0
    try:
        with replacing(path) as stream:
            for line in lines:
                stream.write(content := f"{line}\n".encode())
                digest.update(content)
                records += 1
            simulated = {**origin, "sha256": digest.hexdigest()}
            document = {"n": records, "boundaries": boundaries, "simulated": simulated}
            stream.flush()
            Outputs().write(reference_path(path), f"{json.dumps(document)}\n".encode())
    except OSError as error:
        raise StreamsegError(f"cannot write {path}: {error.strerror}") from None


def _other_file(path: Path) -> Path | None:
    reference, digest = reference_path(path), None
    if _has_content(reference):
        with reference.open("rb") as file:
            try:
                digest = json.loads(file.read(MAX_REFERENCE_BYTES))["simulated"]["sha256"]
            except (ValueError, RecursionError, LookupError, TypeError):
                return reference
    if _has_content(path):
        with path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != digest:
                return path
    return None


def _has_content(path: Path) -> bool:
    return path.exists() and path.stat().st_size > 0
