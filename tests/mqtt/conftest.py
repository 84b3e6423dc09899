import pytest

import rig


@pytest.fixture(scope="session", autouse=True)
def _compiled_first(compiled):
    """Nearly every test here starts a service."""


@pytest.fixture
def serve(stack, broker, tmp_path):
    return lambda *flags: stack.enter_context(rig.Service(broker.url, tmp_path, *flags)).wait_until_ready()
