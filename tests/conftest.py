"""Real parts that the tests of both transports use."""

import shutil
import subprocess
from contextlib import ExitStack

import pytest

import rig
from streamseg import Settings
from streamseg_connectors.cli.warm_up import warm_up, warm_up_for
from streamseg_connectors.session.profile import Profile


@pytest.fixture(scope="session", autouse=True)
def _compile_side_by_side(worker_id):
    """Or all workers would wait for the kernels of text, and only then begin on those of motion."""
    if worker_id == "gw1":
        warm_up(Settings(), is_motion=True)


@pytest.fixture(scope="session")
def compiled():
    """Puts a service's kernels into the cache, or each process that a test starts might compile them."""
    warm_up_for([Profile()], print)


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def broker(stack, tmp_path):
    """mosquitto, or the embedded broker where it is not installed."""
    return stack.enter_context(rig.Broker(tmp_path))


@pytest.fixture
def peer(stack, broker):
    return stack.enter_context(
        rig.Peer(broker.port, *(f"streamseg/{end}" for end in ("+/events", "+/state", "+/errors", "status")))
    )


@pytest.fixture
def certificates(tmp_path):
    """Writes broker.pem and client.pem, each its own authority, and their keys."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    for name in ("broker", "client"):
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
        names = f"-subj /CN={name} -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
        subprocess.run(f"{request} {names}".split(), cwd=tmp_path, check=True, capture_output=True)


def pytest_runtest_setup(item):
    if item.get_closest_marker("mosquitto") and not rig.MOSQUITTO:
        pytest.skip("mosquitto is not installed, and the embedded broker cannot do this")
