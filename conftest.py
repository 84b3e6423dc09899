"""Tests compile every kernel afresh and with bounds checks, which the shipped kernels go without."""

import atexit
import os
import shutil
import tempfile

from hypothesis import settings

os.environ["NUMBA_BOUNDSCHECK"] = "1"
os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(prefix="streamseg-numba-")
atexit.register(shutil.rmtree, os.environ["NUMBA_CACHE_DIR"])

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")
