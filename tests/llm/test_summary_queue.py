"""The queue, with plain functions for models."""

from threading import Event

import pytest

from streamseg import Correction
from streamseg_connectors.llm import ServerError, SummaryQueue, summarise, summarised, summary_queue


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(summary_queue, "FIRST_PAUSE", 0.001)


def by_span(segment, earlier):
    return f"From {segment.start} to {segment.end}", f"After: {', '.join(earlier)}."


class Held:
    def __init__(self):
        self.is_asked, self.may_answer = Event(), Event()

    def __call__(self, segment, earlier):
        self.is_asked.set()
        self.may_answer.wait()
        return by_span(segment, earlier)


def correction(seq, index, title=None):
    return Correction(
        stream="club", seq=seq, seen=0, type="rename" if title else "merge", index=index, title=title
    )


def test_a_message_names_its_segment_and_a_model_knows_the_earlier_titles(segment):
    events = [segment(0), segment(1, level=2), segment(2, item=1), segment(3, text=""), segment(4, item=0)]
    first, finer, on_agenda, last = summarise(events, by_span)
    assert first.to_dict() == {
        **{"v": 1, "stream": "club", "type": "summary", "segment_seq": 0, "level": 1, "start": 0, "end": 10},
        **{"start_time": None, "end_time": None, "title": "From 0 to 10", "summary": "After: ."},
    }
    assert (finer.level, finer.summary, on_agenda.title) == (2, "After: .", None)
    assert (last.title, last.summary) == ("From 40 to 50", "After: From 0 to 10, Built-in 2, Built-in 3.")


def test_a_title_is_used_once(segment):
    summaries = summarise([segment(0), segment(1)], lambda *_: ("Meeting", "They talk."))
    assert [each.title for each in summaries] == ["Meeting", None]


def test_a_person_overrules_the_model_before_meanwhile_and_after(segment):
    events = [
        correction(0, 3, "Before"),
        segment(0, seq=1, title="Before"),
        segment(2),
        segment(3),
        segment(4),
    ]
    with SummaryQueue(by_span) as queue:
        queue.add(events)
        queue.wait()
        queue.add([meanwhile := correction(5, 25, "Meanwhile")])
        summaries = queue.take()
    assert [each.title for each in summaries] == [None, None, "From 30 to 40", "From 40 to 50"]
    pairs = summarised([*events, meanwhile, correction(6, 30, "After")], summaries)
    assert [each.title for each, summary in pairs if summary] == [
        "Before",
        "Meanwhile",
        "After",
        "From 40 to 50",
    ]


def test_merged_segments_are_asked_about_again(segment):
    events = [
        segment(0),
        segment(1),
        correction(2, 10),
        segment(2, seq=3),
        correction(4, 30),
        segment(3, seq=5),
    ]
    pairs = summarised(events, summarise(events, by_span))
    assert [each.title for each, _ in pairs] == ["From 0 to 20", "From 20 to 40"]


@pytest.mark.parametrize(("is_live", "kept"), [(True, [0, 4, 5]), (False, [0, 1, 2, 3, 4, 5])])
def test_only_live_input_overflows(segment, monkeypatch, is_live, kept):
    monkeypatch.setattr(summary_queue, "MAX_WAITING", 3)
    with SummaryQueue(model := Held(), on_problem=(told := []).append) as queue:
        for number in range(6):
            queue.add([segment(number)], is_live=is_live)
        model.may_answer.set()
        queue.wait()
        assert ([each.segment_seq for each in queue.take()], len(told)) == (kept, is_live)


def test_a_failure_is_tried_again_and_holds_up_no_other_segment(segment):
    tried = []

    def model(segment, earlier):
        tried.append(segment.seq)
        if segment.seq == 0 or tried == [0, 1]:
            raise ServerError("it is down") if segment.seq else KeyError(segment.text)
        return by_span(segment, earlier)

    with SummaryQueue(model, on_problem=(told := []).append) as queue:
        queue.add(map(segment, range(3)))
        queue.wait()
        assert [each.segment_seq for each in queue.take()] == [2, 1]
    assert [each.split(": ")[1].split(".")[0] for each in told] == [
        "the summariser raised KeyError",
        "it is down",
    ]


def test_waiting_is_bounded_and_a_forgotten_stream_gets_nothing(segment):
    with SummaryQueue(model := Held(), on_problem=(told := []).append) as queue:
        queue.add([segment(0), segment(1), segment(2, stream="other")])
        assert model.is_asked.wait(30)
        queue.wait(is_stopped=lambda: True)
        queue.wait(patience=0.01)
        queue.forget("club")
        model.may_answer.set()
        queue.wait()
        assert ([each.stream for each in queue.take()], len(told)) == (["other"], 1)
