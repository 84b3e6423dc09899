"""How near titles come to the headings that people gave."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from streamseg.evaluation.scores import Reference
from streamseg.text.language import language_for

# A found segment matches a reference one if they share so much of the words that either has.
MATCHING_OVERLAP = 0.5


def content_stems(text: str, language: str = "en") -> set[int]:
    return set(language_for(language).read(text)["stem"].tolist()) - {0}


def shared_words(title: str | None, heading: str, language: str = "en") -> float:
    """F1 between the two sets of stems, without function words.

    >>> shared_words("Cost of the moorings", "Mooring costs for visitors")
    0.8
    """
    ours, theirs = content_stems(title or "", language), content_stems(heading, language)
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours else 0.0


def matching_segments(reference: Reference, found: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The numbers of each found segment that matches a reference one, and of that one."""
    ours, theirs = (
        list(pairwise(reference.offsets[[0, *boundaries, reference.records]].tolist()))
        for boundaries in (found, reference.boundaries)
    )
    for number, (begin, end) in enumerate(ours):
        for other, (low, high) in enumerate(theirs):
            if min(end, high) - max(begin, low) > MATCHING_OVERLAP * (max(end, high) - min(begin, low)):
                yield number, other
