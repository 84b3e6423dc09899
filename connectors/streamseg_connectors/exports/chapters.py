"""A finished recording, as the exports see it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from streamseg import Correction, Event, ItemReport, Segment, StreamsegError, Utterance
from streamseg.rows import letters
from streamseg_connectors.exports.kept_frames import KeptFrames
from streamseg_connectors.summaries import SegmentSummary, summarised
from streamseg_connectors.writers.labels import Labels, label_of
from streamseg_connectors.writers.terminal import printable

# Seconds. A clock that starts later tells the time of day or a timecode, not the place in a media file.
_LATEST_START = 3_600.0


class Chapter(NamedTuple):
    """`utterances` are there only if an export needs them. `movement` is a letter, for motion.

    `parts` are the chapters of the next level, which tile this one. `summary` is a language model's.
    """

    segment: Segment
    label: str
    movement: str | None
    utterances: Sequence[Utterance]
    parts: Sequence["Chapter"]
    summary: str | None = None

    @property
    def divisions(self) -> Sequence["Chapter"]:
        """The parts, from the first finer level that has more than one here."""
        return self.parts[0].divisions if len(self.parts) == 1 else self.parts


def chapters_of(
    events: Sequence[Event],
    is_motion: bool,
    said: Sequence[Utterance] = (),
    summaries: Sequence[SegmentSummary] = (),
) -> list[Chapter]:
    """Those of the first level, from one recording's events, as corrected."""
    given = {event.title for event in events if isinstance(event, Correction) and event.title}
    # By level. A segment comes after its parts, which wait here for it.
    labels, unclaimed = defaultdict[int, Labels](Labels), defaultdict[int, list[Chapter]](list)
    for segment, summary in summarised(events, summaries):
        level, wire = segment.level, segment.to_dict()
        kind = labels[level].kind_of(wire)
        label = label_of(wire, kind, is_motion, given)
        movement = letters(kind or 0, level) if is_motion else None
        parts = unclaimed.pop(level + 1, [])
        unclaimed[level].append(
            Chapter(segment, label, movement, said[segment.start : segment.end], parts, summary)
        )
    return unclaimed[1]


class Cue(NamedTuple):
    """A chapter's place in the media, in seconds."""

    begin: float
    end: float
    chapter: Chapter


class FinishedRecording(NamedTuple):
    """`chapters` are those of the first level. `frames` are there only if an export needs them."""

    name: str
    chapters: Sequence[Chapter]
    agenda: Sequence[ItemReport]
    warn: Callable[[str], None]
    frames: KeptFrames | None = None

    def levels(self) -> Iterator[Sequence[Chapter]]:
        chapters = self.chapters
        while chapters:
            yield chapters
            chapters = [part for chapter in chapters for part in chapter.parts]

    def cues(self, level: Sequence[Chapter] = ()) -> list[Cue]:
        """Of one of `levels`, or the first. Raises if times are missing: made-up ones would pass for real."""
        chapters = level or self.chapters
        segments = [chapter.segment for chapter in chapters]
        stated = [*(each.start_time for each in segments), segments[-1].end_time]
        if not (times := [time for time in stated if time is not None]):
            advice = "give --rate" if self.chapters[0].movement else "use markdown, csv or clips"
            raise StreamsegError(f"it has no times; {advice}")
        for segment, (begin, end) in zip(segments, pairwise(stated), strict=True):
            if begin is None:
                raise StreamsegError(f"record {segment.start} begins a segment and has no time")
            if end is not None and end < begin - 1:
                raise StreamsegError(f"its clock goes back after record {segment.start}")
        if origin := origin_of(times[0]):
            self.warn(f"its clock starts at {origin:,.0f} s, so chapters count from its first record")
        # No tool takes a cue of no length.
        return [
            Cue(begin - origin, max(end, begin + 0.001) - origin, chapter)
            for (begin, end), chapter in zip(pairwise(times), chapters, strict=True)
        ]


def origin_of(first: float) -> float:
    """The time that is 0 in exports and in label files, from that of the first record."""
    return 0.0 if 0 <= first < _LATEST_START else first


def one_line(text: str) -> str:
    r"""
    >>> one_line("Roof\tand\n\x1b[2J walls")
    'Roof and \\x1b[2J walls'
    """
    return printable(" ".join(text.split()))
