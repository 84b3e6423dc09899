"""The interface to a language model, and the checks on what it answers, which is untrusted text."""

import re
import unicodedata
import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from streamseg import Segment, StreamsegError
from streamseg_connectors.llm import prompt

# Characters.
MAX_TITLE, MAX_SUMMARY = 80, 400
_MAX_READ = 10 * MAX_SUMMARY
# An echo: so many characters in a row from the instructions, or a whole answer of so many from the talk.
_ECHO, _COPY = 30, 50
# Prose this short hardly compresses. A loop shrinks to less than this share.
_LOOP_RATIO = 0.45
# Persian, the scripts of India and emoji are spelled with these.
_JOINERS = "\u200c\u200d"
_WRAPPED = re.compile(
    r"""(?:#+ |(?:title|summary|chapter \d+): ?)(.*)|(\*\*|["'`*])((?:(?!\2).)*)\2|“([^”]*)”""", re.I
)
_REFUSAL = re.compile(
    r"(sorry|i['’]?m sorry|i am sorry|i apologi[sz]e|unfortunately)[,.]? (but |i\b)"
    r"|as an? (ai,|(ai )?language model|ai (model|assistant))"
    r"|i(['’]m| am)? (can ?not|can['’]t|won['’]t|unable|not able)\b",
    re.I,
)
_PLACEHOLDER = re.compile(
    r"((title|summary|heading|transcript|chapter( \d+)?|untitled|string|none|null|n a|of|the|this)( |$))+"
)
_STUTTER = re.compile(r"([^\W\d].{1,40}?)\1{2,}")
_SENTENCES = re.compile(r".*(?:[.!?](?= )|[。！？])")


class Answer(NamedTuple):
    """Either may be empty."""

    title: str
    summary: str = ""


# From a segment, and the titles of those before it on its level, to a title and a summary.
Summariser: TypeAlias = Callable[[Segment, Sequence[str]], tuple[str, str]]


class ServerError(StreamsegError):
    """The model could not be asked. It is asked again later."""


class AnswerError(StreamsegError):
    """The model's answer is of no use. It is not asked again."""


def checked(title: object, summary: object, talk: str = "") -> Answer:
    r"""Both as single lines of bounded length. One that is nonsense becomes empty, and both are an error.

    >>> checked('"Roof\nrepairs."', "It leaks. It leaks. It leaks. It leaks.")
    Answer(title='Roof repairs', summary='')
    """
    lines = [one_line(each) if isinstance(each, str) else "" for each in (title, summary)]
    if any(_REFUSAL.match(each) for each in lines):
        raise AnswerError("it refused to answer")
    heading, sentences = (each if _makes_sense(each, talk) else "" for each in lines)
    if _words(sentences) == _words(heading):
        sentences = ""
    # A title as long as the limit was cut off there.
    answer = Answer(heading.rstrip(".。") if len(heading) < MAX_TITLE else "", _shortened(sentences))
    if not any(answer):
        raise AnswerError("its answer was empty, a loop or an echo of the question")
    return answer


def one_line(text: str) -> str:
    """Without control characters, or the quotes and Markdown that models put around an answer."""
    spaced = " ".join(re.sub(r"\x1b\[[0-9;]*[A-Za-z]", "", text[:_MAX_READ]).split())
    kept = "".join(each for each in spaced if each.isprintable() or each in _JOINERS)
    line = " ".join(unicodedata.normalize("NFC", kept).split())
    while wrapped := _WRAPPED.fullmatch(line):
        line = (wrapped[1] or wrapped[3] or wrapped[4] or "").strip()
    return line


def _makes_sense(line: str, talk: str) -> bool:
    words = _words(line[:MAX_SUMMARY])
    data = words.encode()
    is_loop = _STUTTER.search(f"{words} ") or len(zlib.compress(data)) < _LOOP_RATIO * len(data)
    asked = _words(f"{prompt.INSTRUCTIONS} {prompt.QUESTION}")
    is_echo = any(words[at : at + _ECHO] in asked for at in range(len(words) - _ECHO + 1)) or any(
        label.casefold() in line.casefold() for label in (prompt.KEYWORDS, prompt.EARLIER, "transcript>")
    )
    is_blank = not any(map(str.isalnum, words)) or _PLACEHOLDER.fullmatch(words)
    # A colon shows that a speaker's name was copied too.
    is_copy = (len(line) >= _COPY or ": " in line) and line.rstrip(".") in " ".join(talk.split())
    return not (is_loop or is_echo or is_copy or is_blank or line.startswith("{"))


def _words(text: str) -> str:
    return " ".join(
        "".join(each if unicodedata.category(each)[0] in "LMN" else " " for each in text.casefold()).split()
    )


def _shortened(text: str) -> str:
    if len(text) < MAX_SUMMARY:
        return text
    whole = _SENTENCES.match(text[:MAX_SUMMARY])
    return whole[0] if whole else re.sub(r" \S{0,30}$", "", text[: MAX_SUMMARY - 1]) + "…"
