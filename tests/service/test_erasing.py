import random

import pytest

from streamseg_connectors.service.recorded import list_streams, messages_of

END = {"control": "end"}
SECRET = [{"text": "Rutabaga rutabaga rutabaga.", "speaker": "Treasurer"}] * 30


def forget(bench, name):
    bench.folder.database.write("INSERT INTO to_forget VALUES (?)", name)
    bench.service.maintain(0)
    bench.publish()


def noise(seed, frames=3_000):
    draw = random.Random(seed)
    return [[draw.random() for _ in range(8)] for _ in range(frames)]


@pytest.mark.parametrize("ended", [False, True])
def test_forget_leaves_nothing_but_the_counters(bench, ended):
    bench = bench()
    bench.send("kept", {"text": "Parsnip."})
    bench.send("hush-hush", SECRET, END, SECRET)
    bench.wait(0)
    bench.send("hush-hush", SECRET, *[END] * ended)
    bench.work()
    assert b"utabaga" in bench.bytes_on_disk()

    forget(bench, "hush-hush")
    assert b"utabaga" not in bench.bytes_on_disk()
    assert [path.name for path in bench.path.glob("checkpoints/*")] == ["1-1.zst"]
    assert (bench.count("archive"), bench.published["hush-hush", "state"][-1]) == (1, None)
    assert bench.published["hush-hush", "events"][-1]["reason"] == ("end" if ended else "forgotten")

    bench.crash()
    assert [each.stream for each in list_streams(bench.path)] == ["kept"]
    bench.send("hush-hush", {"text": "a"}, END)
    bench.work()
    events = bench.published["hush-hush", "events"]
    assert ([event["seq"] for event in events], events[-1]["seen"]) == (list(range(len(events))), 1)


def test_forget_drops_a_backlog_and_unsent_events(bench):
    bench = bench()
    bench.send("club", SECRET, END)
    bench.service.work(60)
    bench.send("club", SECRET)
    forget(bench, "club")
    bench.work()
    assert (dict(bench.published), bench.service.scheduler.backlog_bytes) == ({("club", "state"): [None]}, 0)


def test_retain_erases_old_records_and_old_streams_but_ends_no_live_one(bench):
    bench = bench(retain=3_600)
    bench.send("old", SECRET, END, age=4_000)
    bench.send("recent", {"text": "a"}, END, age=3_000)
    bench.send("live", {"text": "before"}, age=4_000)
    bench.wait(0)
    bench.send("live", {"text": "after"}, END)
    bench.wait(0)
    assert [each.stream for each in list_streams(bench.path)] == ["live", "recent"]
    assert [each["text"] for each in messages_of(bench.path, "live") if "text" in each] == ["after"]
    assert (bench.published["live", "events"][-1]["seen"], bench.published["old", "state"][-1]) == (2, None)
    assert b"utabaga" not in bench.bytes_on_disk()


def test_retain_waits_until_the_events_are_sent(bench):
    bench = bench(retain=0)
    bench.send("club", SECRET, END)
    bench.service.work(60)
    bench.service.save_all()
    for _ in range(3):
        bench.service.maintain(5)
    bench.wait(0)
    assert (bench.published["club", "events"][-1]["seen"], list_streams(bench.path)) == (30, [])


def test_at_the_cap_the_oldest_records_go_first(bench):
    bench = bench(max_disk=1_000_000)
    for number in range(8):
        bench.send(f"take{number}", noise(number), END, age=100 - number)
        bench.wait(0)
    kept = [bool(each.records) for each in list_streams(bench.path)]
    assert (len(kept), kept[0], kept[-1], kept) == (8, False, True, sorted(kept))
    assert len(bench.bytes_on_disk()) < 1_100_000


def test_live_streams_are_never_erased_for_room(bench):
    bench = bench(max_disk=150_000)
    bench.send("first", {"text": "a"}, END)
    bench.send("glove", noise(0))
    bench.wait(0)
    bench.send("another", {"text": "a"})
    bench.send("glove", END)
    bench.work()
    assert "--max-disk" in bench.published["another", "errors"][0]["cause"]
    assert (bench.published["glove", "events"][-1]["seen"], bench.published["first", "state"][-1]) == (
        3_000,
        None,
    )


def test_a_flood_of_rubbish_neither_passes_the_cap_nor_costs_a_recording(bench):
    bench = bench(max_disk=2_000_000)
    bench.send("kept", SECRET, END)
    bench.wait(0)
    bench.send("slow", {"text": "a"})
    for _ in range(30):
        bench.send("flood", b"{" * 150_000)
        bench.work()
        bench.service.maintain(0)
        assert bench.folder.metrics.disk_bytes < 2_000_000
    assert [each.records for each in list_streams(bench.path) if each.stream == "kept"] == [30]
