"""Serves the page. Browsers poll for updates, so a slow one holds up only its own thread."""

import json
import os
import re
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from hmac import compare_digest
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import BoundedSemaphore, Thread
from typing import Any
from urllib.parse import parse_qsl

from streamseg import SettingsError, StreamsegError
from streamseg_connectors.web.compiling import is_compiling
from streamseg_connectors.web.dashboard import Dashboard
from streamseg_connectors.web.page import page

TOKEN_VARIABLE = "STREAMSEG_WEB_TOKEN"
MAX_CONNECTIONS, TIMEOUT = 64, 10
_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_TOKEN = re.compile(r"[\w.~-]{16,200}", re.ASCII)
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "no-referrer",
}


def token_for(address: tuple[str, int]) -> str | None:
    """The token from the environment. Raises if a page that is open to others would have none."""
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if token and not _TOKEN.fullmatch(token):
        raise SettingsError(f"{TOKEN_VARIABLE} must be 16 to 200 letters, digits or any of . _ ~ -")
    if not token and address[0].lower() not in _LOOPBACK_HOSTS:
        raise SettingsError(
            f"a page on {address[0]} shows transcripts to others, so it needs a token; "
            f"set {TOKEN_VARIABLE}, say to the output of `openssl rand -hex 16`"
        )
    return token or None


@contextmanager
def serve_page(dashboard: Dashboard, address: tuple[str, int]) -> Iterator[str]:
    """Serve in the background, and yield the page's URL."""
    host, port = address
    try:
        server = _Server(dashboard, host.strip("[]"), port, token_for(address))
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise StreamsegError(
            f"cannot serve the page on {host}:{port}: {cause}; try --web 0 for a free port"
        ) from None
    with server:
        Thread(target=server.serve_forever, args=(0.1,), name="web", daemon=True).start()
        try:
            yield f"http://{host}:{server.server_address[1]}/" + "?token=YOUR_TOKEN" * bool(server.token)
        finally:
            server.shutdown()


class _Server(ThreadingHTTPServer):
    request_queue_size = MAX_CONNECTIONS

    def __init__(self, dashboard: Dashboard, host: str, port: int, token: str | None) -> None:
        self.dashboard, self.token, self.page = dashboard, token, page("streamseg").encode()
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self._connections = BoundedSemaphore(MAX_CONNECTIONS)
        super().__init__((host, port), _Handler)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._connections.acquire(blocking=False)

    def process_request_thread(self, request: Any, client_address: Any) -> None:
        try:
            super().process_request_thread(request, client_address)
        finally:
            self._connections.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Ignore a browser that has disconnected."""
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = TIMEOUT

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        fields, token = dict(parse_qsl(query)), self.server.token
        # Cookies are shared by all ports of a host.
        cookie = f"streamseg-{self.server.server_address[1]}"
        if not token and re.sub(r":\d+$", "", self.headers.get("Host", "").lower()) not in _LOOPBACK_HOSTS:
            # Against DNS rebinding, by which another site's scripts could read the page.
            self._respond(HTTPStatus.FORBIDDEN, "Open this page as 127.0.0.1 or localhost.")
        elif token and _is_same(fields.get("token", ""), token):
            kept = {"Set-Cookie": f"{cookie}={token}; HttpOnly; SameSite=Lax", "Location": "./"}
            self._respond(HTTPStatus.SEE_OTHER, "", headers=kept)
        elif token and not any(_is_same(each, token) for each in self._offered(cookie)):
            advice = "Add ?token= and the token to this address."
            self._respond(HTTPStatus.UNAUTHORIZED, advice, headers={"WWW-Authenticate": "Bearer"})
        else:
            self._route(path, fields)

    def log_message(self, format: str, *values: object) -> None:
        """Log nothing, since a request may hold the token."""

    def _offered(self, cookie: str) -> list[str]:
        cookies = (each.strip().partition("=") for each in self.headers.get("Cookie", "").split(";"))
        bearer = self.headers.get("Authorization", "").removeprefix("Bearer ")
        return [bearer, *(value for name, _, value in cookies if name == cookie)]

    def _route(self, path: str, fields: dict[str, str]) -> None:
        dashboard = self.server.dashboard
        cursors = {name: int(value) for name, value in fields.items() if re.fullmatch(r"[0-9]{1,15}", value)}
        if path == "/":
            self._respond(HTTPStatus.OK, self.server.page, "text/html")
        elif path == "/status":
            # A service says so for all of its warm-up. Other commands compile as they go.
            status = {"compiling": dashboard.is_compiling or is_compiling()}
            self._respond(HTTPStatus.OK, json.dumps(status), "application/json")
        elif path == "/streams":
            self._respond(HTTPStatus.OK, json.dumps(dashboard.list_entries()), "application/json")
        elif path == "/recording" and (update := dashboard.since(fields.get("id", ""), cursors)):
            self._respond(HTTPStatus.OK, json.dumps(update, separators=(",", ":")), "application/json")
        else:
            self._respond(HTTPStatus.NOT_FOUND, "There is no such page.")

    def _respond(
        self,
        status: HTTPStatus,
        body: str | bytes,
        kind: str = "text/plain",
        headers: dict[str, str] | None = None,
    ) -> None:
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        content = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        for name, value in (_HEADERS | content | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _is_same(offered: str, token: str) -> bool:
    return compare_digest(offered.encode(errors="replace"), token.encode())
