"""Says how frames are understood, where that is not plain, and warns of an odd rate or odd units."""

from collections.abc import Callable
from itertools import pairwise
from statistics import median

from streamseg import Frame, Model, Settings
from streamseg.interface import ASSUMED_RATE, LONGEST_STEP, Body, Channels, Repertoire
from streamseg.settings import MOTION_SECONDS
from streamseg.units import PER_SECOND, SLOW_STEP
from streamseg_connectors.intake.naming import few

FRAMES = 20
# In standard deviations. Another wearer of the same glove is about one away.
STRANGE = 5.0


class FrameCheck:
    """Checks the opening of one recording."""

    def __init__(self, note: Callable[[str], None], notify: Callable[[str], None]) -> None:
        self._note, self._notify = note, notify
        self._frames = 0
        self._times: list[float] = []

    @property
    def is_done(self) -> bool:
        return self._frames == FRAMES

    def add(self, frame: Frame, settings: Settings, model: Model | None) -> None:
        self._frames += 1
        if frame.time is not None:
            self._times.append(frame.time)
        if self._frames == 1:
            # Only the first frame is sure to name every channel.
            channels = Channels.of(frame.values, settings.channels)
            known = model.symbols if model and isinstance(model.symbols, Repertoire) else None
            if known:
                channels.follow(known.channels, "the model")
            body = known.body(settings.absolute) if known else Body(channels.used, settings.absolute)
            self._tell_of_channels(channels, settings)
            if not body.chosen.are_provisional:
                self.tell_of_body(body)
            if known and known.strangeness(body.relative(channels.read([frame]).values)[0]) > STRANGE:
                self._notify(
                    "the values lie far from the model's; if their units differ, boundaries will be missed"
                )
            if not settings.length.seconds and settings.length != Settings().length:
                self._note(f"a segment length in words does not apply to frames; taking {MOTION_SECONDS:g}s")
        if self.is_done:
            self._check_rate(settings)

    def _tell_of_channels(self, channels: Channels, settings: Settings) -> None:
        if settings.channels:
            self._note(
                f"picked {len(channels.used):,} of {len(channels.names):,} channels: {few(channels.used)}"
            )
        if channels.awaited:
            self._notify(
                f"the first frame has no {few(channels.awaited)}; going on without, until that comes"
            )
        if channels.idle:
            self._notify(f"{few(channels.idle)} leaves out no channel of the first frame; check the spelling")

    def tell_of_body(self, body: Body) -> None:
        """Where names leave doubt, the engine calls this once it has seen enough values."""
        if lookalikes := body.lookalikes():
            self._note(
                f"using {few(lookalikes)} as they are: they are named like markers, but not taken for them"
            )
        notes = [f"using the distances between {len(body.markers):,} markers"] if body.markers else []
        notes += [f"leaving out {few(body.left_out)}"] if body.left_out else []
        if notes:
            self._note(
                f"{' and '.join(notes)}, so that place and heading do not count; "
                "if these are not positions, use --absolute"
            )

    def _check_rate(self, settings: Settings) -> None:
        steps = [later - time for time, later in pairwise(self._times)]
        mean_step = (self._times[-1] - self._times[0]) / len(steps) if steps else 0.0
        if not steps and not settings.rate:
            self._notify(f"the frames have no times, so {ASSUMED_RATE:g} a second are assumed; set --rate")
        elif steps and min(self._times) == max(self._times):
            self._notify(
                f"the first {FRAMES} frames all have the time {self._times[0]:g}; is the clock running?"
            )
        elif (
            steps
            and settings.rate
            and median(steps) != 1  # a counter
            and not any(
                0.8 < mean_step * settings.rate / per_second < 1.25 for per_second in PER_SECOND.values()
            )
        ):
            self._notify("the frames have times of their own, so --rate is not used")
        step = median(steps) if steps else 1 / (settings.rate or ASSUMED_RATE)
        # The engine takes longer steps for another unit, or else refuses them.
        is_too_slow = not settings.infers_length and step > LONGEST_STEP * settings.motion_seconds
        if is_too_slow and (step < SLOW_STEP or not steps):
            self._notify(
                f"frames come {step:g} s apart, and a segment of {settings.motion_seconds:g} s needs five; "
                "give a longer --segment-length, or auto"
            )
