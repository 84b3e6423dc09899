import io
import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr, redirect_stdout

import pytest

from rig import until
from streamseg_connectors.cli.main import main


class Command:
    """A command in this process, while a function plays the rig. Ctrl-C follows when that returns."""

    def __init__(self):
        self._output, self._told, self.code = io.StringIO(), io.StringIO(), None

    @property
    def told(self):
        return self._told.getvalue()

    @property
    def events(self):
        return [json.loads(line) for line in self._output.getvalue().split("\n")[:-1]]

    def of(self, type, field):
        return [event[field] for event in self.events if event["type"] == type]

    def wait_for(self, text, times=1):
        until(lambda: self.told.count(text) >= times or self.code is not None)
        assert self.told.count(text) >= times, self.told

    def run(self, words, play):
        def play_and_stop():
            try:
                play(self)
            finally:
                if self.code is None:
                    signal.raise_signal(signal.SIGINT)

        with ThreadPoolExecutor() as pool, redirect_stdout(self._output), redirect_stderr(self._told):
            played = play and pool.submit(play_and_stop)
            try:
                self.code = main([str(word) for word in words])
            except SystemExit as stop:
                self.code = stop.code
            except BaseException:
                self.code = -1
                raise
        if played:
            played.result()
        return self


@pytest.fixture
def live(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    yield lambda *words, play=None: Command().run(words, play)
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def take(tmp_path):
    """Three movements in take.csv. Its values are exact as 32-bit floats."""
    from moves import RATE, routine

    names, rows = ["thumb", "index", "middle", "ring", "little", "wrist"], routine(1, 2, 3)
    rows = ((rows * 256).round() / 256).tolist()
    lines = [",".join(map(str, [index / RATE, *row])) for index, row in enumerate(rows)]
    (tmp_path / "take.csv").write_text("\n".join([",".join(["time (s)", *names]), *lines, ""]))
    return names, rows
