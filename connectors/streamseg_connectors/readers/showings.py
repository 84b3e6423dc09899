"""Captions show the same words again and again. These functions remove the repeats."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

from streamseg_connectors.readers.cues import MARKUP, Cue, plain
from streamseg_connectors.readers.entries import Problem
from streamseg_connectors.readers.speakers import ends_sentence

# YouTube repeats each finished line in a cue of 10 ms.
ECHO_SECONDS = 0.02
# Between two showings of a line, and before a line grows.
MAX_GAP_SECONDS, MAX_PAUSE_SECONDS = 0.1, 2.0
# A line that is going to grow begins with no more.
MAX_OPENING_WORDS = 3
MAX_ROLLED_ROWS = 3

_LABEL = re.compile(r"\[[^\[\]]{1,64}\]: ?|<v[\s.][^<>]*>|\(speaker [\d?]\)", re.IGNORECASE)
_NO_HIGHLIGHT = re.compile(r"</?v\b[^<>]*>|<\d[^<>]*>|<c>([^<>]*)</c>", re.IGNORECASE)
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+(?:['’-]\w+)*")


class _Showing:
    """A cue, and what tells it from another showing of its line."""

    def __init__(self, cue: Cue) -> None:
        self.cue = cue
        self.passed_on = 0
        marked_up = " ".join(cue.rows)
        label = _LABEL.match(marked_up)
        self.label = label[0] if label else None
        marked_up = marked_up[label.end() :] if label else marked_up
        self.highlights: set[int] = set()
        if "<" in marked_up or "{" in marked_up:
            marked_up = _NO_HIGHLIGHT.sub(r"\1", marked_up)
            spans = MARKUP.split(marked_up)
            # Tags around a whole line are its style.
            if sum(bool(span.strip()) for span in spans) > 1 or (spans[1:] and " " not in plain(marked_up)):
                self.highlights.add(hash(marked_up))
        self.text = plain(marked_up)
        self.first_word = (word := _WORD.search(self.text)) and word[0].casefold()

    @property
    def words(self) -> list[str]:
        return _words(self.text)

    def moves_highlight_of(self, last: "_Showing") -> bool:
        """A line that is said again has its highlight where it has been before."""
        if self.text != last.text or self.highlights & last.highlights:
            return False
        if self.highlights and last.highlights:
            return True
        # During a pause, no word is highlighted.
        return bool(self.highlights or last.highlights) and self.cue.start - last.cue.end <= MAX_GAP_SECONDS

    def extends(self, last: "_Showing") -> bool:
        return (
            self.first_word == last.first_word
            and 0 < len(last.words) < len(self.words)
            and self.words[: len(last.words)] == last.words
            and self.cue.start - last.cue.end <= MAX_PAUSE_SECONDS
            # A further row is left to `without_rolled_rows`.
            and plain(" ".join(self.cue.rows[:-1])) != last.cue.text
        )

    def may_be_shown_again(self) -> bool:
        return bool(self.highlights) or (
            not ends_sentence(self.text) and len(self.words) <= MAX_OPENING_WORDS
        )

    def rest(self) -> Cue:
        """The cue, less the words that an earlier showing has passed on."""
        if not self.passed_on:
            return self.cue
        starts = [word.start() for word in _WORD.finditer(self.text)]
        return replace(self.cue, rows=[html.escape(self.text[starts[self.passed_on] :])], continues=True)


@lru_cache(maxsize=2)
def _words(text: str) -> list[str]:
    return [*map(str.casefold, _WORD.findall(text))]


def shown_once(cues: Iterable[Cue | Problem]) -> Iterator[Cue | Problem]:
    """One cue for a line that is shown for each word, as a highlight moves along it or as it grows.

    Cues wait for the next only where there is a sign of that, so that other live captions are not delayed.
    """
    last: _Showing | None = None
    is_held = has_highlights = has_grown = False
    for cue in cues:
        if isinstance(cue, Cue) and not cue.rows:
            continue
        showing = _Showing(cue) if isinstance(cue, Cue) else None
        if last and showing and (showing.label == last.label or None in (showing.label, last.label)):
            grows = showing.extends(last) and (has_grown or _begins_to_grow(last, showing))
            if grows or showing.moves_highlight_of(last):
                has_grown, has_highlights = has_grown or grows, has_highlights or not grows
                if is_held:
                    _absorb(last, showing, grows)
                    continue
                if not grows:
                    last.cue = replace(last.cue, end=showing.cue.end)
                    last.highlights |= showing.highlights
                    continue
                showing.passed_on = len(last.words)
        if last and is_held:
            yield last.rest()
        last = showing
        is_held = showing is not None and (has_highlights or has_grown or showing.may_be_shown_again())
        if not is_held:
            yield cue
    if last and is_held:
        yield last.rest()


def _begins_to_grow(last: _Showing, showing: _Showing) -> bool:
    """People repeat themselves too, as in "Okay." and then "Okay. Go on."."""
    is_finished = ends_sentence(last.text) and ends_sentence(showing.text)
    return showing.cue.start == last.cue.start or (
        len(showing.words) == len(last.words) + 1 and not is_finished
    )


def _absorb(last: _Showing, showing: _Showing, grows: bool) -> None:
    last.cue.end = max(last.cue.end, showing.cue.end)
    last.highlights |= showing.highlights
    if grows or (showing.label and not last.label):
        last.cue.rows, last.label = showing.cue.rows, showing.label
        last.text = showing.text


def without_rolled_rows(cues: Iterable[Cue | Problem]) -> Iterator[Cue | Problem]:
    """Rolling captions show rows again above the next one. Keep their first showing."""
    shown: list[str] = []
    rolling = False
    for cue in cues:
        if isinstance(cue, Cue):
            rows = [*map(plain, cue.rows)]
            echo = cue.end - cue.start < ECHO_SECONDS
            repeated = min(len(rows) - (not echo), len(shown), MAX_ROLLED_ROWS)
            while repeated > 0 and rows[:repeated] != shown[-repeated:]:
                repeated -= 1
            if repeated > 0:
                # A word or two may really be said twice.
                rolling |= echo or " ".join(rows[:repeated]).count(" ") > 1
                if rolling:
                    cue = replace(cue, rows=cue.rows[repeated:])
            shown = rows
        yield cue
