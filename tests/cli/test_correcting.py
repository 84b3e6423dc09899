"""A person's corrections as controls in a file, and all that follows them."""

import json
from pathlib import Path

import pandas as pd
import pytest
import webvtt

import hostile
from moves import routine
from streamseg import Segmenter, Settings, corrected
from streamseg_connectors.cli.main import main
from talk import CORRECTED, TALK_EXPORTS, TITLES, talk

SPLIT, MERGE = {"control": "split"}, {"control": "merge"}
SAID = talk(["garden"], lines=12, timed=True)


def save(messages):
    Path("club.jsonl").write_text("".join(json.dumps(each) + "\n" for each in messages))


def events_in(output):
    return [*map(json.loads, output.splitlines())]


def by_library(levels=1):
    segmenter, events = Segmenter(Settings(segment_length="600w", levels=levels), name="club"), []
    for message in map(dict, CORRECTED):
        name = message.pop("control", None)
        events += getattr(segmenter, name)(**message) if name else segmenter.update(message)
    return events + segmenter.finish("eof")


@pytest.mark.parametrize("levels", [1, 2])
def test_controls_do_as_the_methods_do_and_every_export_follows(command, levels):
    save(CORRECTED)
    flags = f"--segment-length 600w --levels {levels} --export {TALK_EXPORTS} --out out"
    code, output, errors = command(f"run club.jsonl {flags}")
    assert (code, errors, events_in(output)) == (0, "", [each.to_dict() for each in by_library(levels)])
    segments = [each for each in corrected(by_library(levels)) if each.level == 1]
    assert [(each.start, each.title) for each in segments] == [*TITLES.items()]
    titles = [*TITLES.values()]
    for table in map(pd.read_csv, ("out/segments.csv", "out/club.segments.csv")):
        assert table[table.level == 1].title.tolist() == titles
    assert [cue.text for cue in webvtt.read("out/club.chapters.vtt") if "." not in cue.identifier] == titles
    notes = Path("out/club.chapters.md").read_text()
    assert [line[3:] for line in notes.splitlines() if line.startswith("## ")] == titles
    records = [each for each in CORRECTED if "text" in each]
    assert all(each["text"] in notes for each in records)
    assert {path.name: events_in(path.read_text()) for path in Path("out/club.clips").iterdir()} == {
        f"00{number}-{each.title}.jsonl": records[each.start : each.end]
        for number, each in enumerate(segments, 1)
    }
    assert command(f"run club.jsonl {flags}")[2] == ""
    save(records)
    assert "club.chapters.md" in command(f"run club.jsonl {flags}")[2]


def test_the_terminal_shows_segments_as_corrected(command, monkeypatch):
    save(
        [*SAID[:4], SPLIT, *SAID[4:8], {"control": "rename", "title": "Roses", "index": 0}, MERGE, *SAID[8:]]
    )
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    lines = [line.split()[1:4] for line in command("run club.jsonl")[1].splitlines()]
    assert lines[-5:-1] == [
        ["rename", "#0", "Roses"],
        ["segment", "0:00-0:16", "Roses:"],
        ["merge", "0:16", "no"],
        ["segment", "0:00-0:47", "Roses:"],
    ]


def test_clips_of_motion_are_joined_and_named(command):
    rows = routine(0, seconds=9).round(2)[:300, :2].tolist()
    frames = [{"time": at / 50, "values": {"a": a, "b": b}} for at, (a, b) in enumerate(rows)]
    frames[150]["values"]["late"] = 1.0
    rename = {"control": "rename", "title": "Wave: left", "index": 250}
    save([*frames[:100], SPLIT, *frames[100:200], SPLIT, *frames[200:], MERGE | {"index": 100}, rename])
    command("run club.jsonl --segment-length 10s --export clips,audacity --out out")
    clips = {path.name: pd.read_csv(path) for path in sorted(Path("out/club.clips").iterdir())}
    assert [*clips] == ["001-Movement-A.csv", "002-Wave-left.csv"]
    expected = pd.DataFrame([{"time": each["time"], **each["values"]} for each in frames])
    pd.testing.assert_frame_equal(pd.concat(clips.values(), ignore_index=True), expected)
    assert Path("out/club.labels.txt").read_text().endswith("4.000000\t5.980000\tWave: left\n")


def fragment(text, start):
    result = {"alternatives": [{"transcript": text}]}
    return {"type": "Results", "is_final": True, "start": start, "duration": 1.0, "channel": result}


@pytest.mark.parametrize("first", [fragment("The roof leaks", 0.0), {"text": "The roof leaks. " * 80}])
def test_what_is_held_back_comes_before_a_split(command, first):
    save([first, SPLIT, fragment("The budget is tight", 1.0)])
    segments = [each for each in events_in(command("run club.jsonl")[1]) if each["type"] == "segment"]
    assert [(each["end"], "roof" in each["keywords"]) for each in segments] == [(1, True), (2, False)]


@pytest.mark.parametrize(
    ("control", "cause"),
    [
        (MERGE, "there is no boundary"),
        (SPLIT | {"index": -1}, "whole number from 0 to 12"),
        (SPLIT | {"index": "soon"}, "not 'soon'"),
        (SPLIT | {"time": 12}, "it takes only \"index\", not 'time'"),
        ({"control": "rename"}, "title must be text"),
        ({"control": "rename", "title": ["x"]}, "title must be text"),
    ],
)
def test_a_bad_correction_gets_a_warning_and_changes_nothing(command, control, cause):
    before, after = [*SAID, fragment("The roof", 50.0)], [fragment("leaks", 51.0)]
    save(before + after)
    expected = command("run club.jsonl")[1]
    save([*before, control, *after])
    code, output, errors = command("run club.jsonl")
    assert (code, output) == (0, expected)
    assert f"club.jsonl:14: passed over a {control['control']}" in errors
    assert cause in errors


def test_a_title_stays_text(command, capsys, monkeypatch):
    title = f"{hostile.FORMULA} {hostile.MARKUP} {hostile.ESCAPES}\n../../x"
    save([*SAID[:4], SPLIT, *SAID[4:], {"Control": "Rename", "Title": title, "Index": 0}])
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert main(["run", "club.jsonl", "--export", TALK_EXPORTS, "--out", "out"]) == 0
    files = [path for path in Path().rglob("[!.]*") if path.is_file() and path.name != "club.jsonl"]
    written = "".join([*capsys.readouterr(), *map(str, files), *(path.read_text() for path in files)])
    assert (len(files), {*written} & {*"\x1b\x07\u202e"}) == (11, set())
    assert pd.read_csv("out/segments.csv").title[0].startswith("'=HYPERLINK")
    assert "<img" not in Path("out/club.chapters.md").read_text() + Path("out/club.chapters.vtt").read_text()


def test_a_report_scores_the_corrected_boundaries(command):
    def page(*corrections):
        save([*SAID[:4], SPLIT, *SAID[4:8], SPLIT, *SAID[8:], *corrections])
        command("report club.jsonl --out club.html")
        return Path("club.html").read_text().partition("confirmed</th>")[2].partition("</tr>")[0]

    Path("club.ref.json").write_text('{"boundaries": [8]}')
    assert page().endswith("<td>2.00</td>")
    assert page(MERGE | {"index": 4}).endswith("<td>1.00</td>")


def test_a_fit_says_that_it_takes_none(command):
    save([*SAID, SPLIT])
    assert "a fit takes no corrections" in command("fit club.jsonl --method bayesseg --out club.model")[2]
