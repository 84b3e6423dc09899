"""Runs a service or a bridge beside its MQTT link, until a signal or a failure ends both."""

import asyncio
import logging
import signal
import sys
from collections.abc import Callable
from typing import Protocol

from streamseg_connectors.mqtt.link import Link, MessageHandler

log = logging.getLogger(__name__)


class Runner(MessageHandler, Protocol):
    def run(self) -> None: ...
    def stop(self) -> None: ...


async def run_with_link(runner: Runner, make_link: Callable[[], Link]) -> None:
    link = make_link()
    loop = asyncio.get_running_loop()
    # The connection's thread needs the interpreter often and briefly.
    sys.setswitchinterval(0.0003)

    def stop() -> None:
        log.info("stopping")
        link.is_listening = False
        runner.stop()

    def on_signal(number: int, frame: object) -> None:
        # A second signal kills the process at once, which loses nothing.
        signal.signal(number, signal.SIG_DFL)
        if not loop.is_closed():
            loop.call_soon_threadsafe(stop)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, on_signal)
    linked, worked = asyncio.create_task(link.run()), asyncio.ensure_future(asyncio.to_thread(runner.run))
    linked.add_done_callback(lambda _: runner.stop())
    worked.add_done_callback(lambda _: link.finished.set())
    await asyncio.wait([linked, worked])
    worked.result()
    linked.result()
