"""streamseg as a river estimator. It needs the `river` extra."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any

import numpy as np
from river import base

from streamseg import Boundary, Event, Frame, Segmenter, Settings
from streamseg.records import Record


class SegmentDetector(base.DriftDetector, base.Estimator):
    """A drift detector for numbers, dicts of numbers and text, which also tells where the change was.

    Parameters
    ----------
    segment_length, rate, language, seed
        As in `streamseg.Settings`. With a rate of 1, a length of "200s" is 200 samples.
    on
        The key of a dict that holds the text or the number to watch. By default a dict is an utterance if its
        "text" is a string, and otherwise a frame with a channel for each key.
    time
        The key of a dict that holds its time, as a number or a `datetime`.
    settings
        Any other settings, by name. With several `levels`, a drift is an alert of the first.

    Examples
    --------
    >>> import math
    >>> detector = SegmentDetector(segment_length="200s", rate=1)
    >>> for step in range(600):
    ...     detector.update(math.sin(step / (2 if step < 300 else 5)))
    ...     if detector.drift_detected:
    ...         print(round(detector.boundary.index, -2))
    300
    """

    def __init__(
        self,
        segment_length: str = Settings.segment_length,
        rate: float | None = None,
        language: str = Settings.language,
        seed: int = Settings.seed,
        on: str | None = None,
        time: str | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.segment_length, self.rate, self.language, self.seed = segment_length, rate, language, seed
        self.on, self.time, self.settings = on, time, settings
        usual = Settings(segment_length=segment_length, rate=rate, language=language, seed=seed)
        self._segmenter = Segmenter(usual.changed(settings or {}))
        self._events: list[Event] = []
        self._boundary: Boundary | None = None

    @property
    def segmenter(self) -> Segmenter:
        return self._segmenter

    @property
    def events(self) -> list[Event]:
        """What the last sample brought."""
        return self._events

    @property
    def boundary(self) -> Boundary | None:
        """The latest alert. Its `index` counts samples."""
        return self._boundary

    @property
    def _supervised(self) -> bool:
        return False

    def learn_one(self, x: Any) -> None:
        self._events = self._segmenter.update(self._as_record(x))
        boundaries = (event for event in self._events if isinstance(event, Boundary))
        alerts = [each for each in boundaries if each.type == "alert" and each.level == 1]
        self._drift_detected = bool(alerts)
        self._boundary = alerts[-1] if alerts else self._boundary

    def update(self, x: Any) -> None:
        self.learn_one(x)

    def _as_record(self, x: Any) -> Record:
        time = unit = None
        if isinstance(x, Mapping):
            if self.time is not None:
                time, unit = _in_seconds(x[self.time])
            if self.on is not None:
                x = x[self.on]
            elif isinstance(x.get("text"), str):
                return x if time is None else {"time_unit": unit, **x, "start": time}
            else:
                values = {str(name): value for name, value in x.items() if name != self.time}
                return Frame(values, time, time_unit=unit)
        if isinstance(x, str):
            return {"text": x, "start": time, "time_unit": unit}
        return Frame(x if _has_several(x) else [x], time, time_unit=unit)


def _has_several(x: Any) -> bool:
    return isinstance(x, Mapping | list | tuple) or getattr(x, "ndim", 0) > 0


def _in_seconds(time: Any) -> tuple[Any, str | None]:
    """A date or a duration, and the unit "s". A number stays as it is, since its unit is unknown."""
    if isinstance(time, np.datetime64):
        time -= np.datetime64(0, "s")
    if isinstance(time, np.timedelta64):
        return float(time / np.timedelta64(1, "s")), "s"
    if isinstance(time, timedelta):
        return time.total_seconds(), "s"
    return (time.timestamp(), "s") if hasattr(time, "timestamp") else (time, None)
