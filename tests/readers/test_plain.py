import pytest

from streamseg_connectors.readers import Entry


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


def test_labels_of_whisper_cpp(said):
    text = (
        "(speaker 0) the mast is bent [SPEAKER_TURN]\n(speaker ?) Who saw?\n"
        "[00:00:04.000 --> 00:00:06.000]  (speaker 1) I did. [SPEAKER_TURN]\n"
    )
    assert said(text) == [
        ("speaker 0", None, None, "the mast is bent"),
        (None, None, None, "Who saw?"),
        ("speaker 1", 4, 6, "I did."),
    ]


TURNS = [("Club Chair", 4, None, "The mast is bent."), ("Manager, Site", 72, None, "Budget: none")]
LAYOUTS = {
    "spoken times": "Club Chair\n0 minutes 4 seconds\n{0}\n\nManager, Site\n1 minute 12 seconds\n{1}",
    "copied from Teams": "AI-generated content may be incorrect\n\nCC\n\nClub Chair\n"
    "0 minutes 4 seconds0:04\nClub Chair 0 minutes 4 seconds\n{0}\nSM\nManager, Site\n"
    "1 minute 12 seconds1:12\nManager, Site 1 minute 12 seconds\n{1}",
    "both times": "Club Chair\n4 seconds\n0:04\n{0}\nManager, Site\n1 minute 12 seconds\n1:12\n{1}",
    "in German": "Club Chair\n0 Minuten 4 Sekunden0:04\n{0}\nManager, Site\n1 Minute 12 Sekunden1:12\n{1}",
    "name above time": "Club Chair\n0:04\n{0}\nManager, Site\n00:01:12\n{1}",
    "name below time": "0:04\nClub Chair\n{0}\n\n1:12\nManager, Site\n{1}",
    "title with a colon": "Club: repairs\nMon, Mar 2 7:00 PM\n2m 3s\n"
    "Club Chair 0:04\n{0}\nManager, Site 1:12\n{1}",
    "facts in Markdown": "# Club\n**Host:** Bosun\n**Boat:** Heron\n\n**Attendees:**\n- Bosun\n\n"
    "**Club Chair** (0:04): {0}\n**Manager, Site** (1:12): {1}",
    "sections with times": "## 0:04 Repairs\nClub Chair: {0}\n## [1:12] Costs\nManager, Site: {1}",
    "name and time": "Club Chair - 00:04: {0}\nManager, Site: 01:12 {1}",
    "Teams document": "Club: repairs-20260302_190000-Meeting Recording\nMarch 2, 2026, 7:00PM\n1h 2m 3s\n\n"
    "Bosun started transcription\n\nClub Chair   0:04\n{0}\n\nManager, Site   1:12\n{1}\n\n"
    "Bosun stopped transcription",
    "German document": "Verein-20260302_190000-Besprechungsaufzeichnung\n2. März 2026, 07:00PM\n"
    "2 Min. 3 Sek.\n"
    "Club Chair hat die Transkription gestartet\nClub Chair   0:04\n{0}\nManager, Site   1:12\n{1}\n"
    "Club Chair hat die Transkription beendet",
    "Teams as Markdown": "**Transcript**\n\n2 March 2026, 07:00pm\n\n"
    "![](a.png) **Bosun** started transcription\n\n"
    "![](a.png) **Club Chair** 0:04\n{0}\n\n![](b.png) **Manager, Site** 1:12\n{1}",
    "Otter": "Club\nMon, Mar 02, 2026 7:00PM • 1:20\nSUMMARY KEYWORDS\n" + "mast, sail, " * 12 + "\n"
    "SPEAKERS\nClub Chair, Bosun\nClub Chair  00:04\n{0}\nManager, Site  01:12\n{1}",
    "title above stamps": "Club night\nDate: 2 March\n[0:04] Club Chair: {0}\n[1:12] Manager, Site: {1}",
}


@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("suffix", ["", ".txt"])
def test_layout_gives_only_its_turns(read, layout, suffix):
    items = read(layout.format(*(text for *_, text in TURNS)), suffix)
    entries = [item.message for item in items if isinstance(item, Entry)]
    assert [tuple(map(each.get, ("speaker", "start", "end", "text"))) for each in entries] == TURNS


@pytest.mark.parametrize(
    "turn",
    [
        "**{name}** [00:{time}]: {text}",
        "**{name}** ({time}) {text}",
        "**{name}:** [{time}] {text}",
        "**{name} ({time}):** {text}",
        "**[{time}] {name}:** {text}",
        "- [{time}] **{name}**: {text}",
        "* `{time}` **{name}** {text}",
        "1. **{name}** _[{time}]_: {text}",
        "> [{time}](https://example.org/watch?t=4) {name}: {text}",
        "[[{time}]](recording.mp4#t=4) **{name}:** {text}",
        "\\[{time}\\] {name}: {text}",
        "**{name}** - {time}\n{text}",
        "**{name}**\n{time}\n{text}",
        "[{time}] {name}:\n{text}",
        "### {name} ({time})\n\n{text}",
        "### 00:{time} {{#00:{time}}}\n\n**{name}:** {text}",
    ],
)
@pytest.mark.parametrize(
    "top",
    [
        "",
        "---\ntitle: Club night.\ntags:\n  - boats\n---\n\n# Club night\n\n**Date:** 2 March\n\n## Repairs\n",
    ],
)
def test_markdown_keeps_times_and_speakers(said, top, turn):
    turns = [("Club Chair", "00:04", "The *mast* is bent."), ("Bosun", "01:12", "It is.")]
    first, second = (turn.format(name=name, time=time, text=text) for name, time, text in turns)
    items = said(f"{top}{first}\n\n---\n\n## What it costs\n\n{second}\n", ".md")
    assert [(speaker, start, text.replace("*", "")) for speaker, start, _, text in items] == [
        ("Club Chair", 4, "The mast is bent."),
        ("Bosun", 72, "It is."),
    ]


def test_further_paragraph_belongs_to_its_turn(said):
    text = "# Club\n**IT Support** [0:04]: One.\n\nTwo.\n\nRepairs\n-------\n**Bosun** [0:09]: Three."
    assert said(text) == [
        ("IT Support", 4, None, "One."),
        ("IT Support", 4, None, "Two."),
        ("Bosun", 9, None, "Three."),
    ]


def test_summary_above_the_turns_is_left_out_with_a_notice(read):
    notice, entry = read("# Club\n\nThey spoke of the mast.\n\n**Chair** [0:04]: Hello.")
    assert (notice.line, entry.message["text"]) == (3, "Hello.")
    assert "left out" in notice.message


def test_rules_around_a_transcript_are_no_front_matter(said):
    assert said("---\nChair: Hello.\nGuest: Hi.\n---\n") == [
        ("Chair", None, None, "Hello."),
        ("Guest", None, None, "Hi."),
    ]


@pytest.mark.parametrize(
    "line",
    [
        "5 minutes",
        "Maybe 5 minutes",
        "OK",
        "Budget",
        "we started transcription",
        "Guest left the meeting",
        "2 * 3 * 4",
    ],
)
@pytest.mark.parametrize("heading", ["Chair  0:0{}", "Chair\n0 minutes {} seconds"])
def test_speech_that_looks_like_layout_is_kept(said, heading, line):
    text = f"{heading.format(1)}\n{line}\nWell.\n{line}\n{heading.format(2)}\n{line}"
    assert [(speaker, text) for speaker, *_, text in said(text)] == [
        ("Chair", each) for each in (line, "Well.", line, line)
    ]


def test_word_above_a_time_is_no_speaker_in_other_layouts(said):
    text = "Weekly\n00:00:00\nChair: Hello.\nBudget\n00:05:00\nGuest: Hi."
    assert said(text) == [
        ("Chair", 0, None, "Hello."),
        (None, 0, None, "Budget"),
        ("Guest", 300, None, "Hi."),
    ]


def test_untimed_speech_above_a_time_is_kept(said):
    assert [text for *_, text in said("Hello.\nwell then\n0:05\nHi.")] == ["Hello.", "well then", "Hi."]


def test_any_name_may_stand_above_a_time_in_words(said):
    text = (
        "bosun\n0 minutes 4 seconds\nyes\nGuest 2\n1 minute\nno\nroom 4 (north wing)\n1 hour 3 seconds\nwell"
    )
    assert said(text) == [
        ("bosun", 4, None, "yes"),
        ("Guest 2", 60, None, "no"),
        ("room 4 (north wing)", 3603, None, "well"),
    ]


def test_what_would_be_markup_in_markdown_is_speech_elsewhere(said):
    assert said("[0:04] Chair: Call `__init__` *now*.") == [("Chair", 4, None, "Call `__init__` *now*.")]


@pytest.mark.parametrize(
    "title", ["# Club", "Club-20260302_190000", "This editable transcript was computer generated."]
)
def test_transcript_on_one_line_is_not_lost_with_its_title(said, title):
    line = title + " The mast is bent." * 100
    assert said(line) == [(None, None, None, line)]
