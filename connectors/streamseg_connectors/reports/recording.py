"""A recording's report: the page as it stands at the end, and its scores if there is a reference."""

from collections.abc import Sequence
from pathlib import Path

from streamseg import Boundary, Correction, Event, Frame, Segmenter, StreamsegError, Utterance
from streamseg.evaluation.report import Labelled, fine_report, report
from streamseg_connectors.intake.observer import Observer
from streamseg_connectors.readers.labelled import read_fine, read_reference
from streamseg_connectors.reports.sections import section, table
from streamseg_connectors.web.chapters import Wire
from streamseg_connectors.web.view import RecordingView
from streamseg_connectors.writers.scores import HEADS, delay_of, score_rows

_EXPLANATION = (
    "Pk and WindowDiff are errors, so lower is better; covering and F1 are better higher; and a count ratio "
    "of 1 is as many boundaries as the reference has. Even spacing is told that number."
)


class Scoring(Observer):
    """Keeps what it takes to score one recording."""

    def __init__(self, reference: Path, level: str | None) -> None:
        self._reference, self._level = reference, level
        self._utterances: list[Utterance] = []
        self._frames: list[Frame] = []
        self._events: list[Event] = []

    def on_record(self, record: Utterance | Frame, segmenter: Segmenter) -> None:
        self._settings = segmenter.settings
        if isinstance(record, Frame):
            self._frames.append(Frame((), record.time))
        else:
            self._utterances.append(record)

    def on_events(self, events: Sequence[Event]) -> None:
        for event in events:
            if isinstance(event, Correction) and event.type == "merge":
                self._events = [each for each in self._events if not _confirms(each, event.index)]
            self._events.append(event)

    def render(self, views: Sequence[RecordingView], shown: Sequence[Wire]) -> str:
        """Put the reference on the timeline, and return the markup of the scores."""
        if len(views) > 1:
            raise StreamsegError(
                f"{self._reference}: a reference is for one recording, and there are {len(views)}"
            )
        try:
            boundaries = read_reference(self._reference, views[0].seen, self._level)[0]
            fine = read_fine(self._reference, views[0].seen, self._level) if self._settings.levels > 1 else []
        except OSError as error:
            raise StreamsegError(f"{self._reference}: {error.strerror}") from None
        shown[0]["reference"] = [*map(views[0].at, boundaries)]
        if not boundaries:
            return section("Scores", "The reference has no boundary, so there is nothing to score.")
        labelled = Labelled(views[0].name, self._utterances, boundaries, self._frames, fine=fine)
        scores = report([labelled], [self._events], self._settings)
        against = f"Against the {len(boundaries)} boundaries of {self._reference.name}."
        caption = f"{against} {_EXPLANATION} {delay_of(scores)}"
        markup = section("Scores", caption, table(["", *HEADS], score_rows(scores)))
        if finer := fine_report([labelled], [self._events], self._settings):
            caption = f'Against its {len(fine)} "fine" boundaries. {delay_of(finer)}'
            markup += section("Scores of level 2", caption, table(["", *HEADS], score_rows(finer)))
        return markup


def _confirms(event: Event, index: int) -> bool:
    return isinstance(event, Boundary) and (event.type, event.level, event.index) == ("confirm", 1, index)
