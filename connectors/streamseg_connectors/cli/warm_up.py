"""Loads or compiles the kernels before a live stream needs them, and says when it is compiling."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import TYPE_CHECKING

import numpy as np
from numba.core import event

from streamseg import Agenda, Frame, Segmenter, Settings, StateError, Utterance
from streamseg.settings import AUTO
from streamseg_connectors.intake.position import Position
from streamseg_connectors.writers.terminal import tell

if TYPE_CHECKING:
    from streamseg_connectors.session.profile import Profile

_SUBJECTS = ("warm", "cold", "damp", "windy")


class _CompileNotice(event.Listener):
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._tell, self._given = tell, False

    def on_start(self, event: object) -> None:
        if not self._given:
            self._given = True
            self._tell("compiling for this machine, once for each part of the engine; this can take a minute")

    def on_end(self, event: object) -> None:
        pass


def notice_of_compiling(tell: Callable[[str], None] = tell) -> AbstractContextManager[object]:
    listening: AbstractContextManager[object] = event.install_listener("numba:compile", _CompileNotice(tell))
    return listening


def warm_up_for(
    profiles: Iterable["Profile"],
    tell: Callable[[str], None],
    on_compiling: Callable[[bool], None] = lambda _: None,
) -> None:
    """For whatever the senders of a service may bring. `on_compiling` hears of its beginning and its end."""

    def on_notice(notice: str) -> None:
        tell(notice)
        on_compiling(True)

    with notice_of_compiling(on_notice), ExitStack() as at_last:
        at_last.callback(on_compiling, False)
        # The page's clocks.
        for record in (Utterance(""), Frame([0.0])):
            Position(Settings()).advance([record])
        for settings, model in {(profile.settings, profile.model) for profile in profiles}:
            for is_motion in (model.kind == "motion",) if model else (False, True):
                # Any sender may bring an agenda, and compiling then would hold up every stream.
                warm_up(settings, is_motion, with_model=bool(model), in_order=True)


def warm_up(settings: Settings, is_motion: bool, with_model: bool = False, in_order: bool = False) -> None:
    """Run a stream that is just long enough to reach the kernels that these settings use.

    `in_order` adds those that follow an agenda or a model's order.
    """
    quick = {
        "segment_length": "4s",
        "rate": 5.0,
        "particles": 32,
        "period": 1.0,
        "channels": (),
        "kind": "auto",
        "absolute": False,
    }
    segmenter = _fed(Segmenter(settings.changed(quick)), is_motion)
    if with_model:
        # A language's stemmer or tokeniser may leave nothing to learn from.
        with suppress(StateError):
            _fed(Segmenter(model=segmenter.to_model()), is_motion).finish()
    segmenter.finish()
    if settings.infers_length:
        _fed(Segmenter(settings.changed(quick | {"segment_length": AUTO})), is_motion, rounds=4).finish()
    if in_order and not is_motion:
        _fed(Segmenter(segmenter.settings, agenda=Agenda(["warm", "cold"])), is_motion).finish()
    if is_motion:
        segmenter.update(Frame({f"{marker}.{axis}": 1.0 for marker in "BCD" for axis in "xyz"}))


def _fed(segmenter: Segmenter, is_motion: bool, rounds: int = 2) -> Segmenter:
    for turn in range(rounds):
        # The lines differ, or they would be dropped as a loop. The subject changes, so that segments end.
        lines = [f"{_SUBJECTS[(2 * turn + number // 32) % 4]} {number % 8}" for number in range(64)]
        segmenter.update_many(np.repeat([0.0, 1.0], 40) + np.sin(np.arange(80)) / 9 if is_motion else lines)
    return segmenter
