import random
from contextlib import suppress
from itertools import pairwise

import pytest

from streamseg import Agenda, RecordError, Segmenter, Settings, corrected, segment_rows
from streamseg.evaluation import glove
from talk import check_contract, indices, run, talk

MEETING = talk(["garden", "budget", "engine", "recipe"], timed=True)
TEXT = Settings(segment_length="600w")
TAKE = glove.simulate()


def after(count, settings=TEXT, records=MEETING):
    segmenter = Segmenter(settings)
    return segmenter, segmenter.update_many(records[:count])


def starts(events):
    return [segment.start for segment in corrected(events)]


def test_a_split_is_confirmed_with_its_record():
    segmenter, events = after(30)
    assert segmenter.split() == []
    alert, confirm, segment = at_once = segmenter.update(MEETING[30])
    assert (alert.type, confirm.index, confirm.probability, segment.end) == ("alert", 30, 1.0, 30)
    events += at_once + run(segmenter, MEETING[31:])
    check_contract(events, MEETING)
    assert starts(events) == pytest.approx([0, 30, 60, 120, 180], abs=2)


def test_a_split_near_an_alert_moves_it():
    segmenter, (alert, *_) = after(85)
    move, confirm, _ = segmenter.split(57)
    assert (move.type, move.id, confirm.index) == ("move", alert.id, 57)
    assert indices(run(segmenter, MEETING[85:]), "confirm") == pytest.approx([120, 180], abs=2)


def test_the_filter_is_conditioned():
    points = []
    segmenter = Segmenter(TEXT, trace=points.append)
    segmenter.update_many(MEETING[:40])
    segmenter.split(30)
    segmenter.update_many(MEETING[40:85])
    segmenter.merge()
    sampler = segmenter._recording.sampler
    assert not sampler.filter.smoothed()[55 - sampler.first_smoothed : 66 - sampler.first_smoothed].any()
    run(segmenter, MEETING[85:])
    assert points[30].probability == pytest.approx(1.0)


@pytest.mark.parametrize("index", [None, 60, 63])
def test_a_merge_retracts_an_alert_for_good(index):
    segmenter, events = after(75)
    (retract,) = segmenter.merge(index)
    assert (retract.type, retract.id) == ("retract", events[0].id)
    events += [retract, *run(segmenter, MEETING[75:])]
    check_contract(events, MEETING)
    assert indices(events, "alert")[1:] == pytest.approx([120, 180], abs=3)


@pytest.mark.parametrize("count", [140, 239])
def test_a_merge_amends_a_confirmed_boundary(count):
    segmenter, events = after(count)
    first = indices(events, "confirm")[0]
    events += segmenter.rename("House", 5) + segmenter.merge(first) + run(segmenter, MEETING[count:])
    check_contract(events, MEETING)
    assert indices(events, "merge") == [first]
    assert starts(events) == pytest.approx([0, 120, 180], abs=2)
    row = segment_rows(events)[0]
    assert (row["title"], row["seconds"]) == ("House", 4.0 * row["end"])


def test_a_title_stays_with_its_segment():
    segmenter = Segmenter(TEXT)
    events = segmenter.rename("Welcome") + segmenter.update_many(MEETING[:75]) + segmenter.rename("Money")
    assert segmenter.open_segment().title == "Money"
    events += segmenter.split(64) + segmenter.update_many(MEETING[75:150]) + segmenter.split()
    events += segmenter.rename("Gears") + run(segmenter, MEETING[150:])
    titles = {event.start: event.title for event in events if event.type == "segment"}
    assert [titles.pop(start) for start in (0, 64, 150)] == ["Welcome", "Money", "Gears"]
    assert not {"Welcome", "Money", "Gears"} & set(titles.values())
    assert run(segmenter, MEETING[:20])[0].title != "Welcome"


def test_motion_is_split_at_the_very_frame():
    frames = TAKE.frames()
    segmenter, events = after(1003, Settings(segment_length="10s"), frames)
    events += segmenter.split() + segmenter.rename("Wave") + run(segmenter, frames[1003:])
    (segment,) = [each for each in corrected(events) if each.title]
    assert (segment.start, segment.start_time, segment.title) == (1003, frames[1003].time, "Wave")


def test_what_cannot_be_done_is_refused_and_changes_nothing():
    segmenter, events = after(200)
    for correct, message in [
        (lambda: segmenter.split(20), "too late to split"),
        (lambda: segmenter.split(201), "from 0 to 200"),
        (lambda: segmenter.split(True), "whole number"),
        (lambda: segmenter.merge(90), "the nearest is at"),
        (lambda: segmenter.rename(" "), "title must be"),
        (lambda: segmenter.rename("x" * 201), "title must be"),
        (Segmenter().merge, "no boundary"),
    ]:
        with pytest.raises(RecordError, match=message):
            correct()
    assert events + run(segmenter, MEETING[200:]) == run(Segmenter(TEXT), MEETING)


def correct_at_random(segmenter, records, seed, restore):
    draw, events, splits = random.Random(seed), [], set()
    for begin, end in pairwise([0, *sorted(draw.choices(range(len(records) - 20), k=14)), len(records)]):
        events += segmenter.update_many(records[begin:end])
        index = draw.choice([None, max(end - draw.randrange(len(records) // 8), 0)])
        with suppress(RecordError):
            match draw.choice(["split", "merge", "rename"] if end < len(records) else ["rename"]):
                case "split":
                    events += segmenter.split(index)
                    splits.add(end if index is None else index)
                case "merge":
                    events += segmenter.merge(index)
                case _:
                    events += segmenter.rename(f"Part {end}", index)
        segmenter = Segmenter.from_bytes(segmenter.to_bytes(compress=False)) if restore else segmenter
    return events + segmenter.finish(), splits


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["text", "levels", "agenda", "motion", "motion levels"])
def test_any_corrections_keep_the_contract_and_survive_a_restore(kind, seed):
    records = [vars_of(each) for each in TAKE.frames()[:2000]] if "motion" in kind else MEETING
    settings = Settings(levels=1 + ("levels" in kind))
    agenda = Agenda(["Garden", "Budget", "Engine"]) if kind == "agenda" else None
    events, splits = correct_at_random(Segmenter(settings, agenda=agenda), records, seed, restore=False)
    assert events == correct_at_random(Segmenter(settings, agenda=agenda), records, seed, restore=True)[0]
    if "levels" not in kind:
        check_contract(events, records)
    edges = [
        [(each.start, each.end) for each in corrected(events) if each.level == level] for level in (1, 2)
    ]
    for spans in filter(None, edges):
        assert [0, *(end for _, end in spans)] == [*(start for start, _ in spans), len(records)]
    assert not edges[1] or dict(edges[0]).keys() <= dict(edges[1]).keys()
    assert splits & set(indices(events, "confirm"))


def vars_of(frame):
    return {"values": frame.values, "time": frame.time}
