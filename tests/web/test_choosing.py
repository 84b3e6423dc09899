"""Choosing a movement on the page. It is the one test that always runs in Firefox."""

import numpy as np
import pytest
from playwright.sync_api import expect

from moves import RATE, swing

END, SPLIT = {"control": "end"}, {"control": "split"}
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


@pytest.mark.parametrize("browser", ["firefox"], indirect=True)
def test_choosing_a_movement_highlights_it_and_its_channels(visit, url, feed):
    feed("suit", "10s")([*a_suit(60), END])
    page = visit(url, viewport={"width": 390, "height": 500})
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
