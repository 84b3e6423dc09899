"""The recent turns of a stream, as arrays. A turn is an utterance with a word in it: a unit of the filter."""

from typing import TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from streamseg.arrays import Series
from streamseg.records import Utterance
from streamseg.settings import Length
from streamseg.text.language import Language
from streamseg.text.pace import Pace
from streamseg.text.words import WORD, Words, name_hash, unpack_words

# Cues look this many words to either side of a turn's start, so the filter runs this far behind.
REACH = 40
# The rest of a longer utterance counts towards lengths, but is not evidence.
MAX_WORDS_PER_TURN = 3_000
NO_SPEAKER = -1

TURN = np.dtype(
    [
        ("record", "<i8"),
        ("first_word", "<i8"),
        ("words", "<i8"),
        ("speaker", "<i8"),  # a hash, so that there is no table of names to cap
        ("position", "<f8"),  # in L
        ("size", "<f8"),  # in L
        ("pause", "<f8"),  # in seconds
    ]
)
TurnRows: TypeAlias = NDArray[np.void]


class Turns:
    """New turns wait in plain lists, and `flush` moves them into the arrays together."""

    SAVED = ("pace", "rows", "words", "utterances", "waiting_rows", "waiting_words")

    def __init__(self, length: Length) -> None:
        self.pace, self._goes_by_time = Pace(length), length.seconds is not None
        self.rows: Series[np.void] = Series(TURN)
        self.words: Series[np.void] = Series(WORD)
        # One for each row, and then one for each waiting row.
        self.utterances: list[Utterance] = []
        self.waiting_rows: list[tuple[float, ...]] = []
        self.waiting_words = bytearray()

    def after_restore(self) -> None:
        self.utterances = [Utterance(**fields) for fields in self.utterances]  # type: ignore[arg-type]
        self.waiting_rows = list(map(tuple, self.waiting_rows))

    @property
    def end(self) -> int:
        return self.rows.first + len(self.utterances)

    @property
    def word_count(self) -> int:
        return self.words.end + len(self.waiting_words) // WORD.itemsize

    def add(self, record: int, utterance: Utterance, packed: bytes, length: float) -> None:
        """With its words and its length, as a `Language` reads them."""
        pace, speaker = self.pace, utterance.speaker
        before = pace.now
        pause = pace.advance(utterance, length)
        if packed:
            packed = packed[: MAX_WORDS_PER_TURN * WORD.itemsize]
            voice = name_hash(speaker) if speaker else NO_SPEAKER
            self.waiting_rows.append(
                (
                    record,
                    self.word_count,
                    len(packed) // WORD.itemsize,
                    voice,
                    pace.position,
                    pace.now - before,
                    pause,
                )
            )
            self.waiting_words += packed
            self.utterances.append(utterance)

    def skip(self, utterance: Utterance) -> None:
        """Let an utterance's time pass, as neither talk nor a pause."""
        self.pace.advance(utterance, 0)
        self.pace.last_end = None if utterance.start is None or utterance.end is None else self.pace.latest

    def take_back(self, count: int) -> None:
        """Drop those of the last turns that still wait. Their words no longer count, but their time does."""
        for _ in range(min(count, len(self.waiting_rows))):
            _, _, words, _, position, *_ = self.waiting_rows.pop()
            del self.waiting_words[-int(words) * WORD.itemsize :]
            if self.utterances.pop().start is None or not self._goes_by_time:
                self.pace.position = self.pace.now = position

    def read_again(self, language: Language) -> None:
        """Read the waiting turns in another language. One in which it finds no word stays as it was."""
        rows, earlier = self.waiting_rows, bytes(self.waiting_words)
        self.waiting_rows, self.waiting_words = [], bytearray()
        for (record, first, count, *rest), said in zip(
            rows, self.utterances[len(self.rows.values) :], strict=True
        ):
            begin = int(first - self.words.end) * WORD.itemsize
            packed = language.read(said.text)[0][: MAX_WORDS_PER_TURN * WORD.itemsize]
            packed = packed or earlier[begin : begin + int(count) * WORD.itemsize]
            self.waiting_rows.append((record, self.word_count, len(packed) // WORD.itemsize, *rest))
            self.waiting_words += packed

    def flush(self) -> tuple[TurnRows, Words]:
        """Move the waiting turns into the arrays, and return them and their words."""
        rows = self.rows.extend(self.waiting_rows)
        words = self.words.grow(len(self.waiting_words) // WORD.itemsize)
        words.view(np.uint8).data[:] = self.waiting_words
        self.waiting_rows.clear()
        self.waiting_words.clear()
        return rows, words

    def row(self, unit: int) -> np.void:
        return cast(np.void, self.rows.values[unit - self.rows.first])

    def origin(self, unit: int) -> tuple[int, Utterance]:
        """The index of the record that a turn came from, and that record."""
        return int(self.row(unit)["record"]), self.utterances[unit - self.rows.first]

    def stretch(self, begin: int, end: int) -> tuple[TurnRows, Words, list[Utterance]]:
        """Those of the turns from `begin` to `end` that are still kept, waiting or not."""
        rows, words = self.rows.values, self.words.values
        if self.waiting_rows:
            rows = np.concatenate([rows, np.array(self.waiting_rows, TURN)])
            words = np.concatenate([words, unpack_words(bytes(self.waiting_words))])
        part = slice(max(begin - self.rows.first, 0), end - self.rows.first)
        skipped = rows["words"][: part.start].sum()
        return rows[part], words[skipped : skipped + rows["words"][part].sum()], self.utterances[part]

    def forget(self, before: int) -> None:
        del self.utterances[: before - self.rows.first]
        self.words.forget(int(self.row(before)["first_word"]))
        self.rows.forget(before)
