"""`streamseg fit --labelled`: reads each take's labels as it is collected."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from streamseg import Frame, RecordError, Settings, StreamsegError, Utterance
from streamseg_connectors.readers import Recording
from streamseg_connectors.readers.label_files.marks import Span
from streamseg_connectors.readers.label_files.takes import OF_TALK, Take, TakeLabels
from streamseg_connectors.writers.terminal import tell


@dataclass
class Teaching:
    settings: Settings
    labels: TakeLabels
    is_good: bool = field(init=False, default=True)
    # Of the recording under way. Only the first has its values.
    _frames: list[Frame] = field(init=False, default_factory=list)

    def add(self, record: Utterance | Frame) -> None:
        if isinstance(record, Frame):
            self._frames.append(
                Frame((), record.time, time_unit=record.time_unit) if self._frames else record
            )

    def finish(self, recording: Recording, number: int, name: str | None) -> None:
        """`name` is the archive's for the file's recording of this number, if it has all of that."""
        frames, self._frames = self._frames, []
        if name is None:
            return
        try:
            if not frames:
                raise RecordError(f"{recording.label}: {OF_TALK}")
            self.labels.find(recording, number, name, Take.of(frames, self.settings, recording.path))
        except RecordError as error:
            tell(str(error))
            self.is_good = False

    def taught(self) -> dict[str, list[Span]]:
        if not (spans := self.labels.result()):
            raise StreamsegError(
                "fitted nothing, since no take has labels; see above, or leave out --labelled"
            )
        return spans


def taught_lines(
    movements: Sequence[str], labels: Mapping[str, Sequence[Span]], steps: Mapping[str, float]
) -> Iterator[str]:
    """`steps` has each take's seconds a frame, where known."""
    yield f"learned {_counted(len(movements), 'movement')} from labels in {_counted(len(labels), 'take')}:"
    width = max(map(len, movements))
    for name in movements:
        own = [
            (take, end - start) for take, spans in labels.items() for start, end, it in spans if it == name
        ]
        amount = _counted(sum(frames for _, frames in own), "frame")
        if all(take in steps for take, _ in own):
            amount = f"{sum(frames * steps[take] for take, frames in own):,.1f} s"
        yield f"  {name:<{width}}  {amount:>9} in {_counted(len({take for take, _ in own}), 'take')}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
