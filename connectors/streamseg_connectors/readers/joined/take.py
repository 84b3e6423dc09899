"""Opens the sensors of a take, checks that they belong together, and joins them."""

from collections.abc import Iterator, Sequence

from streamseg import RecordError, Settings
from streamseg.records import EveryChannel
from streamseg_connectors.intake.joining.joiner import Joiner
from streamseg_connectors.intake.joining.sensor import SECOND
from streamseg_connectors.readers.entries import (
    Entry,
    Item,
    Notice,
    UnreadableError,
)
from streamseg_connectors.readers.joined.source import READ_AHEAD, NoSensorError, Source
from streamseg_connectors.readers.joined.units import units_of
from streamseg_connectors.readers.reading import Hints
from streamseg_connectors.readers.recordings import SensorFile


def read_joined(files: Sequence[SensorFile], settings: Settings, hints: Hints) -> Iterator[Item]:
    """As `read_recording`. All items have line 0, and their messages name the file and the line."""
    joiner, sources, units = Joiner(), [], units_of(files, settings, hints)
    try:
        for file in files:
            source = Source(file, units.get(file.name), joiner, settings, hints)
            try:
                yield from list(source.open())
            except NoSensorError as error:
                if file.is_named:
                    raise UnreadableError(f"{file.path}: cannot be joined ({error})") from None
                yield Notice(0, f"{file.path}: passed over ({error})")
                continue
            yield from source.fill()
            sources.append(source)
        if not sources:
            raise UnreadableError("found no file of a sensor to join")
        yield from (Notice(0, each) for each in joiner.choose_sensors(settings))
        sources = [each for each in sources if not each.sensor.is_left_out]
        _check_overlap(sources)
        quickest = min((each.sensor for each in sources), key=lambda each: (each.step, each.name))
        rates = ", ".join(f"{each.file.name} at {each.sensor.hertz:.3g} Hz" for each in sources)
        yield Notice(0, f"joining {rates}, at the times of {quickest.name}")
        yield from _joined(joiner, sources)
    except RecordError as error:
        raise UnreadableError(str(error)) from None


def _check_overlap(sources: list[Source]) -> None:
    """Each must begin before some earlier one has ended."""
    in_order = sorted(sources, key=lambda each: each.sensor.queue[0].time)
    for place, source in enumerate(in_order[1:], 1):
        start, ends = source.sensor.queue[0].time, []
        for earlier in in_order[:place]:
            if (end := earlier.end_before(start)) is None:
                break
            ends.append((end, str(earlier.file.path)))
        else:
            end, path = max(ends)
            raise UnreadableError(
                f"{path} ends at {end / SECOND:,.2f} s and {source.file.path} begins at "
                f"{start / SECOND:,.2f} s, so they do not overlap; join the files of one take, on one clock"
            )


def _joined(joiner: Joiner, sources: list[Source]) -> Iterator[Item]:
    has_every_channel = all(each.has_every_channel for each in sources)
    while True:
        for source in sources:
            if len(source.sensor.queue) <= READ_AHEAD and not source.is_done:
                yield from source.fill()
        if not (leader := joiner.leader()):
            return
        for frame in joiner.advance(leader.queue[0].time):
            if frame.time_unit and isinstance(frame.values, dict):
                values = EveryChannel(frame.values) if has_every_channel else frame.values
                yield Entry(0, {"values": values, "time": frame.time, "time_unit": "s"})
            else:
                yield Entry(0, {"values": frame.values, "time": frame.time})
