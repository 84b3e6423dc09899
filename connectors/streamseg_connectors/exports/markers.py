"""A line or a cue for each chapter: WebVTT, YouTube, Podcasting 2.0, FFmpeg and Audacity."""

import html
import json
import re
from collections.abc import Iterator, Sequence

from streamseg_connectors.exports.chapters import Chapter, FinishedRecording, one_line
from streamseg_connectors.exports.tables import as_cell
from streamseg_connectors.writers.terminal import clock

WEBVTT_HEAD = "WEBVTT - chapters by streamseg"
PODCAST_HEAD = '{\n  "version": "1.2.0",\n  "chapters": ['
FFMPEG_HEAD = ";FFMETADATA1\n;chapters by streamseg"
# YouTube shows chapters only if there are this many, each of so many seconds, and the first at 0:00.
_MIN_COUNT, _MIN_SECONDS = 3, 10


def webvtt(recording: FinishedRecording) -> str:
    """The cues of a chapter's parts follow its own, and lie within it."""
    cues = {cue.chapter.segment.seq: cue for level in recording.levels() for cue in recording.cues(level)}

    def blocks(chapters: Sequence[Chapter], prefix: str) -> Iterator[str]:
        for number, chapter in enumerate(chapters, 1):
            begin, end, _ = cues[chapter.segment.seq]
            label = html.escape(one_line(chapter.label), quote=False)
            yield f"\n{prefix}{number}\n{_stamp(begin)} --> {_stamp(end)}\n{label}\n"
            yield from blocks(chapter.divisions, f"{prefix}{number}.")

    return f"{WEBVTT_HEAD}\n{''.join(blocks(recording.chapters, ''))}"


def youtube(recording: FinishedRecording) -> str:
    """A chapter that is too short joins the one before it."""
    first, *others = recording.cues()
    starts = {0: first.chapter.label}
    for begin, end, chapter in others:
        if min(int(begin) - max(starts), end - begin) >= _MIN_SECONDS:
            starts[int(begin)] = chapter.label
    if len(starts) < _MIN_COUNT:
        recording.warn(f"YouTube needs {_MIN_COUNT} chapters of {_MIN_SECONDS} s, and this has {len(starts)}")
    # A description may hold no angle brackets.
    brackets = str.maketrans("<>", "‹›")
    return "".join(f"{clock(at)} {one_line(label).translate(brackets)}\n" for at, label in starts.items())


def podcast(recording: FinishedRecording) -> str:
    chapters = [
        {"startTime": round(begin, 3), "endTime": round(end, 3), "title": one_line(chapter.label)}
        for begin, end, chapter in recording.cues()
    ]
    return json.dumps({"version": "1.2.0", "chapters": chapters}, ensure_ascii=False, indent=2) + "\n"


def ffmpeg(recording: FinishedRecording) -> str:
    sections = (
        f"[CHAPTER]\nTIMEBASE=1/1000\nSTART={round(1_000 * begin)}\nEND={round(1_000 * end)}\n"
        f"title={_ffmpeg_value(chapter.label)}\n"
        for begin, end, chapter in recording.cues()
    )
    return "\n".join([f"{FFMPEG_HEAD}\n", *sections])


def _ffmpeg_value(text: str) -> str:
    """FFmpeg joins the next line to one that ends in a backslash, even an escaped one, so a space follows."""
    line = one_line(text)
    return re.sub(r"[=;#\\]", r"\\\g<0>", line) + " " * line.endswith("\\")


def audacity(recording: FinishedRecording) -> str:
    return "".join(
        f"{cue.begin:.6f}\t{cue.end:.6f}\t{as_cell(one_line(cue.chapter.label))}\n"
        for cue in recording.cues()
    )


def _stamp(seconds: float) -> str:
    """
    >>> _stamp(3599.9996)
    '01:00:00.000'
    """
    minutes, milliseconds = divmod(round(1_000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1_000:06.3f}"
