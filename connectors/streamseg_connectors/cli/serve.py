"""`streamseg serve`: connects a state folder, a worker and a broker, and shuts them down cleanly."""

import argparse
import json
import logging
import os
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from threading import Event, Thread

from streamseg import SettingsError
from streamseg_connectors.cli.configuration import Configuration, configure
from streamseg_connectors.cli.linking import run_with_link
from streamseg_connectors.cli.recordings import folder_errors
from streamseg_connectors.cli.service_options import chat_client
from streamseg_connectors.cli.warm_up import warm_up_for
from streamseg_connectors.llm import SummaryQueue
from streamseg_connectors.mqtt.embedded import HOST, EmbeddedLink
from streamseg_connectors.mqtt.link import ClientLink, Link
from streamseg_connectors.mqtt.routes import Route, Router
from streamseg_connectors.mqtt.tasks import run_loop
from streamseg_connectors.mqtt.topics import subscriptions
from streamseg_connectors.service.folder import Folder
from streamseg_connectors.service.logs import log_outcome, start_logging
from streamseg_connectors.service.monitoring import serve_metrics
from streamseg_connectors.service.worker import Worker
from streamseg_connectors.session.metrics import Metrics
from streamseg_connectors.web.dashboard import Dashboard
from streamseg_connectors.web.server import serve_page

log = logging.getLogger(__name__)


def serve(flags: argparse.Namespace) -> bool:
    configuration = configure(flags)
    options, broker = configuration.options, configuration.broker
    if options.embedded_broker and (
        broker.host not in (HOST, "localhost") or broker.tls or broker.version == "5"
    ):
        raise SettingsError(f"the embedded broker speaks only MQTT 3.1.1, without TLS, on {HOST}")
    client = chat_client(options)
    start_logging(flags.json or not sys.stderr.isatty())
    is_warm, metrics, dashboard = Event(), Metrics(), Dashboard() if options.web else None

    def on_compiling(is_compiling: bool) -> None:
        metrics.compiling = is_compiling
        if dashboard:
            dashboard.is_compiling = is_compiling

    warm_up = partial(_warm_up, configuration.routes, on_compiling, is_warm)
    warming = Thread(target=warm_up, name="warm-up", daemon=True)

    def run() -> None:
        with folder_errors(options.state), Folder(options.state, metrics) as folder:
            warming.start()
            with (
                SummaryQueue(client, on_problem=log.warning) if client else nullcontext() as folder.summaries
            ):
                _serve_from(folder, configuration, dashboard, is_warm)

    is_good = log_outcome(run)
    if warming.is_alive():
        os._exit(not is_good)  # The compiler cannot be interrupted, and may crash as the interpreter ends.
    return is_good


def _serve_from(
    folder: Folder, configuration: Configuration, dashboard: Dashboard | None, is_warm: Event
) -> None:
    options, limits, broker = configuration.options, configuration.limits, configuration.broker
    stale_filters = _stale_filters(folder, configuration.routes)
    router = Router(configuration.topics, configuration.routes)
    folder.observer = dashboard
    worker = Worker(folder, limits, is_warm)

    def make_link() -> Link:
        if not options.embedded_broker:
            return ClientLink(
                worker, broker, router, limits, options.client_id or folder.identity, stale_filters
            )
        folder.outbox.add_states()
        return EmbeddedLink(worker, broker, router, limits, is_restart=bool(folder.outbox.unsent))

    with ExitStack() as servers:
        if options.metrics:
            servers.enter_context(serve_metrics(folder.metrics, options.metrics))
        if dashboard:
            url = servers.enter_context(serve_page(dashboard, options.web))
            log.info("showing the page", extra={"url": url})
        run_loop(run_with_link(worker, make_link))
        worker.save()


def _warm_up(routes: Sequence[Route], on_compiling: Callable[[bool], None], is_warm: Event) -> None:
    """Messages are journalled meanwhile."""
    try:
        warm_up_for([route.profile for route in routes], log.info, on_compiling)
    finally:
        is_warm.set()


def _stale_filters(folder: Folder, routes: Sequence[Route]) -> list[str]:
    """The broker keeps a session's subscriptions, so those of earlier routes must be cancelled."""
    now = subscriptions([route.pattern for route in routes])
    ever = json.loads(folder.database.metadata("filters") or "[]")
    folder.database.set_metadata("filters", json.dumps(sorted({*ever, *now})))
    folder.database.commit()
    return [each for each in ever if each not in now]
