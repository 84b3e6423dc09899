import pytest

from streamseg import Settings
from streamseg_connectors.service.recorded import messages_of
from streamseg_connectors.session.limits import Limits
from streamseg_connectors.session.profile import Profile
from talk import talk

END = {"control": "end"}
MEETING = talk(["garden", "budget", "engine"], lines=25, timed=True)
FRAMES = [{"values": [index % 9, index % 4], "time": index / 50} for index in range(60)]
BAD = [b"", b"\xff\xfe", b'{"text": ', b"[" * 50_000, b'{"a":' * 40 + b"1" + b"}" * 40, b"null", b"9" * 9_000]
BAD += [{"text": 5}, {"control": "pause"}, {"control": "settings", "seed": -1}, {"speaker": "A"}]
BAD += [{"text": "a", "seq": "one"}, {"values": ["x", "y"], "seq": 0}, {"values": [1, 2], "time": 1e300}]


def causes(bench, stream):
    return [each["cause"] for each in bench.published[stream, "errors"]]


@pytest.mark.parametrize("place", [0, 30])
@pytest.mark.parametrize(
    ("good", "wrong"), [(MEETING, [FRAMES[0], b"1,2"]), (FRAMES, [MEETING[0], {"partial": "a"}, [1, 2, 3]])]
)
def test_bad_messages_are_refused_and_harm_nothing(bench, good, wrong, place):
    bench, bad = bench(), BAD + wrong * bool(place)
    good = [record | {"seq": seq} for seq, record in enumerate(good)]
    bench.send("clean", *good, END)
    bench.send("abused", *good[:place], *bad, *good)
    bench.work()
    bench.crash()
    bench.send("abused", END)
    bench.work()
    kinds = sorted(each["type"] for each in bench.published["abused", "errors"])
    assert kinds == ["refused"] * len(bad) + ["repeat"] * place
    assert [event | {"stream": "clean"} for event in bench.published["abused", "events"]] == bench.published[
        "clean", "events"
    ]


def test_a_bad_item_of_a_list_is_named_and_the_rest_used(bench):
    bench = bench()
    bench.send("club", [{"text": "a", "seq": 0}, {"text": None, "seq": 1}, {"text": "c", "seq": 2}], END)
    bench.work()
    refusal, gap = bench.published["club", "errors"]
    assert (refusal["item"], refusal["record_seq"], refusal["seen"], gap["type"]) == (1, 1, 1, "gap")
    assert bench.published["club", "events"][-1]["seen"] == 2


def test_a_flood_of_errors_is_counted_and_not_sent_one_by_one(bench):
    bench = bench()
    bench.send("club", [{"text": 5}] * 5_000)
    bench.wait(0)
    counts = [each["count"] for each in bench.published["club", "errors"]]
    assert (len(counts), sum(counts)) == (101, 5_000)


def test_a_rebooted_sender_loses_nothing_even_with_a_redelivery_across_it(bench):
    bench = bench()
    before, after = ([{"text": f"{word} {seq}", "seq": seq} for seq in range(5)] for word in ("old", "new"))
    bench.send("club", *before, *after[:2], *before[3:], *after, END)
    bench.work()
    assert bench.published["club", "events"][-1]["seen"] == 10
    assert [each["type"] for each in bench.published["club", "errors"]] == ["restart", *["repeat"] * 4]


def test_state_has_the_summary(bench):
    bench = bench()
    bench.send("club", MEETING[:64])
    bench.work()
    events, state = bench.published["club", "events"], bench.published["club", "state"][-1]
    assert (state["seq"], state["live"]) == (events[-1]["seq"], True)
    assert state["segments"] == [event for event in events if event["type"] == "segment"] != []
    assert [each["index"] for each in state["open"]] == pytest.approx([50], abs=2)
    bench.send("club", END)
    bench.work()
    assert (bench.published["club", "state"][-1]["open"], bench.published["club", "state"][-1]["live"]) == (
        [],
        False,
    )


def test_states_are_published_again_to_a_broker_that_lost_them(bench):
    bench = bench()
    bench.send("club", MEETING, END)
    bench.wait(0)
    last = bench.published.pop(("club", "state"))[-1]
    for is_new in (False, True):
        bench.service.resume(is_new)
    bench.publish()
    assert bench.published["club", "state"] == [last]


def test_only_time_connected_makes_a_stream_idle(bench):
    bench = bench()
    bench.send("club", MEETING[:5], age=1e6)
    bench.wait(40)
    bench.crash()
    bench.wait(40)
    bench.service.resume(is_new_session=False)
    bench.wait(40)
    assert bench.published["club", "events"] == []
    bench.wait(40)
    assert (bench.published["club", "events"][-1]["reason"], bench.service.scheduler.by_name) == ("idle", {})

    bench.send("club", FRAMES, END)
    bench.work()
    assert [(each["seq"], each["seen"]) for each in bench.published["club", "events"]] == [
        (0, 5),
        (1, 5),
        (2, 60),
        (3, 60),
    ]


def test_an_idle_end_uses_what_was_held_back_and_a_keep_alive_opens_nothing(bench):
    bench = bench()
    bench.send("glove", {"ts": 100, "f1": 4}, {"ts": 120, "f1": 5})
    bench.send("quiet", {"partial": ""})
    bench.wait(100)
    assert (bench.published["glove", "events"][-1]["seen"], bench.published["quiet", "events"]) == (2, [])


def test_a_senders_settings_outlast_its_recording_and_overrule_the_operators(bench):
    bench, other = bench(), Profile(settings=Settings(segment_length="9000w"))
    bench.send("club", {"control": "settings", "segment_length": "200w"}, MEETING[0], END)
    bench.wait(0)
    bench.send("club", MEETING, END, profile=other)
    bench.work()
    assert sum(event["type"] == "confirm" for event in bench.published["club", "events"]) == 2


def test_a_retained_message_counts_only_for_a_stream_that_is_unknown(bench):
    bench = bench()
    for _ in range(2):
        bench.send("club", {"text": "a"}, is_retained=True)
        bench.wait(100)
    assert [event["seen"] for event in bench.published["club", "events"]] == [1, 1]


def test_live_streams_are_capped_and_an_ended_one_makes_room(bench):
    bench = bench(max_streams=2)
    for name in "abc":
        bench.send(name, MEETING[:20])
        bench.work()
    bench.service.maintain(0)
    assert "refusing new streams for --max-streams" in bench.folder.metrics.problems()
    bench.send("a", END)
    bench.work()
    bench.send("d", {"text": "d"}, END)
    bench.wait(0)
    assert [name for name in "abcd" if causes(bench, name)] == ["c"]
    assert "--max-streams" in causes(bench, "c")[0]
    assert (bench.published["d", "events"][-1]["seen"], bench.folder.metrics.refusing_for) == (1, None)


@pytest.mark.parametrize("junk", [b"1", b"rubbish", {"text": "a"}])
def test_junk_names_keep_no_stream_out_even_after_a_restart(bench, monkeypatch, junk):
    monkeypatch.setattr(Limits, "max_slotless", 20)
    bench = bench(max_streams=2)
    for number in range(30):
        bench.send(f"junk{number}", junk)
    for name in ("before", "after"):
        bench.send(name, *MEETING, END)
        bench.work()
        assert (bench.published[name, "events"][-1]["seen"], causes(bench, name)) == (len(MEETING), [])
        bench.crash()
    bench.wait(0)
    assert len(bench.service.scheduler.by_name) == (0 if junk == b"rubbish" else 20)


def test_refusals_keep_no_stream_alive(bench):
    bench = bench()
    bench.send("club", MEETING)
    for _ in range(2):
        bench.wait(30)
        bench.send("club", b"rubbish")
    bench.work()
    assert bench.published["club", "events"][-1]["reason"] == "idle"


def test_a_gap_is_waited_for_and_a_recovery_gives_up_on_it_at_the_same_place(bench):
    bench, records = bench(), [record | {"seq": seq} for seq, record in enumerate([*MEETING, END])]
    bench.send("club", *records[:9], *records[11:30])

    def used_after(seconds):
        bench.work()
        bench.service.maintain(seconds)
        bench.work()
        return bench.folder.metrics.records

    assert used_after(2) == 9
    bench.send("club", records[9])
    assert [used_after(2), used_after(2)] == [10, 29]
    bench.send("club", records[10], *records[30:])
    bench.crash()
    bench.wait(0)
    used = [each for each in messages_of(bench.path, "club") if "text" in each]
    assert used == [*MEETING[:10], *MEETING[11:], MEETING[10]]


def test_a_flooding_stream_is_refused_past_its_backlog_and_others_go_first(bench):
    bench = bench(max_backlog=500_000)
    bench.send("flood", *[FRAMES * 100] * 5, END)
    bench.send("club", {"text": "a"}, END)
    while not bench.published["club", "events"]:
        bench.service.work(0.001)
        bench.publish()
    assert bench.folder.metrics.records < 1_000
    assert ["--max-backlog" in cause for cause in causes(bench, "flood")] == [True] * 3
    bench.work()
    assert bench.folder.metrics.records == 1 + 3 * 6_000
