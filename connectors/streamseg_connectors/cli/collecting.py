"""Reads recordings into an archive for a fit, through the same intake as `run`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count

from streamseg import Event, RecordError, Segmenter
from streamseg.interface.offline import Archive
from streamseg.records import Record, as_record
from streamseg_connectors.cli.pipeline import Pipeline
from streamseg_connectors.cli.teaching import Teaching
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.intake.remarks import Remark
from streamseg_connectors.readers import Recording
from streamseg_connectors.writers.trace import TraceWriter


class _RecordCollector(Segmenter):
    """Stands in for a segmenter, and only stores the records."""

    def __init__(
        self, archive: Archive, source: Recording, remark: Callable[[Remark], None], teaching: Teaching | None
    ) -> None:
        super().__init__(archive.settings, name=source.name)
        self._archive, self._remark = archive, remark
        self._source, self._teaching, self._finished = source, teaching, 0

    @property
    def seen(self) -> int:
        return self._archive.seen

    def update(self, record: Record) -> list[Event]:
        if not self.seen and self.settings != self._archive.settings:
            self._remark(Remark("warning", "a fit has one set of settings, so this file's own are not used"))
            self.settings = self._archive.settings
        self._archive.update(record)
        if self._teaching:
            self._teaching.add(as_record(record, self.settings.kind))
        return []

    def split(self, *_: object, **__: object) -> list[Event]:
        raise RecordError("a fit takes no corrections; `streamseg chapters` does")

    merge = rename = split

    def finish(self, reason: str = "end", *, keep_topics: bool = False) -> list[Event]:
        """A file's later recordings are NAME#2 and so on."""
        names = (self.name if number == 1 else f"{self.name}#{number}" for number in count(1))
        had_records, name = self.seen, next(name for name in names if name not in self._archive.recordings)
        try:
            self._archive.finish(name)
        except RecordError as error:
            if had_records:
                self._remark(Remark("warning", f"left out, since {error}"))
        if self._teaching and had_records:
            self._finished += 1
            is_whole = name in self._archive.recordings and reason != "error"
            self._teaching.finish(self._source, self._finished, name if is_whole else None)
        return []


@dataclass
class Collecting(Pipeline):
    trace: TraceWriter | None = None
    teaching: Teaching | None = None
    archive: Archive = field(init=False)

    def __post_init__(self) -> None:
        self.archive = Archive(self.settings)

    def is_input(self, recording: Recording) -> bool:
        return not (self.trace and self.trace.is_at(recording.path))

    def open_sink(self, recording: Recording, remark: Callable[[Remark], None]) -> Intake:
        intake = Intake(recording.name, self.settings, remark)
        intake.segmenter = _RecordCollector(self.archive, recording, remark, self.teaching)
        intake.agendas.unheeded = "a fit follows no agenda, and goes on without it"
        return intake

    def show(self, events: Sequence[Event]) -> None:
        """There are none until the fit is done."""
