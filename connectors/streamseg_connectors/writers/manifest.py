"""A folder's list of the outputs in it: what each held when it was written, and what it was made from."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from streamseg_connectors.writers.inputs import Fingerprint
from streamseg_connectors.writers.replacing import write_text

MANIFEST, VERSION = ".streamseg-outputs", 1
_MOST_STALE_LINES = 100


class Origin(NamedTuple):
    sha256: str
    inputs: list[Fingerprint]


class Manifest:
    """JSON Lines, of which the last for a name counts. Runs only append, so several can share a folder.

    A line that is lost or unreadable costs only a needless copy, so no failure here stops a run.
    """

    def __init__(self, folder: Path) -> None:
        self._path = folder / MANIFEST
        self.origins, self._lines = self._read()

    def add(self, name: str, origin: Origin) -> None:
        if self.origins.get(name) == origin:
            return
        self.origins[name] = origin
        self._lines += 1
        with suppress(OSError):
            # A link could lead the lines into any file.
            if self._path.is_symlink():
                return
            with self._path.open("a", encoding="ascii") as file:
                file.write(_line(name, origin))
            if self._lines > 2 * len(self.origins) + _MOST_STALE_LINES:
                self._compact()

    def _compact(self) -> None:
        folder = self._path.parent
        self.origins = {name: each for name, each in self._read()[0].items() if (folder / name).exists()}
        self._lines = len(self.origins)
        write_text(self._path, "".join(_line(*each) for each in self.origins.items()))

    def _read(self) -> tuple[dict[str, Origin], int]:
        origins, lines = {}, []
        with suppress(OSError):
            lines = self._path.read_bytes().splitlines() if self._path.is_file() else []
        for line in lines:
            with suppress(ValueError, LookupError, TypeError, OverflowError, RecursionError):
                if (entry := json.loads(line))["v"] == VERSION:
                    inputs = [Fingerprint(int(records), str(sha256)) for records, sha256 in entry["inputs"]]
                    origins[str(entry["name"])] = Origin(str(entry["sha256"]), inputs)
        return origins, len(lines)


def _line(name: str, origin: Origin) -> str:
    return json.dumps({"v": VERSION, "name": name, **origin._asdict()}, separators=(",", ":")) + "\n"
