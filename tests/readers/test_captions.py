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
    text = "Weekly\n\n1\n00:00:01,000 --> 00:00:02,000\n{\\an8}42\n2\n00:00:03,000 --> 00:00:04,000\nHello.\n"
    assert [(item.line, item.message["text"]) for item in read(text, suffix)] == [(3, "42"), (6, "Hello.")]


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
