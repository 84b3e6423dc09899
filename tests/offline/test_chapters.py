import random
from itertools import pairwise

import numpy as np
import pytest

from streamseg import Agenda, Frame, RecordError, Settings, SettingsError, chapters
from streamseg.evaluation import glove
from streamseg.interface.offline import Hindsight, Layout
from talk import CORRECTED, TITLES, talk

MEETING = talk(["garden", "budget", "engine", "recipe"], timed=True)
TAKE = glove.simulate()
FRAMES = TAKE.frames()


def starts(segments, level=1):
    return [each.start for each in segments if each.type == "segment" and each.level == level]


def check_tiling(segments, records):
    assert [0, *(each.end for each in segments)] == [*(each.start for each in segments), len(records)]
    assert all(each.start < each.end for each in segments)


def test_talk_needs_no_settings():
    found = chapters(MEETING, name="club")
    check_tiling(found, MEETING)
    assert starts(found) == pytest.approx([0, 60, 120, 180], abs=2)
    assert [(each.stream, each.seq, each.start_time) for each in found] == [
        ("club", number, 4.0 * start) for number, start in enumerate(starts(found))
    ]
    assert all(each.title and sum(each.topics) == pytest.approx(1, abs=0.01) for each in found)
    assert found == chapters(iter(MEETING), name="club")


def test_motion_needs_no_settings_and_is_cut_at_frames():
    found = chapters(FRAMES)
    check_tiling(found, FRAMES)
    assert starts(found)[1:] == pytest.approx(TAKE.boundaries, abs=glove.RATE)
    assert [each.start_time for each in found] == [FRAMES[start].time for start in starts(found)]
    values = np.array([[*frame.values.values()] for frame in FRAMES])
    assert starts(chapters(values, times=[frame.time for frame in FRAMES])) == starts(found)


@pytest.mark.parametrize("count", [1, 2, 4, 9, 100, 240])
@pytest.mark.parametrize("records", [MEETING, FRAMES[:2000]], ids=["text", "motion"])
def test_a_count_is_met_exactly(records, count):
    found = chapters(records, count=count)
    check_tiling(found, records)
    assert len(found) == count


@pytest.mark.parametrize(
    ("least", "most", "count"), [(300, 1e3, None), (1, 100, None), (150, 200, 6), (290, 340, 3)]
)
def test_lengths_are_kept(least, most, count):
    found = chapters(MEETING, min_length=f"{least}s", max_length=f"{most:g}s", count=count)
    assert all(least <= each.end_time - each.start_time <= most for each in found)
    assert count in (None, len(found))


def test_lengths_in_words_or_without_times():
    untimed = [each["text"] for each in MEETING]
    assert all(each.end - each.start <= 25 for each in chapters(MEETING, max_length="250w"))
    assert chapters(untimed, min_length="5m") == chapters(untimed, min_length="750w")
    assert all(
        4 <= each.end_time - each.start_time <= 6
        for each in chapters(FRAMES, min_length="4s", max_length="6s")
    )
    assert len(chapters(MEETING, min_length="2h")) == 1


@pytest.mark.parametrize(
    ("records", "wishes", "message"),
    [
        (MEETING, {"count": 241}, "cut into 241 chapters: it has 2,400 words in 240 lines over 960 s"),
        (MEETING, {"count": 4, "min_length": "5m"}, "4 chapters of at least 5m"),
        (MEETING, {"count": 0}, "count must be"),
        (MEETING, {"min_length": "5m", "max_length": "1m"}, "no chapter can be"),
        (MEETING, {"min_length": "long"}, "the shortest chapter needs a number"),
        (MEETING, {"settings": Settings(plain=True)}, "full model"),
        (FRAMES[:500], {"max_length": "100w"}, "motion has no words"),
        ([""], {"count": 2}, "cannot be cut"),
    ],
)
def test_what_cannot_be_had_is_refused(records, wishes, message):
    with pytest.raises(SettingsError, match=message):
        chapters(records, **wishes)


def test_a_refused_recording_leaves_room_for_the_next(monkeypatch):
    hindsight = Hindsight(layout=Layout(4))
    hindsight.update_many(MEETING[:3])
    with pytest.raises(SettingsError):
        hindsight.finish()
    hindsight.update_many(MEETING)
    assert hindsight.finish()[:-1] == chapters(MEETING, count=4)
    monkeypatch.setattr("streamseg.offline.hindsight.MAX_CHARACTERS", 5_000)
    hindsight.update_many(MEETING)
    with pytest.raises(RecordError, match="at most 5,000 characters"):
        hindsight.update(MEETING[0])
    assert hindsight.finish()[-1].seen == len(MEETING)


@pytest.mark.parametrize(
    "records", [[""], ["", "..."], ["and so", "it is"], ["Roof"], [[1.0]], [[None]] * 99, [[1.0]] * 99]
)
@pytest.mark.parametrize("wishes", [{}, {"count": 1, "levels": 2, "agenda": Agenda(["Roof"])}])
def test_next_to_nothing_is_one_chapter(records, wishes):
    assert starts(chapters(records, **wishes)) == [0]
    assert chapters([], **wishes) == []


def test_talk_with_no_change_is_left_whole():
    lines = [each["text"] for each in talk(["garden", "budget", "engine", "recipe"], 150)]
    random.Random(0).shuffle(lines)
    assert len(chapters(lines)) == 1


@pytest.mark.parametrize("records", [MEETING, FRAMES[:2000]], ids=["text", "motion"])
def test_levels_nest_and_leave_the_first_alone(records):
    found = chapters(records, count=2, levels=3)
    assert starts(found) == starts(chapters(records, count=2))
    assert len(starts(found, 2)) > 2
    for level in (1, 2, 3):
        check_tiling([each for each in found if each.level == level], records)
    assert set(starts(found)) <= set(starts(found, 2)) <= set(starts(found, 3))
    assert all(part.end == whole.end for part, whole in pairwise(found) if whole.level < 3)


def test_an_agenda_names_the_chapters_and_is_reported_on():
    hindsight = Hindsight(agenda=Agenda(["Garden", "Budget", "Holidays", "Engine", "Recipe"]))
    hindsight.update_many(MEETING)
    *found, end = hindsight.finish()
    assert [(each.item, each.title) for each in found] == [
        (1, "Garden"),
        (2, "Budget"),
        (4, "Engine"),
        (5, "Recipe"),
    ]
    assert [row.seconds for row in end.agenda] == pytest.approx([240, 240, 0, 240, 240, 0], abs=10)


def test_corrections_are_followed():
    hindsight = Hindsight()
    hindsight.rename("Welcome")
    hindsight.update_many(MEETING[:30])
    hindsight.split()
    hindsight.rename("Hedges")
    hindsight.update_many(MEETING[30:75])
    hindsight.merge()
    hindsight.update_many(MEETING[75:])
    hindsight.merge(181)
    hindsight.split(31)
    found = hindsight.finish()
    assert starts(found) == [0, 30, 31, pytest.approx(120, abs=2)]
    assert [each.title for each in found[:2]] == ["Welcome", "Hedges"]


@pytest.mark.parametrize("count", [None, 3])
def test_corrections_leave_what_they_do_live(count):
    hindsight = Hindsight(layout=Layout(count))
    for each in CORRECTED:
        given = {key: each[key] for key in ("title", "index") if key in each}
        getattr(hindsight, each["control"])(**given) if "control" in each else hindsight.update(each)
    assert {each.start: each.title for each in hindsight.finish()[:-1]} == TITLES


def test_short_chapters_are_mostly_found_and_with_their_count_all_placed():
    records = talk(["garden", "budget", "engine", "recipe"] * 3, 15)
    assert 10 <= len(chapters(records)) <= 12
    assert starts(chapters(records, count=12)) == pytest.approx(range(0, 180, 15), abs=1)


def test_a_channel_may_come_late():
    late = [
        Frame(each.values | ({"late": 1.0} if number > 700 else {}), each.time)
        for number, each in enumerate(FRAMES)
    ]
    assert starts(chapters(late, count=len(TAKE.boundaries) + 1))[1:] == pytest.approx(
        TAKE.boundaries, abs=glove.RATE
    )
