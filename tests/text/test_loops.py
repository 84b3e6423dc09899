"""A recogniser's loops count once. A model wrote the talk."""

import random

import pytest

from streamseg import Segmenter, Settings
from streamseg.text.language import language_for
from streamseg.text.loops import without_loops
from streamseg.text.turns import ALWAYS, Turns, inspect_line
from talk import buffered, check_contract, indices, run, talk

MEETING = talk(["garden", "budget", "engine"])
CYCLES = [
    ["Subtitles by the caption community."],
    ["Please subscribe to my channel for more videos."],
    ["Subscribe!"],
    ["Please subscribe.", "Thanks for watching!", "See you in the next video."],
]


def segmenter(length="600w"):
    return Segmenter(Settings(segment_length=length))


def may_hold_loop(text):
    return inspect_line(language_for("en").read(text), True)[2]


def chapters(events, place=0, extra=0):
    segments = (event for event in events if event.type == "segment")
    return [(each.start - extra * (each.start > place), each.keywords, each.title) for each in segments]


def with_lines(lines, place):
    return [*MEETING[:place], *({"text": line} for line in lines), *MEETING[place:]]


@pytest.mark.parametrize("cycle", CYCLES)
@pytest.mark.parametrize("place", [0, 30, 100, 180])
def test_looped_lines_make_no_chapter_and_keep_their_indices(cycle, place):
    events = run(segmenter(), records := with_lines(cycle * 30, place))
    check_contract(events, records)
    found = chapters(events, place, 30 * len(cycle))
    assert [start for start, *_ in found] == pytest.approx([0, 60, 120], abs=2)
    assert not any(word in str(found).lower() for word in ("subtitles", "subscribe", "watching", "video"))


@pytest.mark.parametrize("line", [MEETING[29]["text"], "Compost, then.", "Roses."])
def test_a_line_that_was_said_and_then_looped_gives_the_chapters_of_the_clean_file(line):
    looped = run(segmenter(), with_lines([line] * 30, 32))
    assert chapters(looped, 32, 29) == chapters(run(segmenter(), with_lines([line], 32)))


def test_a_phrase_looped_within_a_line_counts_once():
    phrase = "please subscribe to my channel"
    looped = with_lines([f"Compost, {f'{phrase}, ' * 29}{phrase.capitalize()}."], 30)
    assert run(segmenter(), looped) == run(segmenter(), with_lines([f"Compost, {phrase.capitalize()}."], 30))
    assert without_loops("好的，" + "请订阅我的频道，" * 30) == "好的，请订阅我的频道，"


@pytest.mark.parametrize("length", ["600w", "4m"])
def test_the_time_of_a_loop_is_no_pause(length):
    records = with_lines(CYCLES[1] * 30, 30)
    timed = [each | {"start": 4.0 * at, "end": 4.0 * at + 3.6} for at, each in enumerate(records)]
    (stream := segmenter(length)).update_many(timed[:62])
    stream.open_segment()
    assert stream._recording.stream.turns.rows.values["pause"][1:] == pytest.approx([0.4] * 32)
    assert indices(run(stream, timed[62:]), "confirm") == pytest.approx([90, 150], abs=2)


def test_ordinary_repeats_are_kept():
    lines = ["Yeah.", "Yeah.", "Yeah.", "Thank you.", "Thank you.", "No, no, no, no, I, I, I think so."]
    (stream := segmenter()).update_many(lines)
    stream.open_segment()
    assert [each.text for each in stream._recording.stream.turns.utterances] == lines


@pytest.mark.parametrize("place", [0, 8])
def test_a_restore_within_a_loop_changes_nothing(place):
    records, stream, events = with_lines(CYCLES[3] * 4, place)[:30], segmenter("60w"), []
    for record in records:
        events += stream.update(record)
        stream = Segmenter.from_bytes(stream.to_bytes(compress=False))
    assert events + stream.finish() == run(segmenter("60w"), records)


def test_the_quick_test_misses_no_loop():
    draw, looped = random.Random(0), 0
    for _ in range(300):
        before, phrase, after = (
            [f"w{draw.randrange(999)}" for _ in range(draw.randrange(1, 9))] for _ in "abc"
        )
        text = " ".join(before + phrase * draw.randrange(1, 8) + after)
        if without_loops(text) != text:
            looped += 1
            assert may_hold_loop(text)
    assert looped > 50


def test_the_quick_test_looks_for_every_eighth_run_of_five_words_within_the_next_forty():
    draw, found = random.Random(0), 0
    for _ in range(300):
        words = draw.choices(["roof", "tile"], k=draw.randrange(1, 30))
        words[5:5] = [f"w{number}" for number in range(draw.choice([0, 0, 30, 35]))]
        runs = [words[at : at + 5] for at in range(len(words) - 4)]
        recurs = len(words) > 12 and any(runs[at] in runs[at + 1 : at + 41] for at in range(0, len(runs), 8))
        assert may_hold_loop(" ".join(words)) == recurs
        found += recurs
    assert 30 < found < 270


def test_lines_are_looped_once_six_words_on_end_repeat_one_of_the_last_four_lines():
    lines = random.Random(0).choices(
        ["Yes.", "No.", "Thank you.", "you thank", *CYCLES[3], *CYCLES[1]], k=400
    )
    turns, repeats, expected = Turns(Settings().length), [], []
    for at, line in enumerate(lines):
        repeats = [*repeats, len(line.split())] if line in lines[max(at - 4, 0) : at] else []
        expected.append(1 if sum(repeats[:-1]) >= 6 else len(repeats) if sum(repeats) >= 6 else 0)
    assert {0, 1, 2, 3} <= {*expected}
    assert [turns.store(buffered([line]), 0, ALWAYS)[2] for line in lines] == expected


def test_a_text_of_nothing_but_repeated_lines_is_taken_as_it_is_until_there_is_talk():
    lines = ["The roof leaks, so the gutters need mending."] * 60 + ["Invoices are over the budget."] * 60
    events = run(segmenter(), [*lines, *with_lines(CYCLES[1] * 60, 30)[:120]])
    assert indices(events, "confirm") == [60, 120]


@pytest.mark.parametrize("count", [30, 600])
def test_a_recording_that_ends_after_its_opening_loop_loses_no_line(count):
    records = with_lines(CYCLES[1] * count, 0)[: count + 3]
    assert chapters(run(segmenter(), records)) == chapters(run(segmenter(), records[count - 1 :]))
