"""The text of a stretch of talk: all of it for the user, and its words for a title and a key sentence."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from streamseg.arrays import Ints, Rows
from streamseg.kernels import kernel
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


def opening_of(utterances: Sequence[Utterance]) -> int:
    """How many of the first utterances `Talk.text` can show."""
    sizes = [len(each.text) for each in utterances[:MAX_TEXT_LINES]]
    if sum(sizes) < MAX_TEXT_CHARACTERS:
        return len(sizes)
    return bisect_left(list(accumulate(sizes)), MAX_TEXT_CHARACTERS) + 1


def spoken_words(lines: Rows, uses: Rows) -> list[bytes]:
    """For each line that a `LineBuffer` has read, the `SPOKEN` rows of its words and of its end."""
    spoken, edges = np.empty(len(uses), SPOKEN), np.zeros(len(lines) + 1, np.int64)
    _fill_spoken(lines, uses, spoken, edges)
    packed = spoken.tobytes()
    return [packed[begin:end] for begin, end in pairwise(edges.tolist())]


def read_spoken(utterances: Sequence[Utterance], language: Language) -> list[bytes]:
    buffer = LineBuffer(language)
    for utterance in utterances:
        buffer.add(utterance)
    return spoken_words(*buffer.read())


@kernel
def _fill_spoken(lines: Rows, uses: Rows, spoken: Rows, edges: Ints) -> None:
    """`edges` are in bytes."""
    line = 0
    for place in range(len(uses)):
        use, row = uses[place], spoken[place]
        row["stem"], row["spelling"], row["frequency"] = use["stem"], use["spelling"], use["frequency"]
        row["can_be_keyword"], row["flags"], row["ending"] = (
            use["can_be_keyword"],
            use["flags"],
            use["ending"],
        )
        row["word_class"], row["announces"] = use["word_class"], use["announces"]
        row["voice"] = lines[line]["speaker"]
        if use["spelling"] | use["flags"] == 0:
            row["word_class"], row["flags"], line = LINE_BREAK, ENDS_CLAUSE | STARTS_CHUNK, line + 1
            edges[line] = (place + 1) * spoken.itemsize


class Talk:
    """`words` are the utterances' `spoken_words`. `names` are the words of their speakers' names."""

    def __init__(self, utterances: Sequence[Utterance], words: Sequence[bytes], language: Language) -> None:
        self._utterances, self.language = utterances, language
        self.uses: Rows = np.frombuffer(b"".join(words[:READ_WORDS]), SPOKEN)[:READ_WORDS]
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
