"""`streamseg worker` and `streamseg bridge`."""

import argparse
import logging
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from streamseg import SettingsError, StreamsegError
from streamseg_connectors.cli.configuration import Configuration, configure
from streamseg_connectors.cli.linking import run_with_link
from streamseg_connectors.cli.recordings import folder_errors
from streamseg_connectors.cli.warm_up import warm_up_for
from streamseg_connectors.mqtt.link import ClientLink
from streamseg_connectors.mqtt.routes import Router
from streamseg_connectors.mqtt.tasks import run_loop
from streamseg_connectors.service.folder import locked
from streamseg_connectors.service.logs import log_outcome, start_logging
from streamseg_connectors.service.monitoring import serve_metrics
from streamseg_connectors.session.metrics import Metrics

if TYPE_CHECKING:
    from streamseg_connectors.kafka.cluster import Cluster

log = logging.getLogger(__name__)


def work(flags: argparse.Namespace) -> bool:
    cluster = _cluster_of(configuration := configure(flags))
    from streamseg_connectors.kafka.worker import Worker

    options, routes = configuration.options, configuration.routes
    worker = Worker(cluster, configuration.limits, Router(configuration.topics, routes).profile_of)

    def on_signal(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        log.info("stopping")
        worker.stop()

    def run() -> None:
        with _own_folder(options.state) as folder:
            # Compiling as a member of the group would hold up its streams.
            warm_up_for(
                [route.profile for route in routes], log.info, partial(setattr, worker.metrics, "compiling")
            )
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, on_signal)
            worker.run(options.group or cluster.prefix, options.partitions, folder, not options.state)

    return _logged(run, worker.metrics, options)


def bridge(flags: argparse.Namespace) -> bool:
    cluster = _cluster_of(configuration := configure(flags))
    from streamseg_connectors.kafka.bridge import Bridge

    options, broker = configuration.options, configuration.broker
    session = options.client_id or f"{cluster.prefix}-bridge"
    forwarder = Bridge(cluster, session, options.partitions)
    router = Router(configuration.topics, configuration.routes)
    link = partial(ClientLink, forwarder, broker, router, configuration.limits, session)
    return _logged(lambda: run_loop(run_with_link(forwarder, link)), forwarder.metrics, options)


def _cluster_of(configuration: Configuration) -> "Cluster":
    options = configuration.options
    if not options.kafka:
        raise SettingsError("give --kafka HOST:PORT, one of the cluster's brokers")
    if not find_spec("quixstreams"):
        raise StreamsegError(f"{options.command} needs the extra: pip install '.[kafka]'")
    from streamseg_connectors.kafka.cluster import Cluster

    cluster = Cluster.at(options.kafka, options.prefix, options.kafka_config)
    # Before Quix is imported, or its warnings would stand among the lines of JSON.
    start_logging(options.json or not sys.stderr.isatty())
    return cluster


def _logged(run: Callable[[], None], metrics: Metrics, options: argparse.Namespace) -> bool:
    def monitored() -> None:
        with serve_metrics(metrics, options.metrics) if options.metrics else nullcontext():
            run()

    return log_outcome(monitored)


@contextmanager
def _own_folder(state: Path | None) -> Iterator[Path]:
    """The state directory. Quix needs one even for in-memory stores."""
    if state:
        with folder_errors(state), ExitStack() as held:
            held.callback(locked(state).release)
            yield state / "kafka"
    else:
        with TemporaryDirectory(prefix="streamseg-") as scratch:
            yield Path(scratch)
