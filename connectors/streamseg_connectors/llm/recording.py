"""Which segments of one recording a model is asked about, and which of its titles may be used."""

from collections import defaultdict, deque

from streamseg import Correction, Segment, corrected
from streamseg_connectors.llm.answers import Answer
from streamseg_connectors.summaries import SegmentSummary

_MAX_TITLES, _MAX_RENAMES = 100, 1_000


class RecordingTitles:
    """It keeps the latest `remembered` segments, with their text, for merges, and as many summaries."""

    def __init__(self, remembered: int | None) -> None:
        self.summaries = deque[SegmentSummary](maxlen=remembered)
        self.given_titles: set[str] = set()
        self._recent = deque[Segment | Correction](maxlen=remembered)
        self._renames = deque[Correction](maxlen=_MAX_RENAMES)
        # By level: the start and the title of each segment so far.
        self._titles = defaultdict[int, dict[int, str]](dict)

    def to_ask(self, event: Segment | Correction) -> list[Segment]:
        """The segments that this event finishes, or makes by a merge."""
        if isinstance(event, Segment) and event.level > 1:
            found = [event]
        elif isinstance(event, Correction) and event.title:
            self._renames.append(event)
            self._recent.extend([event] * bool(self._recent))
            found = []
        else:
            self._recent.append(event)
            found = self._finished_by(event)
        for segment in found:
            titles = self._titles[segment.level]
            titles[segment.start] = segment.title or ""
            if len(titles) > _MAX_TITLES:
                del titles[next(iter(titles))]
        return [each for each in found if each.text.strip()]

    def before(self, segment: Segment) -> list[str]:
        return [
            title for start, title in self._titles[segment.level].items() if title and start < segment.start
        ]

    def accept(self, segment: Segment, answer: Answer) -> Answer:
        """A title that an earlier segment has would not tell this one from it."""
        if answer.title.casefold() in map(str.casefold, self.before(segment)):
            return answer._replace(title="")
        if answer.title and not self._is_named(segment) and segment.start in self._titles[segment.level]:
            self._titles[segment.level][segment.start] = answer.title
        return answer

    def message(self, segment: Segment, answer: Answer) -> SegmentSummary:
        return SegmentSummary(
            stream=segment.stream,
            segment_seq=segment.seq,
            level=segment.level,
            start=segment.start,
            end=segment.end,
            start_time=segment.start_time,
            end_time=segment.end_time,
            title=None if self._is_named(segment) else answer.title or None,
            summary=answer.summary or None,
        )

    def _finished_by(self, event: Segment | Correction) -> list[Segment]:
        if isinstance(event, Correction):
            return [each for each in corrected(self._recent) if each.start < event.index < each.end]
        is_merged = any(isinstance(each, Correction) and each.index == event.start for each in self._recent)
        return corrected(self._recent)[-1:] if is_merged else [event]

    def _is_named(self, segment: Segment) -> bool:
        """By an agenda's item or by a person, before it was finished or since."""
        return (
            bool(segment.item)
            or segment.title in self.given_titles
            or (
                segment.level == 1
                and any(
                    each.title == segment.title
                    or (each.seq > segment.seq and segment.start <= each.index < segment.end)
                    for each in self._renames
                )
            )
        )
