"""What all finished transcripts share: from the words or segments of each channel to one result."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import merge
from typing import TypeAlias

from streamseg_connectors.intake.feeds.lone_record import LONG_CHARACTERS
from streamseg_connectors.intake.feeds.sentences import count_words, sentences, spread, with_own_spaces
from streamseg_connectors.intake.feeds.steps import Final, Piece, Step, Trouble

# Words, each run of them with the name of its channel.
Runs: TypeAlias = Iterable[tuple[str | None, Sequence[Piece]]]

# Segments with fewer words than this, on average, are single words. Those of Chinese count two or so.
_WORDS_OF_A_SEGMENT = 2.5
# No word takes so many seconds, or so few milliseconds.
_LONGEST_WORD = 20


def from_words(runs: Runs) -> list[Step]:
    """The sentences of all channels, in order of time."""
    channels: defaultdict[str | None, list[Piece]] = defaultdict(list)
    for channel, words in runs:
        channels[channel] += words
    # Mono audio in a stereo file gives each channel the same speech.
    distinct: dict[tuple[str, ...], tuple[str | None, list[Piece]]] = {}
    for channel, words in channels.items():
        said = sentences(words)
        distinct.setdefault(tuple(f"{each.start} {each.text}" for each in said), (channel, said))
    spoken = [(channel, said) for channel, said in distinct.values() if said]
    if len(spoken) == 1:
        return [Final(spoken[0][1], unit="utterance")]
    uses = Counter(speaker for _, said in spoken for speaker in {each.speaker for each in said})
    timed = merge(*(_in_channel(channel, said, uses) for channel, said in spoken), key=lambda each: each[0])
    return [Final([piece for _, piece in timed], unit="utterance")]


def from_segments(segments: Sequence[Piece]) -> list[Step]:
    """An utterance for each segment, unless they are single words or very long."""
    filled = [each for each in segments if each.text.strip()]
    if sum(count_words(each.text) for each in filled) < _WORDS_OF_A_SEGMENT * len(filled):
        return from_words([(None, with_own_spaces([each for each in segments if each.text]))])
    pieces = [
        piece
        for each in filled
        for piece in (sentences(spread(each)) if len(each.text) > LONG_CHARACTERS else [each])
    ]
    return [Final([each._replace(text=each.text.strip()) for each in pieces], unit="utterance")]


def in_seconds(pieces: list[Piece]) -> list[Piece]:
    """For times that are seconds from one sender and milliseconds from another."""
    paces = sorted(
        (each.end - each.start) / words
        for each in pieces
        if each.start is not None and each.end is not None and each.end > each.start
        if (words := count_words(each.text))
    )
    if not paces or paces[len(paces) // 2] < _LONGEST_WORD:
        return pieces
    return [it._replace(start=it.start and it.start / 1e3, end=it.end and it.end / 1e3) for it in pieces]


def no_transcript(status: str, cause: str = "") -> list[Step]:
    """For a description of a job, in place of its result."""
    return [Trouble(cause or f"this job is {status.lower()}, and holds no transcript; fetch its result")]


def _in_channel(
    channel: str | None, said: list[Piece], uses: Counter[str | None]
) -> Iterator[tuple[float, Piece]]:
    """Each piece after its time. The channel stands in for a speaker, or tells two of one name apart."""
    time = 0.0
    for piece in said:
        time = time if piece.start is None else piece.start
        if channel is not None and (piece.speaker is None or uses[piece.speaker] > 1):
            piece = piece._replace(speaker=", ".join(filter(None, (f"channel {channel}", piece.speaker))))
        yield time, piece
