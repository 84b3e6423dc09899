"""Speakers, cues and pauses: each kernel against a plain loop, and each source's effect on its own."""

import random
from itertools import accumulate, pairwise

import numpy as np
import pytest

from streamseg import Segmenter, Settings, Utterance
from streamseg.settings import SOURCES
from streamseg.text.cue_phrases import PHRASES
from streamseg.text.cues import cue_features, make_lexicon
from streamseg.text.handovers import handover_features
from streamseg.text.language import language_for
from streamseg.text.marks import mark_features
from streamseg.text.pauses import pause_features
from streamseg.text.speakers import SpeakerEvidence
from streamseg.text.turns import REACH, Turns
from talk import run, talk

draw = random.Random(0)
WORDS = ["okay", "so", "next", "item", "thank", "you", "agenda", *["glove"] * 30]
SAID = [draw.choices(WORDS, k=draw.choice([1, 1, 3, 8, 20, 55])) for _ in range(40)]
SPEAKERS = [draw.choice(["A", "B", "C", None]) for _ in SAID]
PAUSES = [None, 0.5, *(draw.choice([0, 0.5, 3, 30]) for _ in SAID[2:])]
OFFSETS = list(accumulate(map(len, SAID), initial=0))


@pytest.fixture
def turns():
    turns, clock = Turns(Settings().length), 0.0
    for record, (words, speaker, pause) in enumerate(zip(SAID, SPEAKERS, PAUSES, strict=True)):
        clock += (pause or 0) + 2
        text = " ".join(words)
        turns.add(record, Utterance(text, speaker, clock - 2, clock), *language_for("en").read(text))
    turns.flush()
    return turns


def test_speakers(turns):
    def weight(begin, end, speakers):
        return sum(min(len(SAID[turn]), 40) for turn in range(begin, end) if SPEAKERS[turn] in speakers)

    starts = [0, 9, 20, *range(30, 40)]
    expected = np.zeros((10, len(starts)))
    for unit in (unit for unit in range(30, 40) if SPEAKERS[unit]):
        own, everyone = [SPEAKERS[unit]], ["A", "B", "C"]
        share = (weight(4, unit, own) + 10) / (weight(4, unit, everyone) + 60)
        for particle, start in enumerate(max(start, 4) for start in starts if start <= unit):
            chance = (weight(start, unit, own) + 100 * share) / (weight(start, unit, everyone) + 100)
            expected[unit - 30, particle] = 0.5 * weight(unit, unit + 1, own) / 10 * np.log(chance)

    source, scores = SpeakerEvidence(0.5), np.zeros_like(expected)
    source.observe(turns.rows.values)
    source.forget(before=4)
    source.score(np.array(starts), np.zeros((0, len(starts))), scores)
    assert scores == pytest.approx(expected)


def test_cues(turns):
    words = [word for said in SAID for word in said]

    def nearness(cue, side, distances):
        spelled = zip(side, ["", *map(" ".join, pairwise(side))], distances, strict=True)
        return max((1.5 * np.exp(-far / 20) for one, two, far in spelled if {one, two} & {*cue}), default=0)

    expected = []
    for start in OFFSETS[10:40]:
        before, after = words[start - REACH : start], words[start : start + REACH]
        sides = (before, range(REACH)[::-1]), (after, range(len(after)))
        expected.append(
            [nearness(cue, *side) for cue in [*PHRASES.values(), ["okay"], ["so"]] for side in sides]
        )
    turns.forget(before=2)
    assert cue_features(turns, 10, 40, make_lexicon(["okay", "so"])) == pytest.approx(np.array(expected))


def test_handovers(turns):
    handovers = [turn for turn in range(1, 40) if SPEAKERS[turn] != SPEAKERS[turn - 1]]

    def within(turn, low, high):
        return np.log1p(sum(low < OFFSETS[other] - OFFSETS[turn] < high for other in handovers))

    def shares(turn, speaker):
        taken = [SPEAKERS[other] == speaker for other in handovers if other < turn]
        words = sum(len(SAID[other]) for other in range(turn) if SPEAKERS[other] == speaker)
        return (sum(taken) + 1) / (len(taken) + 4), (words + 10) / (OFFSETS[turn] + 40)

    def row(turn):
        counts = [within(turn, *reach) for reach in ((-REACH, 0), (-12, 0), (0, 12), (0, REACH))]
        return [turn in handovers, *counts, *shares(turn, SPEAKERS[turn]), *shares(turn, SPEAKERS[turn - 1])]

    expected = [row(turn) if SPEAKERS[turn] else [0] * 9 for turn in range(1, 40)]
    assert handover_features(turns, 1, 40) == pytest.approx(np.array(expected))


def test_marks():
    turns = Turns(Settings().length)
    for record, text in enumerate(["Shall we? ", "Yes.", "and then", "好吗？", "well"]):
        turns.add(record, Utterance(text), *language_for("en").read(text))
    turns.flush()
    expected = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 0, 0], [0, 1, 0]]
    assert mark_features(turns, 0, 5).tolist() == expected
    assert mark_features(turns, 2, 5).tolist() == expected[2:]


def test_pauses(turns):
    def silence(turn, others):
        return sum(min(PAUSES[other], 10) for other in others if abs(OFFSETS[other] - OFFSETS[turn]) < REACH)

    seconds = [[silence(n, [n]), silence(n, range(1, n)), silence(n, range(n + 1, 40))] for n in range(1, 40)]
    features = pause_features(turns, 0, 40)
    assert not features[0].any()
    assert features[1:] == pytest.approx(np.log1p(seconds) - np.log1p([0.4, 2.5, 2.5]))


def test_cues_that_end_where_the_next_begins_say_nothing_of_pauses():
    turns = Turns(Settings().length)
    for record, words in enumerate(SAID):
        said = Utterance(" ".join(words), None, 2 * record, 2 * record + 1.999)
        turns.add(record, said, *language_for("en").read(said.text))
    turns.flush()
    assert not pause_features(turns, 0, 40).any()


def marked_only_by(source):
    """A meeting in which nothing but one source of evidence tells of a change at record 60."""
    records = talk(["garden", "budget" if source == "repetition" else "garden"], timed=True)
    for index, record in enumerate(records):
        if source == "speakers":
            record["speaker"] = "ABCD"[index % 2 + 2 * (index >= 60)]
        if source == "pauses" and index >= 60:
            record |= {"start": record["start"] + 20, "end": record["end"] + 20}
    if source == "cues":
        records[59]["text"] = "Anything else? Okay, thanks."
        records[60]["text"] = (
            "Okay, um, so now let's move on to the next item on the agenda, " + records[60]["text"]
        )
    return records


@pytest.mark.parametrize("source", ["repetition", "speakers", "cues", "pauses"])
def test_each_source_points_at_its_own_boundary_and_can_be_switched_off(source):
    def odds(without):
        segmenter = Segmenter(Settings(segment_length="600w", without=without))
        segmenter.update_many(marked_only_by(source)[:80])
        return segmenter.boundary_probability / (1.001 - segmenter.boundary_probability)

    assert odds(set(SOURCES) - {source}) > 1.5 * odds(SOURCES)


@pytest.mark.parametrize("source", ["speakers", "pauses"])
def test_absent_field_is_the_same_as_its_source_switched_off(source):
    records = talk(["garden", "budget"])
    events = run(Segmenter(Settings(segment_length="600w")), records)
    assert events == run(Segmenter(Settings(segment_length="600w", without=[source])), records)
