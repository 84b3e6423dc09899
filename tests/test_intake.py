import pytest

from streamseg import Agenda, Settings, StreamsegError
from streamseg_connectors.intake.intake import Intake
from talk import indices, talk

ENGLISH = "We have to decide this week what to do about the roof, because it is leaking again. "
GERMAN = "Wir müssen diese Woche entscheiden, was mit dem Dach passiert, weil es wieder undicht ist. "
CHINESE = "我们这个星期必须决定屋顶的问题怎么办，因为它又在漏水了。"


def feed(messages, **settings):
    notices = []
    intake = Intake("club", Settings(**settings), lambda remark: notices.append(remark.text))
    return [event for message in messages for event in intake.take(message)] + intake.end("eof"), notices


@pytest.mark.parametrize(
    ("sent", "used", "notice"),
    [
        ("0a 1b 0a 2c", 3, "repeat of seq 0"),
        ("0a 1a 2a", 3, None),
        ("0a 1b 5c", 3, "3 missing"),
        ("0a 1b 2c 0x 1b 2c", 6, "restarted"),
    ],
)
def test_repeats_gaps_and_restarts(sent, used, notice):
    events, notices = feed({"seq": int(each[0]), "text": each[1]} for each in sent.split())
    assert events[-1].seen == used
    assert [notice in each for each in notices] == [True] * bool(notice)


def test_controls_count_in_seq_and_missing_values_are_absent_fields():
    first, last = {"text": "a", "seq": 0, "control": None}, {"text": "c", "seq": float("nan")}
    events, notices = feed([first, {"control": "end", "seq": 1}, {"text": "b", "seq": 2.0}, last])
    assert ([event.seen for event in events if event.type == "end"], notices) == ([1, 2], [])


def test_observers_get_seconds_and_the_unit_is_told_once():
    records, heard, remarks = talk(["garden"], timed=True), [], []
    intake = Intake("stream", Settings(), remarks.append, in_seconds=heard.append)
    for each in records:
        intake.take({"text": each["text"], "start": each["start"] * 1000})
    assert [each.start for each in heard] == [each["start"] for each in records]
    assert [each.text for each in remarks] == ["reading the times as milliseconds"]


def test_settings_control_takes_no_index():
    records = talk(["garden", "budget"])
    events, _ = feed([{"control": "settings", "segment_length": "600w"}, *records])
    assert events == feed(records, segment_length="600w")[0]
    assert indices(events, "confirm")


def test_end_control_ends_once_and_the_name_can_be_used_again():
    end = {"control": "end"}
    events, _ = feed([{"text": "a"}, end, end, {"control": "settings", "seed": 1}, {"text": "b"}, end])
    assert [(event.seq, event.type) for event in events] == list(enumerate(["segment", "end"] * 2))


def test_begin_ends_what_is_under_way_and_drops_earlier_settings_and_results():
    final, records = (
        {"RecognitionStatus": "Success", "DisplayText": "Roof.", "Offset": 5},
        talk(["garden", "budget"]),
    )
    events, _ = feed(
        [
            {"control": "begin", "segment_length": "600w"},
            final,
            *records,
            {"control": "begin"},
            final,
            *records,
        ],
        segment_length="9000w",
    )
    assert [event.seen for event in events if event.type == "end"] == [121, 121]
    assert len(indices(events, "confirm")) == 1


def test_a_recognisers_capture_is_a_second_take_after_an_end_and_its_tail_is_not():
    take = [{"RecognitionStatus": "Success", "DisplayText": "Roof.", "Offset": at} for at in range(1, 6)]
    end = {"control": "end"}
    events, _ = feed([*take, end, *take[2:], end, *take, *take, end])
    assert [event.seen for event in events if event.type == "end"] == [5, 5]


def agendas_in(events):
    """The first title in each recording's report."""
    return [event.agenda and event.agenda[0].title for event in events if event.type == "end" and event.seen]


@pytest.mark.parametrize(
    "fields",
    [
        {"text": "1. Roof (5 min)\n2. Fees"},
        {"items": ["Roof", {"title": "Fees", "minutes": 5}]},
        {"Agenda": "- Roof\n- Fees", "ref": 7},
        {"agenda": {"items": ["Roof"]}},
        {"items": [], "text": "Roof"},
        {"text": "Club night", "items": ["Roof"]},
    ],
)
def test_an_agenda_takes_no_index_however_it_is_spelled(fields):
    events, _ = feed([{"control": " Agenda", **fields}, {"text": "a"}])
    assert (agendas_in(events), events[-1].seen) == (["Roof"], 1)


@pytest.mark.parametrize("fields", [{}, {"items": None}, {"items": 5}, {"items": [5]}, {"text": " "}])
def test_a_bad_agenda_gets_a_warning_and_changes_nothing(fields):
    sent = [{"control": "agenda", "items": ["Roof"]}, {"control": "agenda", **fields}, {"text": "a"}]
    events, (notice,) = feed(message | {"seq": seq} for seq, message in enumerate(sent))
    assert (agendas_in(events), notice.startswith("passed over an agenda")) == (["Roof"], True)


@pytest.mark.parametrize(
    ("sent", "followed"),
    [
        ("say end say", "Usual Usual"),
        ("agenda say end say", "Sent Usual"),
        ("say agenda end say", "Sent Usual"),
        ("agenda end begin end say end say", "Sent Usual"),
        ("agenda say begin say", "Sent Usual"),
        ("agenda say idle say end say", "Sent Sent Usual"),
        ("agenda say idle end say", "Sent Usual"),
        ("agenda say idle begin say", "Sent Usual"),
        ("agenda say idle agenda begin say", "Sent Sent"),
        ("agenda say withdraw end say", "None Usual"),
    ],
)
def test_a_senders_agenda_belongs_to_one_meeting(sent, followed):
    messages = {
        "say": {"text": "a"},
        "agenda": {"control": "agenda", "items": ["Sent"]},
        "withdraw": {"control": "agenda", "items": []},
    }
    intake, events = Intake("club", Settings(), print, agenda=Agenda(["Usual"])), []
    for word in [*sent.split(), "end"]:
        events += intake.end(word) if word == "idle" else intake.take(messages.get(word, {"control": word}))
    assert " ".join(map(str, agendas_in(events))) == followed


@pytest.mark.parametrize("place", [0, 1])
def test_motion_does_without_an_agenda_and_says_so(place):
    frames = [{"values": [1.0], "time": time} for time in (0, 0.1, 0.2)]
    events, notices = feed([*frames[:place], {"control": "agenda", "items": ["Roof"]}, *frames[place:]])
    assert (events, ["motion" in each for each in notices]) == (feed(frames)[0], [True])


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"control": "pause"}, "unknown control"),
        ({"control": "settings", "seed": 3}, "before the first record"),
        ({"control": "begin", "language": "xx"}, "language"),
        ({"control": "settings", "speed": 3}, "no setting is called"),
        ({"text": "b", "seq": "one"}, "whole number"),
        ({"transcript": {"Results": [{"IsPartial": False}]}}, "Amazon Transcribe"),
        ({"values": [1, 2]}, "a frame in a recording of utterances"),
    ],
)
def test_refusal_leaves_the_stream_as_it_was(message, cause):
    intake = Intake("club", Settings(), print)
    intake.take({"text": "a"})
    with pytest.raises(StreamsegError, match=cause):
        intake.take(message)
    assert intake.end("eof")[-1].seen == 1


@pytest.mark.parametrize("lines", [6, 100])
@pytest.mark.parametrize(
    ("text", "language", "advice"),
    [(GERMAN, "en", "de"), (ENGLISH, "de", "en"), (CHINESE, "en", "zh"), (ENGLISH, "zh", "en")],
)
def test_wrong_language_is_pointed_out_once(text, language, advice, lines):
    _, notices = feed([{"text": text}] * lines, language=language)
    assert notices == [f'this does not look like language "{language}"; try --language {advice}']


@pytest.mark.parametrize(
    ("text", "language"),
    [(ENGLISH, "en"), (GERMAN, "de"), (CHINESE, "zh"), (GERMAN, "auto"), (GERMAN, "en+de")],
)
def test_the_right_language_or_none_gets_no_notice(text, language):
    assert feed([{"text": text}] * 100, language=language)[1] == []


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ({"id": 7, "confidence": 0.9}, [("Two.", None)]),
        ({"user": "Ann"}, [("Two.", "Ann")]),
        ({"final": False}, []),
        ({"status": "interim"}, []),
        ({"control": "end"}, []),
    ],
)
def test_other_keys_count_in_the_middle_of_a_recording(extra, expected):
    records = []
    intake = Intake("club", Settings(), lambda _: None, on_record=records.append)
    for message in ({"text": "One.", "start": 1.0}, {"text": "Two.", "start": 2.0, **extra}):
        intake.take(message)
    assert [(each.text, each.speaker) for each in records[1:]] == expected


@pytest.mark.parametrize(("good", "bad"), [({"text": "Yes."}, {"text": 5}), ({"values": [1]}, {"values": 5})])
def test_a_bad_record_among_good_ones_is_refused_and_leaves_no_trace(good, bad):
    intake = Intake("club", Settings(), lambda _: None)
    for _ in range(30):
        intake.take(good)
    before = repr(intake.saved())
    with pytest.raises(StreamsegError, match="must be a"):
        intake.take(bad)
    assert (repr(intake.saved()), intake.segmenter.seen) == (before, 30)
