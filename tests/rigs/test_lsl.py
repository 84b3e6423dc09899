import os
import subprocess
import sys
from pathlib import Path

import pytest

from confinement import can_confine, confined


def test_with_real_liblsl():
    if not can_confine():
        pytest.skip("liblsl may run only in a network namespace, and `unshare` cannot make one here")
    cases = Path(__file__).with_name("confined_lsl.py")
    done = subprocess.run(
        confined(sys.executable, "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", cases),
        env=os.environ | {"PYTEST_XDIST_WORKER": "confined"},  # It shares our compiled kernels.
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_absent_extra_gives_the_command(live, monkeypatch):
    monkeypatch.setitem(sys.modules, "pylsl", None)
    done = live("run", "lsl://glove")
    assert (done.code, "pip install '.[lsl]'" in done.told) == (1, True)
