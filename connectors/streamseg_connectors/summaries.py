"""The message that carries a language model's answer, and how it applies to the segment that it names."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, TypeAlias

from streamseg import Correction, Event, Segment, corrected
from streamseg.events import EVENT_VERSION


@dataclass(frozen=True, slots=True, kw_only=True)
class SegmentSummary:
    """It has no `seq` of its own. With no `title`, the segment's own stands."""

    stream: str
    type: Literal["summary"] = "summary"
    segment_seq: int
    level: int
    start: int
    end: int
    start_time: float | None
    end_time: float | None
    title: str | None
    summary: str | None

    def to_dict(self) -> dict[str, Any]:
        """The message as it goes on the wire, ready for `json.dumps`."""
        return {"v": EVENT_VERSION} | asdict(self)


# What is done with a finished recording once its summaries are in.
WithSummaries: TypeAlias = Callable[[Sequence[SegmentSummary]], None]


def summarised(
    events: Iterable[Event], summaries: Iterable[SegmentSummary]
) -> list[tuple[Segment, str | None]]:
    """The segments as corrected, under the model's titles where those apply, each with its summary."""
    given, pairs = list(events), []
    renames = [each for each in given if isinstance(each, Correction) and each.title]
    by_segment = {(each.stream, each.segment_seq, each.start, each.end): each for each in summaries}
    for segment in corrected(given):
        found = by_segment.get((segment.stream, segment.seq, segment.start, segment.end))
        # The message has no title if a rename came before it, but one may have come since.
        is_renamed = any((each.stream, each.title) == (segment.stream, segment.title) for each in renames)
        title = found.title if found and found.title and not is_renamed else segment.title
        pairs.append((replace(segment, title=title), found.summary if found else None))
    return pairs
