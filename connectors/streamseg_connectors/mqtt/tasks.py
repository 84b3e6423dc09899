"""Helpers for asyncio."""

import asyncio
from collections.abc import Awaitable, Coroutine
from typing import Any


async def first_of(*awaitables: Awaitable[object]) -> None:
    """Wait until one of them ends, cancel the others, and raise what it raised."""
    tasks = [asyncio.ensure_future(each) for each in awaitables]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
    for task in tasks:
        if task in done:
            task.result()


def run_loop(main: Coroutine[Any, Any, None]) -> None:
    """aiomqtt needs a selector loop, which is not the default on Windows."""
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(main)
