"""What holds for every input: causal, deterministic, bounded, and the promised order of events."""

import random
from dataclasses import replace
from itertools import accumulate, count, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamseg import Agenda, Segmenter, Settings, recording
from streamseg.inference import smc
from streamseg.settings import SOURCES, Length
from streamseg.text import vocabulary
from streamseg.text.loops import without_loops
from talk import SUBJECTS, check_contract, indices, run, talk

LONG_TURNS = [" ".join(each["text"] for each in talk(["budget"], lines, seed=lines)) for lines in (40, 400)]
odd_records = st.fixed_dictionaries(
    {"text": st.text(max_size=30) | st.sampled_from(["", "okay", "word " * 400, *LONG_TURNS])},
    optional={"speaker": st.text(max_size=3), "start": st.floats(-1e4, 1e4), "end": st.floats(-1e4, 1e4)},
)


@st.composite
def streams(draw):
    subjects = draw(st.lists(st.sampled_from(list(SUBJECTS)), min_size=2, max_size=8))
    records = talk(subjects, draw(st.integers(8, 40)), draw(st.integers(0, 99)), timed=draw(st.booleans()))
    for record in draw(st.lists(odd_records, max_size=6)):
        records.insert(draw(st.integers(0, len(records))), record)
    return records


any_settings = st.builds(
    Settings,
    segment_length=st.sampled_from(["200w", "80s", "10w", "60w", "400w", "20s"]),
    seed=st.integers(0, 9),
    without=st.sets(st.sampled_from(SOURCES[1:]), max_size=2),
    plain=st.booleans(),
    topics=st.sampled_from([10, 1, 3]),
    particles=st.sampled_from([48, 32]),
    window=st.sampled_from([10, 2]),
    period=st.sampled_from([1, 0.1, 2]),
    sweeps=st.sampled_from([2, 0]),
    sensitivity=st.sampled_from([1, 0.01, 100]),
    max_delay=st.sampled_from([None, None, "10w", "30s"]),
)


@given(streams(), streams(), any_settings, st.data())
def test_causal(records, other_future, chosen, data):
    cut = data.draw(st.integers(0, len(records) - 1))

    def until_cut(stream):
        return [event for event in run(Segmenter(chosen), stream) if event.seen <= cut]

    assert until_cut(records) == until_cut(records[:cut] + other_future)


@given(streams(), any_settings, st.data())
def test_deterministic_whatever_the_name_batching_questions_or_saves(records, chosen, data):
    single, expected = Segmenter(chosen, name="one"), []
    for seen, record in enumerate(records, 1):
        # Records wait for more times at first and after a leap, and for talk after an opening loop.
        opening = single._recording.stream.opening
        waited = len(single.times.held) + len(opening.held)
        events = single.update(record)
        assert all(seen - waited <= event.seen <= seen for event in events)
        expected += events
    expected += single.finish()

    cuts = sorted(data.draw(st.lists(st.integers(0, len(records)), min_size=1, max_size=5)))
    segmenter, events = Segmenter(chosen, name="other"), []
    for begin, end in pairwise([0, *cuts, len(records)]):
        events += segmenter.update_many(records[begin:end])
        segmenter.open_segment()
        segmenter = Segmenter.from_bytes(segmenter.to_bytes())
    assert [replace(event, stream="one") for event in events + segmenter.finish()] == expected


agendas = st.none() | st.builds(
    Agenda, st.lists(st.sampled_from([*SUBJECTS, "the", "Roses and taxes"]), min_size=1, max_size=5)
)


@settings(max_examples=25)
@given(streams(), any_settings, st.data())
def test_agendas_at_any_moment_keep_the_contract_and_survive_saves(records, chosen, data):
    cuts = sorted(data.draw(st.lists(st.integers(0, len(records)), min_size=1, max_size=3)))
    whole, saved, expected, events = Segmenter(chosen), Segmenter(chosen), [], []
    for begin, end in pairwise([0, *cuts, len(records)]):
        whole.agenda = saved.agenda = data.draw(agendas)
        expected += [event for record in records[begin:end] for event in whole.update(record)]
        for part in (records[begin : (begin + end) // 2], records[(begin + end) // 2 : end]):
            saved.open_segment()
            saved = Segmenter.from_bytes(saved.to_bytes(compress=False))
            events += saved.update_many(part)
    expected += whole.finish()
    assert events + saved.finish() == expected
    check_contract(expected, records)
    assert all(0 <= event.probability <= 1 for event in expected if event.type == "current")
    assert (expected[-1].agenda is None) == (whole.agenda is None)


def words_counted(records):
    """A loop counts once, whether it is within a line, or is a line that repeats one of the last four."""
    said = []
    for record in records:
        words = without_loops(record["text"]).split()
        yield 0 if len(words) >= 6 and words in said[-4:] else len(words)
        said += [words] if words else []


@settings(max_examples=100)
@given(streams(), any_settings)
def test_events_keep_their_order_and_settle_within_two_lengths(records, chosen):
    histories = check_contract(run(Segmenter(chosen), records), records)
    words = list(accumulate(words_counted(records), initial=0))
    for history in histories.values() if not chosen.length.seconds else []:
        # The record that passes the limit is the first chance to speak.
        assert (
            words[history[-1].seen - 1] - words[min(event.index for event in history)]
            <= 2 * chosen.length.words
        )
        if chosen.max_delay:
            assert (
                words[history[0].seen - 1] - words[history[0].index] <= Length.parse(chosen.max_delay).words
            )


@pytest.mark.parametrize("silent", [False, True])
def test_a_length_in_time_settles_by_the_clock(silent):
    records = talk(["garden", "budget"], lines=30, timed=True)
    records += [{"text": "" if silent else "mm", "start": 240.0 + 20 * step} for step in range(30)]
    events = run(Segmenter(Settings(segment_length="2m")), records)
    assert indices(events, "confirm")
    for *_, last in check_contract(events, records).values():
        assert records[last.seen - 1]["start"] - last.time <= 240


@pytest.fixture
def lower_cap(monkeypatch):
    """A kernel keeps the constants that it was compiled with, so none may be compiled under a lower cap."""
    for agenda in (None, Agenda(["garden"])):
        run(Segmenter(Settings(segment_length="100w"), agenda=agenda), talk(["garden", "budget"], lines=20))
    monkeypatch.setattr(smc, "_prepare", smc._prepare.py_func)

    def lower(name, value):
        monkeypatch.setattr(smc, name, value)
        monkeypatch.setattr(recording, name, value, raising=False)

    return lower


def ever_new(number):
    return {"text": f"w{number}a w{number}b w{number}c w{number // 50}", "speaker": f"s{number}"}


@pytest.mark.parametrize(
    ("record", "chosen", "agenda"),
    [
        (ever_new, Settings(segment_length="100w"), None),
        # Looking for the language of made-up words is slow, and once is enough.
        (ever_new, Settings(segment_length="300w", language="en"), Agenda(["w1", "w20"])),
        (ever_new, Settings(segment_length="90000w", language="en"), None),
        (lambda number: {"text": "the", "start": number / 1e6}, Settings(segment_length="1h"), None),
        (lambda number: {"text": "same old words", "speaker": "A"}, Settings(segment_length="100w"), None),
        (lambda number: {"text": ""}, Settings(segment_length="100w"), None),
    ],
    ids=[
        "new words and speakers",
        "an agenda",
        "a huge length",
        "a stalled clock",
        "one endless segment",
        "silence",
    ],
)
def test_bounded(monkeypatch, lower_cap, record, chosen, agenda):
    """With the caps lowered, so that a short run passes them."""
    monkeypatch.setattr(vocabulary, "MAX_STEMS", 1500)
    monkeypatch.setattr(vocabulary, "STEMS_AFTER_PRUNING", 1200)
    lower_cap("MAX_WINDOW_TOKENS", 800)
    lower_cap("MAX_WINDOW_UNITS", 400)
    lower_cap("MAX_SMOOTHED_UNITS", 100)
    monkeypatch.setattr("streamseg.agenda.report._MOST_STRETCHES", 20)
    monkeypatch.setattr("streamseg.text.turns._KEPT_KEYWORDS", 500)
    monkeypatch.setattr("streamseg.text.talk.MAX_TEXT_LINES", 200)
    segmenter, numbers, draw = (
        Segmenter(chosen, agenda=agenda),
        count(),
        random.Random(0),
    )

    def largest_state():
        sizes = []
        for _ in range(20):
            segmenter.update_many(record(next(numbers)) for _ in range(draw.randrange(100, 300)))
            sizes.append(len(segmenter.to_bytes(compress=False)))
        return max(sizes)

    early, _, late = largest_state(), largest_state(), largest_state()
    assert late < 1.15 * early


def test_boundary_that_a_cap_pushes_out_is_settled(lower_cap):
    lower_cap("MAX_SMOOTHED_UNITS", 30)
    records = talk(list(SUBJECTS), lines=100)
    histories = check_contract(run(Segmenter(Settings(segment_length="1000w")), records), records)
    assert [history[-1].seen - history[-1].index < 60 for history in histories.values()] == [True] * 3
