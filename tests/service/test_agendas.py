import json
import logging

import pytest

from streamseg_connectors.cli.main import main
from talk import talk

END = {"control": "end"}
AGENDA = {"control": "agenda", "text": "Rutabaga club\n\n1. Garden\n   rutabaga\n2. Budget\n3. Engine"}
MEETING = talk(["garden", "budget", "engine"], lines=25, timed=True)
HOUR = 3_600


def ends(bench):
    events = bench.published["club", "events"]
    return [(each["reason"], bool(each["agenda"])) for each in events if each["type"] == "end"]


@pytest.mark.parametrize(
    ("retain", "age", "is_kept"), [(None, 999 * HOUR, True), (0, HOUR, True), (0, 999 * HOUR, False)]
)
def test_an_agenda_waits_for_its_meeting(bench, retain, age, is_kept):
    bench = bench(retain=retain)
    bench.send("club", AGENDA, age=age)
    bench.crash()
    bench.wait(HOUR)
    assert (bench.service.scheduler.by_name, bench.count("journal"), ends(bench)) == ({}, 0, [])
    bench.crash()
    bench.send("club", MEETING[:9], END, MEETING[:9], END)
    bench.work()
    assert ends(bench) == [("end", is_kept), ("end", False)]


@pytest.mark.parametrize(("hours", "is_kept"), [(1, True), (5, False)])
def test_an_agenda_outlasts_a_break_but_not_the_day(bench, hours, is_kept):
    bench = bench()
    bench.send("club", AGENDA, MEETING[:9])
    bench.wait(100)
    bench.crash()
    bench.send("club", MEETING[9:20], END, age=-hours * HOUR)
    bench.work()
    assert ends(bench) == [("idle", True), ("end", is_kept)]


def test_forget_erases_an_agenda_and_the_log_never_had_it(bench, caplog):
    bench = bench()
    with caplog.at_level(logging.INFO):
        bench.send("club", AGENDA, {"control": "agenda", "items": [["rutabaga"]]})
        bench.wait(0)
    assert ["utabaga" in record.private for record in caplog.records] == [True, True]
    assert not any(hasattr(record, "cause") for record in caplog.records)
    bench.folder.database.write("INSERT INTO to_forget VALUES ('club')")
    bench.service.maintain(0)
    assert (b"utabaga" in bench.bytes_on_disk(), list(bench.path.glob("checkpoints/*"))) == (False, [])
    bench.send("club", MEETING[:9], END)
    bench.work()
    assert ends(bench) == [("end", False)]


def test_the_archive_gives_the_same_events_again(bench, capsys, monkeypatch, tmp_path):
    def output_of(*words):
        assert main([*map(str, words), "--state", str(bench.path)]) == 0
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    monkeypatch.setattr("signal.signal", lambda *_: None)
    bench, shorter = bench(), AGENDA | {"text": "Budget\nEngine"}
    for part in (
        [AGENDA, MEETING[:20]],
        [MEETING[20:40], shorter, MEETING[40:60]],
        [{"control": "agenda", "items": []}, MEETING[60:], END, MEETING[:30], AGENDA, END],
        [AGENDA, MEETING[:9], END, MEETING[:9], END],
    ):
        bench.send("club", *part)
        bench.wait(0)
        bench.crash()
    assert ends(bench) == [("end", False), ("end", True), ("end", True), ("end", False)]
    assert output_of("run", "club") == bench.published["club", "events"]
    assert [len(each["items"]) for each in output_of("export", "club") if "items" in each] == [3, 2, 0, 3, 3]
    (path := tmp_path / "other.txt").write_text("Roses")
    titles = [each["title"] for each in output_of("run", "club", "--agenda", path) if each.get("item")]
    assert {title.partition(": ")[0] for title in titles} == {"Roses"}


def test_the_state_names_the_current_item_while_there_is_one(bench):
    bench = bench()

    def title_after(*messages):
        bench.send("club", *messages)
        bench.work()
        return bench.published["club", "state"][-1].get("current", {}).get("title")

    assert title_after(AGENDA, MEETING[:45]) == "Budget"
    assert title_after({"control": "agenda", "items": []}, MEETING[45:]) is None
    assert title_after(AGENDA, MEETING[50:]) == "Engine"
    assert title_after(END) is None
