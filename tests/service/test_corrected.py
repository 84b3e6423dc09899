"""A person's corrections in a service: its events, its state, its page and what it has recorded."""

import json

from streamseg import Settings
from streamseg_connectors.cli.main import main
from streamseg_connectors.session.profile import Profile
from talk import CORRECTED, TITLES

PROFILE = Profile(settings=Settings(segment_length="600w"), idle=60)
END = {"control": "end"}


def shown(bench):
    return [bench.dashboard.since(each["id"], {}) | {"id": None} for each in bench.dashboard.list_entries()]


def test_corrections_survive_restarts_and_are_replayed(bench, capsys):
    steady, shaken = bench(web=True), bench(web=True)
    for number, message in enumerate([*CORRECTED, {"control": "merge", "index": "x"}, END]):
        for each in (steady, shaken):
            each.send("club", message, profile=PROFILE)
            each.work()
        if "control" in message:
            if number % 3 != 1:
                shaken.wait(0)
            shaken.crash()
            shaken.work()
            assert json.dumps(shown(shaken)) == json.dumps(shown(steady))
    events = shaken.published["club", "events"]
    assert events == steady.published["club", "events"]
    state = shaken.published["club", "state"][-1]
    assert {each["start"]: each["title"] for each in state["segments"]} == TITLES
    assert {each["start"]: each["label"] for each in shown(shaken)[0]["logs"]["chapters"]["items"]} == TITLES
    assert [each["type"] for each in shaken.published["club", "errors"]] == ["warning"]
    assert main(["run", "club", "--state", str(shaken.path)]) == 0
    assert [*map(json.loads, capsys.readouterr().out.splitlines())][: len(events)] == events


def test_a_page_that_is_new_shows_them(bench):
    bench = bench()
    bench.send("club", CORRECTED, profile=PROFILE)
    bench.wait(0)
    bench.web = True
    bench.crash()
    bench.work()
    (view,) = shown(bench)
    chapters = view["logs"]["chapters"]["items"] + view["open"]
    assert {each["start"]: each["label"] for each in chapters} == TITLES
