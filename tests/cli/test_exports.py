"""Each export, read back by a library that knows its format."""

import html
import io
import json
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pympi
import pytest
import webvtt
from markdown_it import MarkdownIt

import hostile
from streamseg import ItemReport, Segmenter, Settings, segment_rows
from streamseg.evaluation import glove
from streamseg_connectors.cli.main import main
from streamseg_connectors.exports.chapters import FinishedRecording, chapters_of
from streamseg_connectors.exports.markdown import markdown
from streamseg_connectors.exports.tables import table
from talk import TALK_EXPORTS, run, talk

MEETING = talk(["garden", "budget", "engine"], timed=True)
ALL = f"--segment-length 600w --export {TALK_EXPORTS}"


def save(name, records):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))


def segments_in(output):
    return [event for event in map(json.loads, output.splitlines()) if event["type"] == "segment"]


def labels_in(path):
    return pd.read_csv(path, sep="\t", header=None, quoting=3).to_numpy().tolist()


def test_every_export_says_what_the_events_say(command):
    save("club.jsonl", MEETING)
    code, output, _ = command(f"run club.jsonl {ALL} --out out")
    segments = segments_in(output)
    expected = [[each["start_time"], each["end_time"], each["title"]] for each in segments]
    assert (code, len(expected)) == (0, 3)

    def seconds(stamp):
        return pd.Timedelta(stamp).total_seconds()

    cues = webvtt.read("out/club.chapters.vtt")
    assert [[seconds(cue.start), seconds(cue.end), cue.text] for cue in cues] == expected
    assert labels_in("out/club.labels.txt") == expected
    podcast = json.loads(Path("out/club.chapters.json").read_text())
    assert [[each["startTime"], each["endTime"], each["title"]] for each in podcast["chapters"]] == expected
    for name in ("segments.csv", "club.segments.csv"):
        assert pd.read_csv(f"out/{name}")[["start_time", "end_time", "title"]].to_numpy().tolist() == expected
    tiers = pympi.Eaf("out/club.segments.eaf")
    assert [
        [a / 1_000, b / 1_000, title] for a, b, title in tiers.get_annotation_data_for_tier("segments")
    ] == expected
    assert [row[2] for row in tiers.get_annotation_data_for_tier("keywords")] == [
        ", ".join(each["keywords"]) for each in segments
    ]
    chapters = [line.split(" ", 1) for line in Path("out/club.youtube.txt").read_text().splitlines()]
    assert [[seconds(f"0:{at}"), title] for at, title in chapters] == [
        [start, title] for start, _, title in expected
    ]

    sections = MarkdownIt().render(Path("out/club.chapters.md").read_text()).split("<h2>")[1:]
    clips = sorted(Path("out/club.clips").iterdir())
    for section, clip, segment in zip(sections, clips, segments, strict=True):
        own = MEETING[segment["start"] : segment["end"]]
        assert section.startswith(segment["title"])
        assert all(record["text"] in section for record in own)
        assert [*map(json.loads, clip.read_text().splitlines())] == own


@pytest.mark.skipif(not shutil.which("ffprobe"), reason="FFmpeg is not installed")
def test_ffmpeg_puts_the_chapters_into_audio(command):
    titles = ["a=b; #1 \\ c\\", "[CHAPTER]\nSTART=5", "Größe 屋顶"]
    said = [{"text": "The roof.", "start": 1.5 * index, "end": 1.5 * index + 1} for index in range(3)]
    starts = [[{"control": "split"}, {"control": "rename", "title": title}] for title in titles]
    save(
        "club.jsonl", [each for start, record in zip(starts, said, strict=True) for each in (*start, record)]
    )
    assert command("run club.jsonl --out club.ffmetadata")[0] == 0
    mux = "ffmpeg -v error -f lavfi -i sine=d=4:r=8000 -i club.ffmetadata -map_chapters 1 club.m4a"
    subprocess.run(mux.split(), check=True, stdin=subprocess.DEVNULL)
    read = json.loads(subprocess.check_output(["ffprobe", "-of", "json", "-show_chapters", "club.m4a"]))
    assert [
        (float(each["start_time"]), float(each["end_time"]), each["tags"]["title"].rstrip())
        for each in read["chapters"]
    ] == [(0, 1.5, titles[0]), (1.5, 3, "[CHAPTER] START=5"), (3, 4, titles[2])]


@pytest.mark.parametrize("flags", ["--out talks/episode.json", "--export ffmpeg --out talks/episode.txt"])
def test_a_list_of_chapters_is_no_transcript(command, flags):
    save("talks/club.jsonl", MEETING[:30])
    command(f"run talks {flags}")
    code, output, errors = command("run talks")
    assert (code, len(segments_in(output)), "episode" in errors) == (0, 1, True)
    assert command(f"run {flags.split()[-1]}")[0] == 1


def test_clips_of_motion_hold_every_frame_and_replace_earlier_ones(command):
    take = pd.DataFrame(glove.simulate().values, columns=glove.SENSORS)
    take.insert(0, "time", np.arange(len(take)) / 40)
    take.to_csv("take.csv", index=False)
    command("run take.csv --export clips --out out --segment-length 3s")
    code, output, _ = command("run take.csv --export clips,elan --out out")
    clips = [pd.read_csv(path) for path in sorted(Path("out/take.clips").iterdir())]
    assert (code, [*map(len, clips)]) == (0, [each["end"] - each["start"] for each in segments_in(output)])
    pd.testing.assert_frame_equal(pd.concat(clips, ignore_index=True), take)
    movements = pympi.Eaf("out/take.segments.eaf").get_annotation_data_for_tier("movement")
    assert "".join(row[2] for row in movements)[:5] == "ABCDA"


def test_many_recordings_get_a_file_each_and_are_not_read_again(command):
    save("talks/club.jsonl", MEETING[:30])
    save("talks/twice.jsonl", [*MEETING[:20], {"control": "end"}, *MEETING[:10]])
    save("talks/bad.jsonl", [*MEETING[:5], {"text": 5}])
    for _ in range(2):
        code, _, _ = command(f"run talks {ALL} --out talks")
        rows = pd.read_csv("talks/segments.csv")[["stream", "recording", "end"]].to_numpy().tolist()
        assert (code, rows) == (1, [["bad", 1, 5], ["club", 1, 30], ["twice", 1, 20], ["twice", 2, 10]])
    assert len(webvtt.read("talks/twice-2.chapters.vtt")) == 1


def test_one_export_goes_to_standard_output_or_a_named_file(command):
    save("club.jsonl", MEETING[:30])
    output = command("run club.jsonl --export WebVTT")[1]
    assert command("run club.jsonl --out chapters.VTT")[0] == 0
    assert Path("chapters.VTT").read_text() == output
    assert len(pd.read_csv(io.StringIO(command("run club.jsonl --export csv")[1]))) == 1
    assert "YouTube needs 3 chapters" in command("run club.jsonl --export youtube")[2]


@pytest.mark.parametrize(
    ("export", "ours"), [("youtube", "club.youtube.txt"), ("audacity", "club.labels.txt")]
)
def test_a_users_own_markers_are_not_taken_for_an_export(command, export, ours):
    save("club.jsonl", MEETING[:30])
    Path("mine.txt").write_text(command(f"run club.jsonl --export {export}")[1])
    names = [ours, "other.txt"] * 2 + ["mine.txt"]
    codes = [command(f"run club.jsonl --export {export} --out {name}")[0] for name in names]
    assert codes == [0, 0, 0, 0, 2]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--out mine.vtt", "no earlier export"),
        ("--out .", "no earlier export"),
        ("--export pdf", "expected some of"),
        ("--export clips", "give --out a folder"),
        ("--export vtt,csv --out x.csv", "give --out a folder"),
        ("--export elan --out x.csv", "no name for elan"),
        ("--out x.txt", "youtube, ffmpeg or audacity"),
        ("--out x.vtt --out x.md", "give --out once"),
        ("--out x.html", "streamseg report"),
        ("--out nowhere/x.vtt", "no folder"),
        ("--out x.csv --trace x.csv", "a file of its own"),
    ],
)
def test_bad_usage_is_refused_before_anything_is_written(command, flags, cause):
    for name in ("club.jsonl", "mine.vtt", "segments.csv"):
        save(name, MEETING[:3])
    code, output, errors = command(f"run club.jsonl {flags}")
    assert (code, output, cause in errors, len([*Path().iterdir()])) == (2, "", True, 3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda record, index: {"text": record["text"]}, "it has no times"),
        (
            lambda record, index: record if index < 30 else {"text": record["text"]},
            "begins a segment and has no time",
        ),
        (lambda record, index: record | {"start": index % 100.0, "end": None}, "its clock goes back"),
    ],
)
def test_times_are_never_made_up(command, change, cause):
    save("club.jsonl", [change(record, index) for index, record in enumerate(MEETING)])
    code, _, errors = command("run club.jsonl --segment-length 600w --export vtt,markdown --out out")
    assert (code, cause in errors) == (1, True)
    assert {path.name for path in Path("out").glob("[!.]*")} == {"club.chapters.md", "segments.csv"}


def test_the_time_of_day_counts_from_the_first_record(command):
    save("club.jsonl", [{"text": "The gearbox.", "start": 36_000 + index} for index in range(5)])
    _, output, errors = command("run club.jsonl --export audacity")
    assert (output, "count from its first record" in errors) == ("0.000000\t4.000000\tGearbox\n", True)


def test_users_text_stays_text(command, capsys, monkeypatch):
    save(f"{hostile.NAME}.jsonl", hostile.with_agenda())
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert main(["run", f"{hostile.NAME}.jsonl", *ALL.split(), "--out", "out"]) == 0
    files = [path for path in Path("out").rglob("[!.]*") if path.is_file()]
    written = [*capsys.readouterr(), *map(str, files), *(path.read_text() for path in files)]
    assert (len(files), {*"".join(written)} & {*"\x1b\x07\u202e"}) == (10, set())

    def the(ending):
        return str(next(path for path in files if path.name.endswith(ending)))

    title = hostile.with_agenda()[0]["items"][0]
    (cue,) = webvtt.read(the(".vtt"))
    assert (html.unescape(cue.raw_text), "<" in cue.raw_text) == (title, False)
    assert pympi.Eaf(the(".eaf")).get_annotation_data_for_tier("segments")[0][2] == title
    row = pd.read_csv("out/segments.csv").iloc[0]
    assert {row.stream[:2], row.title[:2], row.speakers[:2], labels_in(the(".labels.txt"))[0][2][:2]} == {
        "'="
    }
    assert "<" not in Path(the(".youtube.txt")).read_text()
    tokens = MarkdownIt().parse(Path(the(".md")).read_text())[1:]
    kinds = {each.type for token in tokens for each in [token, *(token.children or ())]}
    assert not kinds & {"html_block", "html_inline", "link_open", "image"}
    assert [token.tag for token in tokens if token.type == "heading_open"] == ["h1", "h2"]


@pytest.mark.parametrize("words", [0, 9])
def test_key_sentences_and_any_time_off_the_agenda_are_shown(words):
    segment = replace(run(Segmenter(), MEETING[:3])[0], key_sentence="# It *leaks*.")
    off = ItemReport(item=0, title=None, status="off_agenda", planned_seconds=None, seconds=None, words=words)
    recording = FinishedRecording("club", chapters_of([segment], is_motion=False), [off], print)
    assert "<blockquote>\n<p># It *leaks*.</p>" in MarkdownIt().render(markdown(recording))
    assert (
        ("| Off the agenda | 9 words |" in markdown(recording))
        == ("Off the" in markdown(recording))
        == bool(words)
    )
    assert pd.read_csv(io.StringIO(table(recording))).key_sentence[0] == segment.key_sentence


def test_segments_go_into_a_data_frame_in_one_line():
    frame = pd.DataFrame(segment_rows(run(Segmenter(Settings(segment_length="600w")), MEETING)))
    assert frame.segment.tolist() == [1, 2, 3]
    assert frame.seconds.sum() == pytest.approx(719.6)
