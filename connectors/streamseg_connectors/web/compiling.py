"""Whether this process is compiling kernels, during which its streams stand still."""

import math
import time

from numba.core import event

# Seconds. It bridges the gaps between one kernel and the next.
_LINGER = 1.0


class _Compilations(event.Listener):
    """They nest, and numba's lock lets only one thread compile."""

    under_way, last_ended = 0, -math.inf

    def on_start(self, event: object) -> None:
        self.under_way += 1

    def on_end(self, event: object) -> None:
        self.under_way, self.last_ended = max(self.under_way - 1, 0), time.monotonic()


# On import, since a service begins to compile before it serves its page.
event.register("numba:compile", _compilations := _Compilations())  # type: ignore[no-untyped-call]


def is_compiling() -> bool:
    return _compilations.under_way > 0 or time.monotonic() < _compilations.last_ended + _LINGER
