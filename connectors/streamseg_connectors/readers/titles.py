"""What a transcript has besides its turns: a title, a date and attendees above them, notices and a footer."""

import re
from collections.abc import Iterator

from streamseg_connectors.intake.detection.lines import are_words
from streamseg_connectors.readers.entries import Notice
from streamseg_connectors.readers.lines import Line
from streamseg_connectors.readers.markdown import RULE, unmarked
from streamseg_connectors.readers.speakers import (
    Speakers,
    begins_with_speaker,
    ends_sentence,
    is_name,
    reads_as_speech,
)
from streamseg_connectors.readers.stamps import SPOKEN_TIME, heading_in, stamp_in

# Lines that wait for the first time: of any text, and of a document, for which nobody waits.
MAX_TITLE_LINES, MAX_OPENING_LINES = 13, 300

# Characters. More is a transcript on one line.
_LONGEST_NOTICE = 500
_MEET_NOTICE = re.compile(r"This editable transcript was computer generated", re.IGNORECASE)
_FOOTER = re.compile(
    r"Transcribed by (?:https://)?otter\.ai$|(?:Transcription|Meeting) ended after \d+:\d\d"
    rf"|{_MEET_NOTICE.pattern}|AI-generated content may be incorrect\.?$",
    re.IGNORECASE,
)
_EVENT = re.compile(r"(?:(.{2,100}) )?(?:(?:started|stopped) transcription|(?:joined|left) the meeting)")
_TRANSLATED_EVENT = re.compile(
    r"(.{2,100}?) (?:hat|heeft|ha|a) .{0,30}[Tt]ra(?:ns|s)[ck]ri\w{1,8}(?: \w{1,20})?"
)
_LAST_TITLE = re.compile(r"(?:\W{0,4}|.{1,200} [-–] )(?:Full |Meeting )?T(?i:rans[ck]ript(?:ion)?):?")
_TEAMS_TITLE = re.compile(r".{0,300}-\d{8}_\d{6}.{0,80}$")
_LIST = r"attendees|participants|speakers|summary keywords"
_LIST_HEADING = re.compile(rf"(?:{_LIST}):?", re.IGNORECASE)
_FACT = re.compile(
    rf"(?:{_LIST}|present|title|meeting|date|time|duration|location|language|source|recorded|recording|file)[:\t]",
    re.IGNORECASE,
)


def is_notice(line: str, speakers: Speakers, is_timed: bool) -> bool:
    """Whether the program wrote this line. `is_timed`: the turns so far have had times."""
    # These patterns backtrack, so a word of each is looked for first.
    if line.endswith(("transcription", "meeting")) and (event := _EVENT.fullmatch(line)):
        name = event[1]
        return is_timed and (not name or speakers.knows(name) or ("transcription" in line and is_name(name)))
    if ("cri" in line or "kri" in line) and (event := _TRANSLATED_EVENT.fullmatch(line)):
        return is_timed and speakers.knows(event[1])
    return len(line) < _LONGEST_NOTICE and bool(_FOOTER.match(line))


class Opening:
    """Holds a text's first lines until it shows whether they are speech. Speech in a pipe is not held up.

    They are a title if they end with the word "Transcript", or stand above the first turn with a time.
    """

    def __init__(self, is_document: bool) -> None:
        self.notice: Notice | None = None
        self.is_timed = False  # whether all that remains above the first time is a name
        self.is_markdown = self._is_document = is_document
        self._held: list[Line] = []
        self._spoken: list[Line] = []
        self._labels: list[str] = []
        self._labelled_sentences = 0
        self._last = ""

    def without_title(self, lines: Iterator[Line]) -> list[Line]:
        """Read as far as is needed, and give back the lines that remain."""
        for number, line in lines:
            text, is_heading, _ = unmarked(line, self.is_markdown)
            self.is_markdown |= is_heading
            if self._is_timed(text):
                return [*self._above_first_time(text), (number, line)]
            if _LAST_TITLE.fullmatch(text):
                self._drop()
            elif _MEET_NOTICE.match(text) and len(text) < _LONGEST_NOTICE and not self._spoken:
                # With this notice at the top, Meet marks no time until the fifth minute.
                return [(number, "0:00")]
            else:
                self._hold((number, line), text, is_heading)
            self._last = text
            if self._has_waited_enough():
                break
        return self._held

    def _is_timed(self, text: str) -> bool:
        if _FACT.match(text):
            return False
        if not (heading := heading_in(text, Speakers())):
            return stamp_in(text, Speakers()) is not None and not SPOKEN_TIME.match(text)
        # "45 minutes" is how long the meeting was.
        return not heading.is_doubtful or (is_name(self._last) and not text.endswith(("minutes", "hour")))

    def _hold(self, line: Line, text: str, is_heading: bool) -> None:
        is_teams_title = bool(_TEAMS_TITLE.match(text))
        self._is_document |= is_teams_title or bool(_LIST_HEADING.fullmatch(text))
        is_list = _LIST_HEADING.fullmatch(text) or _LIST_HEADING.fullmatch(self._last)
        if is_teams_title or (is_list and not begins_with_speaker(text) and not ends_sentence(text)):
            return
        self._held.append(line)
        if is_heading or _FACT.match(text) or _FOOTER.match(text) or RULE.fullmatch(text):
            return
        is_sentence = reads_as_speech(text) and are_words([text[:1000]])
        if is_labelled := begins_with_speaker(text):
            self._labels.append(Speakers().split(text)[0] or "")
            self._labelled_sentences += is_sentence
        if is_labelled or is_sentence:
            self._spoken.append(line)

    def _has_waited_enough(self) -> bool:
        if self._is_document:
            return len(self._held) >= MAX_OPENING_LINES
        if self.is_markdown:
            return bool(self._labelled_sentences) or self._is_talk() or len(self._held) > 2 * MAX_TITLE_LINES
        # One label with no sentence may be a title, as in "Club: repairs".
        is_speech = self._labelled_sentences or len(self._spoken) > min(len(self._labels), 1)
        return bool(is_speech) or len(self._held) > MAX_TITLE_LINES

    def _is_talk(self) -> bool:
        """Facts such as "Host: Chair" are no sentences, and each has a label of its own."""
        return self._labelled_sentences > 1 or len(set(self._labels)) < len(self._labels)

    def _above_first_time(self, text: str) -> list[Line]:
        """The last line may be the first speaker's name."""
        held = self._held
        if self._is_talk() or len(self._spoken) > MAX_TITLE_LINES:
            return held[held.index(self._spoken[0]) :]
        self._drop()
        self.is_timed = True
        heading = heading_in(text, Speakers())
        may_be_name = is_name(self._last) or (
            heading and heading.is_in_words and not reads_as_speech(self._last)
        )
        return [
            line
            for line in held[-1:]
            if may_be_name and unmarked(line[1], self.is_markdown).text == self._last
        ]

    def _drop(self) -> None:
        if self._spoken:
            self.notice = Notice(self._spoken[0][0], "left out the text above the transcript's first turn")
        self._held, self._spoken, self._labels, self._labelled_sentences = [], [], [], 0
