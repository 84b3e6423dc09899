import os
from pathlib import Path

import pytest

from streamseg_connectors.readers import Found, Recording, find_recordings


@pytest.fixture
def create(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def create(*names):
        for path in map(Path, names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    return create


def names(found):
    return [recording.name for recording in found.recordings]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["b/one.vtt", "a/two.log"], ["one", "two"]),
        (["a/x.vtt", "b/x.txt", "b/y.txt"], ["a/x", "b/x", "y"]),
        (["a/day/x.vtt", "b/day/x.vtt"], ["a/day/x", "b/day/x"]),
        (["a/x.vtt", "a/x.txt"], ["x.vtt", "x.txt"]),
        (["a/x.vtt", "a/x.txt", "b/x.txt"], ["a/x.vtt", "a/x.txt", "b/x"]),
        (["a/x.vtt", "a/../a/x.vtt"], ["x"]),
    ],
)
def test_names_are_as_short_as_clashes_allow(create, files, expected):
    create(*files)
    assert names(find_recordings(files)) == expected


def test_names_never_clash(create):
    create("stdin.txt", "x.vtt", "x.srt", "x.vtt.txt")
    found = find_recordings(["-", ".", "-"])
    assert found.recordings[0] == Recording("stdin", None)
    assert len(set(names(found))) == len(found.recordings) == 5


def test_folder_stands_for_its_transcripts_in_order(create):
    create("m/b.VTT", "m/a/z.jsonl", "m/c.txt", "m/fireside chat.txt")
    create("m/.hidden.txt", "m/.git/x.txt", "m/c.ref.json", "m/options.txt", "m/README.txt", "m/x.png")
    Path("m/loop").symlink_to(".")
    found = find_recordings(["m"])
    assert names(found) == ["z", "b", "c", "fireside chat"]
    assert found.recordings[0].path == Path("m/a/z.jsonl")
    assert found.passed_over == found.errors == []


def test_folder_stands_for_its_motion_files_too(create):
    create("m/a.amc", "m/a.asf", "m/b.bvh", "m/c.C3D", "m/d.npy", "m/e.trc", "m/take.fbx")
    found = find_recordings(["m"])
    assert names(found) == ["a", "b", "c", "d", "e"]
    [notice] = found.passed_over
    assert "export it as C3D" in notice


@pytest.mark.parametrize(
    "name",
    ["chat.txt", "meeting_saved_chat.txt", "GMT20260302_RecordingnewChat.txt", "audio.m4a", "slides.pdf"],
)
def test_chat_logs_and_media_are_passed_over_by_name(create, name):
    create("m/talk.vtt", f"m/{name}")
    found = find_recordings(["m"])
    assert (names(found), found.errors) == (["talk"], [])
    assert [message.partition(" (")[0] for message in found.passed_over] == [
        f"{Path('m', name)}: passed over"
    ]


@pytest.mark.parametrize(
    ("argument", "cause"),
    [
        ("gone.vtt", "No such file"),
        ("", "No such file"),
        ("media/talk.mp4", "needs a transcript"),
        ("media", "needs a transcript"),
        ("notes.pdf", "export the transcript"),
        ("pictures", "no recording in this folder"),
    ],
)
def test_bad_argument_is_an_error_that_spares_the_others(create, argument, cause):
    create("talk.vtt", "media/talk.mp4", "notes.pdf", "pictures/x.png")
    found = find_recordings([argument, "talk.vtt"])
    [error] = found.errors
    assert error.startswith(f"{argument}: ")
    assert cause in error
    assert names(found) == ["talk"]


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="this system has no named pipes")
def test_pipe_is_read_only_when_named(create):
    create("m/talk.vtt")
    os.mkfifo("m/live.txt")
    assert find_recordings(["m/live.txt"]) == Found([Recording("live", Path("m/live.txt"))], [], [])
    assert names(find_recordings(["m"])) == ["talk"]
