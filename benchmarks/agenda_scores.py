"""Agendas made from a meeting's reference labels, and how often events name the right item."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from streamseg.agenda.items import OFF_AGENDA, Agenda
from streamseg.arrays import Floats, Ints
from streamseg.evaluation.report import Labelled, Report, report, segment
from streamseg.events import Current, End, Event, Segment
from streamseg.records import Utterance
from streamseg.segmenter import Segmenter
from streamseg.settings import Settings
from streamseg.tuning import DEFAULT_TUNING, Tuning


class Followed(NamedTuple):
    """The shares of words whose item is right, in their `segment` and in the last `current` before them.

    `missed` is the share of the items that were taken up and that the end reports as skipped.
    `on_items` is as `settled`, of the words that are on an item. Of all words that are off the agenda,
    `off_recall` are in a segment that says so; and `off_precision` of the words of such segments are.
    """

    report: Report
    settled: float
    live: float
    missed: float
    on_items: float
    off_recall: float
    off_precision: float


def follow(
    meetings: Sequence[Labelled],
    agendas: Sequence[Agenda],
    settings: Settings,
    tuning: Tuning = DEFAULT_TUNING,
) -> Followed:
    runs, tallies, missed = [], [], []
    for meeting, agenda in zip(meetings, agendas, strict=True):
        runs.append(events := segment(Segmenter(settings, agenda=agenda, _tuning=tuning), meeting))
        words = np.diff(meeting.reference(settings).offsets)
        tallies.append(tally(true_items(meeting, agenda), *_named(events, len(words)), words))
        rows = (row for event in events if isinstance(event, End) for row in event.agenda or ())
        missed += [row.status == "skipped" for row in rows if row.title in meeting.labels]
    settled, live, *others = shares_of(tallies)
    return Followed(report(meetings, runs, settings), settled, live, fmean(missed or [0.0]), *others)


def true_items(meeting: Labelled, agenda: Agenda) -> Ints:
    """Each utterance's."""
    titles = [item.title for item in agenda.items]
    lengths = np.diff([0, *meeting.boundaries, len(meeting.utterances)])
    return np.repeat([titles.index(each) + 1 if each in titles else 0 for each in meeting.labels], lengths)


def tally(truth: Ints, settled: Ints, live: Ints, words: Floats) -> Floats:
    """A meeting's words: all, named right in each way, off the agenda, said to be, and both."""
    is_off, is_said_off = truth == OFF_AGENDA, settled == OFF_AGENDA
    kinds = truth >= 0, settled == truth, live == truth, is_off, is_said_off, is_off & is_said_off
    return np.asarray(np.array(kinds) @ words)


def shares_of(tallies: Sequence[Floats]) -> list[float]:
    """`settled` and `live`, as means over the meetings, and the last three of `Followed`, over all words."""
    words, settled, live, off, said_off, both = np.transpose(tallies)
    pairs = (settled - both, words - off), (both, off), (both, said_off)
    pooled = (float(part.sum() / max(whole.sum(), 1)) for part, whole in pairs)
    return [fmean(settled / words), fmean(live / words), *pooled]


def reference_agendas(meetings: Sequence[Labelled]) -> list[Agenda]:
    return [Agenda(titles_of(meeting)) for meeting in meetings]


def spoiled_agendas(meetings: Sequence[Labelled], seed: int) -> list[Agenda]:
    random, everything = (
        np.random.default_rng(seed),
        [title for each in meetings for title in titles_of(each)],
    )
    return [Agenda(_spoiled(titles_of(meeting), everything, random)) for meeting in meetings]


def shortened_agendas(meetings: Sequence[Labelled], seed: int) -> list[Agenda]:
    """Each lacks one item, or two if it had six or more."""
    random, agendas = np.random.default_rng(seed), []
    for titles in map(titles_of, meetings):
        dropped = random.permutation(len(titles))[: (len(titles) > 1) + (len(titles) > 5)]
        agendas.append(Agenda(title for place, title in enumerate(titles) if place not in dropped))
    return agendas


def with_digressions(meetings: Sequence[Labelled], others: Sequence[Labelled], seed: int) -> list[Labelled]:
    """Each gets talk from the `others` twice: between two of its segments, and amid the longest."""
    random, spliced = np.random.default_rng(seed), []
    for meeting in meetings:
        # Neither times nor new speakers may give a digression away.
        lines = [Utterance(text=each.text, speaker=each.speaker) for each in meeting.utterances]
        edges = pairwise([0, *meeting.boundaries, len(lines)])
        parts = [(label, lines[begin:end]) for label, (begin, end) in zip(meeting.labels, edges, strict=True)]
        parts.insert(random.integers(len(parts)) + 1, ("", _digression(others, lines, random)))
        place = max(range(len(parts)), key=lambda at: len(parts[at][1]) * bool(parts[at][0]))
        (label, own), half = parts[place], len(parts[place][1]) // 2
        parts[place : place + 1] = (
            (label, own[:half]),
            ("", _digression(others, lines, random)),
            (label, own[half:]),
        )
        labels, talk = zip(*(part for part in parts if part[1]), strict=True)
        boundaries = [*accumulate(map(len, talk[:-1]))]
        spliced.append(Labelled(meeting.name, [*chain(*talk)], boundaries, labels=labels))
    return spliced


def titles_of(meeting: Labelled) -> list[str]:
    """An empty label is off the agenda, and a repeated one is one item."""
    return list(dict.fromkeys(str(label) for label in meeting.labels if label))


def _spoiled(titles: Sequence[str], others: Sequence[str], random: np.random.Generator) -> list[str]:
    """With a fifth of the items dropped on average, two swapped, and one of the `others` added."""
    dropped = min(int(len(titles) / 5 + random.random()), len(titles) - 1)
    kept = [titles[place] for place in np.sort(random.permutation(len(titles))[dropped:])]
    if len(kept) > 1:
        one, other = random.permutation(len(kept))[:2]
        kept[one], kept[other] = kept[other], kept[one]
    strangers = [title for title in others if title not in titles]
    kept.insert(random.integers(len(kept) + 1), strangers[random.integers(len(strangers))])
    return kept


def _digression(
    others: Sequence[Labelled], host: Sequence[Utterance], random: np.random.Generator
) -> list[Utterance]:
    """Some 200 to 800 words from the start of a segment, said by the host's speakers."""
    other = others[int(random.integers(len(others)))]
    lines = other.utterances[random.choice([0, *other.boundaries]) :]
    sizes = np.cumsum([len(each.text.split()) for each in lines])
    voices = {each.speaker: host[int(random.integers(len(host)))].speaker for each in lines}
    count = int(sizes.searchsorted(random.integers(200, 800))) + 1
    return [Utterance(text=each.text, speaker=voices[each.speaker]) for each in lines[:count]]


def _named(events: Sequence[Event], records: int) -> tuple[Ints, Ints]:
    """Each record's item, by its `segment` and by the last `current` before it."""
    settled, live = np.full((2, records), -1)
    for event in events:
        if isinstance(event, Segment):
            settled[event.start : event.end] = event.item
        elif isinstance(event, Current):
            live[event.seen :] = event.item
    return settled, live
