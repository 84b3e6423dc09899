"""Plain text: one utterance a line, with its time and speaker on that line or in a heading above it."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from streamseg.errors import RecordError
from streamseg_connectors.intake.times import Clock
from streamseg_connectors.readers.entries import Entry, Item, Problem, utterance
from streamseg_connectors.readers.labels import Label, Layout, with_layout
from streamseg_connectors.readers.lines import Line
from streamseg_connectors.readers.markdown import RULE, Unmarked, unmarked, without_front_matter
from streamseg_connectors.readers.speakers import (
    Speakers,
    begins_with_speaker,
    ends_sentence,
    is_name,
    is_numbered,
    reads_as_speech,
)
from streamseg_connectors.readers.stamps import (
    SPOKEN_TIME,
    Figures,
    Stamp,
    heading_in,
    stamp_in,
    without_closing_time,
)
from streamseg_connectors.readers.titles import Opening, is_notice

# Teams shows them in place of a photo.
_INITIALS = re.compile(r"[^\W\d_]{1,3}")


def is_heading(line: str) -> bool:
    return heading_in(line, Speakers()) is not None


def read(lines: Iterable[Line], is_document: bool = False) -> Iterator[Item]:
    """Read lines that are stripped and not blank. A document's opening may be read ahead."""
    spaced = ((number, line.replace("\N{NO-BREAK SPACE}", " ")) for number, line in lines)
    rest, has_front_matter = without_front_matter(spaced)
    opening = Opening(is_document or has_front_matter)
    first = opening.without_title(rest)
    if opening.notice:
        yield opening.notice
    turns = _Turns(opening.is_markdown, opening.is_timed)
    for (number, line), layout in with_layout(chain(first, rest)):
        try:
            yield from turns.take(number, line, layout)
        except RecordError as error:
            yield Problem(number, str(error))
    yield from turns.release()


class _Turns:
    """Who is speaking and since when, as the lines so far have said.

    A name may have a line of its own, above or below its time. The first turn shows whether names do.
    """

    def __init__(self, is_markdown: bool, opens_with_time: bool) -> None:
        self._clock, self._speakers = Clock(), Speakers()
        self._figures = Figures(self._clock)
        self._last_end = 0.0
        self._is_markdown = is_markdown
        self._is_above_first_turn = self._has_names_above = self._has_names_below = opens_with_time
        self._has_times_in_words = self._is_stamped = self._has_spoken = False
        self._times: dict[str, float] = {}
        self._speaker: str | None = None
        self._is_sure = False  # of the speaker, so that words before a colon are speech
        self._awaits_speech = False
        # Lines that are speech unless the next shows them to be a name, initials or an underlined heading.
        self._held: list[Line] = []

    def take(self, number: int, typed: str, layout: Layout | None) -> Iterator[Entry]:
        line = unmarked(typed, self._is_markdown)
        if layout and (label := layout.label_in(typed, self._awaits_speech)):
            yield from self._labelled(number, label)
        elif RULE.fullmatch(typed):
            if self._held and self._held[-1][0] == number - 1:
                self._held.pop()
        elif is_notice(line.text, self._speakers, bool(self._times)):
            if self._held and line.text.startswith(("started", "stopped")):
                self._held.pop()
        elif heading := self._heading(line.text):
            yield from self._begin_turn(heading, line.is_heading)
        elif line.is_heading and not (ends_sentence(line.text) and line.text[0].islower()):
            yield from self._begin_section(line.text)
        elif line.text == line.name or (is_numbered(line.text) and not self._has_names_above):
            yield from self.release()
            self._speaker, self._is_sure = line.text if is_name(line.text) else None, False
            self._awaits_speech = True
        elif self._is_below_name(line.text):
            self._speaker, self._is_sure = self._held.pop()[1], True
            yield from self._speech(number, line, typed)
        elif self._may_be_no_speech(line.text):
            yield from self.release(keep=1)
            self._held.append((number, line.text))
        else:
            if self._held:
                yield from self.release()
            yield from self._speech(number, line, typed)

    def release(self, keep: int = 0) -> Iterator[Entry]:
        while len(self._held) > keep:
            number, text = self._held.pop(0)
            if not self._is_above_first_turn:
                yield from self._speech(number, Unmarked(text), text)

    def _labelled(self, number: int, label: Label) -> Iterator[Entry]:
        yield from self.release()
        self._is_above_first_turn = self._has_names_above = self._has_names_below = False
        times = self._figures.seconds(label.figures)
        name, speech = (label.name, label.speech) if label.name else self._speakers.split(label.speech)
        if name:
            self._speakers.expect(name)
        # A line with only its number goes on with the turn.
        if name or times:
            self._speaker, self._is_sure = name, bool(name)
        self._times, self._awaits_speech = times or self._times, not speech
        if speech:
            yield self._utterance(number, speech, self._speaker, self._times)

    def _heading(self, text: str) -> Stamp | None:
        heading = heading_in(text, self._speakers)
        if heading and heading.is_doubtful:
            name = self._held[-1][1] if self._held and self._has_names_above else ""
            return heading if is_name(name) or self._speakers.knows(name) else None
        return heading

    def _is_below_name(self, text: str) -> bool:
        is_under_time = self._has_names_below and self._awaits_speech and not self._speaker
        return is_under_time and bool(self._held) and (self._has_spoken or not begins_with_speaker(text))

    def _may_be_no_speech(self, text: str) -> bool:
        if self._is_above_first_turn:
            return not stamp_in(text, self._speakers)
        if self._awaits_speech:
            is_nameless = self._has_names_below and not self._speaker
            return self._speakers.knows(text) or (is_nameless and is_name(text))
        if self._has_names_above:
            is_short = self._has_times_in_words and not reads_as_speech(text)
            return is_short or is_name(text) or self._speakers.knows(text)
        return _are_initials(text) if self._is_sure else self._is_markdown and is_name(text)

    def _begin_section(self, text: str) -> Iterator[Entry]:
        yield from self.release()
        self._is_markdown = True
        self._speaker = self._speaker if self._is_sure else None
        if stamp := stamp_in(text, self._speakers):
            self._times, self._is_above_first_turn = stamp.seconds(self._clock), False
            self._has_names_above = self._has_names_below = False

    def _begin_turn(self, heading: Stamp, is_section: bool) -> Iterator[Entry]:
        times = heading.seconds(self._clock)
        name, is_sure = heading.name, not is_section
        if not name and self._held and self._has_names_above:
            # Above the first time, it may be a title.
            name, is_sure = self._held.pop()[1], heading.is_in_words or not self._is_above_first_turn
        elif not name and self._awaits_speech and not self._held:
            name, is_sure = self._speaker, self._is_sure
        elif self._is_above_first_turn and not heading.is_in_words:
            self._has_names_above = False
        if name and self._held and _are_initials(self._held[-1][1]) and self._held[-1][1][0] in name.upper():
            self._held.pop()
        yield from self.release()
        if name and not is_section:
            self._speakers.expect(name)
        self._speaker, self._is_sure, self._times = name, is_sure and bool(name), times
        self._has_times_in_words |= heading.is_in_words
        self._awaits_speech, self._is_above_first_turn = True, False

    def _speech(self, number: int, line: Unmarked, typed: str) -> Iterator[Entry]:
        text = line.text
        stamp = None if not self._is_stamped and SPOKEN_TIME.match(text) else stamp_in(text, self._speakers)
        if line.name and is_name(line.name) and (stamp or self._times):
            self._speakers.expect(line.name)
        self._has_names_below &= bool(self._speaker)
        speaker, times = self._speaker, self._times
        if stamp:
            times, text = stamp.seconds(self._clock), text[stamp.length :].strip()
            self._times, self._is_stamped = {"start": times["start"]}, True
            speaker = stamp.name or (speaker if self._is_sure else None)
        if not (stamp and stamp.name) and not self._is_sure:
            label, text = (text, "") if stamp and is_numbered(text) else self._speakers.split(text)
            speaker = label or speaker
            self._has_names_above &= not label
        if stamp or speaker != self._speaker:
            # A turn goes on below a line that has no speech, and in Markdown's further paragraphs.
            goes_on = self._is_sure or self._is_markdown or bool(line.name) or not text
            self._speaker = speaker if goes_on else None
        self._has_names_above &= not stamp
        self._is_above_first_turn, self._awaits_speech = False, not text
        if text:
            speech = typed if text == line.text and not self._is_markdown else text
            yield self._utterance(number, speech, speaker, times)

    def _utterance(self, number: int, speech: str, speaker: str | None, times: dict[str, float]) -> Entry:
        self._has_spoken = True
        if not times:
            speech, closing = without_closing_time(speech)
            if closing:
                end = self._clock.seconds(closing)
                times, self._last_end = {"start": min(self._last_end, end), "end": end}, end
        return utterance(
            number, speech, speaker, times.get("start"), times.get("end"), "s" if times else None
        )


def _are_initials(text: str) -> bool:
    return bool(_INITIALS.fullmatch(text)) and text.isupper()
