"""The one way from words, tokens or running text to utterances, in time linear in their number.

An utterance ends with its sentence, at a new speaker or at a long pause. What is then still too long, as
unpunctuated speech is, is cut where a comma or the longest pause suggests.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from streamseg import RecordError
from streamseg_connectors.intake.feeds.steps import Piece
from streamseg_connectors.intake.feeds.words import joined

PAUSE_SECONDS = 2.0
MAX_WORDS = 80
# About 70 hours of speech.
MAX_RUNNING_CHARACTERS = 4_000_000
# The words in each part of a run that is too long.
_FEWEST, _USUAL, _MOST = 10, 20, 40
_LONGEST_WORD = 200
# How far a transcript may run ahead of its words, in letters.
_LOOKAHEAD = 300

# Han and kana, in which each character counts as a word.
_HAN = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
# The stops that need no space after them, then the others, from Latin to Khmer.
_WIDE_STOPS = "。！？｡"
_STOPS = f".!?…‼⁇⁈⁉．{_WIDE_STOPS}\u037e։؟۔।॥።፧။។៕᠃"
_CLOSERS = "\"'”’»«)]）」』】》"
_COMMAS = tuple(",;:，、；：،")
_WORD = re.compile(
    rf"\s*+(?:[^\w\s]*+[{_HAN}]|[^\s{_HAN}{_WIDE_STOPS}]+|\S)[{_STOPS}，、；：”’）」』】》]*+",
)
_WORD_EDGE = re.compile(rf"\s.|.\s|[{_HAN}{_WIDE_STOPS}，、].|.[{_HAN}]", re.DOTALL)
_TITLE = re.compile(r"\W*(?:(?:Mr|Mrs|Ms|Dr|Prof|St|Sr|Sra|Mme|Hr|Nr|[A-HJ-Z])|(?i:vs|e\.g|i\.e|z\.b|bzw))\.")
_MAY_GO_ON = re.compile(r"\W*(?:(?:[^\W\d]\.){2,}|(?i:etc|approx|inc|ltd|ca|usw)\.)|.*(?:\.\.|…)")


def ends_sentence(word: str, following: str = "") -> bool:
    """
    >>> [ends_sentence(word, "and") for word in ("leaks.", "漏水了。", "Dr.", "p.m.", 'it?"')]
    [True, True, False, False, True]
    """
    word = word.strip().rstrip(_CLOSERS)[-_LONGEST_WORD:]
    if not word or word[-1] not in _STOPS or _TITLE.fullmatch(word):
        return False
    return not (_MAY_GO_ON.fullmatch(word) and following.lstrip()[:1].islower())


def sentences(words: Sequence[Piece]) -> list[Piece]:
    """
    >>> [each[:4] for each in sentences(spread(Piece("It leaks. Mend it?", "A", 0, 18)))]
    [('It leaks.', 'A', 0.0, 9.0), ('Mend it?', 'A', 9.0, 18.0)]
    """
    return [as_one(group) for group in grouped(words)]


def grouped(words: Sequence[Piece]) -> list[list[Piece]]:
    """The whole words of each utterance."""
    runs: list[list[Piece]] = []
    speaker = None
    for word in _whole_words(words):
        is_other = None not in (speaker, word.speaker) and speaker != word.speaker
        if not runs or is_other or _parts(runs[-1][-1], word):
            runs.append([])
        runs[-1].append(word)
        speaker = word.speaker or speaker
    return [part for run in runs for part in _capped(run)]


def as_one(words: Sequence[Piece]) -> Piece:
    return Piece(
        joined(words).strip(),
        next((word.speaker for word in words if word.speaker is not None), None),
        next((word.start for word in words if word.start is not None), None),
        next((word.end for word in reversed(words) if word.end is not None), None),
        closes=True,
    )


def count_words(text: str) -> int:
    return len(_WORD.findall(text.rstrip()))


def spread(whole: Piece) -> list[Piece]:
    """The words of running text, which share its time by their length. The last of them `closes`."""
    if len(whole.text) > MAX_RUNNING_CHARACTERS:
        raise RecordError(
            f"a text has {len(whole.text):,} characters and the limit is {MAX_RUNNING_CHARACTERS:,}; "
            "write one sentence or turn a line"
        )
    texts = _WORD.findall(text := whole.text.strip())
    times: list[float | None] = [whole.start, *[None] * (len(texts) - 1), whole.end]
    if whole.start is not None and whole.end is not None and whole.start <= whole.end and texts:
        step = (whole.end - whole.start) / len(text)
        times = [round(whole.start + step * at, 3) for at in accumulate(map(len, texts), initial=0)]
    return [
        Piece(word, whole.speaker, times[at], times[at + 1], attached=at > 0, closes=at == len(texts) - 1)
        for at, word in enumerate(texts)
    ]


def words_of(whole: Piece, words: Sequence[Piece]) -> list[Piece]:
    """A result's words, given or not. If only its text has punctuation, they are spelled as there."""
    if not words:
        return spread(whole)
    if not any(ends_sentence(word.text) for word in words):
        words = _aligned(spread(Piece(whole.text)), words) or words
    words = [word._replace(speaker=whole.speaker) if word.speaker is None else word for word in words]
    first, last = words[0], words[-1]
    words[0] = first._replace(start=whole.start if first.start is None else first.start)
    words[-1] = words[-1]._replace(end=whole.end if last.end is None else last.end, closes=True)
    return words


def with_own_spaces(tokens: Sequence[Piece]) -> list[Piece]:
    """Tokens that bring the spaces between words may be parts of words."""
    spaced = sum(token.text != token.text.strip() for token in tokens)
    return [token._replace(attached=True) for token in tokens] if 10 * spaced >= len(tokens) else [*tokens]


def letters_of(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def _whole_words(tokens: Sequence[Piece]) -> list[Piece]:
    """Punctuation and the parts of a word join it, and spaces go to the word after them."""
    words: list[Piece] = []
    after_space = False
    for token in tokens:
        if not token.text.strip():
            after_space |= bool(token.text)
            continue
        if after_space:
            token = token._replace(text=f" {token.text.lstrip()}", attached=True)
        if after_space := token.text[-1].isspace():
            token = token._replace(text=token.text.rstrip())
        if words and _is_part_of(last := words[-1], token):
            end = last.end if token.end is None else token.end
            words[-1] = last._replace(text=last.text + token.text, end=end, closes=token.closes)
        else:
            words.append(token)
    return words


def _is_part_of(word: Piece, token: Piece) -> bool:
    if len(word.text) > _LONGEST_WORD:
        return False
    if not token.text.strip(f" {_STOPS},，、”’）」』"):
        return True
    is_same_speaker = token.speaker in (None, word.speaker)
    return token.attached and is_same_speaker and not _WORD_EDGE.match(word.text[-1] + token.text[0])


def _parts(word: Piece, following: Piece) -> bool:
    # A long step back is a clock that has restarted.
    is_pause = abs(_pause(word, following)) >= PAUSE_SECONDS
    return word.closes or is_pause or ends_sentence(word.text, following.text)


def _pause(word: Piece, following: Piece) -> float:
    if word.end is None or following.start is None:
        return 0.0
    if following.start < word.end:
        return 0.0 if word.start is None else min(following.start - word.start, 0.0)
    return following.start - word.end


def _capped(run: list[Piece]) -> Iterator[list[Piece]]:
    start = 0

    def fitness(cut: int) -> tuple[bool, float, bool, int]:
        before, after = run[cut - 1], run[cut]
        has_space = not after.attached or after.text[0].isspace()
        pause = round(_pause(before, after), 1)
        return before.text.endswith(_COMMAS), pause, has_space, -abs(cut - start - _USUAL)

    while len(run) > MAX_WORDS and len(run) - start > _MOST:
        cut = max(range(start + _FEWEST, min(start + _MOST, len(run) - _FEWEST) + 1), key=fitness)
        yield run[start:cut]
        start = cut
    yield run[start:]


def _aligned(written: list[Piece], words: Sequence[Piece]) -> list[Piece] | None:
    """The written words, with the times and speakers of those that were recognised. None if few are alike."""
    spellings, spoken = [letters_of(each.text) for each in written], [letters_of(each.text) for each in words]
    letters, ends = "".join(spellings), list(accumulate(map(len, spellings)))
    position = matched = 0
    for at, (word, spelling) in enumerate(zip(words, spoken, strict=True)):
        found = position
        if not letters.startswith(spelling, position):
            # One short word would be found anywhere.
            found = letters.find("".join(spoken[at : at + 3]), position, position + _LOOKAHEAD)
        if found < 0 or not spelling:
            continue
        position, matched = found + len(spelling), matched + len(spelling)
        for place in range(bisect_right(ends, found), bisect_right(ends, position - 1) + 1):
            old = written[place]
            start = word.start if old.start is None else old.start
            written[place] = old._replace(speaker=word.speaker, start=start, end=word.end)
    return written if 2 * matched > sum(map(len, spoken)) else None
