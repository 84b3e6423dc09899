"""Loads the compiled code before the first record, so that a live stream never waits for it."""

from numba.core import event

from streamseg import Segmenter, Settings
from streamseg_connectors.writers.terminal import tell


class _CompileNotice(event.Listener):
    _given = False

    def on_start(self, event: object) -> None:
        if not self._given:
            self._given = True
            tell("compiling the engine for this machine; this happens once and takes up to half a minute")

    def on_end(self, event: object) -> None:
        pass


def warm_up(settings: Settings) -> None:
    """Run a stream that is just long enough to reach every kernel that these settings use."""
    segmenter = Segmenter(settings.changed({"segment_length": "10w", "particles": 32, "period": 1.0}))
    with event.install_listener("numba:compile", _CompileNotice()):
        segmenter.update_many(["warm"] * 64)
        segmenter.finish()
