"""Chapter titles, key sentences and texts. A model wrote the talk."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from streamseg import Agenda, Segmenter, Settings, chapters
from streamseg.evaluation.headings import matching_segments, shared_words
from streamseg.evaluation.scores import Reference
from streamseg.text.key_sentence import MAX_SENTENCE_CHARACTERS
from streamseg.text.talk import MAX_TEXT_CHARACTERS
from streamseg.text.titles import Title, best_title, rank
from talk import run, talk, talk_of

CALIBRATION = [
    "Um, so, yeah.",
    "The thumb sensor calibration drifted again after we moved the glove to the cold room.",
    "Yeah, okay. Did anyone rerun the thumb sensor calibration?",
    "Uh, I did, and it looked fine, basically.",
    "We did it twice. The thumb sensor calibration is, uh, fragile.",
]
SETTINGS = Settings(segment_length="600w")
NO_OTHERS = np.zeros((0, 2, 64)), -1


def only_segment(lines, language="en"):
    return run(Segmenter(Settings(language=language)), lines)[-2]


def segments(events):
    return [event for event in events if event.type == "segment"]


@pytest.mark.parametrize(
    ("lines", "language", "expected"),
    [
        (CALIBRATION, "en", "Thumb sensor calibration"),
        ([line.upper() for line in CALIBRATION], "en", "Thumb sensor calibration"),
        (["The LCD screen flickers.", "Swap the LCD screen."], "en", "LCD screen"),
        (["The cost of moorings is up.", "Who set the cost of moorings?"], "en", "Cost of moorings"),
        (["I found a kettle. Next item is the dinghy trailer.", "It has no brakes."], "en", "Dinghy trailer"),
        (["Die Straßenbahn fährt nicht.", "Und die Straßenbahn?", "Die Straßenbahn!"], "de", "Straßenbahn"),
        (["Le capteur de pression est là.", "Et le capteur de pression ?"], "fr", "Capteur de pression"),
        (["Passons à l'éclairage du quai.", "L'éclairage du quai coûte cher."], "fr", "Éclairage du quai"),
        (["¿Y el precio del amarre?", "El precio del amarre sube mucho."], "es", "Precio del amarre"),
        (["我们的传感器校准。", "是传感器校准吗？"], "zh", "传感器校准"),
        (["The rub rubber grip."], "en", "Rubber grip"),
        (["Um, yeah, so it is."], "en", None),
    ],
)
def test_a_title_is_a_phrase_that_was_said(lines, language, expected):
    assert only_segment(lines, language).title == expected


def test_a_title_and_a_key_sentence_are_short_whatever_was_said():
    segment = only_segment(["-".join(["gearbox"] * 500)] * 2)
    assert len(segment.title) <= 80
    assert len(segment.key_sentence) <= MAX_SENTENCE_CHARACTERS


def test_what_runs_through_a_recording_is_no_title():
    parts = ("battery", "keypad", "casing", "antenna")
    said = "So, a projector.|It is a projector.|Its {0} is old.|The projector!|We want a {0}.|A projector."
    lines = [line for part in parts for line in said.format(part).split("|")]
    found = chapters(lines, count=4, min_length="19w")
    assert [each.title.lower() for each in found] == [*parts]


def test_two_subjects_that_tie_are_both_named_and_a_lesser_one_is_not():
    def title(roofs, fences):
        return only_segment(["The slate roof."] * roofs + ["The oak fence."] * fences).title

    assert title(4, 8) == "Slate roof and oak fence"
    assert title(8, 1) == "Slate roof"


def test_a_shown_title_gives_way_only_to_a_clearly_better_one():
    def title(lines, shown=None, taken=()):
        return best_title(said := talk_of(lines), rank(said, *NO_OTHERS), taken, shown)

    close = ["The anchor chain, the anchor locker."] * 3
    best = title(close)
    second = title(close, taken=[best.key])
    assert {best.text, second.text} == {"Anchor chain", "Anchor locker"}
    assert title(close, second) == second
    assert title(close + [f"It is the {best.text}, then."] * 20, second) == best
    assert title(close, Title(1, "No longer said")) == best


def test_titles_differ_unless_the_subject_returns():
    found = segments(run(Segmenter(SETTINGS), talk(["garden", "budget", "engine", "budget", "recipe"])))
    titles = [each.title for each in found if each.repeats is None]
    assert len(set(titles)) == len(titles) == 4


@pytest.mark.parametrize("is_live", [True, False])
def test_an_items_title_goes_first_and_its_second_chapter_adds_a_phrase(is_live):
    records, agenda = talk(["garden", "recipe", "budget", "garden"]), Agenda(["Garden", "Budget"])
    found = (
        segments(run(Segmenter(SETTINGS, agenda=agenda), records))
        if is_live
        else chapters(records, SETTINGS, agenda=agenda)
    )
    first, digression, budget, again = (each.title for each in found)
    assert (first, budget) == ("Garden", "Budget")
    assert all(each in found[1].text for each in digression.lower().split(" and "))
    assert again.startswith("Garden: ")
    assert all(each in found[3].text for each in again.removeprefix("Garden: ").lower().split(" and "))


@pytest.mark.parametrize(
    ("lines", "language", "expected"),
    [
        (CALIBRATION, "en", CALIBRATION[1]),
        (
            ["Right. The winch on the slipway has rusted", "solid since the winter storms. Yes."],
            "en",
            "The winch on the slipway has rusted solid since the winter storms.",
        ),
        (
            ["好。我们今天用标准砝码来完成压力传感器的校准工作。对吧？"],
            "zh",
            "我们今天用标准砝码来完成压力传感器的校准工作。",
        ),
        (["Um, yeah, so it is."], "en", None),
    ],
)
def test_the_key_sentence_is_whole_and_verbatim(lines, language, expected):
    assert only_segment(lines, language).key_sentence == expected


def test_talk_with_no_punctuation_has_a_key_sentence_of_whole_lines():
    segment = only_segment(records := talk(["garden"]))
    lines = [record["text"] for record in records]
    assert segment.key_sentence in map(" ".join, pairwise(lines))


def test_a_segments_text_is_its_talk_through_saves():
    records, segmenter, events = talk(["garden", "budget", "engine"], 250, timed=True), Segmenter(), []
    for begin in range(0, len(records), 150):
        events += segmenter.update_many(records[begin : begin + 150])
        segmenter.open_segment()
        segmenter = Segmenter.from_bytes(segmenter.to_bytes())
    events += segmenter.finish()
    assert events == run(Segmenter(), records)
    assert len(segments(events)) == 3
    for each in segments(events):
        said = records[each.start : each.end]
        assert each.text == "\n".join(f"{line['speaker']}: {line['text']}" for line in said)


def test_a_line_of_text_is_an_utterance():
    assert only_segment(["The roof\r\nleaks.", {"speaker": "Ann", "text": "Badly."}]).text == (
        "The roof leaks.\nAnn: Badly."
    )


def test_a_very_long_segment_keeps_its_opening():
    lines = ["The thumb sensor calibration."] * 2 + [each["text"] for each in talk(["garden"], 9_000)]
    segmenter = Segmenter(Settings(segment_length="100w", sensitivity=0.01))
    assert not segmenter.update_many(lines)
    assert sum(len(each.text) for each in segmenter._recording.stream.turns.folded_utterances) < 201_000
    assert segmenter.finish()[0].text == "\n".join(lines)[:MAX_TEXT_CHARACTERS]


def test_a_state_with_no_text_goes_on_with_what_it_has():
    segmenter = Segmenter.from_bytes((Path(__file__).parent.parent / "fixtures/format-10.state").read_bytes())
    last = segments(run(segmenter, ["The invoice is late."]))[-1]
    assert last.text.endswith("\nThe invoice is late.")
    assert last.title.lower() in last.text


def test_scores_against_headings():
    assert shared_words("The anchors", "Anchor chain") == pytest.approx(2 / 3)
    assert shared_words(None, "Anchor") == shared_words("Of the", "Of the") == 0
    assert [*matching_segments(Reference([4, 6], np.arange(11.0)), [3, 9])] == [(0, 0)]
