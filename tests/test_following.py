"""A stream that follows an agenda, or the order of a model's topics."""

import json

import numpy as np
import pytest

from agenda_scores import follow, reference_agendas, spoiled_agendas
from streamseg import Agenda, AgendaItem, Model, Segmenter, Settings, fit
from streamseg.agenda.report import AgendaReport, Stretch
from streamseg.evaluation import glove
from streamseg.evaluation.report import Labelled
from streamseg.records import as_utterance
from talk import SUBJECTS, check_contract, indices, run, talk

SETTINGS = Settings(segment_length="600w")
AGENDA = Agenda([AgendaItem("The garden", minutes=5), "Budget", AgendaItem("Minibus", "gearbox, clutch")])
USUAL = ["garden", "budget", "engine"]


def named(events, field="item", kind="segment"):
    return [getattr(event, field) for event in events if event.type == kind]


def statuses(events):
    return [row.status for row in events[-1].agenda[:-1]]


def test_events_name_each_item_and_the_end_adds_up_its_time():
    events = run(Segmenter(SETTINGS, agenda=AGENDA), records := talk(USUAL, timed=True))
    check_contract(events, records)
    assert named(events) == named(events, kind="current") == [1, 2, 3]
    assert named(events, "title", "alert") == ["Budget", "Minibus"]
    assert indices(events, "confirm") == pytest.approx([60, 120], abs=3)
    assert all(event.seen - event.index < 20 for event in events if event.type == "current")

    rows = json.loads(json.dumps(events[-1].to_dict()))["agenda"]
    assert [(row["item"], row["planned_seconds"]) for row in rows] == [
        (1, 300),
        (2, None),
        (3, None),
        (0, None),
    ]
    assert [row["seconds"] for row in rows] == pytest.approx([240, 240, 240, 0], abs=12)
    assert sum(row["words"] for row in rows) == 10 * len(records)


@pytest.mark.parametrize(
    ("subjects", "items", "expected"),
    [
        (["garden", "engine"], [1, 3], ["in_order", "skipped", "in_order"]),
        (["budget", "engine", "garden"], [2, 3, 1], ["out_of_order", "in_order", "in_order"]),
        (["garden", "budget", "garden", "engine"], [1, 2, 1, 3], ["in_order"] * 3),
        (["garden", "recipe", "budget"], [1, 0, 2], ["in_order", "in_order", "skipped"]),
    ],
    ids=["a skip", "another order", "a return", "a digression"],
)
def test_a_meeting_may_stray(subjects, items, expected):
    events = run(Segmenter(SETTINGS, agenda=AGENDA), talk(subjects))
    assert (named(events), statuses(events)) == (items, expected)
    assert {row.seconds for row in events[-1].agenda} == {None}


def test_sudden_changes_are_told_even_if_the_agenda_is_anothers():
    events = run(Segmenter(SETTINGS, agenda=Agenda(["Holidays"])), talk(list(SUBJECTS)))
    assert indices(events, "confirm") == pytest.approx([60, 120, 180], abs=3)


def test_a_late_agenda_accounts_for_what_came_before_it():
    segmenter, records = Segmenter(SETTINGS), talk(USUAL, timed=True)
    assert named(segmenter.update_many(records[:140])) == [None]
    segmenter.agenda = AGENDA
    events = run(segmenter, records[140:])
    assert named(events, kind="current") == [3]
    assert [row.seconds for row in events[-1].agenda] == pytest.approx([240, 240, 240, 0], abs=12)


def test_an_amended_agenda_keeps_the_time_of_items_that_have_left_the_window():
    segmenter = Segmenter(Settings(segment_length="600w", window=2), agenda=AGENDA)
    segmenter.update_many(talk(["garden", "budget", "budget", "budget", "budget"]))
    segmenter.agenda = Agenda(["Recipe", "The garden", "Budget"])
    words = [row.words for row in run(segmenter, talk(["recipe"]))[-1].agenda]
    assert words == pytest.approx([600, 600, 2400, 0], abs=40)


def test_an_agenda_holds_for_later_recordings_until_it_is_withdrawn():
    segmenter = Segmenter(SETTINGS, agenda=AGENDA)
    assert segmenter.finish()[-1].agenda is None
    assert [named(run(segmenter, talk(USUAL))) for _ in range(2)] == [[1, 2, 3]] * 2
    segmenter.agenda = None
    events = run(segmenter, talk(USUAL))
    assert (named(events), events[-1].agenda, indices(events, "current")) == ([None] * 3, None, [])
    with pytest.raises(TypeError, match="expected Agenda, not list"):
        segmenter.agenda = ["Budget"]


def test_motion_ignores_an_agenda():
    frames = glove.simulate(["grasp", "drum"]).frames()
    assert run(Segmenter(agenda=AGENDA), frames) == run(Segmenter(), frames)


def test_the_report_sums_up_old_stretches_and_loses_nothing():
    report = AgendaReport()
    for number in range(1000):
        report.add(Stretch(number, number + 1, 1 + number % 2 if number else 3, 1.5, 10))
    assert len(report.stretches) <= 400
    assert [(row.status, row.seconds, row.words) for row in report.rows(AGENDA)[:3]] == [
        ("in_order", 748.5, 4990),
        ("in_order", 750.0, 5000),
        ("out_of_order", 1.5, 10),
    ]


def labelled(subjects, labels):
    return Labelled("club", [*map(as_utterance, talk(subjects))], [60, 120], labels=labels)


def test_scores_of_following_count_the_words_under_a_wrong_item():
    meetings = [labelled(USUAL, ["garden", "engine", "budget"])]
    result = follow(meetings, [Agenda(USUAL)], SETTINGS)
    assert (result.settled, result.missed) == pytest.approx((1 / 3, 0), abs=0.02)
    assert 0.25 < result.live < 0.4
    assert follow([labelled(USUAL, ["garden", "recipe", ""])], [Agenda([*SUBJECTS])], SETTINGS).missed == 0.5


def test_spoiled_agendas_drop_a_fifth_add_one_and_swap_two():
    meetings = [labelled(USUAL, ["", *"abcdefghij", "a"]), labelled(USUAL, ["z"])]
    assert [item.title for item in reference_agendas(meetings)[0].items] == [*"abcdefghij"]
    titles = [item.title for item in spoiled_agendas(meetings, 0)[0].items]
    titles.remove("z")
    assert (len(titles), sum(np.array(titles) != sorted(titles))) == (8, 2)


@pytest.fixture(scope="module")
def ordered():
    corpus = {str(seed): talk(USUAL, 20, seed) for seed in range(5)}
    return fit(corpus, Settings(segment_length="200w", topics=3), method="mallows", iterations=40).model


@pytest.mark.parametrize("topics", [[0, 1, 2], [1, 2], [0, 2, 1], [0, 1, 2, 0, 1]])
def test_events_name_the_topics_of_an_ordered_model(ordered, topics):
    events = run(Segmenter(model=ordered), records := talk([USUAL[topic] for topic in topics], 20, seed=9))
    check_contract(events, records)
    assert named(events, "topic") == topics
    told = {event.seen: event.topic for event in events if event.type == "current"}
    assert [
        told[max(seen for seen in told if seen < end)] for end in range(20, len(records) + 1, 20)
    ] == topics
    assert named(events, "title") == [ordered.titles[topic] for topic in topics]
    assert indices(events, "confirm") == pytest.approx(range(20, len(records), 20), abs=1)


def test_the_order_names_talk_whose_words_the_model_lacks(ordered):
    events = run(Segmenter(model=ordered), talk(["garden", "recipe", "engine"], 20))
    assert named(events, "topic") == [0, 1, 2]


def test_an_agenda_goes_before_a_models_order(ordered):
    events = run(Segmenter(model=ordered, agenda=Agenda(USUAL[::-1])), talk(USUAL[::-1], 20))
    assert (named(events, kind="current"), {*named(events, "topic")}) == ([1, 2, 3], {None})


def test_an_order_survives_a_save_and_further_learning(ordered):
    segmenter, records = Segmenter(model=ordered), talk(USUAL, 20)
    segmenter.update_many(records[:30])
    assert Model.from_bytes(segmenter.to_model().to_bytes()).order == ordered.order
    assert run(Segmenter.from_bytes(segmenter.to_bytes()), records[30:]) == run(segmenter, records[30:])


def test_events_name_the_movements_of_a_routine():
    routine = ["grasp", "pinch", "drum"]
    corpus = {str(seed): glove.simulate(routine, seed).values for seed in range(4)}
    model = fit(corpus, Settings(topics=3, rate=glove.RATE), method="mallows", iterations=40).model
    events = run(Segmenter(model=model), glove.simulate([*routine, "grasp"], seed=9).values)
    assert named(events, "topic") == [0, 1, 2, 0]
