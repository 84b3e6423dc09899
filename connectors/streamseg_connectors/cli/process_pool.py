"""Processes for a fit's chains. They leave Ctrl-C to the command, and die with it however it dies."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from streamseg import StreamsegError


@contextmanager
def process_pool(chains: int) -> Iterator[Executor | None]:
    """None where one process is all that could be used."""
    if (count := min(chains, os.cpu_count() or 1)) == 1:
        yield None
        return
    with ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _exit_with_parent) as pool:
        try:
            yield pool
        except BrokenProcessPool:
            raise StreamsegError(
                "a chain's process died, perhaps for lack of memory; run the same command to go on"
            ) from None
        except BaseException:
            # Leaving the pool would wait for the round under way.
            for child in multiprocessing.active_children():
                child.kill()
            raise


def _exit_with_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
