import pytest


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Chair: Next topic: travel.", ("Chair", None, None, "Next topic: travel.")),
        ("chair:Hello.", ("chair", None, None, "Hello.")),
        ("Speaker 1 (they/them): Hello.", ("Speaker 1 (they/them)", None, None, "Hello.")),
        ("Head of Sales: Hello.", ("Head of Sales", None, None, "Hello.")),
        ("**Chair:** Hello.", ("Chair", None, None, "Hello.")),
        ("[SPEAKER_00]: Hello.", ("SPEAKER_00", None, None, "Hello.")),
        ("主席：大家好。", ("主席", None, None, "大家好。")),
        ("[00:01:02] Chair: Hello.", ("Chair", 62, None, "Hello.")),
        ("(1:02) Hello.", (None, 62, None, "Hello.")),
        ("0:05 hello", (None, 5, None, "hello")),
        ("00:01:02.5 - Chair: Hello.", ("Chair", 62.5, None, "Hello.")),
        ("Chair (01:02): Hello.", ("Chair", 62, None, "Hello.")),
        ("[00:01.000 --> 00:04.200]  Hello.", (None, 1, 4.2, "Hello.")),
        ("00:00:01 --> 00:00:04 Chair: Hello.", ("Chair", 1, 4, "Hello.")),
        ("[1.00s -> 4.20s] Hello.", (None, 1, 4.2, "Hello.")),
    ],
)
def test_speaker_and_time_on_the_line(said, line, expected):
    assert said(line) == [expected]


@pytest.mark.parametrize(
    "line",
    [
        "Next topic: the budget",
        "Next Topic: the budget",
        "Question: who pays?",
        "Step 2: calibrate.",
        "Here is the thing: it drifts.",
        "Okay, Chair: your turn.",
        "Next slide: costs.",
        "The budget: we are over.",
        "See https://example.org today.",
        "10:30 works for me.",
        "We meet at 10:30",
        "Ratio 3:1 is fine.",
        "1,000,000 people came.",
        "[laughter] Right.",
        "{cough} Right.",
    ],
)
@pytest.mark.parametrize("before", ["", "Chair: Hello.\n"])
def test_speech_keeps_all_its_words(said, before, line):
    assert said(f"{before}{line}\n" * 2).count((None, None, None, line)) == 2


def test_long_label_in_a_script_without_capitals_is_speech(said):
    assert said("下一个议题：预算") == [(None, None, None, "下一个议题：预算")]


def test_lone_label_among_bare_lines_is_speech(said):
    assert said("We begin.\nBudget: we are over.")[1] == (None, None, None, "Budget: we are over.")


def test_speakers_are_picked_up_after_a_preamble(said):
    text = "Notes from the weekly meeting.\nChair: Hello.\nGuest: Hi.\nChair: Welcome."
    assert [speaker for speaker, *_ in said(text)] == [None, None, "Guest", "Chair"]


def test_unusual_name_is_a_speaker_once_it_recurs(said):
    text = "Chair: Hello.\nBoard room: Hi.\nChair: Ready?\nBoard room: Yes."
    assert [speaker for speaker, *_ in said(text)] == ["Chair", None, "Chair", "Board room"]


def test_unpunctuated_opening_is_not_lost_as_a_title(said):
    lines = [f"good morning number {count}" for count in range(12)]
    assert [text for *_, text in said("\n".join(lines))] == lines


def test_zoom_counts_from_its_first_time_and_past_midnight(said):
    text = "[Chair] 23:59:58\nBudget: over.\n\n[Guest] 00:00:03\nYes.\n"
    assert said(text) == [("Chair", 0, None, "Budget: over."), ("Guest", 5, None, "Yes.")]


def test_google_meet_has_markers_a_title_and_a_footer(said):
    text = (
        "Weekly - Transcript\n00:00:00\n \nChair: Hello.\n00:05:00\nGuest: Hi.\nMeeting ended after 00:06:00"
    )
    assert said(text) == [("Chair", 0, None, "Hello."), ("Guest", 300, None, "Hi.")]


def test_otter_may_leave_out_a_name(said):
    text = "Speaker 1  59:58  \nHello.\n\n1:00:02  \nHi.\n\nTranscribed by https://otter.ai\n"
    assert said(text) == [("Speaker 1", 3598, None, "Hello."), (None, 3602, None, "Hi.")]


@pytest.mark.parametrize(
    "times",
    [
        ("11:59 AM", "12:01 PM"),
        ("11:59:00 pm", "12:01:00 am"),
        ("2026-03-02T23:59:00Z", "2026-03-03 00:01:00"),
    ],
)
def test_times_of_day_count_from_the_first(said, times):
    assert [start for _, start, *_ in said("".join(f"[{time}] Hello.\n" for time in times))] == [0, 120]


def test_impossible_time_is_a_problem(read):
    assert "cannot read the time '00:99'" in read("[00:99] Hello.")[0].cause
