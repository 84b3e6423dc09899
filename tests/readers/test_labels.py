"""Layouts that are learnt from the text. The speech is model-written."""

from itertools import cycle

import pytest

from streamseg_connectors.readers import plain
from streamseg_connectors.readers.labels import OPENING_LINES, TURNS

SPEECH = ["The mast is bent.", "Right.", "Yeah, 10:30 - or later.", "Budget: none.", "3 boats sank."] * 3
NAMES = ["Chair", "Club Bosun", "Chair", "Dr. Keel", "Speaker 2"] * 3
LAYOUTS = [
    "{name}\n{text}",
    "[{name}]\n{text}",
    "[{name}] {text}",
    "({name}) {text}",
    "<{name}> {text}",
    "【{name}】{text}",
    "{name}> {text}",
    "{name} - {text}",
    "{name} — {text}",
    "{name} | {text}",
    "{name} -> {text}",
    "{name}\t{text}",
    "{name}    {text}",
    "- {name} - {text}",
    "**{name}** {text}",
    "{at}. {name}: {text}",
    "{at}\t{name}\t{text}",
    "[0:{at:02}] [{name}] {text}",
    "0:{at:02} {name}\n{text}",
    "0:{at:02} | {name} | {text}",
    "{name} | 0:{at:02} | {text}",
    "3/2/26, 7:{at:02}\N{NARROW NO-BREAK SPACE}PM - {name}: {text}",
    "{name} — 02/03/2026 19:{at:02}\n{text}",
    "{name}, [02.03.2026 19:{at:02}]\n{text}",
]


def written(layout, names=NAMES, speech=SPEECH):
    turns = enumerate(zip(cycle(names), speech), 1)
    return "".join(layout.format(at=at, name=name, text=text) + "\n" for at, (name, text) in turns)


def turns(said, text):
    return [(speaker, speech) for speaker, *_, speech in said(text)]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("title", ["", "Sailing Club\n"])
@pytest.mark.parametrize("speech", [SPEECH, ["the mast is bent", "right", "yeah so"] * 5, SPEECH[:4]])
def test_recurring_names_are_speakers(said, layout, title, speech):
    found = turns(said, title + written(layout, speech=speech))
    if title and found[0] == (None, "Sailing Club"):
        del found[0]
    assert found == list(zip(NAMES, speech, strict=False))


@pytest.mark.parametrize("layout", ["{name}\n{text}", "[{name}] {text}", "{name} - {text}"])
def test_further_lines_and_late_speakers(said, layout):
    text = written(layout + "\nIt is.") + written(layout, ["Guest"], ["Exactly"])
    expected = [(name, each) for name, text in zip(NAMES, SPEECH, strict=True) for each in (text, "It is.")]
    assert turns(said, text) == [*expected, ("Guest", "Exactly")]


def test_wrapped_lines_lose_their_numbers(said):
    text = written(" {at}  {name}: {text}\n 2{at}  40 of them.")
    expected = [
        (name, each) for name, text in zip(NAMES, SPEECH, strict=True) for each in (text, "40 of them.")
    ]
    assert turns(said, text) == expected


def test_frames_are_a_fraction_of_a_second(said):
    assert said("00:01:02:12 - 00:01:04;59\nChair\nIt is bent.") == [("Chair", 62.4, 64.966, "It is bent.")]


def test_question_and_answer(said):
    assert turns(said, written("{at}  {name} {text}", ["Q.", "A."])) == list(zip(cycle(["Q.", "A."]), SPEECH))


def test_chat_runs_over_days_and_has_numbers_for_names(said):
    text = written("28/02/2026, 23:{at:02} - {name}: {text}") + "02/03/2026, 23:01 - +44 7700 900123: Hello."
    assert said(text)[-1] == ("+44 7700 900123", 2 * 86_400, None, "Hello.")


def test_closing_time_ends_a_turn_and_starts_the_next(said):
    text = "Chair: The mast is bent. #00:00:04-3#\nGuest: It is not so bad. #00:00:05-0#"
    assert said(text) == [("Chair", 0, 4.3, "The mast is bent."), ("Guest", 4.3, 5, "It is not so bad.")]


@pytest.mark.parametrize(
    ("layout", "openings"),
    [
        ("{name}, {text}", ["Yeah", "Chair"]),
        ("{name} {text}", ["So", "Okay", "Boats"]),
        ("{name} - {text}", ["Yeah", "So", "Um", "I"]),
        ("{name}\n{text}", ["Right.", "Genau."]),
        ("{name}\n{text}", ["Right", "Mm-hmm", "Exactly"]),
        ("[{name}] {text}", ["Music", "laughter"]),
        ("{name}\nund dann\nwar es so", ["Ja", "Genau"]),
    ],
)
def test_recurring_words_of_speech_are_kept(said, layout, openings):
    text = written(layout, openings, ["the mast is bent.", "we saw it."] * 10)
    assert turns(said, text) == [(None, line) for line in text.splitlines()]


@pytest.mark.parametrize(
    ("text", "most"),
    [
        (written("[{name}] {text}"), TURNS),
        (written("{name}: {text}"), 1),
        (written("[0:{at:02}] {text}"), 1),
        ("Friday - we sail.\n" + "It is.\n" * 50, 6),
        ("".join(f"[Boat {count}] Here.\n" for count in range(99)), OPENING_LINES),
    ],
    ids=["learnt", "labelled", "stamped", "speech", "no name recurs"],
)
def test_few_lines_wait(text, most):
    lines = enumerate(text.splitlines(), 1)
    next(plain.read(lines))
    assert next(lines)[0] == most + 1
