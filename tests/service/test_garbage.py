"""The services freeze what survives a collection, so reference counts alone must free an ended stream."""

import gc

import pytest

from moves import RATE, routine
from sensors import as_journalled, phone
from streamseg import Settings
from streamseg_connectors.service.garbage import GarbageCollector
from streamseg_connectors.session.profile import Profile
from talk import CORRECTED, talk

AGENDA = {"control": "agenda", "text": "1. Garden\n2. Budget\n3. Engine"}
RECORDINGS = {
    "meeting": (Settings(), [AGENDA, *talk(["garden", "budget", "engine"], timed=True)]),
    "corrected": (Settings(segment_length="600w"), CORRECTED),
    "frames": (Settings(rate=RATE), [{"values": row} for row in routine(1, 2).round(3).tolist()]),
    "joined": (Settings(segment_length="12s"), as_journalled(phone())),
}


@pytest.mark.parametrize("web", [False, True])
@pytest.mark.parametrize("name", RECORDINGS)
def test_an_ended_stream_leaves_no_cycle(bench, name, web):
    bench, (settings, messages) = bench(web=web, retain=0), RECORDINGS[name]
    bench.send("club", *messages, profile=Profile(settings=settings, idle=60))
    bench.work()
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        bench.send("club", {"control": "end"})
        bench.wait(100)
        gc.collect()
        kinds = {type(each) for each in gc.garbage}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert bench.published["club", "events"][-1]["type"] == "end"
    assert not bench.service.scheduler.by_name
    assert not [kind for kind in kinds if kind.__module__.startswith("streamseg")]


def test_a_full_collection_comes_once_for_each_request(monkeypatch):
    calls, collector = [], GarbageCollector()
    monkeypatch.setattr(gc, "unfreeze", lambda: calls.append("full"))
    monkeypatch.setattr(gc, "freeze", lambda: calls.append("young"))
    collector.collect()
    collector.request_full()
    collector.collect()
    collector.collect()
    assert calls == ["young", "full", "young", "young"]
