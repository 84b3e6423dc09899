"""A language model's answers on the page, in a real browser."""

from playwright.sync_api import expect

import hostile
from chat_server import chapters_about
from streamseg_connectors.llm import summarise


def test_the_page_shows_an_answer_as_text_until_a_person_overrules_it(visit, url, feed, dashboard):
    page, take = visit(url), feed("club")
    titles, summaries = page.locator(".chapters .title"), page.locator(".chapters .summary")
    events = take(chapters_about("roof", "budget", "party"))
    for summary in summarise(events, lambda segment, _: (f"<b>{segment.start}", hostile.MARKUP)):
        dashboard.on_summary(summary)
    expect(titles.first).to_have_text("<b>0")
    take([{"control": "rename", "title": "Ours", "index": 2}])
    expect(titles.nth(1)).to_have_text("Ours")
    expect(titles.first).to_have_text("<b>0")
    expect(summaries).to_have_text([hostile.MARKUP] * 2)
    events += take([{"control": "merge", "index": 2}, {"control": "end"}])
    expect(summaries).to_have_count(0)
    for summary in summarise(events, lambda segment, _: ("", f"Up to {segment.end}")):
        dashboard.on_summary(summary)
    expect(summaries).to_have_text(["Up to 4", "Up to 6"])
    assert page.evaluate("window.harmed") is None
