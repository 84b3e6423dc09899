"""Real headless browsers, for the page's benchmark, tests and picture."""

import shutil
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager

from playwright.sync_api import Browser, sync_playwright


def _installed(*names: str) -> str | None:
    return next(filter(None, map(shutil.which, names)), None)


CHROMIUM = _installed("chromium", "chromium-browser", "google-chrome")
FIREFOX = _installed("firefox-esr", "firefox")
# Playwright's own profile turns off updates, telemetry and safe browsing. These are the rest.
_OFFLINE: dict[str, str | float | bool] = {
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "dom.push.connection.enabled": False,
    "network.captive-portal-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
}


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=CHROMIUM)) as browser,
    ):
        yield browser


@contextmanager
def firefox() -> Iterator[Browser]:
    """A stock one, through WebDriver BiDi. Its proxy for all but this machine is a port that refuses."""
    with socket.socket() as dead_end, sync_playwright() as playwright:
        dead_end.bind(("127.0.0.1", 0))
        host, port = dead_end.getsockname()
        proxy = {"type": 1, "http": host, "http_port": port, "ssl": host, "ssl_port": port}
        preferences = _OFFLINE | {f"network.proxy.{name}": value for name, value in proxy.items()}
        browser = playwright.firefox.launch(
            channel="moz-firefox", executable_path=FIREFOX, firefox_user_prefs=preferences
        )
        with closing(browser):
            yield browser
