"""Markdown: the transcript under a heading for each chapter, and a lower one for each of its parts."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from streamseg import ItemReport, Utterance
from streamseg_connectors.exports.chapters import Chapter, FinishedRecording, one_line
from streamseg_connectors.writers.terminal import clock

HEAD = "<!-- chapters by streamseg -->"
# What could begin markup anywhere, and what could at the start of a paragraph.
_MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$]|^[-+=]|^\d+[.)]")
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}
# With no change of speaker, a paragraph ends after this many characters.
_PARAGRAPH = 700


def markdown(recording: FinishedRecording) -> str:
    blocks = [HEAD, f"# {_text(recording.name)}", *_agenda(recording.agenda)]
    return "\n\n".join([*blocks, *_sections(recording.chapters, 2)]) + "\n"


def _sections(chapters: Sequence[Chapter], depth: int) -> Iterator[str]:
    for chapter in chapters:
        yield from (f"{'#' * depth} {_text(chapter.label)}", _about(chapter))
        if chapter.summary:
            yield f"*Summary:* {_text(chapter.summary)}"
        if sentence := chapter.segment.key_sentence:
            yield f"> {_text(sentence)}"
        parts = chapter.divisions
        yield from _sections(parts, depth + 1) if parts else _paragraphs(chapter.utterances)


def _agenda(items: Sequence[ItemReport]) -> Iterator[str]:
    rows = [
        f"| {_text(each.title or 'Off the agenda')} "
        f"| {f'{each.words:,} words' if each.seconds is None else clock(each.seconds)} "
        f"| {'' if each.planned_seconds is None else clock(each.planned_seconds)} "
        f"| {each.status.replace('_', ' ') if each.item else ''} |"
        for each in items
        if each.item or each.words
    ]
    if rows:
        yield "\n".join(["| Item | Spent | Planned | |", "|---|---|---|---|", *rows])


def _about(chapter: Chapter) -> str:
    segment, tenths = chapter.segment, chapter.movement is not None
    if (start := segment.start_time) is None or (end := segment.end_time) is None or min(start, end) < 0:
        span = f"Records {segment.start} to {segment.end - 1}"
    else:
        span = f"{clock(start, tenths)} to {clock(end, tenths)}"
    words = _text(", ".join(segment.keywords or segment.channels))
    return " · ".join(filter(None, [f"*{span}*", "off the agenda" * (segment.item == 0), words]))


def _paragraphs(utterances: Sequence[Utterance]) -> Iterator[str]:
    for speaker, turn in groupby(
        (each for each in utterances if each.text.strip()), lambda each: each.speaker
    ):
        head, said = f"**{_text(speaker)}**: " if speaker else "", ""
        for utterance in turn:
            if len(said) > _PARAGRAPH:
                yield head + _text(said)
                said = ""
            said += f" {utterance.text}"
        yield head + _text(said)


def _text(text: str) -> str:
    return _MARKUP.sub(lambda mark: _ENTITIES.get(mark[0], f"{mark[0][:-1]}\\{mark[0][-1]}"), one_line(text))
