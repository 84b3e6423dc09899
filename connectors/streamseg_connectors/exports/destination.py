"""Where exports go, from `--export` and `--out`: a folder, one file, or standard output."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from streamseg import SettingsError, StreamsegError
from streamseg_connectors.exports.clips import Clips
from streamseg_connectors.exports.formats import CLIPS, CLIPS_ENDING, COMBINED, FORMATS, FRAMES
from streamseg_connectors.writers.inputs import Fingerprint
from streamseg_connectors.writers.outputs import Outputs
from streamseg_connectors.writers.replacing import encoded, obstacle_to_replacing

_BY_SUFFIX = {
    ".vtt": "vtt",
    ".md": "markdown",
    ".csv": "csv",
    ".eaf": "elan",
    ".json": "podcast",
    ".ffmetadata": "ffmpeg",
}
# A name that ends so is meant as a file, though not always as one that can be written here.
_OTHER_SUFFIXES = (".txt", ".jsonl", ".srt", ".tsv", ".xlsx", ".html", ".svg", ".png")


def safe_stem(stream: str) -> str:
    """A file name that is safe on any system."""
    return re.sub(r"[^\w.() -]|^[.-]", "_", stream)[-60:]


class Destination:
    """It never writes over an input, and at the start refuses the name of a file that is no export."""

    def __init__(
        self, formats: Sequence[str], out: str | None, inputs: Sequence[Sequence[Path]], outputs: Outputs
    ) -> None:
        self._outputs = outputs
        self._inputs = {path.resolve() for paths in inputs for path in paths}
        self._stems: set[str] = set()
        path, self.formats = Path(out or ""), list(dict.fromkeys(formats))
        is_file = path.suffix.lower() in (*_BY_SUFFIX, *_OTHER_SUFFIXES) and not path.is_dir()
        is_file &= not (out or "").endswith(("/", "\\"))
        self.folder, self.file = path if out and not is_file else None, path if is_file else None
        try:
            if self.folder:
                self._prepare_folder(self.folder)
            else:
                self._prepare_one(len(inputs))
        except StreamsegError as error:
            raise SettingsError(str(error)) from None

    def new_stem(self, stream: str) -> str:
        """A file name that no earlier recording has."""
        stem = plain = safe_stem(stream)
        count = 1
        while stem.casefold() in self._stems:
            stem = f"{plain}-{(count := count + 1)}"
        self._stems.add(stem.casefold())
        return stem

    def clips(self, stem: str) -> Clips | None:
        if not (self.folder and CLIPS in self.formats):
            return None
        folder = self.folder / f"{stem}{CLIPS_ENDING}"
        holds_input = folder.resolve() in {path.parent for path in self._inputs}
        return Clips(folder, self._outputs, holds_input)

    def latest_input(self) -> list[Fingerprint]:
        return self._outputs.inputs.latest()

    def put(self, text: str | Iterable[str], file_name: str, inputs: list[Fingerprint] | None = None) -> None:
        """`file_name` counts only in a folder. It is made from `inputs`, or by default from all."""
        parts = [text] if isinstance(text, str) else text
        if not (path := self.folder / file_name if self.folder else self.file):
            sys.stdout.writelines(parts)
            sys.stdout.flush()
            return
        self._check(path)
        self._outputs.write(path, map(encoded, parts), inputs)

    def _prepare_folder(self, folder: Path) -> None:
        self.formats = self.formats or ["csv"]
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StreamsegError(f"cannot make the folder {folder}: {error.strerror}") from None
        self._check_name(folder / COMBINED, "csv")

    def _prepare_one(self, recordings: int) -> None:
        if self.file:
            meant = _BY_SUFFIX.get(suffix := self.file.suffix.lower())
            meant = FRAMES if meant == "csv" and self.formats == [FRAMES] else meant
            self.formats = self.formats or ([meant] if meant else [])
            if suffix != ".txt" and not meant:
                raise StreamsegError(
                    f"no export ends in {suffix}; events go to standard output, and `streamseg report` draws"
                )
            if not self.formats:
                raise StreamsegError("say with --export whether that is youtube, ffmpeg or audacity")
            if meant and len(self.formats) == 1 and self.formats != [meant]:
                raise StreamsegError(f"{self.file} is no name for {self.formats[0]}")
        if len(self.formats) > 1 or CLIPS in self.formats or (recordings > 1 and self.formats != ["csv"]):
            raise StreamsegError("that makes several files; give --out a folder")
        if self.file:
            self._check_name(self.file, self.formats[0])

    def _check_name(self, path: Path, name: str) -> None:
        self._check(path)
        if self._outputs.is_foreign(path, FORMATS[name].is_in):
            raise StreamsegError(
                f"{path} exists and is no earlier export; move it, or give --out another name"
            )

    def _check(self, path: Path) -> None:
        if obstacle := obstacle_to_replacing(path):
            raise StreamsegError(f"cannot write {path}: {obstacle}")
        if path.resolve() in self._inputs:
            raise StreamsegError(f"{path} is an input and no earlier export; give --out another name")
