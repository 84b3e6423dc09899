import random

import pytest

from streamseg_connectors.session.messages import Kind
from talk import talk

END = {"control": "end"}
VALUES = [[index % 9 + 0.5, index % 4, index % 5] for index in range(70)]
FORMS = {
    "speech": talk(["garden", "budget"], lines=25, timed=True),
    "own": [{"values": row, "time": index / 50} for index, row in enumerate(VALUES)],
    "keyed": [{"ms": 20 * index, "f1": row[0], "f2": row[1]} for index, row in enumerate(VALUES)],
    "lines": [
        b"ms,f1,f2,f3",
        *(f"{20 * index},{a},{b},{c}".encode() for index, (a, b, c) in enumerate(VALUES)),
    ],
}
STRAYS = [b"1", {"heap": 20_000}, {"ms": 5, "heap": 20_000}, {"text": "test"}, {"values": {"test": 1}}]


def records_in(form):
    return len(FORMS[form]) - (form == "lines")


@pytest.mark.parametrize("stray", STRAYS, ids=str)
@pytest.mark.parametrize("form", FORMS)
def test_a_stray_costs_only_itself_wherever_it_comes(outcome, form, stray):
    good = FORMS[form]
    clean = outcome(*good, END)
    for place in (0, 1, 30, len(good)):
        abused = outcome(*good[:place], stray, *good[place:], END)
        if form == "speech" and stray == {"text": "test"}:
            assert abused.lengths == [len(good) + 1]
        else:
            assert (abused.events, abused.count("refused")) == (clean.events, 1), place
            assert abused.archived == clean.archived


@pytest.mark.parametrize("seed", range(5))
def test_strays_of_many_forms_among_numbered_records(outcome, seed):
    draw, good = random.Random(seed), [each | {"seq": seq} for seq, each in enumerate([*FORMS["own"], END])]
    abused = list(good)
    for stray in [*STRAYS[:3] * 4, *STRAYS[3:] * 2]:
        abused.insert(draw.choice([0, draw.randrange(len(abused))]), stray)
    result = outcome(*abused)
    assert result.events == outcome(*good).events
    assert [each["type"] for each in result.received["errors"]] == ["refused"] * 16


@pytest.mark.parametrize("count", [4, 100])
@pytest.mark.parametrize(
    ("before", "after"), [(one, other) for one in FORMS for other in FORMS if one != other]
)
def test_a_sender_that_changes_form_gets_a_new_recording(outcome, before, after, count):
    second = FORMS[after][:count]
    changed = outcome(*FORMS[before], *second, END)
    assert changed.events == outcome(*FORMS[before], END, *second, END).events
    assert changed.lengths == [records_in(before), len(second) - (after == "lines")]
    assert changed.count("refused") == 0


def test_a_header_outlasts_a_pause(outcome):
    header, *rows = FORMS["lines"]
    assert (
        outcome(header, *rows, Kind.IDLE, *rows, END).events
        == outcome(header, *rows, Kind.IDLE, header, *rows, END).events
    )


def test_the_new_recording_begins_while_the_sender_goes_on(outcome):
    changed = outcome(*FORMS["own"], *FORMS["speech"])
    assert (changed.lengths, changed.stream.intake.segmenter.seen) == ([70], 50)


def test_two_changes_close_together_lose_nothing(outcome):
    assert outcome(*FORMS["own"], *FORMS["speech"][:5], *FORMS["keyed"], Kind.IDLE).lengths == [70, 5, 70]


@pytest.mark.parametrize("control", ["settings", "begin"])
@pytest.mark.parametrize("stray", [{"text": "test"}, {"heap": 1}, {"values": [1]}], ids=str)
def test_a_stray_does_not_stand_in_the_way_of_settings_or_an_agenda(outcome, control, stray):
    good = FORMS["own"] if "text" in stray else FORMS["speech"]
    opening = [{"control": control, "segment_length": "300w"}, {"control": "agenda", "items": ["Garden"]}]
    abused = outcome(stray, *opening, *good, END)
    assert abused.events == outcome(*opening, *good, END).events
    assert abused.stream.intake.segmenter.settings.segment_length == "300w"


def test_status_messages_neither_split_a_meeting_at_a_pause_nor_keep_it_out(outcome):
    status, speech = {"heap": 20_000}, FORMS["speech"]
    between = [each for said in speech for each in (said, *[status] * 12)]
    clean = outcome(*speech, *speech, END)
    assert outcome(*between, *[status] * 60, *speech, END).events == clean.events
    assert outcome(*[status] * 30, *between, END).lengths[-1] == len(speech)


def test_heartbeats_in_a_first_pause_do_not_split_a_meeting(outcome):
    speech = FORMS["speech"]
    assert (
        outcome(*speech[:25], *[{"heap": 1}] * 60, *speech[25:], END).events == outcome(*speech, END).events
    )


@pytest.mark.parametrize("place", [0, 30])
@pytest.mark.parametrize("own", [False, True])
def test_a_status_that_shares_a_channel_is_a_stray_too(outcome, own, place):
    rows = [({"f1": row[0], "temp": 30}, index / 50) for index, row in enumerate(VALUES)]
    good = [{"values": values, "time": time} if own else values | {"t": time} for values, time in rows]
    abused = outcome(*good[:place], {"temp": 31, "heap": 20_000}, *good[place:], END)
    assert (abused.events, abused.count("refused")) == (outcome(*good, END).events, 1)


def test_refusals_are_no_sign_of_life(outcome):
    speech, status = FORMS["speech"][:9], {"heap": 1}
    received = outcome(status, *speech[:-1], status, speech[-1]).stream.waits
    assert (
        outcome(status, *speech[:-1], status, speech[-1], b"{", {"text": 5}, status).stream.waits == received
    )


@pytest.mark.parametrize("number", [0, 1, 30, 900])
@pytest.mark.parametrize("place", [0, 10, 30])
@pytest.mark.parametrize("form", ["speech", "keyed"])
def test_a_stray_with_a_number_of_its_own(outcome, form, place, number):
    good = [each | {"seq": seq} for seq, each in enumerate([*FORMS[form], END])]
    result = outcome(*good[:place], {"heap": 20_000, "seq": number}, *good[place:], Kind.GAP, Kind.IDLE)
    assert result.events == outcome(*good).events
    assert [each["type"] for each in result.received["errors"]] == ["refused"]
