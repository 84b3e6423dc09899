"""Many frames in one array, with their channels' names and their times."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from streamseg.motion.channels import checked_times
from streamseg.records import EveryChannel, Frame


@dataclass(frozen=True)
class Table:
    """`values` is frame x channel. `times` are in `unit`, if that is known, and are from `time_column`.

    `left_out` names a DataFrame's columns that are neither.
    """

    values: Any
    names: list[str] | None = None
    times: Any = None
    unit: str | None = None
    time_column: str | None = None
    left_out: tuple[str, ...] = ()

    def first_values(self) -> Any:
        return EveryChannel(zip(self.names, self.values[0], strict=True)) if self.names else self.values[0]

    def frames(self) -> Iterator[Frame]:
        for place, stamp in enumerate(checked_times(self.times, len(self.values)).tolist()):
            values = self.values[place].tolist()
            if self.names:
                values = (dict if place else EveryChannel)(zip(self.names, values, strict=True))
            time = None if math.isnan(stamp) else stamp
            yield Frame(values, time, time_unit=self.unit, time_column=self.time_column)
