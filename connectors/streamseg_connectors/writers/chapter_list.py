"""A finished recording's chapters as lines to read or to paste."""

from collections.abc import Iterator, Mapping, Sequence

from streamseg_connectors.exports.chapters import Chapter, FinishedRecording, one_line
from streamseg_connectors.writers.terminal import agenda_report, clock


def chapter_list(recording: FinishedRecording, lines: Mapping[int, int]) -> list[str]:
    """`lines` has the line of the file on which each record begins, as far as that is known."""
    places = _places(recording, lines)
    width = max(len(places[each.segment.start]) for each in recording.chapters)

    def listed(chapters: Sequence[Chapter], indent: str) -> Iterator[str]:
        for chapter in chapters:
            head = f"{indent}{places[chapter.segment.start]:<{width}} "
            yield head + one_line(chapter.label) + " (off the agenda)" * (chapter.segment.item == 0)
            if chapter.summary:
                yield " " * len(head) + one_line(chapter.summary)
            if sentence := chapter.segment.key_sentence:
                yield f'{" " * len(head)}"{one_line(sentence)}"'
            yield from listed(chapter.divisions, indent + "    ")

    report = agenda_report(recording.agenda)
    return [*listed(recording.chapters, ""), *[""] * bool(report), *report]


def _places(recording: FinishedRecording, lines: Mapping[int, int]) -> dict[int, str]:
    """By first record: the records' own times, or else lines, or else the records' indices."""
    *_, finest = recording.levels()
    times = {
        each.segment.start: clock(time, bool(each.movement))
        for each in finest
        if (time := each.segment.start_time) is not None
    }
    if len(times) == len(finest):
        return times
    starts = [each.segment.start for each in finest]
    known = {lines.get(start) for start in starts} - {None, 0}
    return {each: f"line {lines[each]}" if len(known) == len(starts) else f"#{each}" for each in starts}
