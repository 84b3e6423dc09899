import os
import pty
import time

import pytest

from streamseg_connectors.readers import Entry
from streamseg_connectors.readers.live import Stop
from streamseg_connectors.rigs.reception import Reception
from streamseg_connectors.rigs.serial_frames import SerialFrames

BOOT = (
    b"\xff\x00\x9crst:0x1 (POWERON),boot:0x13\r\nconfigsip: 0, SPIWP:0xee\r\nload:0x3fff0030,len:1184\r\n"
    b"\x1b[0;32mI (29) boot: ready\x1b[0m\r\nSensors: 6\r\n3\r\n2\r\n1\r\n4,2\r\n"
)


class Device:
    """A pty behind a link, as udev makes one for a USB port."""

    def __init__(self, link):
        self._link = link

    def __enter__(self):
        self._ends = pty.openpty()
        self._link.symlink_to(os.ttyname(self._ends[1]))
        return self

    def __exit__(self, *_):
        self._link.unlink()
        for end in self._ends:
            os.close(end)

    def print(self, data):
        while data:
            data = data[os.write(self._ends[0], data) :]
        time.sleep(0.3)  # Closing a pty discards what has not been read.


def entries_of(printed):
    frames = SerialFrames(Reception("port", Stop()))
    items = [item for at, line in enumerate(printed.splitlines()) for item in frames.add(line, at / 50)]
    return [item.message for item in [*items, *frames.flush()] if isinstance(item, Entry)]


def test_boot_unplugging_and_return_give_the_boundaries_of_the_file(live, take, tmp_path):
    header, *lines = (tmp_path / "take.csv").read_bytes().replace(b"\n", b"\r\n").splitlines(True)
    device = Device(tmp_path / "glove").__enter__()

    def play(command):
        command.wait_for("reading")
        device.print(BOOT + b"\xfe" + header + b"".join(lines[:1000]) + lines[1000][:-4])
        device.__exit__()
        command.wait_for("is gone")
        with device:
            command.wait_for("reading", 2)
            device.print(BOOT + header + b"".join(lines[1000:]))

    done = live("run", f"serial://{tmp_path}/glove?baud=9600", "--out", "segments.csv", play=play)
    others = dict.fromkeys(("stream", "reason"))
    assert [each | others for each in done.events] == [
        each | others for each in live("run", "take.csv").events
    ]
    assert (done.code, len((tmp_path / "segments.csv").read_text().splitlines())) == (0, 4)


@pytest.mark.parametrize(("silence", "frames"), [(0, 29), (0.5, 30)])
def test_a_first_line_counts_only_after_silence(live, tmp_path, monkeypatch, silence, frames):
    monkeypatch.setattr("streamseg_connectors.rigs.serial_port.POLL", 0.25 if silence else 1)
    with Device(tmp_path / "glove") as device:

        def play(command):
            command.wait_for("reading")
            time.sleep(silence)
            device.print(b"45,12\n" * 30 + b"45,1")

        done = live("run", (tmp_path / "glove").readlink(), play=play)
    assert done.of("end", "seen") == [frames]


def test_an_absent_port_lists_the_others(live, tmp_path):
    done = live("run", f"serial://{tmp_path}/absent")
    assert (done.code, "this machine's ports are" in done.told) == (1, True)


@pytest.mark.parametrize("line", [b"thumb:%d,index:7", b'{"thumb": %d, "index": 7}', b"%d\t7"])
def test_noise_and_status_between_frames_cost_only_themselves(line):
    lines = [line % (at % 5) for at in range(90)]
    lines[50:50] = [b"\x00\xff" + line % 9, b"battery low", b"heap:2048", b"1,2,3"]
    frames = entries_of(BOOT + b"thumb\tindex\n" + b"\n".join(lines))
    assert [each["values"] for each in frames] == [{"thumb": at % 5, "index": 7} for at in range(90)]
    assert frames[10]["time"] == pytest.approx(0.2)


@pytest.mark.parametrize(
    ("between", "row", "names"),
    [
        (b"", b"knee:1,hip:2,ankle:3\n", ["knee", "hip", "ankle"]),
        (b"acc_x,acc_y\n", b"1,2\n", ["acc_x", "acc_y"]),
        (b'{"control": "end"}\n', b"1,2\n", ["thumb", "index"]),
    ],
)
def test_another_form_header_or_an_end_begins_a_recording(between, row, names):
    entries = entries_of(b"thumb,index\n" + b"45,12\n" * 30 + between + row * 25)
    expected = [["thumb", "index"]] * 30 + [[]] + [names] * 25
    assert [list(each.get("values", ())) for each in entries] == expected


@pytest.mark.parametrize("header", [b"millis,thumb,index\n", b""])
def test_a_restart_continues_the_clock_by_the_time_that_it_took(header):
    rows = header + b"".join(b"%d,%d,7\n" % (900 + 20 * at, at % 5) for at in range(100))
    times = [each["time"] for each in entries_of(rows + b".\n" * 49 + rows)]
    assert (times[100] - times[99]) / (times[1] - times[0]) == pytest.approx(50 + bool(header))
    assert times[199] - times[100] == pytest.approx(times[99] - times[0])


@pytest.mark.parametrize("garbled", [5, 500_000])
def test_one_garbled_time_moves_no_other(garbled):
    stamps = [garbled if at == 80 else 900 + 20 * at for at in range(100)]
    frames = entries_of(b"millis,thumb\n" + b"".join(b"%d,7\n" % each for each in stamps))
    assert [each["time"] for each in frames[81:]] == pytest.approx([each / 1000 for each in stamps[81:]])
