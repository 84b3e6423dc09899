"""Finds where a recogniser has looped: over a line, a few lines in a cycle, or a phrase within a line."""

import re
from typing import TypeAlias

import numpy as np

from streamseg.arrays import Ints
from streamseg.dictionaries import SYLLABLES
from streamseg.kernels import jitable
from streamseg.records import Utterance
from streamseg.text.words import Spellings

_CYCLE_LINES, _MOST_HELD = 4, 256
# The run of lines that repeat none of the last; or else of those that each repeat one, and their words.
_NEW, _LINES, _WORDS = range(_CYCLE_LINES, _CYCLE_LINES + 3)
# People repeat a few words, as in "Yeah." "Yeah." From so many on end, repeated lines are a loop.
_REPEATED_WORDS = 6
# Within a line, a loop is a phrase of up to so many words, said three times and with so many words repeated.
_PHRASE_WORDS, _REPEATED_IN_LINE = 40, 12
_PROBE = 5
_STRIDE = _REPEATED_IN_LINE - _PROBE + 1
_WORD = re.compile(rf"[{SYLLABLES}]|\w[^\s{SYLLABLES}]*")
_LOOP = re.compile(rf"(.{{1,{_PHRASE_WORDS}}}?)\1{{2,}}", re.DOTALL)

# A record's index, its utterance, and what `looped_lines` said of it.
Line: TypeAlias = tuple[int, Utterance, int]


def no_lines_yet() -> Ints:
    """The state of `looped_lines`: checksums of the last lines' words, and then the three counts."""
    return np.array([*[-1] * _CYCLE_LINES, 0, 0, 0])


@jitable
def looped_lines(state: Ints, spellings: Spellings) -> int:
    """Take a line. Returns how many lines, back from it, are now seen to be looped.

    The first time round is never among them, since it may have been said.
    """
    checksum, is_repeat = 0xFFFFFFFF, False
    for place in range(len(spellings)):
        checksum ^= spellings[place] & 0xFF
        for _ in range(8):
            checksum = checksum >> 1 ^ 0xEDB88320 * (checksum & 1)
    checksum ^= 0xFFFFFFFF
    for line in range(_CYCLE_LINES):
        is_repeat |= state[line] == checksum
        state[line] = state[line + 1] if line + 1 < _CYCLE_LINES else checksum
    if not is_repeat:
        state[_NEW], state[_LINES], state[_WORDS] = state[_NEW] + 1, 0, 0
        return 0
    state[_NEW] = 0
    if state[_WORDS] >= _REPEATED_WORDS:
        return 1
    state[_LINES], state[_WORDS] = state[_LINES] + 1, state[_WORDS] + len(spellings)
    return int(state[_LINES]) if state[_WORDS] >= _REPEATED_WORDS else 0


class Opening:
    """Tells a loop before the talk from a text that is made of repeated lines, as trials and examples are.

    A stream's first loop, and what follows it, is held until there is talk or a loop of another line.
    """

    def __init__(self) -> None:
        self.is_over = self.keeps_loops = False
        self.first_loop: list[int] = []
        self.held: list[Line] = []

    def pass_on(self, line: Line, loops: Ints) -> list[Line]:
        """The lines that can be used now. `looped_lines` has just taken this one, with the state `loops`."""
        looped, recent = line[-1], loops[:_CYCLE_LINES].tolist()
        self.is_over = loops.item(_NEW) > _CYCLE_LINES
        if looped and not self.first_loop:
            self.first_loop = recent
        self.keeps_loops |= bool(looped) and recent[-1] not in self.first_loop
        self.held.append(line)
        if self.keeps_loops:
            return [(record, utterance, 0) for record, utterance, _ in self.flush()]
        must_wait = self.first_loop and not self.is_over and len(self.held) < _MOST_HELD
        return [] if must_wait else self.flush()

    def flush(self) -> list[Line]:
        held, self.held = self.held, []
        return held


@jitable
def may_hold_loop(spellings: Spellings) -> bool:
    """A quick test of a line that misses no loop: one of the probes lies within it, and recurs."""
    for at in range(0, len(spellings) - _PROBE if len(spellings) > _REPEATED_IN_LINE else 0, _STRIDE):
        for again in range(at + 1, min(at + _PHRASE_WORDS, len(spellings) - _PROBE) + 1):
            same = 0
            while same < _PROBE and spellings[at + same] == spellings[again + same]:
                same += 1
            if same == _PROBE:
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
        if (repeated := len(loop[0]) - len(loop[1])) >= _REPEATED_IN_LINE:
            parts.append(text[kept_from : words[loop.start()].start()])
            kept_from = words[loop.start() + repeated].start()
    return "".join(parts) + text[kept_from:]
