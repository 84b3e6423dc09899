"""No output destroys what this run's input could not make again."""

import json
import os
import shutil
from pathlib import Path

import pytest

from streamseg import Frame, Segment
from streamseg_connectors.exports.clips import Clips
from streamseg_connectors.writers.manifest import MANIFEST
from streamseg_connectors.writers.outputs import Outputs
from talk import TALK_EXPORTS, talk

LAST_WEEK = talk(["garden", "budget"], 25, timed=True)
THIS_WEEK = talk(["engine", "garden"], 25, timed=True)
FIXTURES = Path(__file__).parents[1] / "fixtures"
EVERY_EXPORT = f"run club.jsonl --export {TALK_EXPORTS} --out out"
LINES = pytest.mark.parametrize(
    "line",
    [
        EVERY_EXPORT,
        "run club.jsonl --out out/notes.md",
        "run club.jsonl --out out/all.csv",
        "run club.jsonl --export youtube --out out/description.txt",
        "run club.jsonl --trace out/trace.csv",
        "run club.jsonl --save-model out/club.model",
        "report club.jsonl --out out/club.html",
        "fit club.jsonl --iterations 2 --chains 1 --out out/club.model --trace out/trace.csv",
    ],
)


def save(records, name="club.jsonl"):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def files():
    return {path: path.read_bytes() for path in Path("out").rglob("[!.]*") if path.is_file()}


def names():
    return {path.name for path in Path("out").iterdir()}


@pytest.fixture
def write(command):
    Path("out").mkdir()

    def write(line, records, length="250w"):
        save(records)
        code, _, told = command(f"{line} --segment-length {length}")
        assert code == 0, told
        return told

    return write


@LINES
def test_another_recording_of_the_same_name_keeps_the_earlier_outputs(write, line):
    write(line, LAST_WEEK)
    before, listed = files(), names()
    assert "it was made from other input" in write(line, THIS_WEEK)
    assert set(before.values()) < set(files().values())
    assert (listed < names(), before.items() & files().items()) == (True, set())


@LINES
def test_an_edited_output_is_kept_once(write, line):
    write(line, LAST_WEEK)
    fresh = files()
    for path, content in fresh.items():
        path.write_bytes(b"My note\n" + content)
    edited = files()
    assert "it has been edited" in write(line, LAST_WEEK)
    assert "kept" not in write(line, LAST_WEEK)
    assert (set(edited.values()) < set(files().values()), len(files())) == (True, 2 * len(fresh))
    assert not any(files()[path].startswith(b"My note") for path in fresh)


@LINES
def test_other_settings_or_more_of_the_same_recording_leave_no_copy_but_less_of_it_does(write, line):
    write(line, LAST_WEEK[:30])
    listed = names()
    write(line, LAST_WEEK, "2000w")
    write(line, LAST_WEEK)
    whole = files()
    assert names() == listed
    write(line, LAST_WEEK[:30])
    assert set(whole.values()) < set(files().values())


def test_a_kept_file_is_named_for_its_day_stays_private_and_is_not_read_as_a_recording(write, command):
    line = "run club.jsonl --export youtube,clips --out out"
    write(line, LAST_WEEK)
    Path("out/club.youtube.txt").write_text("My own words.\n")
    Path("out/club.youtube.txt").chmod(0o600)
    Path("out/club.clips/.notes").write_text("Mine")
    for path in Path("out").iterdir():
        os.utime(path, (1_700_049_600,) * 2)
    write(line, THIS_WEEK)
    kept = {"club.2023-11-15.youtube.txt", "club.2023-11-15.clips", "segments.2023-11-15.csv"}
    assert names() == {MANIFEST, "club.youtube.txt", "club.clips", "segments.csv", *kept}
    assert {path.stat().st_mode & 0o777 for path in Path("out").glob("*.txt")} == {0o600}
    assert Path("out/club.clips/.notes").read_text() == "Mine"
    assert "no recording in this folder" in command("run out")[2]


def test_taking_turns_between_two_recordings_keeps_one_copy_of_each(write):
    for records in [LAST_WEEK, THIS_WEEK] * 3:
        write("run club.jsonl --out out/notes.md", records)
        os.utime("out/notes.md", (1_700_049_600,) * 2)
    assert len(files()) == 3


def test_the_combined_table_is_kept_unless_this_run_read_all_its_recordings(write):
    save(THIS_WEEK, "other.jsonl")
    write("run club.jsonl --out out", LAST_WEEK)
    assert "kept" not in write("run other.jsonl club.jsonl --out out", LAST_WEEK)
    told = write("run club.jsonl --out out", LAST_WEEK, "2000w")
    assert (told.count("kept"), "out/segments.csv" in told) == (1, True)


@pytest.mark.parametrize("manifest", [b"", b'\xff\n[]\n{"v":1,"name":"club.chapters.md","inputs":5}\n{"v"'])
def test_without_a_readable_manifest_only_an_equal_file_is_replaced(write, manifest):
    line = "run club.jsonl --export markdown,clips --out out"
    write(line, LAST_WEEK)
    before = files()
    Path("out", MANIFEST).write_bytes(manifest)
    write(line, LAST_WEEK)
    assert files() == before
    Path("out", MANIFEST).write_bytes(manifest)
    assert "nothing tells what it was made from" in write(line, LAST_WEEK, "2000w")
    assert set(before.values()) < set(files().values())


def test_a_manifest_of_format_1_still_tells_its_outputs(write):
    shutil.copytree(FIXTURES / "outputs-1", "out", dirs_exist_ok=True)
    assert "kept" not in write("run club.jsonl --out out/notes.md", [{"text": "The roof."}] * 2)


def test_a_manifest_does_not_grow_with_every_run(tmp_path):
    for number in range(300):
        Outputs().write(tmp_path / "notes.md", b"%d" % number)
    assert (len((tmp_path / MANIFEST).read_text().splitlines()) < 110, len([*tmp_path.iterdir()])) == (
        True,
        2,
    )


def test_a_run_that_reads_nothing_leaves_the_trace(write, command):
    write("run club.jsonl --trace out/trace.csv", LAST_WEEK)
    before = files()
    assert (command("run absent.jsonl --trace out/trace.csv")[0], files()) == (1, before)


def test_clips_that_are_input_stay_where_they_are(write, command):
    write("run club.jsonl --export clips --out out", LAST_WEEK)
    clips = sorted(Path("out/club.clips").iterdir())
    code, _, told = command(f"run club.jsonl {clips[0]} --export clips --out out")
    assert (code, "holds an input" in told, sorted(Path("out/club.clips").iterdir())) == (1, True, clips)


def test_edited_true_boundaries_outlast_the_next_simulation(command):
    for seed in (1, 2):
        command(f"simulate bars --words 300 --seed {seed} --out bars.jsonl")
    (reference,) = Path().glob("*.ref.json")
    reference.write_text(edited := json.dumps(json.loads(reference.read_text()) | {"coarse": [7]}))
    command("simulate bars --words 300 --out bars.jsonl")
    assert [path.read_text() for path in Path().glob("bars.2*.ref.json")] == [edited]


def test_a_clip_has_the_channels_that_a_later_frame_names(tmp_path):
    clips = Clips(tmp_path, Outputs(), holds_input=False)
    for values in ({"a": 1}, {"a": 2}, {"b": 4, "a": 3}, {"a": 5}):
        clips.add(Frame(values))
    for start, end in [(0, 3), (3, 4)]:
        about = dict.fromkeys(["keywords", "topics", "speakers"], ())
        segment = Segment(
            stream="", seq=0, seen=4, start=start, end=end, start_time=None, end_time=None, **about
        )
        clips.write(segment)
    assert [path.read_text() for path in sorted(tmp_path.iterdir())] == [
        "a,b\n1.0,\n2.0,\n3.0,4.0\n",
        "a,b\n5.0,\n",
    ]
