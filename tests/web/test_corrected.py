"""A person's corrections on the page, in a real browser."""

from dataclasses import replace

from playwright.sync_api import expect

import hostile
from talk import talk

SAID = talk(["garden"], lines=20, timed=True)
SPLIT, MERGE = {"control": "split"}, {"control": "merge"}


def rename(title, index=None):
    return {"control": "rename", "title": title, "index": index}


def test_the_page_follows_corrections_at_once(visit, url, feed):
    page, take = visit(url), feed("club")
    titles, marks = page.locator(".chapters .title"), page.locator(".chapters .badge")
    take([*SAID[:5], rename("One"), SPLIT, *SAID[5:10], rename("Two"), SPLIT, *SAID[10:15], rename("Three")])
    expect(titles).to_have_text(["One", "Two", "Three"])
    take([rename(hostile.MARKUP, 0)])
    expect(titles).to_have_text([hostile.MARKUP, "Two", "Three"])
    take([MERGE])
    expect(titles).to_have_text([hostile.MARKUP, "Three"])
    take([rename("Last", 6), *SAID[15:18], SPLIT, *SAID[18:], rename("End"), MERGE | {"index": 5}])
    expect(titles).to_have_text(["Last", "End"])
    expect(marks).to_have_text(["1", "2"])
    expect(page.locator(".heading .title")).to_have_text(["Last", "End"])
    take([{"control": "end"}])
    expect(page.locator(".now")).to_contain_text("2 chapters")
    assert page.evaluate("window.harmed") is None


def test_key_sentences_and_time_off_the_agenda(visit, url, feed, dashboard):
    page, take = visit(url), feed("club")
    take([{"control": "agenda", "items": ["Garden"]}, *SAID[:10], rename("Roses")])
    dashboard.on_events, show = (lambda _: None), dashboard.on_events
    events = take([SPLIT, SAID[10]])
    show([replace(each, key_sentence=hostile.MARKUP) if each.type == "segment" else each for each in events])
    *_, segment, end = take([{"control": "end"}])
    on, off = end.agenda
    show([replace(segment, item=0, key_sentence=None), replace(end, agenda=(on, replace(off, seconds=75.0)))])
    expect(page.locator(".chapters .key-sentence")).to_have_text([hostile.MARKUP])
    expect(page.locator(".item .title")).to_have_text(["Garden", "Off the agenda"])
    expect(page.locator(".item .notes").last).to_have_text("1:15")
