"""Tests compile every kernel afresh and with bounds checks, which the shipped kernels go without."""

import atexit
import gc
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

# These load liblsl, which tests/rigs/test_lsl.py does only in a network namespace.
collect_ignore_glob = ["connectors/*/rigs/lsl*.py", "tests/rigs/confined_lsl.py"]

# As the command does. At the default threshold, an eighth of the compiling goes to the garbage collector.
gc.set_threshold(50_000)

os.environ["NUMBA_BOUNDSCHECK"] = "1"
# Parallel workers inherit the folder, and so share the compiling.
if "PYTEST_XDIST_WORKER" not in os.environ:
    os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(prefix="streamseg-numba-")
    atexit.register(shutil.rmtree, os.environ["NUMBA_CACHE_DIR"])

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_sessionstart():
    """A worker waits for a kernel that another is compiling, and then finds it in the cache.

    That also keeps two from saving one kernel at once, which can file a signature under another's code.
    """
    from numba.core.compiler_lock import global_compiler_lock
    from numba.core.dispatcher import Dispatcher

    compile_now, folder = Dispatcher.compile, Path(os.environ["NUMBA_CACHE_DIR"])

    @global_compiler_lock
    def compile_in_turn(kernel, signature):
        if not kernel.__module__.startswith("streamseg"):
            return compile_now(kernel, signature)
        with FileLock(folder / f"{kernel.__module__}.{kernel.__name__}.lock"):
            return compile_now(kernel, signature)

    Dispatcher.compile = compile_in_turn


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """The tests of the services wait on real timers for half of their time."""
    return (yield) + 2


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported here lives to the end, so the garbage collector need never walk through it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


def pytest_collection_modifyitems(items):
    """The longest waits begin first, while there is other work for the cores."""
    items.sort(key=lambda item: item.path.parent.name not in ("kafka", "mqtt"))


def pytest_sessionfinish(session):
    """CI has everything that a test may need, so a skip there is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("STREAMSEG_NO_SKIPS") and reporter.stats.get("skipped"):
        session.exitstatus = 1
