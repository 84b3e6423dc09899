"""Real processes: mosquitto, or the embedded broker where it is not installed."""

from contextlib import ExitStack

import pytest

import rig


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def broker(stack, tmp_path):
    return stack.enter_context(rig.Broker(tmp_path))


@pytest.fixture
def peer(stack, broker):
    return stack.enter_context(
        rig.Peer(broker.port, *(f"streamseg/{end}" for end in ("+/events", "+/state", "+/errors", "status")))
    )


@pytest.fixture
def serve(stack, broker, tmp_path):
    return lambda *flags: stack.enter_context(rig.Service(broker.url, tmp_path, *flags)).wait_until_ready()


def pytest_runtest_setup(item):
    if item.get_closest_marker("mosquitto") and not rig.MOSQUITTO:
        pytest.skip("mosquitto is not installed, and the embedded broker cannot do this")
