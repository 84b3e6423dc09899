"""A language model's answers, from `serve` through a broker to `watch`."""

import json

import rig
from chat_server import chapters_about, chat_server
from rig import STREAMSEG, until


def test_summaries_come_after_the_events_on_a_topic_of_their_own(stack, broker, peer, tmp_path):
    server = stack.enter_context(chat_server(is_held=True))
    watch = stack.enter_context(
        rig.Process([STREAMSEG, "watch", "--broker", broker.url], tmp_path / "watched")
    )
    service = stack.enter_context(rig.Service(broker.url, tmp_path, "--llm", server.url)).wait_until_ready()
    until(lambda: "watching" in watch.log.read_text())
    peer.send("club", *chapters_about("roof", "budget"), {"control": "end"})
    segments = [each["seq"] for each in peer.events("club") if each["type"] == "segment"]
    server.may_answer.set()
    until(lambda: "On budget" in watch.log.read_text())
    shown = [json.loads(line) for line in watch.log.read_text().splitlines() if '"type":"summary"' in line]
    assert [(each["segment_seq"], each["title"]) for each in shown] == [
        *zip(segments, ["On roof", "On budget"], strict=True)
    ]
    assert [each["seq"] for each in peer.of("club", "events")] == [*range(segments[-1] + 2)]

    server.may_answer.clear()
    peer.send("club", *chapters_about("party"), {"control": "end"})
    until(lambda: len(server.requests) == 3)
    assert service.stop() == 0
