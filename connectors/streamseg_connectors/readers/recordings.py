"""Command-line arguments to named recordings."""

import os
import re
import stat
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from streamseg import SettingsError
from streamseg_connectors.exports.formats import CLIPS_ENDING
from streamseg_connectors.readers.formats import SUFFIXES
from streamseg_connectors.readers.label_files.finding import LabelFiles
from streamseg_connectors.readers.other_files import MEDIA_ADVICE, PROGRAM_ADVICE, advice_for, is_own_output
from streamseg_connectors.rigs.sources import Source, source_at

STDIN = "stdin"

_LONGEST_NAME = 100
_BAG_METADATA = "metadata.yaml"
_ZOOM_CHAT = re.compile(r"(?:meeting_saved_.*|.*new|gmt\d.*)?chat(?: ?\(\d+\))?\.txt", re.IGNORECASE)
_COMPANION = re.compile(r"options\.txt|readme\b.*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class SensorFile:
    """One that the user has named must be a sensor's. One that is only in a folder may be anything."""

    name: str
    path: Path | zipfile.Path
    is_named: bool = False


@dataclass(frozen=True, slots=True)
class Recording:
    """A stream's name and its file. Standard input has no path, nor has a rig's `source`.

    That of `sensors` which are joined is their folder or zip, or else the first of their files.
    """

    name: str
    path: Path | None
    sensors: tuple[SensorFile, ...] = ()
    source: Source | None = None

    @property
    def label(self) -> str:
        """For messages."""
        return self.name if self.sensors or not self.path else str(self.path)

    @property
    def paths(self) -> list[Path]:
        """All that it is read from."""
        return [path for path in (self.path, *(each.path for each in self.sensors)) if isinstance(path, Path)]


@dataclass(frozen=True, slots=True)
class Found:
    """The recordings in the order given, and one-line messages about the rest that name the path."""

    recordings: list[Recording]
    passed_over: list[str]
    errors: list[str]


def find_recordings(arguments: Sequence[str], join: bool = False, live: bool = False) -> Found:
    """Expand folders and name each recording. `-` is standard input; one given twice is read once.

    With `join`, the files that are named are one recording, and so are those of each folder or zip.
    With `live`, an argument may be a rig's address.
    """
    found = Found([], [], [])
    given: dict[Path | None, Path | None] = {}  # by absolute path
    # A shell's * catches what lies beside the recordings too. Given alone, such a file is meant.
    label_files = LabelFiles()
    beside = {each: why for each in arguments if (why := _beside(Path(each), label_files)) is not None}
    meant = [each for each in arguments if each not in beside]
    found.passed_over.extend(f"{each}: passed over ({why})" for each, why in beside.items() if why and meant)
    for argument in meant or arguments:
        if argument == "-":
            given[None] = None
            continue
        if live and (source := source_at(argument)):
            found.recordings.append(Recording(source.name, None, source=source))
            continue
        for path in _expand(argument, found, join):
            given.setdefault(Path(os.path.normpath(path.absolute())), path)
    if join:
        return _takes(given, {Path(each) for each in arguments}, found)
    names = _names([path for path in given if path], reserved=STDIN if None in given else None)
    found.recordings.extend(Recording(names[key] if key else STDIN, path) for key, path in given.items())
    return found


def _beside(path: Path, label_files: LabelFiles) -> str | None:
    """What it is, if it only goes with recordings; empty if that needs no saying."""
    if path.is_dir():
        return "clips" if path.suffix == CLIPS_ENDING else None
    if not path.is_file():
        return None
    if path.name == "options.txt" or label_files.holds_labels(path):
        return ""
    return "streamseg's own output" if is_own_output(path) else None


def _takes(given: dict[Path | None, Path | None], named: set[Path], found: Found) -> Found:
    if None in given or found.recordings:
        raise SettingsError("--join is for files; live sensors are joined by a route of `serve`")
    takes: dict[Path | None, dict[Path, Path]] = {}  # by absolute folder or zip; None for the named files
    for key, path in given.items():
        assert key
        assert path
        if path in named or not _is_metadata(path):
            take = key if _is_zip(path) else None if path in named else key.parent
            takes.setdefault(take, {})[key] = path
    # A folder's name may have dots in it, and has no suffix.
    spelled = {take: take if _is_zip(take) else Path(f"{take}.take") for take in takes if take}
    names = _names(list(spelled.values()), None)
    for take, files in takes.items():
        first, own = next(iter(files.values())), _names(list(files), None)
        sensors = tuple(SensorFile(own[key], path, take is None) for key, path in files.items())
        if take is None:
            found.recordings.append(
                Recording("+".join(own[key] for key in files)[:_LONGEST_NAME], first, sensors)
            )
        elif not _is_zip(first):
            found.recordings.append(Recording(names[spelled[take]], first.parent, sensors))
        elif sensors := _sensors_in(first, found):
            found.recordings.append(Recording(names[take], first, sensors))
    return found


def _is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def _is_metadata(path: PurePath) -> bool:
    """As Sensor Logger and phyphox put it beside their sensors."""
    return path.stem.lower() in ("metadata", "annotation", "tags") or path.parent.name == "meta"


def _sensors_in(path: Path, found: Found) -> tuple[SensorFile, ...]:
    try:
        archive = zipfile.ZipFile(path)
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile) as error:
        found.errors.append(f"{path}: cannot read this as a zip ({error}); copy it again")
        return ()
    members = [
        member
        for member in map(PurePosixPath, sorted(set(archive.namelist())))
        if member.suffix.lower() in SUFFIXES and member.name[0] != "."
        if not (_is_metadata(member) or _COMPANION.fullmatch(member.name))
    ]
    if len({member.parent for member in members}) != 1 or len({each.stem for each in members}) < len(members):
        found.errors.append(f"{path}: this is not one take with a file for each sensor; unpack it first")
        return ()
    return tuple(SensorFile(member.stem, zipfile.Path(archive, str(member))) for member in members)


def _expand(argument: str, found: Found, join: bool) -> list[Path]:
    path = Path(argument)
    try:
        mode = os.stat(argument).st_mode  # noqa: PTH116 (Path takes "" for the current folder)
    except OSError as error:
        found.errors.append(f"{argument}: {error.strerror}")
        return []
    if stat.S_ISDIR(mode):
        return _recordings_under(path, found, join)
    if path.name == _BAG_METADATA:
        return _recordings_under(path.parent, found, join)
    if (advice := advice_for(path.suffix)) and not (join and _is_zip(path)):
        found.errors.append(f"{argument}: {advice}")
        return []
    return [path]


def _recordings_under(folder: Path, found: Found, join: bool) -> list[Path]:
    recordings: list[Path] = []
    others: list[Path] = []
    label_files = LabelFiles()
    for path in _files_under(folder, found):
        if _COMPANION.fullmatch(path.name) or label_files.holds_labels(path):
            continue
        if path.parent != folder and path.parent.suffix == CLIPS_ENDING:
            if (note := f"{path.parent}: passed over (clips)") not in found.passed_over[-1:]:
                found.passed_over.append(note)
        elif join and _is_zip(path):
            recordings.append(path)
        elif _ZOOM_CHAT.fullmatch(path.name):
            found.passed_over.append(f"{path}: passed over (a chat log)")
        elif advice_for(path.suffix) not in (None, PROGRAM_ADVICE):
            others.append(path)
        elif path.suffix.lower() in SUFFIXES and is_own_output(path):
            found.passed_over.append(f"{path}: passed over (streamseg's own output)")
        elif path.suffix.lower() in SUFFIXES:
            recordings.append(path)
    if recordings:
        for path in others:
            advice = advice_for(path.suffix)
            found.passed_over.append(
                f"{path}: passed over ({'audio or video' if advice == MEDIA_ADVICE else advice})"
            )
    else:
        advice = advice_for(others[0].suffix) if others else f"looked for {', '.join(sorted(SUFFIXES))}"
        found.errors.append(f"{folder}: no recording in this folder; {advice}")
    return recordings


def _files_under(folder: Path, found: Found) -> Iterator[Path]:
    """Regular files that are not hidden, sorted. Links are followed, to each folder once."""
    visited: set[tuple[int, int]] = set()
    waiting = [folder]
    while waiting:
        path = waiting.pop()
        try:
            status = path.stat()
            if stat.S_ISREG(status.st_mode):
                yield path
            elif stat.S_ISDIR(status.st_mode) and (status.st_dev, status.st_ino) not in visited:
                visited.add((status.st_dev, status.st_ino))
                # A LeRobot dataset keeps its statistics and its cameras' pictures beside its frames.
                aside = ("meta", "videos", "images") * (path / "meta" / "info.json").is_file()
                inside = (each for each in path.iterdir() if each.name[0] != "." and each.name not in aside)
                waiting += sorted(inside, reverse=True)
        except OSError as error:
            found.errors.append(f"{path}: {error.strerror}")


def _names(paths: list[Path], reserved: str | None) -> dict[Path, str]:
    """Name absolute paths by stem, with as many parent folders as tell them apart, then the suffix."""
    by_stem: defaultdict[str, list[Path]] = defaultdict(list)
    for path in paths:
        by_stem[path.stem].append(path)
    names: dict[Path, str] = {}
    for stem, namesakes in by_stem.items():
        folders = Counter(path.parent for path in namesakes)
        depth = 0
        while len({_last_parts(folder, depth) for folder in folders}) < len(folders):
            depth += 1
        for path in namesakes:
            last = path.name if folders[path.parent] > 1 or stem == reserved else stem
            names[path] = Path(*_last_parts(path.parent, depth), last).as_posix()
    # An added suffix can meet another file's stem, as with a.vtt, a.srt and a.vtt.txt.
    uses = Counter([*names.values(), reserved])
    return {path: name if uses[name] == 1 else path.as_posix() for path, name in names.items()}


def _last_parts(folder: Path, depth: int) -> tuple[str, ...]:
    return folder.parts[-depth:] if depth else ()
