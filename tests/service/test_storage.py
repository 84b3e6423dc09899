"""What becomes of a state folder that has lost a file, or was copied."""

import shutil
import stat

import pytest

from streamseg import StateError
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.recorded import list_streams
from talk import talk

END = {"control": "end"}
MEETING = talk(["garden", "budget", "engine", "recipe"], lines=25, timed=True)
JOURNAL, LOG = "journal.sqlite", "journal.sqlite-wal"


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def as_killed(bench, path):
    """A copy of the open folder has the write-ahead log that a kill leaves."""
    return shutil.copytree(bench.path, path, ignore=shutil.ignore_patterns("*-shm"))


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_a_folder_without_its_journal_is_refused_and_left_as_it_is(bench, tmp_path, harm, is_saved):
    bench = bench()
    bench.send("club", MEETING)
    bench.wait(0) if is_saved else bench.work()
    harm((path := as_killed(bench, tmp_path / "harmed")) / JOURNAL)
    before = contents(path)
    for use in (Folder, list_streams):
        with pytest.raises(StateError, match=r"missing or empty.*backup"):
            use(path)
    assert contents(path) == before


def test_a_journal_from_an_earlier_backup_is_refused(bench, tmp_path):
    bench = bench()
    earlier = (bench.path / JOURNAL).read_bytes()
    bench.send("club", MEETING)
    bench.wait(0)
    bench.crash()
    (path := as_killed(bench, tmp_path / "mixed")).joinpath(JOURNAL).write_bytes(earlier)
    with pytest.raises(StateError, match="older than the rest"):
        Folder(path)
    assert len(list(path.glob("checkpoints/*"))) == 1


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("share", [None, 0.0, 0.3, 0.6, 0.9])
def test_a_lost_log_is_reported_and_no_seq_is_used_again(bench, tmp_path, share, is_saved):
    first = bench()
    first.send("old", *MEETING[:30])
    first.send("quiet", MEETING[:30])
    first.wait(0)
    first.crash()
    for at in range(30, 100, 10):
        first.send("old", *MEETING[at : at + 10])
        first.send("new", *MEETING[at - 30 : at - 20])
        first.wait(0) if is_saved and at == 60 else first.work()
    log = as_killed(first, tmp_path / "harmed") / LOG
    content = log.read_bytes()
    log.unlink()
    if share is not None:
        log.write_bytes(content[: (at := int(share * len(content)))] + b"scribbled" + content[at + 9 :])

    second = bench(log.parent)
    second.crash()
    second.work()
    kept = {each.stream: each.records + each.messages for each in list_streams(second.path)}
    lost = {name: sum(each.get("messages", 0) for each in second.published[name, "errors"]) for name in kept}
    assert {name: kept[name] + lost[name] for name in kept} == {"old": 100, "new": 70, "quiet": 30} != kept
    for name in ("old", "new", "quiet"):
        second.send(name, MEETING, END)
        second.work()
        events = first.published[name, "events"] + second.published[name, "events"]
        by_seq = {each["seq"]: each for each in events}
        assert all(by_seq[each["seq"]] == each for each in events)
        assert sorted(by_seq) == list(range(len(by_seq)))
        alerts = [each["id"] for each in by_seq.values() if each["type"] == "alert"]
        assert len(set(alerts)) == len(alerts) > 2
    assert (second.published["quiet", "errors"], second.published["quiet", "events"][-1]["seen"]) == ([], 130)


def test_a_kill_alone_reports_nothing(bench, tmp_path):
    first = bench()
    first.send("club", *MEETING)
    first.work()
    second = bench(as_killed(first, tmp_path / "killed"))
    second.work()
    assert not second.published


@pytest.mark.parametrize("has_other_files", [False, True])
def test_a_copy_is_made_private_again(bench, tmp_path, has_other_files):
    first = bench()
    first.send("club", MEETING)
    first.wait(0)
    path = as_killed(first, tmp_path / "copy")
    if has_other_files:
        (path / "notes.txt").touch()
    for each in (path, *path.iterdir()):
        each.chmod(0o755)
    bench(path)
    readable = [each.name for each in (path, *path.iterdir()) if each.stat().st_mode & stat.S_IROTH]
    assert readable == ["copy", "notes.txt"] * has_other_files
