"""Which files hold labels, and whose."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from streamseg_connectors.readers.formats import BY_SUFFIX, JSON, SUFFIXES, TABLE
from streamseg_connectors.writers.manifest import Manifest
from streamseg_connectors.writers.outputs import is_unedited

ENDINGS = ".ref.json, .eaf or .labels.txt"
# The date is that of an export which a later one has moved aside.
_NAME = re.compile(
    r"(?is)(?P<stem>.+?)(?:(?P<date>\.\d{4}-\d\d-\d\d(?:-\d+)?)?(?P<own>\.segments\.eaf|\.labels\.txt)"
    r"|\.ref\.json|(?P<said>[ ._-]labels?)?\.(?:eaf|txt))"
)
_OF_TAKES = {each for each in SUFFIXES if each == ".txt" or BY_SUFFIX[each] in (JSON, TABLE)}
_OF_TAKES |= {suffix for suffix, each in BY_SUFFIX.items() if each.kind == "motion"} | {".zip"}


class _Listing(NamedTuple):
    """A folder's files by stem, in lower case: those that are named as label files are, and as takes are."""

    labels: dict[str, list[Path]]
    takes: dict[str, list[Path]]


class LabelFiles:
    """It lists each folder once."""

    def __init__(self) -> None:
        self._listings: dict[Path, _Listing] = {}

    def holds_labels(self, path: Path) -> bool:
        """A label track may be a transcript too, so it counts only beside a take of its name."""
        if not (name := _NAME.fullmatch(path.name)):
            return False
        if path.suffix.lower() != ".txt":
            return True
        takes = (each for stem in _stems(name) for each in self._listing(path.parent).takes.get(stem, ()))
        return any(each.name != path.name for each in takes) and _is_track(path, name["own"] or name["said"])

    def of(self, take: Path | None, stems: Iterable[str], folder: Path) -> list[Path]:
        """An export that nobody has edited gives way to any file that a person has."""
        listed, wanted = self._listing(folder).labels, [each.casefold() for each in stems]
        current, dated = list[Path](), list[Path]()
        for path in dict.fromkeys(each for stem in wanted for each in listed.get(stem, ())):
            name = _NAME.fullmatch(path.name)
            assert name
            # A file that is called labels is read as such, so that its faults are told.
            is_said = path.suffix.lower() != ".txt" or name["own"] or name["said"]
            if path != take and (is_said or _is_track(path, None)):
                (dated if name["date"] and name["stem"].casefold() in wanted else current).append(path)
        origins = Manifest(folder).origins if len(current + dated) > 1 else {}
        if edited := [each for each in current if not is_unedited(each, origins.get(each.name))]:
            return edited
        inputs = [origins[each.name].inputs for each in current]
        corrected = [
            each
            for each in dated
            if (origin := origins.get(each.name))
            and origin.inputs in inputs
            and not is_unedited(each, origin)
        ]
        return sorted(corrected, key=lambda each: each.stat().st_mtime)[-1:] or current

    def _listing(self, folder: Path) -> _Listing:
        if folder not in self._listings:
            self._listings[folder] = listing = _Listing(defaultdict(list), defaultdict(list))
            with suppress(OSError):
                # The sensors of a take that is joined are in a folder of its name.
                listing.takes[folder.resolve().name.casefold()].append(folder)
                for path in sorted(folder.iterdir()):
                    for stem in _stems(name) if (name := _NAME.fullmatch(path.name)) else ():
                        listing.labels[stem].append(path)
                    if path.suffix.lower() in _OF_TAKES or path.is_dir():
                        listing.takes[path.stem.casefold()].append(path)
                        listing.takes[path.name.casefold()].append(path)
        return self._listings[folder]


def _stems(name: re.Match[str]) -> set[str]:
    """A take's own name may end in a date, or in "labels"."""
    return {(name["stem"] + (more or "")).casefold() for more in ("", name["date"], name["said"])}


def _is_track(path: Path, said: str | None) -> bool:
    from streamseg_connectors.readers.label_files import audacity

    return audacity.is_in(path, needs_words=not said)
