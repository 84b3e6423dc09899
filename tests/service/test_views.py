"""What the page shows after a restart."""

import gzip
import json
import random
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from moves import routine
from streamseg import Frame, Settings
from streamseg_connectors.session.profile import Profile
from streamseg_connectors.session.summary import Summary
from streamseg_connectors.web.view import LIVE, RecordingView
from talk import talk

FIXTURES = Path(__file__).parents[1] / "fixtures"
END = {"control": "end"}
AGENDA = {"control": "agenda", "text": "Garden\nBudget\nEngine"}
MEETING = talk(["garden", "budget", "engine", "garden"], lines=25, timed=True)
FRAMES = [
    {"values": row, "time": 900 + index / 50}
    for index, row in enumerate(routine(0, 1, 0, 2, seconds=12).round(2).tolist())
]


def shown(bench):
    views = (bench.dashboard.since(each["id"], {}) | {"id": None} for each in bench.dashboard.list_entries())
    return sorted(json.loads(json.dumps(list(views))), key=lambda each: each["name"])


@pytest.mark.parametrize(("seed", "levels"), [(0, 1), (1, 1), (2, 3)])
def test_restarts_change_no_view(bench, seed, levels):
    profile = Profile(settings=Settings(segment_length="200w", levels=levels), idle=60)
    steady, shaken, draw = bench(web=True), bench(web=True), random.Random(seed)
    streams = {"club": [AGENDA, *MEETING[:30], END, *MEETING[:64]], "glove": FRAMES, "over": [*MEETING, END]}
    for part in range(6):
        for each in (steady, shaken):
            for name, messages in streams.items():
                each.send(
                    name,
                    messages[len(messages) * part // 6 : len(messages) * (part + 1) // 6],
                    profile=profile,
                )
            each.work()
        if draw.random() < 0.7:
            shaken.wait(0)
        shaken.crash()
        shaken.work()
        assert shown(shaken) == shown(steady)
    ended, club, glove, _ = shown(shaken)
    assert (ended["live"], len(club["open"]), len(glove["logs"]["chapters"]["items"]) > 1) == (False, 2, True)


def test_a_followed_view_is_described_more_often_and_settles_alike(bench, monkeypatch):
    counts, describe = Counter(), RecordingView._describe
    monkeypatch.setattr(RecordingView, "_describe", lambda *its: (counts.update([its[0].id]), describe(*its)))
    alone, followed = bench(web=True), bench(web=True)
    for at in range(0, len(FRAMES), 100):
        for each in (alone, followed):
            each.send(
                "glove", FRAMES[at : at + 100], profile=Profile(settings=Settings(segment_length="10s"))
            )
            each.work()
        followed.dashboard.since(*followed.dashboard.views, {"samples": 0})
    assert counts[(*followed.dashboard.views,)[0]] > counts[(*alone.dashboard.views,)[0]]
    assert shown(followed)[0]["logs"] == shown(alone)[0]["logs"]


def test_a_page_that_is_new_shows_live_streams_from_their_archive(bench, monkeypatch):
    monkeypatch.setattr("streamseg_connectors.service.views.MAX_RECORDS", 1_500)
    bench = bench()
    bench.send("club", MEETING[:64])
    bench.send("glove", FRAMES)
    bench.wait(0)
    bench.web = True
    bench.crash()
    bench.work()
    club, glove = shown(bench)
    assert [each["start"] for each in club["open"]] == pytest.approx([25, 50], abs=2)
    chapters = [*glove["logs"]["chapters"]["items"], *glove["open"]]
    assert chapters
    for each in chapters:
        assert (
            each["until"] > each["at"] == pytest.approx(each["start"] / 50 + 900 - glove["origin"], abs=0.1)
        )


@pytest.mark.parametrize(
    ("between", "goes_on"), [([], True), ([END], False), ([{"control": "begin"}], False)]
)
def test_a_meeting_goes_on_after_a_break_and_a_restart_unless_it_was_ended(bench, between, goes_on):
    bench = bench(web=True)
    bench.send("club", AGENDA, MEETING[:25])
    bench.wait(100)
    bench.crash()
    bench.send("club", *between, AGENDA, MEETING[25:50])
    bench.work()
    assert [each["title"] for each in shown(bench)[-1]["earlier"]] == ["Garden"] * goes_on


def test_stored_views_go_with_forget_and_keep_to_retain(bench):
    kept, brief = bench(web=True), bench(web=True, retain=0)
    for each in (kept, brief):
        each.send("club", MEETING[:9], END, MEETING[:9], profile=Profile(settings=Settings()))
        each.wait(0)
        each.crash()
        each.work()
    assert [len(each["logs"]["lines"]["items"]) for each in shown(kept)] == [9, 9]
    assert [len(each["logs"]["lines"]["items"]) for each in shown(brief)] == [0]
    kept.folder.database.write("INSERT INTO to_forget VALUES ('club')")
    kept.service.maintain(0)
    assert (kept.count("stories"), shown(kept)) == (0, [])


def test_the_retained_state_has_every_level_and_the_agendas_item(bench, monkeypatch):
    monkeypatch.setattr("streamseg_connectors.session.summary.RECENT_SEGMENTS", 2)
    bench = bench()
    bench.send("club", AGENDA, MEETING, profile=Profile(settings=Settings(segment_length="200w", levels=2)))
    bench.work()
    events, state = bench.published["club", "events"], bench.published["club", "state"][-1]
    for level in (1, 2):
        own = [each for each in events if each["type"] == "segment" and each["level"] == level]
        assert [each for each in state["segments"] if each["level"] == level] == own[-2:] != own
    summary = Summary()
    for event in events:
        before = summary.current
        summary.add(event)
        assert summary.current or not before


def before_the_stop(bench):
    bench.send("over", MEETING[:55], END)
    bench.send("club", AGENDA, MEETING[:64])
    bench.send("glove", FRAMES[:1_000])
    bench.wait(0)


def test_views_of_format_1_are_shown_and_go_on(bench, tmp_path):
    """The fixture is the folder that `before_the_stop` left, in the release that began the format."""
    bench = bench(shutil.copytree(FIXTURES / "stories-1", tmp_path / "stored"), web=True)
    bench.send("club", MEETING[64:], profile=Profile(settings=Settings(levels=2)))
    bench.work()
    club, glove, over = shown(bench)
    assert [len(each["logs"]["lines"]["items"]) for each in (club, over)] == [100, 55]
    assert [each["start"] for each in over["logs"]["chapters"]["items"]] == [0, 25, 50]
    assert [title for title, _ in club["agenda"]] == ["Garden", "Budget", "Engine"]
    assert (over["live"], glove["live"], glove["seen"]) == (False, True, 1_000)
    # A recording under way keeps its length and levels, whatever the service's are now.
    assert [each["length_in_words"] for each in (club, glove, over)] == ["200 words", "10 s", "200 words"]
    assert len(club["lengths"]) == 1


@pytest.mark.parametrize("form", [2, 3])
def test_a_stored_view_opens_whole(form):
    """Each fixture is of a live meeting with two levels, beside what it showed. The later has corrections."""
    view = RecordingView.from_bytes(gzip.decompress((FIXTURES / f"story-{form}.gz").read_bytes()), LIVE)
    now = json.loads(json.dumps(view.since({})))
    then = json.loads(gzip.decompress((FIXTURES / f"story-{form}.json.gz").read_bytes()))
    assert {name: now[name] for name in then} == then
    assert now["logs"]["level2.chapters"]["items"]


@pytest.mark.parametrize(("form", "count"), [(3, 24), (4, 30)])
def test_a_stored_view_of_many_channels_has_those_that_it_kept(form, count):
    """In each fixture's first frame, the channels s0 to s29 have their own numbers as values."""
    view = RecordingView.from_bytes(gzip.decompress((FIXTURES / f"story-{form}-wide.gz").read_bytes()), LIVE)
    view.add(Frame({f"s{number}": number for number in range(30)}, 2.0))
    view.since({})
    assert (len(view.wave.names), len(view.wave.samples.items)) == (count, 21)
    for row in (view.wave.samples.items[0], view.wave.samples.items[-1]):
        assert [f"s{value:.0f}" for value in np.frombuffer(row, np.float32)[1:]] == view.wave.names
