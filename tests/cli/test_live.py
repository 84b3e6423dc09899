"""Real processes, pipes and signals."""

import json
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from talk import talk

LINES = [json.dumps(record) + "\n" for record in talk(["garden", "budget"], timed=True)]
PATIENCE_SECONDS = 120

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@pytest.fixture
def start(request):
    def start(*arguments):
        command = [Path(sys.executable).with_name("streamseg"), "run", "--segment-length", "600w", *arguments]
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = subprocess.Popen(command, text=True, **pipes)
        watchdog = threading.Timer(PATIENCE_SECONDS, process.kill)
        watchdog.start()
        request.addfinalizer(watchdog.cancel)
        request.addfinalizer(process.kill)
        return process

    return start


def stopped_by(number, process):
    process.send_signal(number)
    events = [json.loads(line) for line in process.stdout]
    assert process.wait() == 0
    assert "Traceback" not in process.stderr.read()
    return [event["type"] for event in events if event["type"] != "move"], events[-1]["reason"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_alert_comes_while_the_pipe_is_open_and_a_signal_settles_it(start, number):
    process = start("-")
    process.stdin.writelines(LINES[:100])
    process.stdin.flush()
    alert = json.loads(process.stdout.readline())
    assert (alert["stream"], alert["type"]) == ("stdin", "alert")
    assert stopped_by(number, process) == (["confirm", "segment", "segment", "end"], "interrupted")


def test_follows_a_file_that_grows_in_the_middle_of_a_line(start, tmp_path):
    path = tmp_path / "live.jsonl"
    with path.open("w", buffering=1) as file:
        file.write('{"text": "Hello."}\n{"control": "end"}\n' + LINES[0][:20])
        process = start("--follow", path)
        assert [json.loads(process.stdout.readline())["type"] for _ in range(2)] == ["segment", "end"]
        file.write("".join(LINES[:100])[20:] + '{"text": "cut sho')
        assert json.loads(process.stdout.readline())["type"] == "alert"
    assert stopped_by(signal.SIGINT, process) == (["confirm", "segment", "segment", "end"], "interrupted")


@pytest.mark.parametrize("replaced", [False, True])
def test_followed_file_that_shrinks_or_is_replaced_is_an_error(start, tmp_path, replaced):
    path = tmp_path / "live.jsonl"
    path.write_text("".join(LINES[:100]))
    process = start("--follow", path)
    process.stdout.readline()
    other = tmp_path / "other" if replaced else path
    other.write_text("".join(LINES) * replaced)
    other.replace(path)
    assert process.wait() == 1
    assert "the file shrank" in process.stderr.read()


def test_reader_that_leaves_early_is_no_error(start):
    process = start("-")
    process.stdout.close()
    process.stdin.writelines(LINES)
    process.stdin.close()
    assert (process.wait(), "Traceback" in process.stderr.read()) == (0, False)
