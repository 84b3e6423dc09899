"""The HTTP endpoints that show a service's metrics: /metrics for Prometheus, and /health."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest

from streamseg import StreamsegError
from streamseg_connectors.session.metrics import Metrics


@contextmanager
def serve_metrics(metrics: Metrics, address: tuple[str, int]) -> Iterator[None]:
    registry = CollectorRegistry()
    registry.register(metrics)
    ProcessCollector(registry=registry)

    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            match self.path.partition("?")[0]:
                case "/metrics":
                    self._respond(HTTPStatus.OK, CONTENT_TYPE_LATEST, generate_latest(registry))
                case "/health":
                    problems = metrics.problems()
                    body = {"healthy": not problems, "problems": problems}
                    body |= {"ready": metrics.ready, "compiling": metrics.compiling}
                    status = HTTPStatus.SERVICE_UNAVAILABLE if problems else HTTPStatus.OK
                    self._respond(status, "application/json", json.dumps(body).encode())
                case _:
                    self._respond(HTTPStatus.NOT_FOUND, "text/plain", b"try /health or /metrics\n")

        def log_message(self, format: str, *values: object) -> None:
            """Scrapes are not worth a line each."""

        def _respond(self, status: HTTPStatus, content_type: str, body: bytes) -> None:
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    try:
        server = ThreadingHTTPServer(address, Handler)
    except OSError as error:
        raise StreamsegError(f"cannot serve metrics on {address[0]}:{address[1]}: {error.strerror}") from None
    with server:
        Thread(target=server.serve_forever, name="metrics", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
