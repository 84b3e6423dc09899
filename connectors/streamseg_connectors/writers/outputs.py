"""Writes a run's files, and destroys nothing that its input could not make again.

A new output always gets the name that was asked for. What was there is replaced if the folder's manifest
shows that it is unedited and was made from records that this run has read too. Otherwise it is kept
under a dated name.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import NamedTuple

from streamseg_connectors.writers.inputs import Fingerprint, Inputs
from streamseg_connectors.writers.manifest import Manifest, Origin
from streamseg_connectors.writers.replacing import replacing
from streamseg_connectors.writers.terminal import tell

# A folder of clips is one output, and only these files in it belong to that.
_CLIP = re.compile(r"\d{3,}(-[\w-]*)?\.(csv|jsonl)")
_ENDING = re.compile(r"(?<=.)(\.[A-Za-z]+){0,2}$", re.DOTALL)


class Earlier(NamedTuple):
    """Where an earlier output has been moved, and how it was written, if that is known."""

    path: Path
    origin: Origin | None


class Outputs:
    def __init__(self) -> None:
        self.inputs = Inputs()
        self._manifests: dict[Path, Manifest] = {}

    def is_foreign(self, path: Path, is_alike: Callable[[Path], bool]) -> bool:
        """Whether `path` holds something else, as after a slip among the arguments.

        Ask before any input is read, since this also notes what the folder's outputs were made from.
        `is_alike` knows an output that no manifest lists.
        """
        is_listed = self._origin(target := _real(path)) is not None
        return not is_listed and target.is_file() and target.stat().st_size > 0 and not is_alike(path)

    def write(
        self, path: Path, content: bytes | Iterable[bytes], inputs: list[Fingerprint] | None = None
    ) -> None:
        """All at once. It is made from `inputs`, or by default from all that has been read."""
        target, digest = _real(path), hashlib.sha256()
        with replacing(target) as file:
            for part in [content] if isinstance(content, bytes) else content:
                file.write(part)
                digest.update(part)
            file.flush()
            sha256 = digest.hexdigest()
            reason = self._reason_to_keep(target, self._origin(target), sha256)
            earlier = self.set_aside(target) if reason else None
        self._list(target, sha256, inputs)
        if earlier:
            tell(f"kept the earlier {path} as {earlier.path.name}, since {reason}")

    def set_aside(self, path: Path) -> Earlier | None:
        """Make room for an output that grows. Whether the earlier one must stay is for `settle` to tell."""
        if (sha256 := _digest(target := _real(path))) is None:
            return None
        aside, origin = _dated_name(target, sha256), self._origin(target)
        _move(target, aside)
        if origin:
            self._manifest(aside).add(aside.name, origin)
        return Earlier(aside, origin)

    def settle(
        self, path: Path, earlier: Earlier | None, sha256: str, inputs: list[Fingerprint] | None = None
    ) -> None:
        """`sha256` is of what was written, since the file may have been edited meanwhile."""
        self._list(_real(path), sha256, inputs)
        if earlier and (reason := self._reason_to_keep(*earlier, sha256)):
            tell(f"kept the earlier {path} as {earlier.path.name}, since {reason}")
        elif earlier:
            _remove(earlier.path)

    def _reason_to_keep(self, path: Path, origin: Origin | None, new_sha256: str) -> str | None:
        if (sha256 := _digest(path)) in (None, new_sha256):
            return None
        if not origin:
            return "nothing tells what it was made from"
        if origin.sha256 != sha256:
            return "it has been edited"
        return None if self.inputs.include(origin.inputs) else "it was made from other input"

    def _list(self, target: Path, sha256: str, inputs: list[Fingerprint] | None) -> None:
        origin = Origin(sha256, self.inputs.all() if inputs is None else inputs)
        self._manifest(target).add(target.name, origin)

    def _origin(self, target: Path) -> Origin | None:
        return self._manifest(target).origins.get(target.name)

    def _manifest(self, target: Path) -> Manifest:
        if (folder := target.parent) not in self._manifests:
            self._manifests[folder] = manifest = Manifest(folder)
            self.inputs.lengths |= {
                each.records for origin in manifest.origins.values() for each in origin.inputs
            }
        return self._manifests[folder]


def is_unedited(path: Path, origin: Origin | None) -> bool:
    return origin is not None and origin.sha256 == _digest(path)


def digest_of_clips(digests: Mapping[str, str]) -> str:
    """From each file's name and digest."""
    return hashlib.sha256(json.dumps(digests, sort_keys=True).encode()).hexdigest()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _clips_in(folder: Path) -> list[Path]:
    return [each for each in folder.iterdir() if _CLIP.fullmatch(each.name) and each.is_file()]


def _digest(path: Path) -> str | None:
    """None if there is nothing to lose."""
    if path.is_dir():
        clips = {each.name: _digest(each) or "" for each in _clips_in(path)}
        return digest_of_clips(clips) if clips else None
    if not (path.is_file() and path.stat().st_size):
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _dated_name(path: Path, sha256: str) -> Path:
    """One that is now reserved, or that of an equal copy. The ending stays, since it tells the format."""
    day = f".{datetime.fromtimestamp(path.stat().st_mtime):%Y-%m-%d}"
    for number in count(1):
        mark = day + f"-{number}" * (number > 1)
        aside = path.with_name(_ENDING.sub(rf"{mark}\g<0>", path.name, count=1))
        try:
            aside.mkdir(path.stat().st_mode) if path.is_dir() else aside.touch(exist_ok=False)
        except FileExistsError:
            if aside.is_symlink() or _digest(aside) != sha256:
                continue
        break
    return aside


def _move(path: Path, to: Path) -> None:
    if not path.is_dir():
        path.replace(to)
        return
    for clip in _clips_in(path):
        clip.replace(to / clip.name)


def _remove(path: Path) -> None:
    if not path.is_dir():
        path.unlink(missing_ok=True)
        return
    for clip in _clips_in(path):
        clip.unlink()
    with suppress(OSError):
        path.rmdir()
