"""One recording's items to frames."""

from collections.abc import Callable, Mapping
from typing import Any

from streamseg import Frame, RecordError
from streamseg.records import as_record
from streamseg_connectors.intake.devices.layout import Layout
from streamseg_connectors.intake.payloads import Item


def seq_of(item: Item) -> object:
    return item.get("seq") if isinstance(item, dict) else None


class DeviceFrames:
    def __init__(self, layout: Layout, notify: Callable[[str], None]) -> None:
        self._layout, self._notify = layout, notify

    @property
    def holds_frames(self) -> bool:
        return False

    def decode(self, item: Item, arrival: float | None) -> list[Frame]:
        if isinstance(item, str):
            try:
                item = [float(cell) for cell in item.split(",")]
            except ValueError:
                raise RecordError("this line is not a row of numbers") from None
        is_bare = isinstance(item, list) or "values" not in item
        frame = as_record({"values": item} if is_bare else item, "motion")
        assert isinstance(frame, Frame)
        return [frame]

    def flush(self) -> list[Frame]:
        return []

    def saved(self) -> dict[str, Any]:
        return {}

    def restore(self, saved: Mapping[str, Any]) -> None:
        pass
