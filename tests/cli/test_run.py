import json
import subprocess
import sys
from pathlib import Path

import pytest

from streamseg import Segmenter, Settings
from streamseg_connectors.cli.parser import make_parser
from talk import run, talk

MEETING = talk(["garden", "budget"], timed=True)
LINES = [json.dumps(record) + "\n" for record in MEETING]


def events_in(output):
    return [json.loads(line) for line in output.splitlines()]


def test_gives_the_events_of_the_library(command):
    Path("club.jsonl").write_text("".join(LINES).rstrip())
    code, output, _ = command("run club.jsonl --segment-length 4m --seed 3 --without cues,pauses")
    segmenter = Segmenter(Settings(segment_length="4m", seed=3, without=["cues", "pauses"]), name="club")
    assert code == 0
    assert events_in(output)[:-1] == [event.to_dict() for event in run(segmenter, MEETING)][:-1]


def test_bad_record_stops_its_file_only_and_loses_nothing(command):
    Path("a.jsonl").write_text("".join([*LINES[:100], '{"text": 5}\n', *LINES[100:]]))
    Path("b.jsonl").write_text("".join(LINES))
    code, output, warnings = command("run a.jsonl missing.vtt b.jsonl --segment-length 600w")
    ends = [(e["stream"], e["seen"], e["reason"]) for e in events_in(output) if e["type"] == "end"]
    assert (code, ends) == (1, [("a", 100, "error"), ("b", 120, "eof")])
    assert 'a.jsonl:101: "text" must be a string' in warnings
    assert "missing.vtt: No such file" in warnings


def test_records_that_were_read_ahead_of_an_unreadable_line_are_used(command):
    Path("a.jsonl").write_text("".join([*LINES[:100], "\0\n", *LINES[100:]]))
    code, output, warnings = command("run a.jsonl")
    assert (code, events_in(output)[-1]["seen"]) == (1, 100)
    assert "a.jsonl:101: found a NUL byte" in warnings


def test_skip_bad_counts(command):
    Path("a.jsonl").write_text("".join([*LINES[:5], "{broken\n" * 30, '{"text": 5}\n', *LINES[5:]]))
    code, output, warnings = command("run a.jsonl --skip-bad")
    assert (code, events_in(output)[-1]["seen"]) == (0, 120)
    assert "a.jsonl:6: skipped: not valid JSON" in warnings
    assert "a.jsonl: skipped 31 bad records" in warnings
    assert warnings.count("skipped:") == 20


def test_empty_file_is_no_error_but_a_file_of_bad_records_is(command):
    Path("empty.txt").touch()
    Path("bad.jsonl").write_text('{"control": "settings", "seed": 1}\n{"words": "hello"}')
    code, output, warnings = command("run empty.txt")
    assert (code, [event["type"] for event in events_in(output)]) == (0, ["end"])
    assert "no utterances" in warnings
    assert command("run bad.jsonl --skip-bad")[0] == 1


def test_audio_needs_a_transcript(command):
    Path("zoom").mkdir()
    Path("zoom/audio.m4a").write_bytes(b"\0")
    code, output, warnings = command("run zoom")
    assert (code, output) == (1, "")
    assert "needs a transcript" in warnings


@pytest.mark.parametrize(
    "line",
    ["", "run", "demo --segment-length 7", "demo --language xx", "demo --without gaze", "run a b --follow"],
)
def test_bad_usage(command, line):
    code, output, warnings = command(line)
    assert (code, output) == (2, "")
    assert "error: " in warnings


def test_terminal_gets_readable_lines_with_no_escape_in_them(command, monkeypatch):
    hostile = [
        record | {"text": "\x1b]0;x\x07 " + record["text"], "speaker": "\x1b[2J"} for record in MEETING
    ]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, hostile)))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    _, output, _ = command("run a.jsonl --segment-length 600w")
    assert [word for word in ("alert", "confirm", "segment", "0:00-", r"\x1b[2J") if word not in output] == []
    assert output.replace("\n", "").isprintable()
    assert events_in(command("run a.jsonl --json")[1])[-1]["seen"] == 120


def test_demo_finds_most_of_its_subjects(command):
    code, output, _ = command("demo")
    events = events_in(output)
    found = [event["index"] for event in events if (event["stream"], event["type"]) == ("meeting", "confirm")]
    assert (code, events[-1]["stream"]) == (0, "glove")
    assert sum(any(abs(index - true) <= 10 for index in found) for true in (119, 243, 335, 417, 515)) >= 4
    assert len(found) <= 7


def test_help_loads_no_numerics():
    script = "import sys, streamseg_connectors.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("name", ["run", "chapters", "fit", "report", "serve"])
def test_help_has_everyday_flags_first_and_the_samplers_apart(name, capsys):
    with pytest.raises(SystemExit):
        make_parser().parse_args([name, "--help"])
    usage, *groups = capsys.readouterr().out.split("\n\n")
    [sampler] = [each for each in groups if "  --seed N" in each]
    assert len(usage.splitlines()) == 1
    assert sampler.startswith("the sampler")
    assert "  --segment-length" in "".join(groups[: groups.index(sampler)])


def test_run_loads_no_server_and_no_exporter():
    script = "import sys, streamseg_connectors.cli.run_command; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    unwanted = {"http.server", "sqlite3", "asyncio", "docx", "streamseg_connectors.exports.exporter"}
    assert not unwanted.intersection(loaded.split())


def write_labelled(name, reference):
    Path("set").mkdir(exist_ok=True)
    Path(f"set/{name}.jsonl").write_text("".join(LINES))
    Path(f"set/{name}.ref.json").write_text(reference)


def test_evaluate_uses_the_folders_options_and_prints_baselines(command):
    write_labelled("a", '{"n": 120, "boundaries": [60]}')
    Path("set/options.txt").write_text("--segment-length 600w\n")
    code, output, _ = command("evaluate set")
    assert code == 0
    assert [word for word in ("600w", "alerts", "no boundaries", "even spacing") if word not in output] == []
    assert json.loads(command("evaluate set --json")[1])["confirmed"]["f1"] == 1
    assert "length 4m" in command("evaluate set --segment-length 4m")[1]


def test_evaluate_takes_whole_numbers_with_a_point(command):
    write_labelled("a", '{"n": 120, "boundaries": [60]}')
    usual = command("evaluate set")
    write_labelled("a", '{"n": 120.0, "boundaries": [60.0]}')
    assert command("evaluate set") == usual


def test_evaluate_takes_a_null_control_for_an_absent_one(command):
    write_labelled("a", '{"n": 120, "boundaries": [60]}')
    Path("set/a.jsonl").write_text("\n".join(json.dumps(record | {"control": None}) for record in MEETING))
    assert command("evaluate set")[0] == 0


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("b.ref.json", '{"n": 7, "boundaries": [3]}', 'b.ref.json: "n" is 7'),
        ("b.ref.json", '{"boundaries": [120]}', "from 1 to 119"),
        ("b.ref.json", '{"n": "120", "boundaries": [3]}', "\"n\" is '120'"),
        ("b.ref.json", '{"boundaries": [3, 60.5]}', "from 1 to 119, not 60.5"),
        ("b.ref.json", '{"boundaries": ["60"]}', "from 1 to 119, not '60'"),
        ("b.ref.json", '{"n": 120,\n"boundaries": [60,]}', "b.ref.json:2: not valid JSON"),
        ("b.ref.json", "[60]", "b.ref.json: expected JSON"),
        ("b.jsonl", '{"text": "a"}\n{"text": 1}', "b.jsonl:2: "),
        ("c.txt", "Hello.", "c.ref.json: No such file"),
        ("options.txt", "--fast", "options.txt: --fast is not a setting"),
    ],
)
def test_evaluate_names_a_bad_file(command, file, content, cause):
    for name in "ab":
        write_labelled(name, '{"boundaries": [60]}')
    Path("set", file).write_text(content)
    code, _, warnings = command("evaluate set")
    assert code == 1
    assert cause in warnings
