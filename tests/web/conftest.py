import os

import pytest

import browser as real
from streamseg import Settings
from streamseg_connectors.intake.intake import Intake
from streamseg_connectors.web.dashboard import Dashboard
from streamseg_connectors.web.server import serve_page


@pytest.fixture(scope="module")
def browser(request):
    """Chromium, unless the test or STREAMSEG_TEST_BROWSER asks for firefox."""
    name = getattr(request, "param", os.environ.get("STREAMSEG_TEST_BROWSER", "chromium"))
    if not getattr(real, name.upper()):
        pytest.skip(f"{name} is not installed")
    with getattr(real, name)() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens pages. None may fail in its script, break its policy, or ask another host for anything."""
    pages, faults = [], []

    def visit(url, **options):
        pages.append(page := browser.new_page(**options))
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: faults.extend([line.text] * ("Policy" in line.text)))
        own = (url.partition("#")[0].partition("?")[0], "data:")
        page.on("request", lambda request: faults.extend([request.url] * (not request.url.startswith(own))))
        page.goto(url)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults


@pytest.fixture
def dashboard():
    return Dashboard()


@pytest.fixture
def url(dashboard, stack):
    return stack.enter_context(serve_page(dashboard, ("127.0.0.1", 0)))


@pytest.fixture
def feed(dashboard):
    """Gives a function that takes the messages of one stream, and returns their events."""

    def feed(name, length="600w", dashboard=dashboard, levels=1):
        intake = Intake(
            name,
            Settings(segment_length=length, levels=levels),
            lambda _: None,
            lambda point: dashboard.on_point(name, point),
            lambda record: dashboard.on_record(record, intake.segmenter),
        )

        def take(messages):
            events = []
            for message in messages:
                dashboard.on_events(new := intake.take(message))
                events += new
            return events

        return take

    return feed
