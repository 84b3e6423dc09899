"""Reads recordings into an archive for a fit, through the same intake as `run`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count

from streamseg import Event, RecordError, Segmenter
from streamseg.interface.offline import Archive
from streamseg.records import Record
from streamseg_connectors.cli.pipeline import Pipeline
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.intake.remarks import Remark
from streamseg_connectors.readers import Recording
from streamseg_connectors.writers.trace import TraceWriter


class _RecordCollector(Segmenter):
    """Stands in for a segmenter, and only stores the records."""

    def __init__(self, archive: Archive, name: str, remark: Callable[[Remark], None]) -> None:
        super().__init__(archive.settings, name=name)
        self._archive, self._remark = archive, remark

    @property
    def seen(self) -> int:
        return self._archive.seen

    def update(self, record: Record) -> list[Event]:
        if not self.seen and self.settings != self._archive.settings:
            self._remark(Remark("warning", "a fit has one set of settings, so this file's own are not used"))
            self.settings = self._archive.settings
        self._archive.update(record)
        return []

    def split(self, *_: object, **__: object) -> list[Event]:
        raise RecordError("a fit takes no corrections; `streamseg chapters` does")

    merge = rename = split

    def finish(self, reason: str = "end", *, keep_topics: bool = False) -> list[Event]:
        """A file's later recordings are NAME#2 and so on."""
        names = (self.name if number == 1 else f"{self.name}#{number}" for number in count(1))
        had_records = self.seen
        try:
            self._archive.finish(next(name for name in names if name not in self._archive.recordings))
        except RecordError as error:
            if had_records:
                self._remark(Remark("warning", f"left out, since {error}"))
        return []


@dataclass
class Collecting(Pipeline):
    trace: TraceWriter | None = None
    archive: Archive = field(init=False)

    def __post_init__(self) -> None:
        self.archive = Archive(self.settings)

    def is_input(self, recording: Recording) -> bool:
        return not (self.trace and self.trace.is_at(recording.path))

    def open_sink(self, recording: Recording, remark: Callable[[Remark], None]) -> Intake:
        intake = Intake(recording.name, self.settings, remark)
        intake.segmenter = _RecordCollector(self.archive, recording.name, remark)
        intake.agendas.unheeded = "a fit follows no agenda, and goes on without it"
        return intake

    def show(self, events: Sequence[Event]) -> None:
        """There are none until the fit is done."""
