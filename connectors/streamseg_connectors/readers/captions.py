"""WebVTT and SRT: an utterance for each voice in a cue, or for a run of cues that were cut from one."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from streamseg_connectors.intake.feeds.sentences import PAUSE_SECONDS, ends_sentence, sentences
from streamseg_connectors.intake.feeds.steps import Piece
from streamseg_connectors.readers.cues import Cue, cues_in, plain
from streamseg_connectors.readers.entries import Entry, Problem, utterance
from streamseg_connectors.readers.lines import Line
from streamseg_connectors.readers.showings import shown_once, without_rolled_rows
from streamseg_connectors.readers.speakers import Speakers

MAX_JOINED_CHARACTERS = 10_000
# Of one-word cues with no full stop or pause among them.
MAX_HELD_WORDS = 200
# Fewer one-word cues in a row may be as many remarks.
RUN_OF_WORDS = 3

_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s([^<>]*)>", re.IGNORECASE)
# Not "[Music]", nor a line in a script without spaces.
_ONE_WORD = re.compile(r"(?![\[(♪])(?:[^\s\u0e00-\u0eff\u3040-\u9fff]*|\S{1,4})")


class _Speech(NamedTuple):
    cue: Cue
    speaker: str | None
    text: str


def read(lines: Iterable[Line]) -> Iterator[Entry | Problem]:
    cues = _join_turns(without_rolled_rows(shown_once(cues_in(lines))))
    for each in _join_words(_by_voice(cues)):
        if isinstance(each, Problem):
            yield each
        elif each.text:
            cue, speaker, text = each
            yield utterance(cue.line, text, speaker, cue.start, cue.end)


def _join_turns(cues: Iterable[Cue | Problem]) -> Iterator[Cue | Problem]:
    held: Cue | None = None
    size = 0
    for cue in cues:
        if held and isinstance(cue, Cue) and cue.turn == held.turn and size < MAX_JOINED_CHARACTERS:
            size += sum(map(len, cue.rows))
            held.rows += cue.rows
            held.end = cue.end
            continue
        if held:
            yield held
        held = cue if isinstance(cue, Cue) and cue.turn else None
        if held:
            size = sum(map(len, held.rows))
        else:
            yield cue
    if held:
        yield held


def _by_voice(cues: Iterable[Cue | Problem]) -> Iterator[_Speech | Problem]:
    speakers = Speakers()
    last_speaker = None
    for cue in cues:
        if isinstance(cue, Problem):
            yield cue
            continue
        parts = _VOICE.split(" ".join(cue.rows))
        speaker, text = speakers.split(plain(parts[0]))
        speaker = speaker or (last_speaker if cue.continues and text else None)
        for at in range(1, len(parts), 2):
            voice, speech = plain(parts[at]), plain(parts[at + 1])
            if voice == speaker:
                text = f"{text} {speech}".strip()
                continue
            if text or speaker:
                last_speaker = speaker or None
                yield _Speech(cue, last_speaker, text)
            speaker, text = voice, speech
        if text or speaker:
            last_speaker = speaker or None
            yield _Speech(cue, last_speaker, text)


def _join_words(speeches: Iterable[_Speech | Problem]) -> Iterator[_Speech | Problem]:
    """Where each word has a cue, a sentence is an utterance."""
    run: list[_Speech] = []
    for each in speeches:
        word = each if isinstance(each, _Speech) and _ONE_WORD.fullmatch(each.text) else None
        if run and not (word and _continues(run, word)):
            yield from _joined(run)
            run = []
        if not word:
            yield each
            continue
        run.append(word)
        # After "p.m." or "...", only the next word tells, so assume that the sentence goes on.
        if ends_sentence(word.text, following="and"):
            yield from _joined(run)
            run = []
    yield from _joined(run)


def _continues(run: list[_Speech], word: _Speech) -> bool:
    is_prompt = word.cue.start - run[-1].cue.end < PAUSE_SECONDS
    return is_prompt and word.speaker in (None, run[0].speaker) and len(run) < MAX_HELD_WORDS


def _joined(run: list[_Speech]) -> list[_Speech]:
    if len(run) < 2 or (len(run) < RUN_OF_WORDS and not ends_sentence(run[-1].text)):
        return run
    are_tokens = any(word.cue.is_indented for word in run)
    words = [
        Piece(text, run[0].speaker, cue.start, cue.end, attached=are_tokens and not cue.is_indented)
        for cue, _, text in run
    ]
    return [
        _Speech(Cue(run[0].cue.line, each.start or 0.0, each.end or 0.0, []), each.speaker, each.text)
        for each in sentences(words)
    ]
