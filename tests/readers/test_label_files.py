"""Label files as the tools and people write them."""

import json
from pathlib import Path

import numpy as np
import pympi
import pytest

from streamseg import RecordError, Settings
from streamseg_connectors.labels import labels_for, labels_in
from streamseg_connectors.readers import find_recordings

TIMES = np.arange(100) / 10
TRACK = "0.000000\t4.000000\tsquat\n5.000000\t9.900000\tarm circle\n"
SPANS = [(0, 40, "squat"), (50, 100, "arm circle")]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, newline="")
    return name


def take(name="take.jsonl", times=TIMES):
    frames = ({"values": {"knee": n % 7, "hip": n % 5}, "time": time} for n, time in enumerate(times))
    return write(name, "".join(json.dumps(each) + "\n" for each in frames))


def eaf(name="take.eaf", **tiers):
    document = pympi.Eaf()
    for tier, annotations in tiers.items():
        document.add_tier(tier)
        for annotation in annotations:
            document.add_annotation(tier, *annotation)
    document.to_file(name)
    return document


@pytest.mark.parametrize(
    "text",
    [
        TRACK,
        "\ufeff" + TRACK.replace("\n", "\r\n\r\n").replace(".", ","),
        TRACK.replace("\n", "\n\\\t100.000000\t-1.000000\n"),
        "Start\tEnd\tLabel\n" + TRACK.replace("\t", " ").replace("arm ", "arm   "),
        '0;4,0;squat;\n;;\n0:05;10.4;"arm circle"',
        "Gym labels\t\t\n\t\t\n" + TRACK,
        "Take 3, 2 March\nStart\tEnd\tLabel\n" + TRACK,
        "start,end,label\n0e+00,4.0,squat\n5,10,arm circle\n",
        "5\t10\tarm circle\n0\t3\tsquat\n2\t4\tsquat\n7\t7\ta remark\n4\t5\t\n",
        "0\t0\tsquat\n4\t4\tend\n5\tarm circle\n",
        TRACK + "4\t5\tNew movement: knee, hip\n4\t5\tMovement B: hip\n3\t6\tnew\n",
    ],
)
def test_a_label_track_in_any_form(text):
    assert labels_in(write("take.txt", text), TIMES) == SPANS


def test_frames_with_two_names_teach_nothing():
    told = []
    spans = labels_in(write("a.txt", "0\t6\t10 squats\n5\t8\t'-lunge\n"), TIMES, notify=told.append)
    assert spans == [(0, 50, "10 squats"), (60, 80, "-lunge")]
    assert told == ["a.txt: 10 frames have two labels, from frame 50 on, and teach nothing"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", TRACK + "squat\t1\t2\n", "a.txt:3: expected a start"),
        ("a.txt", "1\t2.0.0\tsquat\n", "a.txt:1: expected a start"),
        ("a.txt", "\t2\tsquat\n", "a.txt:1: expected a start"),
        ("a.txt", "#N/A\t2\tsquat\n", "a.txt:1: expected a start"),
        ("a.txt", "3\t2\tsquat\n", "ends before it starts"),
        ("a.txt", "0\t4000\tsquat\n", r"a.txt:1: .* outside the take \(0 s to 9.9 s\)"),
        ("a.txt", f"0\t4\t{'x' * 300}\n", "at most 200"),
        ("a.eaf", "<ANNOTATION_DOCUMENT><HEAD", "no whole ELAN file"),
        ("a.ref.json", '{"boundaries": [40], "labels": ["squat"]}', "each of 2 segments"),
        ("a.ref.json", '{"n": 90, "boundaries": []}', "has 100 records"),
    ],
)
def test_a_fault_is_named(name, text, cause):
    with pytest.raises(RecordError, match=cause):
        labels_in(write(name, text), TIMES)


def test_seconds_become_frames_on_any_clock():
    write("take.labels.txt", TRACK)
    assert labels_for(take(times=1.7e9 + TIMES)) == {"take": SPANS}
    assert labels_in(write("unix.txt", "1700000005\t1700000006\ta"), 1.7e9 + TIMES) == [(50, 60, "a")]
    assert labels_for(take(times=[100 * n for n in range(100)]), settings=Settings(rate=10)) == {
        "take": SPANS
    }
    assert labels_for(take(times=[None] * 100), settings=Settings(rate=10)) == {"take": SPANS}
    with pytest.raises(RecordError, match="give --rate"):
        labels_for("take.jsonl")
    with pytest.raises(RecordError, match="goes back at frame 100"):
        labels_in("take.labels.txt", [*TIMES, *TIMES])
    eaf(moves=[(17, 42, "a")])
    assert labels_in("take.eaf", np.arange(100) / 120) == [(2, 5, "a")]


def test_elans_tiers_and_its_offset_for_the_take():
    document = eaf(moves=[(0, 4_000, "squat"), (5_000, 9_900, "arm circle")], notes=[(0, 1_000, "hm")])
    with pytest.raises(RecordError, match="give --tier one of 'moves', 'notes'"):
        labels_for(take())
    assert labels_for("take.jsonl", tier="Moves") == {"take": SPANS}
    document.remove_tiers(["moves"])
    document.add_linguistic_type("below", "Symbolic_Association", timealignable=False)
    document.add_tier("names", "below", parent="notes")
    document.add_ref_annotation("names", "notes", 500, "wave")
    document.add_secondary_linked_file("file:///lab/take.jsonl", mimetype="text/plain", time_origin=2_000)
    document.to_file("take.eaf")
    assert labels_for("take.jsonl") == {"take": [(20, 30, "hm")]}
    assert labels_for("take.jsonl", tier="names") == {"take": [(20, 30, "wave")]}


def test_takes_share_one_spelling_and_one_with_no_file_is_told():
    write("a.ref.json", json.dumps({"boundaries": [40, 50], "labels": ["squat", None, "arm circle"]}))
    write("b.2026-03-02.labels.txt", TRACK)
    write("c.txt", TRACK.replace("squat", "Squat: knee, hip").replace("arm circle", "Movement A: Arm_Circle"))
    for name in ("a", "b.2026-03-02", "c", "d"):
        take(f"{name}.jsonl")
    told = []
    assert labels_for(".", notify=told.append) == dict.fromkeys(["a", "b.2026-03-02", "c"], SPANS)
    assert told[0].startswith("d.jsonl: no labels")
    assert told[1:] == ["took 'Squat' for 'squat'", "took 'Arm_Circle' for 'arm circle'"]


def test_several_files_add_up_unless_they_disagree():
    write("take.txt", "0\t4\tsquat\n")
    eaf(moves=[(0, 4_000, "squat"), (5_000, 9_900, "arm circle")])
    assert labels_for(take()) == {"take": SPANS}
    write("take.txt", "0\t6\tsquat\n")
    with pytest.raises(RecordError, match=r"take\.txt: it disagrees with take\.eaf on 10 frames"):
        labels_for("take.jsonl")


def test_label_files_are_no_recordings_but_a_transcript_in_that_form_is():
    for name in ("a.txt", "a_labels.txt", "talk.txt"):
        write(name, TRACK)
    for name in ("a.ref.json", "a.segments.eaf", "options.txt"):
        write(name, "{}")
    take("a.jsonl")
    for arguments in (["."], sorted(map(str, Path().iterdir()))):
        found = find_recordings(arguments)
        assert ([each.name for each in found.recordings], found.errors) == (["a", "talk"], [])
    assert find_recordings(["a.txt"]).recordings[0].name == "a"
    with pytest.raises(RecordError, match="this is talk"):
        labels_for(write("said.txt", "Ann: We redid the calibration.\n"))


@pytest.mark.parametrize("place", ["takes/walk.txt", "takes/walk/walk.txt"])
def test_joined_sensors_have_the_labels_of_their_folder(place):
    Path("takes").mkdir()
    for sensor in ("acc", "gyro"):
        take(f"takes/walk/{sensor}.jsonl")
    write(place, TRACK)
    assert labels_for("takes", join=True) == {"walk": SPANS}
