"""The labels of several takes, by frame, with one spelling for each movement."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from streamseg import Frame, RecordError, Settings, StreamsegError
from streamseg.interface import Body, Channels, Floats, Times
from streamseg_connectors.exports.destination import safe_stem
from streamseg_connectors.readers import Recording
from streamseg_connectors.readers.label_files import audacity, elan
from streamseg_connectors.readers.label_files.finding import ENDINGS, LabelFiles
from streamseg_connectors.readers.label_files.marks import Span, placed, regions, without_overlaps
from streamseg_connectors.readers.label_files.names import MAX_NAME, key_of, name_in, spellings
from streamseg_connectors.readers.labelled import read_reference

# Two files agree if no more than this share of the frames that both label have different names.
_MOST_DISPUTED = 0.02
_NAMES = (str, int, type(None))
OF_TALK = "this is talk, and labels teach only movements; `streamseg tune` learns from the boundaries of talk"


class Take(NamedTuple):
    """`times` has each frame's in seconds, or NaN. `channels` are what events may call them."""

    times: Floats
    channels: Collection[str] = ()
    file_name: str | None = None

    @classmethod
    def of(cls, frames: Sequence[Frame], settings: Settings, path: Path | None) -> "Take":
        """With the times that the engine gives them. Only the first frame needs its values."""
        converter, ready = Times(), list[Frame]()
        converter.has_refused = True  # Whoever reads the take tells of its times.
        for frame in frames:
            try:
                ready += converter.take([frame], settings)
            except RecordError:
                ready += converter.take([Frame(())], settings)
        times = np.array([each.time for each in ready + converter.flush(settings)], np.float64)
        if settings.rate and np.isnan(times).all():
            times = np.arange(len(times)) / settings.rate
        names = Channels.of(frames[0].values, ()).names
        return cls(times, {*names, *Body(names).parts}, path.name if path else None)


@dataclass
class TakeLabels:
    """`folder` holds the label files, if they are not beside their takes."""

    notify: Callable[[str], None]
    tier: str | None = None
    folder: Path | None = None
    encoding: str | None = None
    # By recording: the seconds from one frame to the next, where known.
    steps: dict[str, float] = field(init=False, default_factory=dict)
    _spans: dict[str, list[Span]] = field(init=False, default_factory=dict)
    _files: LabelFiles = field(init=False, default_factory=LabelFiles)

    def find(self, recording: Recording, number: int, name: str, take: Take) -> None:
        """Add the labels of a file's recording of this number, from 1, under `name`."""
        path, later = recording.path, f"-{number}" * (number > 1)
        if self.folder:
            # Only the recording's name tells apart takes there that share a stem.
            folders, plain = [self.folder], []
        elif not path:
            raise RecordError(f"{recording.name}: no file lies beside this; give --labels a folder")
        elif path.is_dir():
            folders, plain = [path.resolve().parent, path], [path.resolve().name]
        elif any(each.is_named for each in recording.sensors):
            # The labels of one sensor count its own frames, and not the joined ones.
            folders, plain = [path.parent], []
        else:
            folders, plain = [path.parent], [path.stem, path.name]
        stems = [stem + later for each in (*plain, recording.name) for stem in (each, safe_stem(each))]
        if files := [each for folder in folders for each in self._files.of(path, stems, folder)]:
            self.add(name, files, take)
        else:
            self.notify(f"{recording.label}: no labels, since there is no {folders[-1] / stems[1]}{ENDINGS}")

    def add(self, name: str, files: Sequence[Path], take: Take) -> None:
        try:
            found = {path: spans for path in files if (spans := self._read(path, take))}
        except OSError as error:
            raise RecordError(f"{error.filename}: {error.strerror}") from None
        if found:
            self._spans[name] = _agreed(found, len(take.times))
            known = np.flatnonzero(~np.isnan(take.times))
            if known.size > 1 and (step := np.median(np.diff(take.times[known]) / np.diff(known))) > 0:
                self.steps[name] = float(step)

    def result(self) -> dict[str, list[Span]]:
        spelled = spellings(each.label for spans in self._spans.values() for each in spans)
        for usual, *others in spelled.values():
            if others:
                self.notify(f"took {' and '.join(map(repr, others))} for {usual!r}")
        return {
            name: [each._replace(label=spelled[key_of(each.label)][0]) for each in spans]
            for name, spans in self._spans.items()
        }

    def _read(self, path: Path, take: Take) -> list[Span]:
        if path.suffix.lower() == ".json":
            spans = self._reference(path, len(take.times))
        else:
            is_elan = path.suffix.lower() == ".eaf"
            marks = (
                elan.read(path, self.tier, take.file_name) if is_elan else audacity.read(path, self.encoding)
            )
            spans = placed(path, regions(path, marks, self.notify), take.times)
        names = [name_in(each.label, take.channels) for each in spans]
        if any(len(each) > MAX_NAME for each in names):
            raise RecordError(f"{path}: a label may have at most {MAX_NAME} characters")
        if not any(names):
            self.notify(f"{path}: it names no movement, and teaches nothing")
        elif unnamed := sum(
            bool(each.label.strip()) and not it for each, it in zip(spans, names, strict=True)
        ):
            self.notify(f"{path}: passed over {unnamed:,} of its {len(spans):,} labels, as not yet named")
        spelled = spellings(names)
        named = [
            each._replace(label=spelled[key_of(name)][0])
            for each, name in zip(spans, names, strict=True)
            if name
        ]
        return without_overlaps(path, named, self.notify)

    def _reference(self, path: Path, frames: int) -> list[Span]:
        try:
            boundaries, labels = read_reference(path, frames, self.tier)
        except StreamsegError as error:
            raise RecordError(str(error)) from None
        if not labels:
            return []
        if len(labels) != len(boundaries) + 1 or not all(type(each) in _NAMES for each in labels):
            raise RecordError(
                f'{path}: "labels" must have a name or null for each of {len(boundaries) + 1} segments'
            )
        stretches = zip(pairwise([0, *boundaries, frames]), labels, strict=True)
        return [Span(start, end, "" if label is None else str(label)) for (start, end), label in stretches]


def _agreed(found: dict[Path, list[Span]], frames: int) -> list[Span]:
    """All that the files say. The first has its way where their edges differ a little."""
    spelled = spellings(each.label for spans in found.values() for each in spans)
    numbers = {key: number for number, key in enumerate(spelled, 1)}
    joined = np.zeros(frames, int)
    for path, spans in found.items():
        own = np.zeros(frames, int)
        for start, end, label in spans:
            own[start:end] = numbers[key_of(label)]
        shared = (own > 0) & (joined > 0)
        if (disputed := np.flatnonzero(shared & (own != joined))).size > _MOST_DISPUTED * shared.sum():
            others = " and ".join(each.name for each in list(found)[: list(found).index(path)])
            raise RecordError(
                f"{path}: it disagrees with {others} on {disputed.size:,} frames, "
                f"from frame {disputed[0]:,} on; keep one, and move the other away"
            )
        joined = np.where(joined > 0, joined, own)
    names, edges = (
        [each[0] for each in spelled.values()],
        np.flatnonzero(np.diff(joined, prepend=0, append=0)),
    )
    return [
        Span(start, end, names[joined[start] - 1]) for start, end in pairwise(edges.tolist()) if joined[start]
    ]
