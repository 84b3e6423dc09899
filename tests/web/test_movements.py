"""A model's movements on the page, in a real browser."""

from importlib.resources import files
from itertools import combinations

import numpy as np
from matplotlib.colors import to_rgb
from playwright.sync_api import expect

import hostile
from moves import RATE, routine, swing
from streamseg import Settings, fit
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.reports.drawing import colour_of

_SOURCE = (files("streamseg_connectors") / "web/static/format.js").read_text("utf-8")
_PIXELS = (
    "() => {"
    + _SOURCE
    + """return [...Array(70).keys()].map((number) => {
  const [pen, style] = [new OffscreenCanvas(1, 1).getContext("2d"), getComputedStyle(document.body)];
  pen.fillStyle = colourOf(number, (name) => style.getPropertyValue(`--${name}`));
  pen.fillRect(0, 0, 1, 1);
  return [...pen.getImageData(0, 0, 1, 1).data].slice(0, 3);
})}"""
)


def test_a_movement_looks_the_same_in_every_take_and_a_new_one_like_none(visit, url, dashboard):
    settings, each = Settings(rate=RATE, segment_length="12s"), 12 * RATE
    labels = {"a": [(0, each, "squat: deep"), (each, 2 * each, hostile.MARKUP)]}
    model = fit({"a": routine(1, 2, seconds=12)}, settings, labels=labels, iterations=4, chains=1).model

    def show(name, values, *controls):
        intake = Intake(
            name,
            settings,
            lambda _: None,
            on_record=lambda record: dashboard.on_record(record, intake.segmenter),
            model=model,
        )
        for message in [*({"values": row} for row in values.tolist()), *controls, {"control": "end"}]:
            dashboard.on_events(intake.take(message))

    show("one", np.concatenate([routine(1, 2, seconds=12), 9 + 4 * swing(12, 0.4, seed=7)]))
    show("two", routine(2, 1, 2, seconds=12), {"control": "rename", "title": "squat: deep"})
    page = visit(url)
    one, two = (page.get_by_label(name, exact=True) for name in ("one", "two"))
    expect(one.locator(".chapters .title")).to_have_text(["squat: deep", hostile.MARKUP, "New movement"])
    looks = "badges => badges.map((each) => [each.textContent, getComputedStyle(each).backgroundColor])"
    expect(two.locator(".chapters .badge")).to_have_count(3)
    squat, other, new = one.locator(".chapters .badge").evaluate_all(looks)
    assert two.locator(".chapters .badge").evaluate_all(looks) == [other, squat, squat]
    assert (new[0], len({squat[1], other[1], new[1]})) == ("new", 3)
    assert page.evaluate("window.harmed") is None


def test_colours_differ_and_are_those_of_pictures(visit, url):
    light, dark = (np.array(visit(url, color_scheme=each).evaluate(_PIXELS)) for each in ("light", "dark"))
    assert abs(light - 255 * np.array([to_rgb(colour_of(each)) for each in range(70)])).max() < 2
    for count, least in ((40, 10), (70, 4)):
        pairs = (pair for each in (light, dark) for pair in combinations(each[:count], 2))
        assert min(np.linalg.norm(a - b) for a, b in pairs) > least
