import json
from pathlib import Path

import pytest

from streamseg import End, ItemReport, RecordError, Settings
from streamseg_connectors.cli.pace import scheduled
from streamseg_connectors.cli.parser import make_parser
from streamseg_connectors.cli.service_options import with_defaults
from streamseg_connectors.cli.watch import Watch
from streamseg_connectors.feeds import Feed
from streamseg_connectors.mqtt.careful_client import Message
from streamseg_connectors.readers import Entry
from streamseg_connectors.writers.terminal import event_lines
from talk import talk

MEETING = talk(["garden", "engine", "budget"], lines=25, timed=True)
TYPED = "Club\n\n1. Garden (2 min)\n2. Budget (1 min)\n3. Recipe\n4. Engine\n"
EXAMPLE = Path(__file__).parents[2] / "examples" / "agenda.md"


def write(name, *messages):
    Path(name).write_text("".join(json.dumps(message) + "\n" for message in messages))


def ends(output):
    return [event for event in map(json.loads, output.splitlines()) if event["type"] == "end"]


def test_the_flag_holds_for_every_recording_of_text_in_a_folder(command):
    Path("agenda.txt").write_text(TYPED)
    write("club.jsonl", *MEETING[:9], {"control": "end"}, *MEETING[:9])
    for name in ("left", "right"):
        write(f"{name}.jsonl", {"values": [1], "time": 0}, {"values": [2], "time": 0.1})
    code, output, told = command("run . --agenda agenda.txt")
    assert (code, [bool(end["agenda"]) for end in ends(output)]) == (0, [True, True, False, False])
    assert (
        told.count('agenda.txt: 4 items from "Garden" to "Engine", 3 min planned for 2; passed over line 1')
        == 1
    )
    assert told.count("motion does without") == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", None, "a.txt: No such file"),
        ("a.txt", b"", "a.txt: the agenda has no items"),
        ("a.md", b"1. Roof\r\n2. Fees\r\n1. Rent", "a.md:3: the numbers start again"),
        ("a.txt", b"Roof\nCaf\xe9", "a.txt:2: this is not UTF-8"),
        ("a.docx", b"Roof", "a.docx: this is not a whole Word document"),
        ("a", b"%PDF-1.7\n\xe2", "a: an agenda must be plain text"),
    ],
)
def test_a_bad_file_stops_the_run_before_it_begins(command, name, content, message):
    if content is not None:
        Path(name).write_bytes(content)
    write("club.jsonl", *MEETING)
    code, output, told = command(f"run club.jsonl --agenda {name}")
    assert (code, output, told.startswith(f"streamseg: {message}"), told.count("\n")) == (1, "", True, 1)


@pytest.mark.parametrize("name", ["club.jsonl", "club.json", "club.txt"])
@pytest.mark.parametrize(
    "control",
    [
        {"control": "agenda", "text": "  Garden\n  Budget", "start": "Tuesday, after tea"},
        {"Control": "agenda", "text": "Garden\nBudget", "result": [{"word": "a"}], "segments": []},
    ],
)
def test_a_control_in_a_file_is_never_speech(command, name, control):
    messages = [control, *MEETING[:3], {"control": "agenda", "items": [[]]}, *MEETING[3:5]]
    if name == "club.json":
        Path(name).write_text(json.dumps(messages, indent=2))
    else:
        write(name, *messages)
    code, output, told = command(f"run {name}")
    (end,) = ends(output)
    assert (code, end["seen"], [each["title"] for each in end["agenda"]]) == (
        0,
        5,
        ["Garden", "Budget", None],
    )
    assert "passed over an agenda: item 1" in told


def test_a_control_takes_no_time_to_say_and_is_no_feeds_utterance():
    control = {"control": "agenda", "text": TYPED}
    assert [seconds for _, seconds in scheduled([Entry(1, control)], Settings())] == [0]
    with pytest.raises(RecordError, match="a control"):
        Feed().decode(control)


def test_run_and_watch_tell_people_the_same(command, capsys, monkeypatch):
    write("club.jsonl", {"control": "agenda", "text": TYPED}, *MEETING)
    _, wire, _ = command("run club.jsonl --segment-length 200w")
    monkeypatch.setattr("streamseg_connectors.cli.run_command.wants_json", lambda _: False)
    _, readable, _ = command("run club.jsonl --segment-length 200w")
    watch = Watch(with_defaults(vars(make_parser().parse_args(["watch"]))), as_json=False)
    for line in wire.splitlines():
        watch._receive(Message("streamseg/club/events", line.encode(), None, False))
    assert capsys.readouterr().out == readable
    assert readable.startswith("club  on       0:00          item 1 (Garden)\n")
    assert ("now: item " in readable, "item 4 (Engine): " in readable) == (True, True)
    assert readable.count("club  on ") < wire.count('"type":"current"')


def report(*rows):
    names = "item", "title", "status", "planned_seconds", "seconds", "words"
    items = tuple(ItemReport(**dict(zip(names, row, strict=True))) for row in rows)
    return [line[12:] for line in event_lines(End(stream="s", seq=0, seen=9, reason="eof", agenda=items))[1:]]


def test_the_report_is_a_table_of_plain_text():
    assert report(
        (1, "屋顶", "out_of_order", 600, 675.5, 900),
        (2, "Fees\x1b[2J", "skipped", 300, 0.0, 0),
        (0, None, "off_agenda", None, 20.0, 50),
    ) == [
        "   item             time   plan   over",
        "1  屋顶            11:15  10:00  +1:15  out of order",
        "2  Fees\\x1b[2J      0:00   5:00         skipped",
        "   off the agenda   0:20",
    ]
    without_times = (1, "Roof", "in_order", None, None, 1_200), (0, None, "off_agenda", None, None, 0)
    assert report(*without_times) == ["   item  words", "1  Roof  1,200"]


def test_the_example_suits_the_demo(command):
    _, output, _ = command(f"demo meeting --agenda {EXAMPLE}")
    statuses = [each["status"] for each in ends(output)[0]["agenda"]]
    assert (statuses.count("out_of_order"), statuses.count("skipped"), statuses[4]) == (1, 1, "skipped")
