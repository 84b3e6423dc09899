import asyncio
import json
import runpy
import threading
from pathlib import Path

import pytest
from websockets.asyncio.client import connect

from streamseg import Segmenter
from talk import talk

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def output_of(capsys):
    def run(name):
        runpy.run_path(str(EXAMPLES / name))
        return capsys.readouterr().out

    return run


def test_own_records(output_of):
    output = output_of("own_records.py")
    assert output.index("New subject at line") < output.index("Restored") < output.index(" to 586: ")


def test_frames(output_of):
    output = output_of("frames.py")
    assert (output.count("New movement"), output.count("Frames"), output.count("the same as")) == (6, 7, 2)


def test_river_pipeline(output_of):
    assert output_of("river_pipeline.py").count("Drift at") == 6


def test_websocket_backend(capsys, monkeypatch):
    said, update, go_on = talk(["garden"], lines=8), Segmenter.update, threading.Event()
    bad = ["{", b"\xff", "[" * 10_000, "5", '{"text": 5}', '{"control": "merge"}', '{"control": []}']
    good = [*said[:4], {"control": "split"}, *said[4:], {"control": "rename", "title": "Roses", "index": 0}]

    def stalling(self, record):
        """As the engine does while it compiles."""
        assert record.get("ref") != "stall" or go_on.wait(60)
        return update(self, record)

    async def answers(client, payloads):
        for payload in [*payloads, '{"control": "end"}']:
            await client.send(payload)
        received = [json.loads(await client.recv())]
        while received[-1]["type"] != "end":
            received.append(json.loads(await client.recv()))
        return received

    async def use():
        server = asyncio.create_task(runpy.run_path(str(EXAMPLES / "websocket_backend.py"))["main"](0))
        while not (told := capsys.readouterr().out):
            assert not server.done()
            await asyncio.sleep(0)
        url = told.split()[-1]
        assert url.startswith("ws://127.0.0.1:")
        async with connect(url, proxy=None) as slow, connect(url, proxy=None) as quick:
            await slow.send('{"text": "The roof.", "ref": "stall"}')
            for _ in range(50):
                await slow.send('{"text": "Yes."}')
            meanwhile = await answers(quick, [*bad, *map(json.dumps, good)])
            await asyncio.wait_for(await slow.ping(), 30)
            go_on.set()
            return meanwhile, await answers(slow, [])

    monkeypatch.setattr(Segmenter, "update", stalling)
    quick, slow = asyncio.run(use())
    kinds = [*["error"] * len(bad), "alert", "confirm", "segment", "rename", "segment", "end"]
    assert [each["type"] for each in quick] == kinds
    assert (quick[-1]["seen"], slow[-1]["seen"]) == (8, 51)
