"""Who may see the page, and what a view keeps."""

import json
import signal
import socket
import subprocess
from base64 import b64decode
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from numba.core import event

import rig
from streamseg import Frame, SettingsError, StreamsegError
from streamseg_connectors.web import time_index, waveform
from streamseg_connectors.web.dashboard import Dashboard
from streamseg_connectors.web.server import serve_page, token_for
from streamseg_connectors.web.view import LIVE, RecordingView
from talk import talk

TOKEN = "0123456789abcdef"
END = {"control": "end"}


def get(url, path="/streams", **headers):
    connection = HTTPConnection("127.0.0.1", urlsplit(url).port, timeout=60)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as answer:
        return answer.status, answer.read()


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("LOCALHOST", 200), ("[::1]:80", 200), ("", 403), ("127.0.0.1.example.org", 403)],
)
def test_the_host_header_is_checked(url, host, status):
    assert [get(url, path, Host=host)[0] for path in ("/", "/streams")] == [status] * 2


def test_nothing_else_is_served(url):
    paths = ["/static/main.js", "/../pyproject.toml", "/recording", "/recording?id=x&lines=%C2%B2"]
    assert {get(url, path)[0] for path in paths} == {404}


def test_the_status_tells_of_any_compiling_in_this_process(url):
    with event.trigger_event("numba:compile", {"dispatcher": None}):
        assert json.loads(get(url, "/status")[1]) == {"compiling": True}


def test_another_address_needs_a_good_token(monkeypatch):
    monkeypatch.delenv("STREAMSEG_WEB_TOKEN", raising=False)
    with pytest.raises(SettingsError, match="needs a token"):
        token_for(("0.0.0.0", 80))
    monkeypatch.setenv("STREAMSEG_WEB_TOKEN", "short")
    with pytest.raises(SettingsError, match="16 to 200"):
        token_for(("0.0.0.0", 80))


def test_with_a_token_every_request_needs_it(dashboard, stack, monkeypatch):
    monkeypatch.setenv("STREAMSEG_WEB_TOKEN", TOKEN)
    assert TOKEN not in (url := stack.enter_context(serve_page(dashboard, ("127.0.0.1", 0))))
    assert [get(url)[0], get(url, "/?token=%C3%A9")[0], get(url, Authorization=f"Bearer {TOKEN}x")[0]] == [
        401
    ] * 3
    assert get(url, Authorization=f"Bearer {TOKEN}", Host="meetings.example.org") == (200, b"[]")


def test_a_port_in_use_is_named(url, dashboard):
    with (
        pytest.raises(StreamsegError, match="in use; try --web 0"),
        serve_page(dashboard, ("127.0.0.1", urlsplit(url).port)),
    ):
        pass


def test_a_browser_that_stops_reading_holds_up_nothing(url, dashboard, feed, stack):
    take = feed("club")
    take([{"text": "x" * 1_900}] * 2_000)
    for _ in range(8):
        stalled = stack.enter_context(socket.socket())
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1_024)
        stalled.connect(("127.0.0.1", urlsplit(url).port))
        path = f"/recording?id={dashboard.list_entries()[0]['id']}"
        stalled.sendall(f"GET {path} HTTP/1.0\r\nHost: localhost\r\n\r\n".encode())
        assert stalled.recv(12) == b"HTTP/1.0 200"
    assert take([END])[-1].type == "end"
    assert json.loads(get(url)[1])[0]["live"] is False


def test_run_keeps_its_page_after_the_input_until_a_signal(tmp_path):
    (path := tmp_path / "club.jsonl").write_text("\n".join(map(json.dumps, talk(["garden"], 5))))
    command = [rig.STREAMSEG, "run", "--web", "0", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = process.stderr.readline().split()[-1]
            assert any("until Ctrl-C" in line for line in process.stderr)
            assert [each["name"] for each in json.loads(get(url)[1])] == ["club"]
        finally:
            process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0


def test_only_the_latest_ended_recordings_stay(feed):
    take = feed("club", dashboard=(dashboard := Dashboard(max_ended=2)))
    for number in range(5):
        take([{"text": f"take {number}"}, END][: 1 + (number < 4)])
    views = [dashboard.since(each["id"], {}) for each in dashboard.list_entries()]
    assert [view["logs"]["lines"]["items"][0][-1] for view in views] == ["take 2", "take 3", "take 4"]


def test_the_curve_is_the_trace_and_runs_up_to_the_present(dashboard, feed):
    feed("club")(talk(["garden", "budget"], timed=True)[:90])
    view = dashboard.since(dashboard.list_entries()[0]["id"], {})
    points = np.array(view["logs"]["points"]["items"] + view["unsettled"])
    assert points[abs(points[:, 0] - 240) < view["radii"][0][1], 1].sum() == pytest.approx(1, abs=0.1)


def test_a_long_take_keeps_every_extreme_in_bounded_room(monkeypatch):
    monkeypatch.setattr(waveform, "_MAX_BINS", 16)
    monkeypatch.setattr(waveform, "MOST_KEPT", 24)
    values = np.random.default_rng(0).normal(size=(4_096, 30)).astype(np.float32)
    values[5, 0] = np.nan
    kept = waveform.Waveform(Frame(values[0]), (), samples=100)
    for places in np.split(np.arange(len(values)), [1, 3, 128, 129, 700, 3_333]):
        kept.extend(map(Frame, values[places]), places.tolist(), 0.5)
    bins = np.frombuffer(b"".join(kept.bins.items), np.float32).reshape(-1, 2, 25)
    assert (len(bins), len(kept.samples.items), kept.names[-1]) == (8, 100, "ch30")
    assert bins[:, 0, 1].tolist() == np.nanmin(values[:, 0].reshape(8, -1), axis=1).tolist()
    assert bins[:, 1, -1].tolist() == values[:, -1].reshape(8, -1).max(axis=1).tolist()


def test_a_channel_that_comes_late_is_kept_and_stored(dashboard, feed):
    frames = [
        {"values": {"a": at} | ({"b": -at} if at >= 20 else {}), "time": at, "time_unit": "s"}
        for at in range(30)
    ]
    feed("hand", "10s")(frames)
    (view,) = dashboard.views.values()
    for each in (view, RecordingView.from_bytes(view.to_bytes(with_records=True), LIVE)):
        samples, bins = (
            np.frombuffer(b"".join(log.items), np.float32) for log in (each.wave.samples, each.wave.bins)
        )
        assert each.wave.names == ["a", "b"]
        np.testing.assert_equal(samples.reshape(30, 3)[19:21], [[19, 19, np.nan], [20, 20, -20]])
        np.testing.assert_equal(bins.reshape(3, 2, 3)[1:, 0], [[8, 8, np.nan], [16, 16, -23]])


def test_a_browser_gets_only_what_it_lacks(dashboard, feed):
    feed("hand", "10s")([{"values": [index], "time": index, "time_unit": "s"} for index in range(50)])
    log = dashboard.since(dashboard.list_entries()[0]["id"], {"samples": 48})["logs"]["samples"]
    assert np.frombuffer(b64decode(log["items"]), np.float32).tolist() == [48, 48, 49, 49]


def test_old_times_are_thinned_and_still_found(monkeypatch):
    monkeypatch.setattr(time_index, "_MAX_POINTS", 16)
    known = time_index.TimeIndex()
    known.extend(0, [index / 2 for index in range(1_000)], 0.0)
    assert ([known.at(index) for index in (0, 333, 999)], len(known._times) <= 16) == (
        [0, 166.5, 499.5],
        True,
    )
