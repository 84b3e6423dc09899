import json
import math
import re
import socket
import struct
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pythonosc.osc_bundle_builder import IMMEDIATELY, OscBundleBuilder
from pythonosc.osc_message_builder import build_msg

import rig
from moves import RATE
from streamseg.records import MAX_USED
from streamseg_connectors.readers import Entry
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.rigs import reception
from streamseg_connectors.rigs.osc_frames import Bundle, OscFrames

NOON = 1_800_000_000


def bundle(tag, *contents):
    builder = OscBundleBuilder(tag)
    for each in contents:
        builder.add_content(build_msg(*each) if isinstance(each, tuple) else each)
    return builder.build()


def sending(*packets):
    def play(command):
        command.wait_for("listening")
        port = int(re.search(r"UDP 127\.0\.0\.1:(\d+)", command.told)[1])
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for number, packet in enumerate(packets):
                sender.sendto(getattr(packet, "dgram", packet), ("127.0.0.1", port))
                time.sleep(0.01 * (number % 25 == 24))

    return play


def tagged(names, rows):
    return [
        bundle(NOON + index / RATE, *((f"/{name}", value) for name, value in zip(names, row, strict=True)))
        for index, row in enumerate(rows)
    ]


def frames_of(*arrivals):
    """Each is a time of arrival, a tag and messages."""
    frames = OscFrames(reception.Reception("osc", Stop()))
    items = [item for at, tag, *messages in arrivals for item in frames.add(Bundle(tag, messages), at)]
    return [item.message for item in [*items, *frames.flush()] if isinstance(item, Entry)]


def test_tagged_bundles_give_the_boundaries_of_their_file_and_an_export(live, take, tmp_path):
    done = live("run", "osc://0", "--out", "segments.csv", play=sending(*tagged(*take)))
    assert done.of("confirm", "index") == live("run", "take.csv").of("confirm", "index") != []
    assert (done.code, done.of("end", "seen"), "timed by time tags" in done.told) == (0, [2250], True)
    assert len((tmp_path / "segments.csv").read_text().splitlines()) == 4


def test_replay_feeds_a_broker_at_the_senders_pace(live, take, broker):
    names, rows = take
    with rig.Peer(broker.port, "streamseg/+/in") as listener:
        done = live("replay", "osc://0", "--broker", broker.url, play=sending(*tagged(*take)[:600]))
        rig.until(lambda: '"end"' in json.dumps(listener.of("osc-0", "in")))
    sent = [
        each for batch in listener.of("osc-0", "in") for each in (batch if type(batch) is list else [batch])
    ]
    assert [each["values"] for each in sent[1:-1]] == [
        dict(zip(names, row, strict=True)) for row in rows[:600]
    ]
    assert (done.code, sent[-2]["time"]) == (0, pytest.approx(599 / RATE))


def test_a_vmc_skeleton_in_several_datagrams(live, take):
    def packets(index, row):
        walk = [index / 100, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
        bones = [
            ("/VMC/Ext/Bone/Pos", [bone, 0.0, 0.3, 0.0, math.sin(angle / 4), 0.0, 0.0, math.cos(angle / 4)])
            for bone, angle in zip(["Spine", "Head", "LeftHand", "RightHand"], row, strict=False)
        ]
        root = ("/VMC/Ext/Root/Pos", ["root", *walk]), ("/VMC/Ext/Bone/Pos", ["Hips", *walk])
        others = ("/VMC/Ext/T", index / RATE), ("/VMC/Ext/OK", 1), ("/VMC/Ext/Blend/Val", ["Blink", 0.5])
        return bundle(IMMEDIATELY, *root, *bones[:2]), bundle(IMMEDIATELY, *bones[2:], *others)

    play = sending(*(each for pair in enumerate(take[1][:1500]) for each in packets(*pair)))
    done = live("run", "osc://0", "--rate", RATE, play=play)
    assert done.of("confirm", "time") == pytest.approx([15], abs=0.5)
    assert done.of("end", "seen") == [1500]
    assert "30 channels" in done.told
    assert "leaving out root.x" in done.told


def test_bad_datagrams_cost_only_themselves(live):
    good, nested = build_msg("/flex", [1, 2]), b"/a\0\0"
    for _ in range(2000):
        nested = b"#bundle\0" + bytes(8) + struct.pack(">i", len(nested)) + nested
    bad = [
        b"45,12\n",
        b"#bundle\0" + bytes(8) + struct.pack(">i", -4),
        b"#bundle\0",
        b"/\xff\0\0,i\0\0\0\0\0\1",
        b"/flex\0\0\0,ci\0" + bytes(8),
        good.dgram[:-2],
        nested,
    ]
    done = live("run", "osc://0", play=sending(good, *bad, bundle(IMMEDIATELY, bundle(IMMEDIATELY, good))))
    assert (done.code, done.of("end", "seen")) == (0, [2])
    assert f": {len(bad)} in all" in done.told


def test_a_slower_sensor_keeps_its_value_and_is_among_the_first_channels():
    frames = frames_of(
        (0.0, None, ("/acc", [1, 2])),
        (0.1, None, ("/acc", [3, math.nan])),
        (0.15, None, ("/bend", ["thumb", 7]), ("/battery", [90]), ("/hello", ["world"])),
        (0.2, None, ("/acc", [[5, True]])),
    )
    assert list(frames[0]["values"]) == ["acc_1", "acc_2", "bend/thumb"]
    assert [list(each["values"].values()) for each in frames] == [[1, 2, None], [3, None, 7], [5, 1, 7]]
    assert [each["time"] for each in frames] == [0, 0.1, 0.2]


@pytest.mark.parametrize(
    ("tags", "times"),
    [
        ([7, 7, 7, 7], [0, 1, 2, 3]),
        ([7, 7.5, 7.25, 8], [0, 0.5, 1]),
        ([700, 701, 3, 3.5], [0, 1, 2, 2.5]),
    ],
    ids=["constant", "overtaken", "restarted"],
)
def test_time_tags(tags, times):
    assert [
        each["time"] for each in frames_of(*((at, tag, ("/a", [1])) for at, tag in enumerate(tags)))
    ] == times


def test_ever_new_addresses_are_bounded(capsys):
    frames = frames_of(
        *((at / 100, at, (f"/a{at}", [1]), ("/" + "b" * 300, [1])) for at in range(2 * MAX_USED))
    )
    assert [len(each["values"]) for each in frames] == [MAX_USED]
    assert capsys.readouterr().err.count("beyond the limits") == 1


@given(
    st.sampled_from(["/", "/a", "/VMC/Ext/Bone/Pos"]),
    st.lists(st.none() | st.floats() | st.text() | st.binary()),
)
def test_any_arguments_give_finite_values(address, arguments):
    values = [
        each for frame in frames_of((0, None, (address, arguments))) for each in frame["values"].values()
    ]
    assert all(each is None or math.isfinite(each) for each in values)


def test_what_waits_for_a_busy_engine_is_bounded(monkeypatch, capsys):
    monkeypatch.setattr(reception, "MAX_WAITING_BYTES", 1_000_000)
    sent = []

    def flood():
        yield from ((number, 100_000) for number in range(100))
        sent.append(True)

    packets = (receiving := reception.Reception("osc", Stop())).packets(flood(), "")
    next(packets)
    rig.until(lambda: sent)
    kept = 1 + len(list(packets))
    receiving.tell_losses()
    assert kept in (10, 11)
    assert f"too fast: {100 - kept} in all" in capsys.readouterr().err


def test_silence_and_a_port_in_use_are_told(live, monkeypatch):
    monkeypatch.setattr(reception, "SILENCE", 0.1)
    assert live("run", "osc://0", play=lambda command: command.wait_for("on another machine")).code == 0
    with socket.socket(type=socket.SOCK_DGRAM) as holder:
        holder.bind(("127.0.0.1", 0))
        done = live("run", f"osc://{holder.getsockname()[1]}")
    assert (done.code, "give a free port" in done.told) == (1, True)


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("run osc://glove", "write osc://PORT"),
        ("run serial://COM3?baud=fast", "?baud=9600"),
        ("run osc://0 take.csv", "give it alone"),
        ("fit osc://0 --out hand.model", "is live"),
        ("report osc://0 --out hand.html", "is live"),
    ],
)
def test_bad_usage(live, words, advice):
    done = live(*words.split())
    assert (done.code, advice in done.told) == (2, True)
