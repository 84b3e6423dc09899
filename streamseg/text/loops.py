"""Finds where a recogniser has looped: over a line, a few lines in a cycle, or a phrase within a line."""

import re
from typing import TypeAlias
from zlib import crc32

from streamseg.records import Utterance
from streamseg.text.language import SYLLABLES

_CYCLE_LINES, _MOST_HELD = 4, 256
# People repeat a few words, as in "Yeah." "Yeah." From so many on end, repeated lines are a loop.
_REPEATED_WORDS = 6
# Within a line, a loop is a phrase of up to so many words, said three times and with so many words repeated.
_PHRASE_WORDS, REPEATED_IN_LINE = 40, 12
_PROBE = 5
_STRIDE = REPEATED_IN_LINE - _PROBE + 1
_WORD = re.compile(rf"[{SYLLABLES}]|\w[^\s{SYLLABLES}]*")
_LOOP = re.compile(rf"(.{{1,{_PHRASE_WORDS}}}?)\1{{2,}}", re.DOTALL)

# A record's index, its utterance, and what `looped_lines` said of it.
Line: TypeAlias = tuple[int, Utterance, int]


class LineLoops:
    SAVED = ("recent", "new_lines", "repeated_lines", "repeated_words")

    def __init__(self) -> None:
        # Hashes of the last lines' words.
        self.recent: list[int] = []
        # The run of lines that repeat none of those, or else of those that each repeat one.
        self.new_lines = self.repeated_lines = self.repeated_words = 0

    def looped_lines(self, spellings: bytes) -> int:
        """Take a line's `spelling_bytes`. Returns how many lines, back from it, are now seen to be looped.

        The first time round is never among them, since it may have been said.
        """
        line, recent = crc32(spellings), self.recent
        is_repeat = line in recent
        recent.append(line)
        del recent[:-_CYCLE_LINES]
        if not is_repeat:
            self.new_lines += 1
            self.repeated_lines = self.repeated_words = 0
            return 0
        self.new_lines = 0
        if self.repeated_words >= _REPEATED_WORDS:
            return 1
        self.repeated_lines += 1
        self.repeated_words += len(spellings)
        return self.repeated_lines if self.repeated_words >= _REPEATED_WORDS else 0


class Opening:
    """Tells a loop before the talk from a text that is made of repeated lines, as trials and examples are.

    A stream's first loop, and what follows it, is held until there is talk or a loop of another line.
    """

    SAVED = ("is_over", "first_loop", "keeps_loops", "held")

    def __init__(self) -> None:
        self.is_over = self.keeps_loops = False
        self.first_loop: list[int] = []
        self.held: list[Line] = []

    def after_restore(self) -> None:
        self.held = [(record, Utterance(**fields), looped) for record, fields, looped in self.held]  # type: ignore[arg-type]

    def pass_on(self, line: Line, loops: LineLoops) -> list[Line]:
        """The lines that can be used now. `loops` has just taken this one."""
        looped = line[-1]
        self.is_over = loops.new_lines > _CYCLE_LINES
        if looped and not self.first_loop:
            self.first_loop = list(loops.recent)
        self.keeps_loops |= bool(looped) and loops.recent[-1] not in self.first_loop
        self.held.append(line)
        if self.keeps_loops:
            return [(record, utterance, 0) for record, utterance, _ in self.flush()]
        must_wait = self.first_loop and not self.is_over and len(self.held) < _MOST_HELD
        return [] if must_wait else self.flush()

    def flush(self) -> list[Line]:
        held, self.held = self.held, []
        return held


def may_hold_loop(spellings: bytes) -> bool:
    """A quick test of a line that misses no loop: one of the probes lies within it, and recurs."""
    for at in range(0, len(spellings) - _PROBE, _STRIDE):
        if spellings.find(spellings[at : at + _PROBE], at + 1, at + _PROBE + _PHRASE_WORDS) >= 0:
            return True
    return False


def without_loops(text: str) -> str:
    """
    >>> without_loops("So, " + "thanks for watching, " * 9 + "Thanks for watching. No, no, no.")
    'So, Thanks for watching. No, no, no.'
    """
    words, symbols = list(_WORD.finditer(text)), dict[str, str]()
    forms = ("".join(filter(str.isalnum, word[0])).casefold() for word in words)
    # With a character for each word, a pattern can find the repeats.
    spelled = "".join(symbols.setdefault(form, chr(len(symbols))) for form in forms)
    parts, kept_from = [], 0
    for loop in _LOOP.finditer(spelled):
        if (repeated := len(loop[0]) - len(loop[1])) >= REPEATED_IN_LINE:
            parts.append(text[kept_from : words[loop.start()].start()])
            kept_from = words[loop.start() + repeated].start()
    return "".join(parts) + text[kept_from:]
