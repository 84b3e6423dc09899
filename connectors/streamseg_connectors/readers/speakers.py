"""Tells the speaker in "Chair: Good morning" from the speech in "Next topic: the budget".

When in doubt the words stay in the text: a missed speaker costs less than lost words.
"""

import re

MAX_REMEMBERED = 1000
MAX_NAME_WORDS = 5

_STOPS = tuple(".?!…。？！؟।")
_LABEL = re.compile(
    r"(?:>> ?|- )?(?:\*\*|\[)?([^\W\d_][^:：?!\"“”*\[\]]{0,63})[]*]{0,2} ?[:：](?![\d/:\\])\*{0,2}"
)
_NUMBERED = re.compile(r"(?:speaker|spk|guest|participant)[ _-]?(?:\d+|[a-z])", re.IGNORECASE)
# whisper.cpp writes "(speaker 0)", or "(speaker ?)" if it cannot tell.
_BRACKETED = re.compile(rf"[(\[](?:({_NUMBERED.pattern})|speaker \?)[)\]]:?", re.IGNORECASE)
# It marks the end of a turn without saying whose it was.
_TURN_MARK = re.compile(r" ?\[(?:SPEAKER[_ ]TURN|_SOLM_)\]")
_ASIDE = re.compile(r"\([^()]*\)")
_NAME_ALONE = re.compile(r"[^\W\d_][^:：?!…。？！\t]{0,99}(?:(?<![.,])|(?<=\b[A-Z]\.)|(?<=\b[JS]r\.))")
_WORD = re.compile(r"[^\s,.#&|/-]+")
_PARTICLES = re.compile(r"al|bin|d[aeiou]|de[lnr]|dos|el|l[ae]|of|te[nr]|v[ao]n|y")
_SPEECH_WORD = re.compile(
    r"""(?:action|agenda|answer|conclusion|date|decision|example|idea|issue|item|note|number|option|part|plan
    |point|problem|question|quote|reason|reminder|result|step|subject|summary|thing|title|topic|update|warning)s?
    |about|actually|again|also|and|another|are|at|basically|but|by|finally|first|for|fyi|here|here's|however
    |important|is|it|it's|last|like|listen|look|my|next|no|now|ok|okay|one|our|ps|remember|right|said|say|says
    |second|so|that|then|third|this|three|to|today|todo|tomorrow|two|until|was|we|well|yeah|yes|you""",
    re.IGNORECASE | re.VERBOSE,
)
_REMARK = re.compile(
    r"""[aeou]+h+|[hm]{2,}|[ue]+r?m+|er|huh|oops|wow|yep|yup|nope|alright|sure|good|great|fine|cool|exactly
    |thanks|sorry|hello|hi|bye|please|true|maybe|anyway|because|the|if|or|what|i|i'm|that's|they|there
    |applause|laugh\w*|music|noise|silence|cough\w*|inaudible|crosstalk|pause|blank_audio""",
    re.IGNORECASE | re.VERBOSE,
)


def ends_sentence(line: str) -> bool:
    return line.rstrip("\"'”’»」").endswith(_STOPS)


def reads_as_speech(line: str) -> bool:
    """Whether a line is a sentence, or too long to be a title."""
    return ends_sentence(line) or len(line) > 100


def is_numbered(label: str) -> bool:
    """Whether this is a recogniser's name for a voice, such as "Speaker 1"."""
    return bool(_NUMBERED.fullmatch(label))


def is_remark(label: str) -> bool:
    """Whether this is only a filler, a short reply or a sound, which recur as names do."""
    are_initials = len(label) == 2 and label.isupper()
    return not are_initials and any(map(str.isalpha, label)) and all(map(_REMARK.fullmatch, _words(label)))


def is_name(line: str) -> bool:
    """Whether a line, where a layout has room for a speaker, is one."""
    if not _NAME_ALONE.fullmatch(line) or line[0].islower():
        return is_numbered(line)
    return looks_like_name(line) or (line[0].isupper() and len(_words(line)) <= 3 and _could_be_name(line))


def looks_like_name(label: str) -> bool:
    """Whether a label is a single word or capitalised words, none of them a common word of speech."""
    words = _words(label)
    if not 0 < len(words) <= MAX_NAME_WORDS or any(map(_SPEECH_WORD.fullmatch, words)):
        return False
    if label.lower() == label.upper():
        return len("".join(words)) <= 4  # A script without capitals leaves only length to go by.
    return len(words) == 1 or all(word != word.lower() or _PARTICLES.fullmatch(word) for word in words)


def _could_be_name(label: str) -> bool:
    """Whether a label, such as "Board room" or "IT Support", would pass if it recurred."""
    words = _words(label)
    common = sum(1 for word in words if _SPEECH_WORD.fullmatch(word))
    if common or label.lower().startswith("the "):
        return common < len(words) and all(word[0].isupper() for word in words) and "," not in label
    return len(words) <= MAX_NAME_WORDS


def _words(label: str) -> list[str]:
    return [word for word in _WORD.findall(_ASIDE.sub("", label)) if not word.isdigit()]


class Speakers:
    """Splits the labels off one stream's lines, using what the earlier lines showed."""

    def __init__(self) -> None:
        self._accepted: set[str] = set()
        self._unconfirmed: set[str] = set()
        self._unlabelled_speech = False
        self._after_label = False

    def split(self, line: str) -> tuple[str | None, str]:
        """The speaker, if the line begins with one, and the speech."""
        line = (_TURN_MARK.sub("", line) if "[" in line else line).strip()
        if match := _BRACKETED.match(line):
            return match[1], line[match.end() :].strip()
        match = _LABEL.match(line)
        if match and self._accepts(label := match[1].strip()):
            return label, line[match.end() :].strip()
        self._after_label = match is not None
        self._unlabelled_speech |= reads_as_speech(line) and not match
        return None, line

    def expect(self, label: str) -> None:
        """The layout shows that this is a speaker."""
        if len(self._accepted) < MAX_REMEMBERED:
            self._accepted.add(label)

    def knows(self, label: str) -> bool:
        return label in self._accepted

    def _accepts(self, label: str) -> bool:
        if label in self._accepted or _NUMBERED.fullmatch(label):
            accepted = True
        elif looks_like_name(label):
            # In a transcript that began without speakers, one label alone proves nothing.
            expected = bool(self._accepted) or not self._unlabelled_speech
            accepted = expected or self._after_label or label in self._unconfirmed
        else:
            accepted = self._after_label and label in self._unconfirmed and _could_be_name(label)
        remembered = self._accepted if accepted else self._unconfirmed
        if len(remembered) < MAX_REMEMBERED:
            remembered.add(label)
        self._after_label |= accepted
        return accepted


def begins_with_speaker(line: str) -> bool:
    return bool(_BRACKETED.match(line)) or Speakers().split(line)[0] is not None
