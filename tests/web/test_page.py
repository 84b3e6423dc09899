"""The page in a real browser."""

import json
import signal
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import hostile
import rig
from streamseg import Segmenter, Settings
from streamseg.evaluation import glove
from streamseg_connectors.cli.demo import MEETING
from streamseg_connectors.cli.main import main
from streamseg_connectors.readers import Entry, read_recording
from streamseg_connectors.web.dashboard import Dashboard
from streamseg_connectors.web.server import serve_page
from streamseg_connectors.web.view import LIVE
from talk import SUBJECTS, talk

END, SPLIT = {"control": "end"}, {"control": "split"}
USUAL = talk(["garden", "budget", "engine"], timed=True)
expect.set_options(timeout=60_000)


def flags(page):
    return page.eval_on_selector_all(".flag", "all => all.map(({dataset}) => [+dataset.id, +dataset.index])")


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def a_meeting_with_second_thoughts():
    """The demo's, at a length at which some alert moves and another is retracted well before the end."""
    with MEETING.open("rb") as file:
        records = [item.message for item in read_recording(file, ".txt", "text") if isinstance(item, Entry)]
    for words in range(1_000, 300, -50):
        events, kinds = Segmenter(Settings(segment_length=f"{words}w")).update_many(records), set()
        for event in events:
            if (kinds := kinds | {event.type}) >= {"move", "retract", "confirm"}:
                return f"{words}w", records[: event.seen]
    pytest.fail("no length gives all kinds of event")


def test_alerts_appear_move_vanish_and_firm_up_and_a_reload_restores_the_page(visit, url, feed):
    length, records = a_meeting_with_second_thoughts()
    page, take, standing, firm = visit(url), feed("club", length), {}, 0
    expect(page.locator("#waiting")).to_contain_text("Waiting")
    for record in records:
        events = [event for event in take([record]) if hasattr(event, "id")]
        for event in events:
            standing[event.id] = event.index
            firm += event.type == "confirm"
            if event.type in ("confirm", "retract"):
                del standing[event.id]
        if events:
            rig.until(lambda: dict(flags(page)) == standing, 60)
            expect(page.locator("h4.unsure")).to_have_count(len(standing))
            expect(page.locator("h4:not(.unsure)")).to_have_count(firm + 1)

    expect(page.locator(".line")).to_have_count(len(records))
    expect(page.locator(".line").last).to_be_in_viewport()
    before = flags(page), texts(page, ".chapter"), texts(page, ".transcript")
    page.reload()
    expect(page.locator(".line")).to_have_count(len(records))
    assert (flags(page), texts(page, ".chapter"), texts(page, ".transcript")) == before


def test_a_service_shows_a_replay_through_a_kill_and_forgets_it(visit, stack, tmp_path):
    broker, port = stack.enter_context(rig.Broker(tmp_path)), rig.free_port()
    service = stack.enter_context(
        rig.Service(broker.url, tmp_path, "--web", port, "--segment-length", "600w")
    )
    service.wait_until_ready()
    page, peer = visit(f"http://127.0.0.1:{port}/"), stack.enter_context(rig.Peer(broker.port))
    peer.send("club", *USUAL[:100])
    expect(page.locator(".flag")).to_have_count(1)
    assert flags(page)[0][1] == pytest.approx(60, abs=3)

    service.stop(signal.SIGKILL)
    expect(page.locator("#connection")).to_contain_text("Not connected")
    peer.send("club", *USUAL[100:], END)
    service.start()
    expect(page.locator(".state")).to_have_text("ended")
    assert (len(texts(page, ".line")), len(texts(page, "h4")), flags(page)) == (180, 3, [])
    expect(page.locator("#connection")).to_be_empty()

    assert main(["forget", "club", "--state", str(service.state)]) == 0
    expect(page.locator(".panel")).to_have_count(0)


def test_an_agendas_progress_on_a_phone_and_by_keyboard(visit, url, feed):
    take = feed("club")
    take(
        [
            {"control": "agenda", "text": "- Garden (2 min)\n- Recipe\n- Budget\n- Engine (5 min)"},
            *USUAL[:100],
        ]
    )
    page = visit(url, viewport={"width": 360, "height": 740})
    expect(page.locator(".item .status")).to_have_text(["✓ done", "to come", "▶ now", "to come"])
    expect(page.locator(".item .notes").first).to_contain_text("of 2:00, +")
    expect(page.locator(".item .notes").nth(3)).to_have_text("5:00 planned")
    take([*USUAL[100:], END])
    expect(page.locator(".item .status")).to_have_text(["✓ done", "✕ skipped", "✓ done", "✓ done"])
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

    second = page.locator(".chapter").nth(1)
    for _ in range(20):
        page.keyboard.press("Tab")
        if second.evaluate("node => node === document.activeElement"):
            page.keyboard.press("Enter")
            break
    expect(page.locator("h4").nth(1)).to_be_in_viewport()


def test_a_glove_has_letters_for_what_repeats_beside_a_meeting(visit, url, feed):
    feed("club")(USUAL[:5])
    feed("hand", "10s")(
        [*({"values": each.values, "time": each.time} for each in glove.simulate().frames()), END]
    )
    page = visit(url, viewport={"width": 1280, "height": 800})
    expect(page.locator(".name")).to_have_text(["club", "hand"])
    expect(page).to_have_title("club, hand · streamseg")
    expect(page.locator(".panel.motion")).to_be_in_viewport(ratio=0.99)
    assert "".join(texts(page, ".motion .chapter .badge"))[:5] == "ABCDA"
    assert len(texts(page, ".motor tr")) == 11
    inked = """canvas => new Set(canvas.getContext("2d").getImageData(200, 60, 400, 200).data).size"""
    assert page.locator(".motion canvas").evaluate(inked) > 50
    page.get_by_role("link", name="hand").click()
    expect(page.locator(".name")).to_have_text(["hand"])
    whole = page.locator(".pan").get_attribute("aria-valuetext")
    page.get_by_label("Zoom in").click()
    expect(page.locator(".pan")).not_to_have_attribute("aria-valuetext", whole)


def test_parts_nest_in_their_chapters_while_they_come_and_at_the_end(visit, url, feed):
    records, take = talk([*SUBJECTS] * 3, lines=35, timed=True), feed("club", "1200w", levels=2)
    page, events = visit(url, viewport={"width": 360, "height": 740}), take(records[:100])
    alerts = sum(each.type == "alert" and each.level == 2 for each in events)
    expect(page.locator(".length")).to_have_text("typical length: 1,200 words")
    expect(page.locator(".heading.unsure")).to_have_count(alerts)

    segments = [each for each in events + take([*records[100:], END]) if each.type == "segment"]
    marks = []
    for number, chapter in enumerate((each for each in segments if each.level == 1), 1):
        parts = sum(each.level == 2 and chapter.start <= each.start < chapter.end for each in segments)
        marks += [str(number), *(f"{number}.{part + 1}" for part in range(parts) if parts > 1)]
    expect(page.locator(".chapter .badge")).to_have_text(marks)
    expect(page.locator(".heading .badge")).to_have_text(marks)
    assert (alerts > 0, "." in "".join(marks)) == (True, True)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.locator(".level-2 .chapter").last.click()
    expect(page.locator("h5").last).to_be_in_viewport()


def test_the_page_lets_go_of_what_the_server_has(visit, stack, feed):
    dashboard = Dashboard(LIVE._replace(characters=15_000))
    page, take = (
        visit(stack.enter_context(serve_page(dashboard, ("127.0.0.1", 0)))),
        feed("club", dashboard=dashboard),
    )
    for record in range(0, 600, 100):
        take([{"text": f"line {number}"} for number in range(record, record + 100)])
        expect(page.locator(".line").last).to_contain_text(f"line {record + 99}")
    assert 130 < page.locator(".line").count() < 200


def test_the_page_goes_back_with_a_server_that_is_at_its_checkpoint_again(visit, url, feed, dashboard):
    take = feed("club")
    take([*USUAL[:5], {"control": "rename", "title": "One"}, SPLIT, USUAL[5]])
    checkpoint = dashboard.saved("club", 0).live
    take([{"control": "rename", "title": "Two"}, SPLIT, USUAL[6]])
    page = visit(url)
    expect(page.locator(".chapter")).to_have_count(3)
    dashboard.restore(checkpoint, None)
    expect(page.locator(".chapter")).to_have_count(2)
    expect(page.locator(".chapter .title").first).to_have_text("One")


@pytest.mark.parametrize("as_report", [False, True])
def test_users_text_stays_text(visit, url, feed, tmp_path, monkeypatch, as_report):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    if as_report:
        (path := tmp_path / f"{hostile.NAME}.jsonl").write_text(
            "\n".join(map(json.dumps, hostile.with_agenda()))
        )
        assert main(["report", str(path), "--out", str(tmp_path / "page.html")]) == 0
        url = (tmp_path / "page.html").as_uri()
    else:
        feed(hostile.NAME)(hostile.with_agenda())
    page = visit(url)
    for selector in (".line", ".speaker", ".item .title"):
        expect(page.locator(selector).first).to_contain_text(hostile.MARKUP)
    expect(page.locator(".name")).to_contain_text("<img src=x onerror=harmed=1>\\u001b[2J")
    assert (page.locator("img, b").count(), page.evaluate("window.harmed")) == (0, None)


def test_a_token_opens_the_page_and_leaves_the_address(visit, dashboard, stack, feed, monkeypatch):
    monkeypatch.setenv("STREAMSEG_WEB_TOKEN", "0123456789abcdef")
    url = stack.enter_context(serve_page(dashboard, ("127.0.0.1", 0))).partition("?")[0]
    feed("club")(USUAL[:5])
    page = visit(f"{url}?token=0123456789abcdef")
    expect(page.locator(".line")).to_have_count(5)
    assert page.url == url


def test_streams_are_sorted_and_enter_opens_the_one_that_is_found(visit, url, feed):
    for name in ("room 10", "Room 9", "big room 1", "room 1", *"edcba"):
        feed(name)([USUAL[0], END][: 1 + (name == "a")])
    page = visit(url)
    links, box = page.locator("#streams bdi"), page.locator("#filter")
    expect(links).to_have_text(["b", "big room 1", "c", "d", "e", "room 1", "Room 9", "room 10", "a"])
    box.fill("attic")
    expect(page.locator("#unlisted")).to_contain_text("No stream")
    box.fill("Room 1 ")
    expect(links).to_have_text(["room 1", "big room 1", "room 10"])
    box.press("Enter")
    expect(page.locator(".name")).to_have_text(["room 1"])
    expect(page).to_have_title("room 1 · streamseg")


def test_a_reader_keeps_their_place_through_a_restart(visit, stack, feed):
    """The service comes back compiling, and then has the recording under a new id, behind where it was."""
    before, after = Dashboard(), Dashboard()
    after.is_compiling = True
    with serve_page(before, ("127.0.0.1", 0)) as url:
        feed("club", dashboard=before)(USUAL[:120])
        lines = (page := visit(url)).locator(".line")
        expect(lines.nth(119)).to_be_in_viewport()
        page.locator(".chapter").first.click()
        expect(lines.first).to_be_in_viewport()
        lines.nth(40).evaluate("node => node.scrollIntoView({block: 'center'})")
        expect(lines.nth(40)).to_be_in_viewport()
    expect(page.locator("#connection")).to_contain_text("Not connected")
    stack.enter_context(serve_page(after, ("127.0.0.1", urlsplit(url).port)))
    expect(page.locator("#connection")).to_contain_text("Connected again")
    expect(page.locator("#compiling")).to_be_visible()
    expect(lines.nth(40)).to_be_in_viewport()

    after.is_compiling = False
    (take := feed("club", dashboard=after))(USUAL[:19])
    expect(page.locator("#connection")).to_be_empty()
    take(USUAL[19:])
    expect(lines).to_have_count(len(USUAL))
    expect(lines.nth(40)).to_be_in_viewport()
    expect(page.locator(".latest")).to_be_visible()
    expect(page.locator("#compiling")).to_be_hidden()


def test_a_boundary_has_one_time_wherever_it_is_shown(visit, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    said = [{"text": each["text"], "start": 1_700_000_000.5 + each["start"]} for each in USUAL[:30]]
    (tmp_path / "club.jsonl").write_text("\n".join(map(json.dumps, [*said[:20], SPLIT, *said[20:]])))
    shown = "22:14:40Z"
    for command in ("run", "chapters"):
        assert main([command, "club.jsonl", "--segment-length", "600w"]) == 0
        assert shown in capsys.readouterr().out.split()
    assert (
        main(["report", "club.jsonl", "--segment-length", "600w", "--out", "a.html", "--out", "a.svg"]) == 0
    )
    assert f">{shown}<" in (tmp_path / "a.svg").read_text()
    page = visit((tmp_path / "a.html").as_uri(), timezone_id="Asia/Tokyo")
    expect(page.locator(".chapter .notes").nth(1)).to_contain_text(f"{shown} · ")
