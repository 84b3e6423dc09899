import pytest

from streamseg_connectors.readers import UnreadableError


def vtt(*cues):
    return "\n\n".join(["WEBVTT", *cues])


def test_comments_settings_and_markup_are_dropped(said):
    text = vtt(
        "STYLE\n::cue { color: red }",
        "NOTE a comment",
        "intro\n00:01.000 --> 00:02.500 align:start\n<v.loud Chair><i>R&amp;D</i> is\n< 5 or > 9</v>",
        "00:03.000 --> 00:04.000",
        "00:04.000 --> 00:05.000\nGuest: Next topic: travel.",
    )
    assert said(text) == [("Chair", 1, 2.5, "R&D is < 5 or > 9"), ("Guest", 4, 5, "Next topic: travel.")]


def test_each_voice_in_a_cue_is_an_utterance(said):
    text = vtt("00:01.000 --> 00:02.000\n<v Chair>Ready?\n<v Guest>Yes.")
    assert said(text) == [("Chair", 1, 2, "Ready?"), ("Guest", 1, 2, "Yes.")]


def test_teams_cues_of_one_turn_are_joined(said):
    text = vtt(
        "a1-b2/7-0\n00:00:01.000 --> 00:00:02.000\n<v Chair>Good</v>",
        "a1-b2/7-1\n00:00:02.000 --> 00:00:03.000\n<v Chair>morning.</v>",
        "a1-b2/8-0\n00:00:03.000 --> 00:00:04.000\n<v Chair>Welcome.</v>",
    )
    assert said(text) == [("Chair", 1, 3, "Good morning."), ("Chair", 3, 4, "Welcome.")]


@pytest.mark.parametrize(
    ("timing", "times"), [("0:0:5.40 --> 0:0:5.320", (5.04, 5.32)), ("0:00:05.40 --> 0:00:05.9", (5.4, 5.9))]
)
def test_short_fraction_is_milliseconds_only_in_unpadded_times(said, timing, times):
    assert said(vtt(f"{timing}\nHello.")) == [(None, *times, "Hello.")]


def test_rolling_captions_give_each_row_once(said):
    text = vtt(
        "00:01.000 --> 00:01.990\n \nall<00:01.400><c> set</c>",
        "00:01.990 --> 00:02.000\nall set\n ",
        "00:02.000 --> 00:02.990\nall set\nokay",
        "00:02.990 --> 00:03.000\nokay\n ",
        "00:03.000 --> 00:04.000\nokay\nokay",
    )
    assert [text for *_, text in said(text)] == ["all set", "okay", "okay"]


def test_word_said_twice_is_kept(said):
    text = vtt("00:01.000 --> 00:02.000\nOkay.", "00:02.000 --> 00:03.000\nOkay.\nGo on.")
    assert [text for *_, text in said(text)] == ["Okay.", "Okay. Go on."]


@pytest.mark.parametrize("suffix", [".srt", ""])
def test_srt_with_a_title_and_no_blank_between_cues(read, suffix):
    text = "Weekly\n\n1\n00:00:01,000 --> 00:00:02,000\n{\\an8}42\n2\n00:00:03,000 --> 00:00:04,000\nGo on.\n"
    assert [(item.line, item.message["text"]) for item in read(text, suffix)] == [(3, "42"), (6, "Go on.")]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [("1\nHello.", "no timing"), ("1\n00:00:01,000 --> soon\nHello.", "cannot read the time")],
)
@pytest.mark.parametrize("suffix", [".srt", ".vtt"])
def test_bad_cue_costs_only_itself(read, bad, cause, suffix):
    problem, entry = read(f"{bad}\n\n2\n00:00:03,000 --> 00:00:04,000\nNext.\n", suffix)
    assert problem.line == 1
    assert cause in problem.cause
    assert entry.message["text"] == "Next."


def test_plain_text_named_as_captions_is_not_silently_empty(read):
    assert "no timing" in read("Good morning.\n", ".srt")[0].cause
    with pytest.raises(UnreadableError, match=r"name it \.txt"):
        read("Good morning.\n" * 2000, ".srt")


def test_many_spans_of_one_voice_are_one_utterance(said):
    cue = "00:01.000 --> 00:02.000\n" + "<v Chair>tea</v>" * 20_000 + "<v Chair><v Guest>No."
    assert [(speaker, len(text.split())) for speaker, *_, text in said(cue)] == [
        ("Chair", 20_000),
        ("Guest", 1),
    ]


def srt(*texts):
    """Cues one after the other."""
    times = [f"00:00:{place:02},000" for place in range(len(texts) + 1)]
    return "".join(
        f"{place + 1}\n{times[place]} --> {times[place + 1]}\n{text}\n\n" for place, text in enumerate(texts)
    )


def highlighted(line, opening="<u>", closing="</u>", label=""):
    words = line.split(" ")
    return [
        label + " ".join([*words[:place], f"{opening}{word}{closing}", *words[place + 1 :]])
        for place, word in enumerate(words)
    ]


@pytest.mark.parametrize(
    "tags",
    [("<u>", "</u>"), ('<font color="#00ff00">', "</font>"), ("<c.lit>", "</c>"), ("{\\b1}", "{\\b0}")],
)
@pytest.mark.parametrize("header", ["", "WEBVTT\n\n"])
def test_line_with_a_moving_highlight_counts_once(said, tags, header):
    text = header + srt(*highlighted("The mast is bent.", *tags), *highlighted("Who saw", *tags))
    assert said(text) == [(None, 0, 4, "The mast is bent."), (None, 4, 6, "Who saw")]


def test_pauses_between_highlights_belong_to_the_line(said):
    """WhisperX has left the speaker off those."""
    first, second = highlighted("Good morning.", label="[SPEAKER_00]: ")
    text = srt(first, "Good morning.", second, "Good morning.", "Hello.", "[SPEAKER_01]: <u>Hello.</u>")
    assert said(text) == [("SPEAKER_00", 0, 4, "Good morning."), ("SPEAKER_01", 4, 6, "Hello.")]


def test_file_may_begin_with_a_pause(said):
    assert [text for *_, text in said(srt("Good morning.", *highlighted("Good morning.")))] == [
        "Good morning."
    ]


@pytest.mark.parametrize(
    "cues",
    [
        ["Thank you."],
        ["thank you"],
        ["<i>Thank you.</i>"],
        highlighted("Thank you."),
        highlighted("Yes."),
        ["<u>Thank</u> you.", "Thank you.", "Thank <u>you.</u>"],
        ["Thank", "Thank you", "Thank you all."],
        ["Thank", "you."],
    ],
)
def test_line_said_twice_counts_twice(said, cues):
    (first, second) = said(srt(*cues, *cues))
    assert (first[1:3], second[1:3]) == ((0, len(cues)), (len(cues), 2 * len(cues)))
    assert first[3] == second[3]


def test_line_that_grows_counts_once(said):
    text = srt(
        "The", "The mast", "The mast is bent.", "The mast is bent. Who", "The mast is bent. Who saw?", "Me."
    )
    assert said(text) == [(None, 0, 5, "The mast is bent. Who saw?"), (None, 5, 6, "Me.")]


def test_line_that_grows_after_it_was_passed_on_adds_only_the_rest(said):
    assert [text for *_, text in said(srt("Right.", "Right. Next", "Right. Next item."))] == [
        "Right.",
        "Next item.",
    ]


def test_false_start_is_not_growth(said):
    lines = ["I think", "I think we should wait.", "No.", "No. Never."]
    assert [text for *_, text in said(srt(*lines))] == lines


def test_rows_that_grow_and_roll_count_once(said):
    text = srt("we", "we need", "we need rope", "we need rope\nand", "we need rope\nand tar", "and tar\ntoo")
    assert " ".join(text for *_, text in said(text)) == "we need rope and tar too"


def test_three_rolling_rows_count_once(said):
    rows = ["we need more rope", "and a tin of tar", "before the winter", "comes in again"]
    text = srt(*("\n".join(rows[max(last - 2, 0) : last + 1]) for last in range(4)))
    assert [text for *_, text in said(text)] == rows


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (["The", "mast", "bent.", "Who", "saw?"], [(None, 0, 3, "The mast bent."), (None, 3, 5, "Who saw?")]),
        ([" The", " pon", "toon", ",", " yes", "."], [(None, 0, 6, "The pontoon, yes.")]),
        (["<v A>we", "<v A>can", "<v A>go", "<v B>no"], [("A", 0, 3, "we can go"), ("B", 3, 4, "no")]),
        (["Chair:", "Good", "morning."], [("Chair", 1, 3, "Good morning.")]),
        (["Ask", "Dr.", "Bosun", "now."], [(None, 0, 4, "Ask Dr. Bosun now.")]),
        (["屋顶", "漏", "水。"], [(None, 0, 3, "屋顶漏水。")]),
        (["[Music]", "Hello."], [(None, 0, 1, "[Music]"), (None, 1, 2, "Hello.")]),
    ],
)
def test_cue_for_each_word_gives_sentences(said, cues, expected):
    assert said(srt(*cues), ".srt") == expected


def test_words_with_no_full_stop_are_cut_at_a_pause(said):
    words = zip([1, 2, 3, 9, 10, 11], ["we", "need", "rope", "and", "some", "tar"], strict=True)
    text = vtt(*(f"00:{start:02}.000 --> 00:{start:02}.900\n{word}" for start, word in words))
    assert said(text) == [(None, 1, 3.9, "we need rope"), (None, 9, 11.9, "and some tar")]


def test_blank_line_inside_a_cue(said):
    text = srt("The mast is bent,\n\nand the sail is torn.", "Chair: It is.\n\nVery much so.", "Oh.")
    assert said(text) == [
        (None, 0, 1, "The mast is bent, and the sail is torn."),
        (None, 1, 2, "Chair: It is."),
        (None, 1, 2, "Very much so."),
        (None, 2, 3, "Oh."),
    ]
    assert [speaker for speaker, *_ in said(srt("Chair: It is.\n\nVery much so."))] == ["Chair", "Chair"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r\r\n"])
def test_names_of_cues_and_comments_are_never_speech(said, line_end):
    text = vtt(
        "opening\n00:01.000 --> 00:02.000",
        "the second cue\n00:02.000 --> 00:03.000\nThe mast\nis bent.",
        "3rd\n00:03.000 --> 00:04.000",
        "NOTE nothing was said",
        "NOTE-4\n00:04.000 --> 00:05.000\nwho saw",
        "NOTE\nthat was all\nfor now",
        "last one\n00:05.000 --> 00:06.000\nNOTE the date.",
    )
    items = said(text.replace("\n", line_end))
    assert " ".join(text for *_, text in items) == "The mast is bent. who saw NOTE the date."


def test_header_and_blocks_of_webvtt_are_dropped(said):
    text = (
        "WEBVTT - The club meets.\nX-TIMESTAMP-MAP=LOCAL:00:00:00.000,MPEGTS:0\nKind: captions\n\n"
        "Made by the club\n\nREGION\nid:top\nwidth:40%\n\nSTYLE\n::cue(b) {\n color: red;\n}\n\n"
        "100:00:01.000\t-->\t100:00:02.000 region:top line:0\nHello.\n"
    )
    assert said(text) == [(None, 360_001, 360_002, "Hello.")]


@pytest.mark.parametrize(
    ("cue", "expected"),
    [
        ("<ruby>屋根<rt>やね</rt></ruby>です。", "屋根です。"),
        ("<ruby>屋根<rt>やね</ruby>です。", "屋根です。"),
        ("One <00:00:01.500>two <00:01.800><c.a.b>three</c>.", "One two three."),
        ("<lang en-GB>&lt;b&gt;&nbsp;&lrm;caf&eacute; &#233;&#xE9;</lang>.", "<b> café éé."),
        ("One<br>two.", "One two."),
        ("Over to you. [SPEAKER_TURN]", "Over to you."),
    ],
)
def test_text_of_a_cue(said, cue, expected):
    assert said(vtt(f"00:01.000 --> 00:02.000\n{cue}")) == [(None, 1, 2, expected)]


@pytest.mark.parametrize("between", ["", "\n"])
def test_older_teams_document_has_the_speaker_on_a_row(said, between):
    text = (
        f"0:0:0.0 --> 0:0:1.250\nManager, Site\nHello.\n{between}0:0:2.90 --> 0:0:4.480\nChair\nwell then\n"
    )
    assert said(text) == [("Manager, Site", 0, 1.25, "Hello."), ("Chair", 2.09, 4.48, "well then")]
