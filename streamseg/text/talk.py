"""The text of a stretch of talk: all of it for the user, and its words for a title and a key sentence."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from streamseg.arrays import Ints, Rows
from streamseg.kernels import jitable, kernel
from streamseg.records import Utterance
from streamseg.text.buffer import LineBuffer
from streamseg.text.language import Language
from streamseg.text.word_classes import LINE_BREAK
from streamseg.text.words import ENDS_CLAUSE, STARTS_CHUNK, UNSPACED_STOPS, USE

# Each is some four hours of a meeting. A longer segment keeps its opening.
MAX_TEXT_CHARACTERS, MAX_TEXT_LINES = 200_000, 10_000
# Some 45 minutes, from which the title and the key sentence are taken.
READ_WORDS = 8_000
# A use without its form, which makes it small enough to keep. `voice` is a short hash of its speaker.
SPOKEN = np.dtype([*(each for each in USE.descr if each[0] != "form"), ("voice", "<u2")], align=True)
NO_WORDS: Rows = np.zeros(0, SPOKEN)


def joined(first: Rows, second: Rows) -> Rows:
    """As many of these `SPOKEN` rows as are read. They are joined as bytes, which is far quicker."""
    return np.frombuffer(first.tobytes() + second[: READ_WORDS - len(first)].tobytes(), SPOKEN)


def opening_of(utterances: Sequence[Utterance]) -> int:
    """How many of the first utterances `Talk.text` can show."""
    sizes = [len(each.text) for each in utterances[:MAX_TEXT_LINES]]
    if sum(sizes) < MAX_TEXT_CHARACTERS:
        return len(sizes)
    return bisect_left(list(accumulate(sizes)), MAX_TEXT_CHARACTERS) + 1


def read_spoken(utterances: Sequence[Utterance], language: Language) -> tuple[Rows, Ints]:
    """The `SPOKEN` rows of their words and of each one's end, and how many there are up to each end."""
    buffer = LineBuffer(language)
    for utterance in utterances:
        buffer.add(utterance)
    lines, uses = buffer.read()
    spoken, ends = np.empty(len(uses), SPOKEN), np.flatnonzero(uses["spelling"] | uses["flags"] == 0) + 1
    _fill_lines(lines, uses, ends, spoken)
    return spoken, ends


@kernel
def _fill_lines(lines: Rows, uses: Rows, ends: Ints, spoken: Rows) -> None:
    begin = 0
    for line in range(len(lines)):
        fill_spoken(uses[begin : ends[line]], lines[line]["speaker"], spoken[begin:])
        begin = ends[line]


@jitable
def fill_spoken(uses: Rows, speaker: int, spoken: Rows) -> None:
    """Of one line, whose last use stands for its end."""
    for place in range(len(uses)):
        use, row = uses[place], spoken[place]
        row["stem"], row["spelling"], row["frequency"] = use["stem"], use["spelling"], use["frequency"]
        row["can_be_keyword"], row["flags"], row["voice"] = use["can_be_keyword"], use["flags"], speaker
        row["ending"], row["word_class"] = use["ending"], use["word_class"]
        row["announces"] = use["announces"]
    last = spoken[len(uses) - 1]
    last["word_class"], last["flags"] = LINE_BREAK, ENDS_CLAUSE | STARTS_CHUNK


class Talk:
    """`uses` are the first of their `SPOKEN` rows, and `names` the words of their speakers' names."""

    def __init__(self, utterances: Sequence[Utterance], spoken: Rows, language: Language) -> None:
        self._utterances, self.language = utterances[:MAX_TEXT_LINES], language
        self.uses = spoken[:READ_WORDS]
        self.names = language.read(" ".join({each.speaker or "" for each in self._utterances}))

    @property
    def is_in_capitals(self) -> bool:
        """As television's captions are."""
        opening = "".join([each.text[:200] for each in self._utterances[:5]])
        return opening.isupper() and len(opening.split()) > 5

    def text(self) -> str:
        """A line for each utterance, as "Speaker: words"."""
        lines = [f"{each.speaker}: {each.text}" if each.speaker else each.text for each in self._utterances]
        text = "\n".join(lines)
        if text.count("\n") >= len(lines):
            text = "\n".join([" ".join(line.splitlines()) for line in lines])
        return text[:MAX_TEXT_CHARACTERS]

    def quote(self, first: int, last: int, lines: Ints) -> str:
        """The uses from `first` to `last` as they were written. `lines` has each use's line."""
        low, high = lines.item(first), lines.item(last)
        chunks = " ".join([each.text for each in self._utterances[low : high + 1]]).split()
        start = int(lines.searchsorted(low))
        flags = self.uses["flags"][start : last + 2].tolist()
        # Each line's end counts as a chunk.
        starts = [place for place, each in enumerate(flags, start) if each & STARTS_CHUNK]
        begin, end = bisect_left(starts, first + 1), bisect_left(starts, last + 1)
        chunks = chunks[begin - 1 : end - (high - low)]
        cut = self._span(chunks[0], first - starts[begin - 1])[0] if first > starts[begin - 1] else 0
        if end == len(starts):
            stop = self._span(chunks[-1], last - starts[-1])[1]
            chunks[-1] = chunks[-1][: stop + (chunks[-1][stop : stop + 1] in UNSPACED_STOPS)]
        return " ".join(chunks)[cut:]

    def _span(self, chunk: str, word: int) -> tuple[int, int]:
        """Where in a chunk a word lies. One that its language has respelled is taken to follow the last."""
        lowered, begin, end = chunk.lower(), 0, 0
        for spelled in self.language.read(chunk)["form"][: word + 1].tolist():
            found = lowered.find(form := spelled.decode(errors="ignore"), end)
            begin = found if found >= 0 else end
            end = begin + len(form)
        return begin, end
