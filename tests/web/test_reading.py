"""Finding one's way about the page."""

import json
from urllib.parse import urlsplit

import numpy as np
from playwright.sync_api import expect

from moves import RATE, swing
from streamseg_connectors.cli.main import main
from streamseg_connectors.web.dashboard import Dashboard
from streamseg_connectors.web.server import serve_page
from talk import talk

END, SPLIT = {"control": "end"}, {"control": "split"}
USUAL = talk(["garden", "budget", "engine"], timed=True)
PHONE, LAPTOP = {"width": 390, "height": 844}, {"width": 1280, "height": 800}
ACCENTED = """canvas => {
  const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height / 2);
  return data.filter((red, at) => at % 4 === 0 && data[at + 2] - red > 120).length;
}"""
expect.set_options(timeout=60_000)


def a_suit(channels):
    """One channel moves in each movement. Of 60, an even sample has neither."""
    values = np.random.default_rng(0).normal(scale=0.01, size=(20 * RATE, channels))
    values[: 10 * RATE, 1] += swing(10)[:, 0]
    values[10 * RATE :, 6] += swing(10, 2.0)[:, 0]
    frames = [{"values": row, "time": index / RATE} for index, row in enumerate(values.tolist())]
    return [*frames[: 10 * RATE], SPLIT, *frames[10 * RATE :]]


def test_choosing_a_movement_highlights_it_and_its_channels(visit, url, feed):
    feed("suit", "10s")([*a_suit(60), END])
    page = visit(url, viewport=PHONE | {"height": 500})
    canvas, last = page.locator("canvas"), page.locator(".chapter").last
    expect(page.locator(".drawn")).to_have_text("24 of 60 channels")
    named = last.locator(".keywords").text_content().split(", ")
    assert "ch7" in named
    assert (" ch7," in canvas.get_attribute("aria-label"), canvas.evaluate(ACCENTED)) == (True, 0)
    last.click()
    expect(last).to_have_attribute("aria-current", "true")
    expect(canvas).to_be_in_viewport(ratio=0.9)
    assert {*canvas.get_attribute("aria-label").partition("Highlighted: ")[2][:-1].split(", ")} == {*named}
    assert canvas.evaluate(ACCENTED) > 500
    last.click()
    assert (last.get_attribute("aria-current"), canvas.evaluate(ACCENTED)) == (None, 0)


def test_a_meeting_and_a_glove_fit_a_laptop_and_a_phone_goes_to_the_chapter(visit, url, feed):
    feed("club")([{"control": "agenda", "text": "Garden\nBudget\nEngine\nRecipe (5 min)"}, *USUAL])
    feed("hand", "10s")(a_suit(19))
    page = visit(url, viewport=LAPTOP)
    expect(page).to_have_title("club, hand · streamseg")
    expect(page.locator(".item .notes").nth(3)).to_have_text("5:00 planned")
    expect(page.locator("#compiling")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollHeight") <= LAPTOP["height"]
    page.set_viewport_size(PHONE | {"height": 600})
    page.locator(".chapter").nth(1).click()
    expect(page.locator("h4").nth(1)).to_be_in_viewport(ratio=0.9)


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
