"""`streamseg chapters`."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

import hostile
from moves import RATE, routine
from streamseg import Settings, chapters
from streamseg_connectors.exports.chapters import FinishedRecording, chapters_of
from streamseg_connectors.writers.chapter_list import chapter_list
from talk import TALK_EXPORTS, talk

MEETING = talk(["garden", "budget", "engine"], lines=20, timed=True)


def save(name, records):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def events_in(output):
    return [*map(json.loads, output.splitlines())]


@pytest.fixture
def listed(command, monkeypatch):
    """The lines that a terminal gets, less the key sentences."""

    def listed(line):
        monkeypatch.setattr("sys.stdout.isatty", lambda: True)
        return [each for each in command(line)[1].splitlines() if not each.strip().startswith('"')]

    return listed


def test_a_pipe_gets_what_the_library_gives_and_every_export_is_written(command):
    save("club.jsonl", MEETING)
    code, output, errors = command(f"chapters club.jsonl --count 3 --export {TALK_EXPORTS} --out out")
    *segments, end = events_in(output)
    assert segments == [each.to_dict() for each in chapters(MEETING, count=3, name="club")]
    assert (code, errors, end["reason"], len([*Path("out").glob("club.*")])) == (
        0,
        "",
        "eof",
        len(TALK_EXPORTS.split(",")),
    )
    podcast = json.loads(Path("out/club.chapters.json").read_text())["chapters"]
    assert [each["startTime"] for each in podcast] == [each["start_time"] for each in segments]


def test_a_terminal_gets_times_or_else_lines(listed):
    save("club.jsonl", MEETING)
    Path("plain.txt").write_text("".join(f"{each['text']}.\n\n" for each in MEETING))
    segments = chapters(MEETING, count=3)
    expected = [f"{each.start_time // 60:.0f}:{each.start_time % 60:02.0f} {each.title}" for each in segments]
    assert listed("chapters club.jsonl --count 3") == expected
    both = listed("chapters club.jsonl plain.txt --count 3")
    assert both[:6] == ["club", *expected, "", "plain"]
    starts = [
        each["start"] for each in events_in("\n".join(listed("chapters plain.txt --count 3 --json")))[:3]
    ]
    assert [each.split()[:2] for each in both[6:]] == [["line", str(2 * start + 1)] for start in starts]


def test_a_long_first_line_has_its_number_too(listed):
    save("long.jsonl", [{"text": "The roof leaks. " * 80}, {"text": "The budget is tight."}])
    assert [each[:6] for each in listed("chapters long.jsonl --count 2")] == ["line 1", "line 2"]


def test_motion_is_listed_by_its_movements(listed):
    save("take.jsonl", [{"values": row} for row in routine(0, 1, seconds=6).round(2).tolist()])
    first, second = listed(f"chapters take.jsonl --count 2 --rate {RATE}")
    assert first.startswith("0:00.0 Movement A: ")
    assert float(second.split()[0][2:]) == pytest.approx(6, abs=0.5)


def test_parts_are_indented_and_text_stays_text():
    (whole,) = chapters(MEETING[:4], Settings(), count=1)
    parts = [
        replace(whole, level=2, end=2, end_time=8.0, title="Roof", key_sentence=None),
        replace(whole, level=2, start=2, start_time=8.0, title="Walls\n\x1b[2J", key_sentence=None),
    ]
    whole = replace(whole, title="House", key_sentence=f"It leaks.\n{hostile.ESCAPES[:4]}")
    recording = FinishedRecording("club", chapters_of([*parts, whole], is_motion=False), (), print)
    assert chapter_list(recording, {}) == [
        "0:00 House",
        '     "It leaks. \\x1b[2J"',
        "    0:00 Roof",
        "    0:08 Walls \\x1b[2J",
    ]


def test_an_agenda_names_the_chapters_and_is_reported_on(listed):
    save("club.jsonl", MEETING)
    Path("agenda.md").write_text("- Garden roses\n- Budget invoice\n- Engine piston\n")
    lines = listed("chapters club.jsonl --agenda agenda.md --count 3")
    assert [each.split()[1] for each in lines[:3] + lines[5:]] == ["Garden", "Budget", "Engine"] * 2


def test_a_files_corrections_are_heeded(command):
    rename = {"control": "rename", "title": "Roses"}
    save("club.jsonl", [*MEETING[:9], {"control": "split"}, rename, *MEETING[9:]])
    segments = events_in(command("chapters club.jsonl --count 3")[1])[:-1]
    assert (len(segments), segments[1]["start"], segments[1]["title"]) == (3, 9, "Roses")


@pytest.mark.parametrize("flags", ["--count 3", "--count 3 --min-length 1m"])
def test_a_recording_that_cannot_be_cut_stops_no_other(command, flags):
    save("short.jsonl", [*MEETING[:2], {"control": "end"}, *MEETING])
    Path("bad.jsonl").write_text('{"text": 5}\n')
    save("club.jsonl", MEETING)
    code, output, errors = command(
        f"chapters short.jsonl bad.jsonl club.jsonl {flags} --export clips --out out"
    )
    assert [each["stream"] for each in events_in(output)] == ["short"] * 4 + ["club"] * 4
    assert (code, len(errors.splitlines()), "short.jsonl: it cannot be cut into 3" in errors) == (1, 2, True)
    assert command(f"chapters short.jsonl {flags}")[0] == 1


@pytest.mark.parametrize(
    "flags",
    ["--count 0", "--min-length soon", "--min-length 5m --max-length 1m", "--follow", "--particles 64"],
)
def test_bad_usage(command, flags):
    save("club.jsonl", MEETING[:3])
    assert command(f"chapters club.jsonl {flags}")[:2] == (2, "")
