"""The recent turns of a stream, as arrays. A turn is an utterance with a word in it: a unit of the filter."""

import math
from operator import itemgetter
from typing import cast

import numpy as np

from streamseg.arrays import Ints, Rows, Series
from streamseg.kernels import jitable, kernel
from streamseg.records import Utterance
from streamseg.settings import Length
from streamseg.text.buffer import LineBuffer
from streamseg.text.clock import CLOCK, advance_clock
from streamseg.text.detection import english_words
from streamseg.text.hashing import group
from streamseg.text.language import Language
from streamseg.text.loops import looped_lines, may_hold_loop, no_lines_yet
from streamseg.text.talk import NO_WORDS, SPOKEN, Talk, fill_spoken, joined, opening_of, read_spoken
from streamseg.text.words import WORD, Spellings

# The rest of a longer utterance counts towards lengths, but is not evidence.
_MAX_WORDS = 3_000
# A very long segment is described by its last possible keywords (some three hours of talk) and main voices.
_KEPT_KEYWORDS, _KEPT_SPEAKERS = 8_000, 200
# Whatever L is, a step comes once so many turns or words are waiting.
MAX_WAITING_TURNS, MAX_WAITING_WORDS = 64, 1_000
# At which lines `store` stops: none; those with a loop; those or any that may not be English; or all.
NEVER, AT_LOOPS, AT_DOUBTS, ALWAYS = range(4)

TURN = np.dtype(
    [
        ("record", "<i8"),
        ("first_word", "<i8"),
        ("words", "<i8"),
        ("speaker", "<i8"),  # a hash, so that there is no table of names to cap
        ("position", "<f8"),  # in L
        ("size", "<f8"),  # in L
        ("pause", "<f8"),  # in seconds
        ("first_keyword", "<i8"),
        ("tokens", "<i8"),  # its content words
        ("ending", "<i8"),
    ]
)


class Turns:
    """Those from `observed` on wait for the next step, and until then `content` has their content words.

    Of the open segment's turns that have been folded away, the text, keywords and speakers' words remain.
    """

    def __init__(self, length: Length) -> None:
        self.length = length.words, length.seconds or 0.0
        self.clocks, self.loops = np.array([(0, 0, 0, math.nan, 0, math.nan)], CLOCK), no_lines_yet()
        self.rows: Series[np.void] = Series(TURN, spare=64)
        self.utterances: list[Utterance] = []
        self.spellings = Series(np.uint32)
        self.keywords: Series[np.void] = Series(WORD, spare=64)
        self.content: Series[np.void] = Series(WORD, spare=0)
        self.observed, self.waiting_words, self.now = 0, 0, 0.0
        self.folded_speakers: dict[str, int] = {}
        self.folded_utterances: list[Utterance] = []
        # For titles: the kept turns' words, where each turn's end, and the folded ones'. They are not saved,
        # and hold only if all were read in that language.
        self._spoken: Series[np.void] = Series(SPOKEN)
        self._spoken_ends = Series(np.int64, spare=64)
        self._folded_spoken: Rows = NO_WORDS
        self._spoken_in: Language | None = None

    @property
    def clock(self) -> np.record:
        return cast(np.record, self.clocks.view(np.recarray)[0])

    @property
    def is_full(self) -> bool:
        return self.rows.end - self.observed >= MAX_WAITING_TURNS or self.waiting_words >= MAX_WAITING_WORDS

    def words_before(self, unit: int) -> int:
        return int(self.rows.at(unit)[1]) if unit < self.rows.end else self.spellings.end

    def store(self, buffer: LineBuffer, record: int, stop: int) -> tuple[int, int, int]:
        """Take the buffer's lines, from number `record` on, up to the first at which to `stop`.

        Returns how many it took, their words of plain English, and what `looped_lines` says of the next.
        """
        rows, spellings, keywords, content = self.rows, self.spellings, self.keywords, self.content
        spoken, ends = self._spoken, self._spoken_ends
        (lines, uses), before, words = buffer.read(), rows.end, spellings.end
        count, most = len(lines), len(uses)
        taken, english, looped, self.now, after = _store(
            lines,
            uses,
            (record, stop, self.length),
            self.clocks,
            self.loops,
            (rows.reserve(count), spellings.reserve(most), keywords.reserve(most), content.reserve(most)),
            (spoken.reserve(most), ends.reserve(count)),
            (rows.first, spellings.first, keywords.first, spoken.first),
            (rows.end, spellings.end, keywords.end, content.end, spoken.end),
        )
        rows.end, spellings.end, keywords.end, content.end, spoken.end = after
        ends.end, utterances = rows.end, buffer.utterances
        self.waiting_words += spellings.end - words
        if rows.end - before < count:
            utterances = [utterances[row[0] - record] for row in rows.between(before, rows.end).tolist()]
        if buffer.language is not self._spoken_in:
            self._spoken_in = None if self.utterances or self.folded_utterances else buffer.language
        self.utterances += utterances
        return taken, english, looped

    def add(self, record: int, utterance: Utterance, language: Language) -> None:
        (buffer := LineBuffer(language)).add(utterance)
        self.store(buffer, record, NEVER)

    def skip(self, utterance: Utterance) -> None:
        """Let an utterance's time pass, as neither talk nor a pause."""
        clock, (start, end) = self.clock, np.array([utterance.start, utterance.end], np.float64).tolist()
        advance_clock(clock, self.length, start, end, 0)
        clock["last_end"] = math.nan if math.isnan(start + end) else clock["latest"]
        self.now = float(clock["now"])

    def take_back(self, count: int) -> None:
        """Drop those of the last turns that still wait. Their words no longer count, but their time does."""
        for row, utterance in reversed(self._rewind(max(self.rows.end - count, self.observed))):
            if utterance.start is None or not self.length[1]:
                self.clock["position"] = self.clock["now"] = self.now = float(row["position"])

    def read_again(self, language: Language, earlier: Language) -> None:
        """Read the waiting turns in another language. One in which it finds no word stays as it was."""
        clock, now = self.clocks.copy(), self.now
        for row, utterance in self._rewind(self.observed):
            end = self.rows.end
            for each in (language, earlier):
                if self.rows.end == end:
                    self.add(int(row["record"]), utterance, each)
            for name in ("position", "size", "pause"):
                self.rows.between(end, self.rows.end)[name] = row[name]
        self.clocks, self.now = clock, now

    def between(self, begin: int, end: int) -> tuple[Rows, dict[str, int]]:
        """Of the turns from `begin` to `end`: their keywords, and their speakers' words, most first.

        `begin` is one of the kept turns, or the start of the open segment.
        """
        keywords = self.keywords_between(begin, end)
        is_folded, begin = begin < self.rows.first, max(begin, self.rows.first)
        speakers = dict(self.folded_speakers if is_folded else {})
        totals = np.zeros((end - begin, 2), np.int64)
        for turn, words in totals[: _words_by_speaker(self.rows.between(begin, end), totals)].tolist():
            if name := self.utterances[begin - self.rows.first + turn].speaker:
                speakers[name] = speakers.get(name, 0) + words
        leading = sorted(speakers.items(), key=itemgetter(1), reverse=True)[:_KEPT_SPEAKERS]
        return keywords, dict(leading)

    def keywords_between(self, begin: int, end: int) -> Rows:
        first = self.keywords.first if begin < self.rows.first else self._keywords_before(begin)
        last = self._keywords_before(end)
        return self.keywords.between(max(first, last - _KEPT_KEYWORDS), last)

    def talk(self, begin: int, end: int, language: Language) -> Talk:
        """What was said in the turns that `between` takes."""
        if language is not self._spoken_in:
            self._keep_spoken(*read_spoken(self.utterances, language))
            self._folded_spoken = joined(NO_WORDS, read_spoken(self.folded_utterances, language)[0])
            self._spoken_in = language
        return Talk(self._utterances_between(begin, end), self._spoken_between(begin, end), language)

    def restored(self) -> None:
        """Work out again what is not saved. The words for titles wait until one is asked for."""
        self.now = float(self.clock["now"])
        self.waiting_words = self.spellings.end - self.words_before(self.observed)
        self._keep_spoken(NO_WORDS, np.zeros(len(self.utterances), np.int64))

    def fold(self, segment_start: int, before: int) -> None:
        """Let go of the turns before `before`, but for what describes the open segment."""
        keywords, self.folded_speakers = self.between(begin := min(segment_start, before), before)
        utterances = self._utterances_between(begin, before)
        end = max(before - len(utterances) + opening_of(utterances), self.rows.first)
        self.folded_utterances = self._utterances_between(begin, end)
        self._folded_spoken = self._spoken_between(begin, end)
        self.keywords.forget(self._keywords_before(before) - len(keywords))
        self.spellings.forget(self.words_before(before))
        self._spoken.forget(self._spoken_before(before))
        del self.utterances[: before - self.rows.first]
        self._spoken_ends.forget(before)
        self.rows.forget(before)

    def _utterances_between(self, begin: int, end: int) -> list[Utterance]:
        """Of the turns that `between` takes."""
        first = self.rows.first
        kept = self.utterances[max(begin - first, 0) : end - first]
        return self.folded_utterances + kept if begin < first else kept

    def _spoken_between(self, begin: int, end: int) -> Rows:
        kept = self._spoken.between(self._spoken_before(begin), self._spoken_before(end))
        return joined(self._folded_spoken if begin < self.rows.first else NO_WORDS, kept)

    def _keep_spoken(self, spoken: Rows, ends: Ints) -> None:
        self._spoken.restart(0)
        self._spoken.extend(spoken)
        self._spoken_ends.restart(self.rows.first)
        self._spoken_ends.extend(ends)

    def _spoken_before(self, unit: int) -> int:
        return int(self._spoken_ends.at(unit - 1)) if unit > self.rows.first else self._spoken.first

    def _keywords_before(self, unit: int) -> int:
        return int(self.rows.at(unit)[7]) if unit < self.rows.end else self.keywords.end

    def _rewind(self, unit: int) -> list[tuple[np.void, Utterance]]:
        """Drop the waiting turns from `unit` on, and return them."""
        rows, kept = self.rows.between(unit, self.rows.end).copy(), unit - self.rows.first
        self.spellings.end, self.keywords.end = self.words_before(unit), self._keywords_before(unit)
        self.rows.end, self.content.end = unit, self.content.end - int(rows["tokens"].sum())
        self.waiting_words -= int(rows["words"].sum())
        self._spoken.end, self._spoken_ends.end = self._spoken_before(unit), unit
        dropped, self.utterances = self.utterances[kept:], self.utterances[:kept]
        return list(zip(rows, dropped, strict=True))


@kernel
def _store(
    lines: Rows,
    uses: Rows,
    given: tuple[int, int, tuple[float, float]],
    clocks: Rows,
    loops: Ints,
    buffers: tuple[Rows, Spellings, Rows, Rows],
    for_titles: tuple[Rows, Ints],
    firsts: tuple[int, int, int, int],
    ends: tuple[int, int, int, int, int],
) -> tuple[int, int, int, float, tuple[int, int, int, int, int]]:
    (record, stop, length), (turns, spellings, keywords, content), clock = given, buffers, clocks[0]
    (turn, word, keyword, token, spoken), taken, place, english, looped = ends, 0, 0, 0, 0
    while taken < len(lines):
        line, end = lines[taken], place
        while uses[end]["spelling"] or uses[end]["flags"]:
            end += 1
        own, place = uses[place:end], end + 1
        said = spellings[word - firsts[1] :]
        said = said[: fill_spellings(own, said)]
        if stop != NEVER:
            looped = looped_lines(loops, said) if len(said) else 0
            plain = english_words(own, line["is_ascii"] > 0) if stop == AT_DOUBTS else 0
            if stop == ALWAYS or looped or plain < 0 or may_hold_loop(said):
                break
            english += plain
        before = clock["now"]
        pause = advance_clock(clock, length, line["start"], line["end"], line["length"])
        if len(said):
            row = turns[turn - firsts[0]]
            row["record"], row["speaker"], row["ending"] = record + taken, line["speaker"], own[-1]["ending"]
            row["position"], row["size"], row["pause"] = clock["position"], clock["now"] - before, pause
            row["first_word"], row["words"], row["first_keyword"] = word, min(len(said), _MAX_WORDS), keyword
            found, row["tokens"] = _pick_words(own, keywords[keyword - firsts[2] :], content[token:])
            fill_spoken(uses[end - len(own) : place], line["speaker"], for_titles[0][spoken - firsts[3] :])
            for_titles[1][turn - firsts[0]] = spoken = spoken + len(own) + 1
            turn, word, keyword, token = turn + 1, word + row["words"], keyword + found, token + row["tokens"]
        taken += 1
    return taken, english, looped, clock["now"], (turn, word, keyword, token, spoken)


@kernel
def inspect_line(uses: Rows, is_ascii: bool) -> tuple[int, int, bool]:
    """Its number of words, what `english_words` says of it, and whether it may hold a loop."""
    spellings = np.empty(len(uses), np.uint32)
    count = fill_spellings(uses, spellings)
    return count, english_words(uses, is_ascii), may_hold_loop(spellings[:count])


@jitable
def fill_spellings(uses: Rows, spellings: Spellings) -> int:
    count = 0
    for place in range(len(uses)):
        spellings[count] = uses[place]["spelling"]
        count += uses[place]["spelling"] > 0
    return count


@jitable
def _pick_words(uses: Rows, keywords: Rows, content: Rows) -> tuple[int, int]:
    """Fill in a turn's possible keywords and its content words. Returns how many."""
    words = found = tokens = 0
    for place in range(len(uses)):
        use = uses[place]
        words += use["spelling"] > 0
        if words > _MAX_WORDS:
            break
        if use["stem"]:
            word, tokens = content[tokens], tokens + 1
            word["stem"], word["spelling"], word["frequency"] = use["stem"], use["spelling"], use["frequency"]
            word["can_be_keyword"], word["form"] = use["can_be_keyword"], use["form"]
            if use["can_be_keyword"]:
                keywords[found] = word
                found += 1
    return found, tokens


@kernel
def _words_by_speaker(turns: Rows, totals: Ints) -> int:
    """Fill in a row for each speaker: the first of their turns, and their words. Returns how many."""
    table = np.empty((3, len(turns)), np.int64)
    for turn in range(len(turns)):
        table[0, turn] = turns[turn]["speaker"]
    group(table[0], table[1], table[2])
    count = 0
    for turn in range(len(turns)):
        if table[2, turn]:
            totals[count, 0], table[0, turn], count = turn, count, count + 1
        totals[table[0, table[1, turn]], 1] += turns[turn]["words"]
    return count
