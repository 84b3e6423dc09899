"""One recording's items to frames, the same as a file of them would give."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from streamseg import Frame, RecordError
from streamseg.records import MAX_SECONDS, MAX_STAMP, MAX_USED, Ref, as_record
from streamseg.units import SLOW_STEP
from streamseg_connectors.intake.detection.headers import check_repeated
from streamseg_connectors.intake.detection.lines import is_header, names_in
from streamseg_connectors.intake.detection.messages import unrecognised
from streamseg_connectors.intake.devices.first_item import form_of
from streamseg_connectors.intake.devices.form import Form
from streamseg_connectors.intake.devices.late_channels import remember
from streamseg_connectors.intake.devices.layout import Layout
from streamseg_connectors.intake.devices.opening import Held, Opening, storable
from streamseg_connectors.intake.devices.saving import restored_reader, saved_reader
from streamseg_connectors.intake.payloads import Item
from streamseg_connectors.intake.tables.cells import is_missing
from streamseg_connectors.intake.tables.clocks import Scaled
from streamseg_connectors.intake.tables.columns import RowReader
from streamseg_connectors.intake.tables.json_rows import OWN_FRAME_KEYS, lower_keys
from streamseg_connectors.intake.tables.pivot import Pivot
from streamseg_connectors.intake.tables.timing import NO_TIMES

HEADERS_REMEMBERED = 8
DOUBTFUL_LAG = 100
_AS_WRITTEN = Scaled()
_FLOAT = frozenset({float})


def seq_of(item: Item) -> object:
    """The item's own "seq", in any letter case."""
    if not isinstance(item, dict):
        return None
    if "seq" in item:
        return item["seq"]
    return lower_keys(item).get("seq") if "seq" in "".join(item).lower() else None


class DeviceFrames:
    """A RecordError refuses an item and changes nothing. `notify` is told how the frames are understood.

    `max_channels` may be raised where the settings pick some of the channels.

    >>> frames = DeviceFrames(Layout(), print)
    >>> [frames.decode({"ts": ts, "flex": [46, 9]}, None) for ts in (81200, 81220)]
    [[], []]
    >>> frames.flush()[-1]
    JSON: 2 channels (flex_1, flex_2); time from 'ts'
    Frame(values={'flex_1': 46.0, 'flex_2': 9.0}, time=81220.0, ref=None)
    """

    def __init__(self, layout: Layout, notify: Callable[[str], None], max_channels: int = MAX_USED) -> None:
        self._layout, self._notify, self._max_channels = layout, notify, max_channels
        self.headers: list[str] = []
        self._opening: Opening | None = None
        self._settled: tuple[Form, RowReader] | None = None
        self._own_names: list[str] | None = None
        self._first_arrival: float | None = None
        self._late: dict[str, None] = {}
        self._pivot = Pivot()
        self._episode: str | None = None

    @property
    def holds_frames(self) -> bool:
        return self._opening is not None or bool(self._pivot.values)

    @property
    def opening_rows(self) -> int:
        """Those that are held until the form is settled."""
        return len(self._opening.rows) if self._opening else 0

    @property
    def origin(self) -> float:
        """The seconds that are taken off the device's times, or off those of arrival."""
        timing = self._settled[1].timing if self._settled else NO_TIMES
        return timing.origin if timing.seconds else self._first_arrival or 0.0

    def is_next_episode(self, item: Item) -> bool:
        """Whether it belongs to another recording, by its own word. It must then go to a new decoder."""
        reader = self._settled[1] if self._settled else self._opening.first_look if self._opening else None
        if not (reader and reader.episode is not None and (form := self._form())):
            return False
        with suppress(RecordError):
            episode = form.read(item, reader.used)[0][reader.episode]
            return not is_missing(episode) and self._episode not in (None, str(episode).strip())
        return False

    def decode(self, item: Item, arrival: float | None) -> list[Frame]:
        """`arrival` is in Unix seconds. It times the frames of a device that has no clock."""
        if self._own_names is not None and (frame := self._as_it_stands(item)):
            return [frame]
        if isinstance(item, str) and is_header(item):
            self._take_header(item)
            return []
        if self._settled:
            form, reader = self._settled
            cells, ref, late = form.read_with_late(item, reader.used, self._late)
            frames = self._frames(form, reader, cells, _checked(ref), arrival, late)
            if late:
                remember(self._late, late)
            return frames
        if opening := self._opening:
            cells, ref, late = opening.form.read_with_late(item, opening.first_look.used, self._late)
            row = Held(storable(cells), _checked(ref), arrival, {name: str(late[name]) for name in late})
            opening.check(row.cells)
            opening.rows.append(row)
            remember(self._late, late)
            return self._release(opening) if opening.is_complete else []
        return self._begin(item, arrival)

    def flush(self) -> list[Frame]:
        """The frames that are held back. Any that turn out to be bad are only reported."""
        frames = self._release(self._opening) if self._opening else []
        return frames + [Frame(whole.values, whole.time) for whole in [self._pivot.flush()] if whole]

    def _release(self, opening: Opening) -> list[Frame]:
        self._opening = None
        try:
            form, reader = opening.settle()
        except RecordError as error:
            self._notify(f"left out the first {len(opening.rows):,} frames: {error}")
            self._late.clear()
            return []
        self._settle(form, reader, opening.rows[0].arrival)
        frames = []
        for number, row in enumerate(opening.rows, 1):
            try:
                frames += self._frames(form, reader, *row)
            except RecordError as error:
                self._notify(f"left out frame {number:,}, which had been held back: {error}")
        self._compare_pace(frames, opening.rows, reader)
        return _with_unit(frames, form, reader)

    def saved(self) -> dict[str, Any]:
        form, opening = self._form(), self._opening
        return {
            "headers": list(self.headers),
            "form": form.saved() if form else None,
            "held": [[list(cells), *rest] for cells, *rest in opening.rows] if opening else [],
            "late": list(self._late),
            "reader": saved_reader(self._settled[1]) if self._settled else None,
            "first_arrival": self._first_arrival,
            "pivot": [{name: str(value) for name, value in self._pivot.values.items()}, self._pivot.time],
            "episode": self._episode,
        }

    def restore(self, saved: Mapping[str, Any]) -> None:
        self.headers, self._first_arrival = list(saved["headers"]), saved["first_arrival"]
        self._late = dict.fromkeys(saved.get("late", ()))
        values, time = saved.get("pivot", ({}, None))
        self._pivot, self._episode = (
            Pivot({name: float(values[name]) for name in values}, time),
            saved.get("episode"),
        )
        if not saved["form"]:
            return
        form = Form.restored(saved["form"])
        if saved["reader"]:
            self._use_reader(form, restored_reader(saved["reader"], form.is_named))
        else:
            first, *later = (Held(*row) for row in saved["held"])
            self._opening = Opening(form, first, self._max_channels)
            self._opening.rows += later

    def _as_it_stands(self, item: Item) -> Frame | None:
        """A shortcut for our own form, with just the first frame's channels and a plain time."""
        if type(item) is not dict or not OWN_FRAME_KEYS.issuperset(item) or "ref" in item:
            return None
        values, time, names = item.get("values"), item.get("time"), self._own_names or []
        if type(time) is not float or not -MAX_STAMP < time < MAX_STAMP:
            return None
        if names[0] and type(values) is dict and list(values) == names:
            return Frame(dict(values), time) if _FLOAT.issuperset(map(type, values.values())) else None
        if not names[0] and type(values) is list and len(values) == len(names):
            return Frame(list(values), time) if _FLOAT.issuperset(map(type, values)) else None
        return None

    def _use_reader(self, form: Form, reader: RowReader) -> None:
        self._settled, table = (form, reader), form.table
        is_plain = (
            table.is_own_form
            and reader.timing.seconds == _AS_WRITTEN
            and len(reader.used) == len(table.names)
        )
        self._own_names = (
            table.names if is_plain and table.keyed == any(table.names) == all(table.names) else None
        )

    def _form(self) -> Form | None:
        return self._settled[0] if self._settled else self._opening.form if self._opening else None

    def _take_header(self, line: str) -> None:
        if form := self._form():
            if form.table.keyed or form.table.beside:
                raise unrecognised(line)
            if names_in(line) != form.names:
                check_repeated(line, len(form.names), self.headers)
        else:
            others = [each for each in self.headers if each != line]
            self.headers = [*others, line][-HEADERS_REMEMBERED:]

    def _begin(self, item: Item, arrival: float | None) -> list[Frame]:
        form = form_of(item, self._layout, self.headers)
        cells, ref = form.read(item, ())
        row = Held(storable(cells), _checked(ref), arrival)
        opening = Opening(form, row, self._max_channels)
        if (place := opening.first_look.episode) is not None:
            self._episode = str(cells[place]).strip()
        if not opening.is_complete:
            self._opening = opening
            return []
        frames = self._frames(form, opening.first_look, *row)
        self._settle(form, opening.first_look, arrival)
        return _with_unit(frames, form, opening.first_look)

    def _settle(self, form: Form, reader: RowReader, arrival: float | None) -> None:
        self._use_reader(form, reader)
        if not (reader.timing.seconds or form.table.beside or arrival is None):
            reader.timing = reader.timing._replace(description="no clock, so timed by arrival")
        self._notify(f"{'lines' if form.is_text else 'JSON'}: {reader.describe()}")

    def _compare_pace(self, frames: list[Frame], rows: list[Held], reader: RowReader) -> None:
        """A slow device's milliseconds look like microseconds. Arrivals may tell, but must not decide."""
        times = [frame.time for frame in frames if frame.time is not None]
        arrivals = [row.arrival for row in rows if row.arrival is not None]
        if len(times) > 1 and arrivals and not self._layout.time_unit:
            counted, waited = max(times) - min(times), arrivals[-1] - arrivals[0]
            is_open = bool(reader.timing.open_column)
            if waited > max(1, SLOW_STEP * (len(rows) - 1) if is_open else DOUBTFUL_LAG * counted):
                self._notify(
                    f"the clock counted {counted:.3g}{'' if is_open else ' s'} while the first frames took "
                    f"{waited:.3g} s to come; if its unit is wrong, set time_unit"
                )

    def _frames(
        self,
        form: Form,
        reader: RowReader,
        cells: list[Any],
        ref: Ref,
        arrival: float | None,
        late: Mapping[str, Any],
    ) -> list[Frame]:
        values = reader.values(cells)
        if late and isinstance(values, dict):
            values |= {name: float(value) for name, value in late.items()}
        # The engine checks the times that are passed on as they were written.
        time = _time(reader, cells, MAX_STAMP if reader.timing.seconds == _AS_WRITTEN else MAX_SECONDS)
        if self._first_arrival is None and not form.table.beside:
            self._first_arrival = arrival
        if time is not None and reader.timing.rise_check and reader.timing.rise_check.keeps_falling(time):
            self._notify(
                f"column {(reader.timing.column or 0) + 1} rose like a clock and was read as one, but now it "
                "keeps falling and is no longer used; set columns and time_field"
            )
            reader.timing, time = NO_TIMES, None
        if not reader.timing.seconds and arrival is not None and self._first_arrival is not None:
            time = round(arrival - self._first_arrival, 6)
        if not (reader.keys and isinstance(values, dict)):
            return [Frame(values, time, ref)]
        whole = self._pivot.add(reader.key(cells), values.items(), time)
        return [Frame(whole.values, whole.time)] if whole else []


def _with_unit(frames: list[Frame], form: Form, reader: RowReader) -> list[Frame]:
    """The first frame with a time tells the engine that it is in seconds, if we have made sure of that."""
    first = next((place for place, frame in enumerate(frames) if frame.time is not None), None)
    if first is not None and reader.timing.open_column:
        frames[first] = replace(frames[first], time_column=reader.timing.open_column)
    elif first is not None and not form.table.leaves_unit_open(form.hint, reader.timing):
        frames[first] = replace(frames[first], time_unit="s")
    return frames


def _time(reader: RowReader, cells: list[Any], limit: float) -> float | None:
    """A stamp that is refused leaves the clock as it was."""
    if not (clock := reader.timing.seconds):
        return None
    before = vars(clock).copy()
    if abs(time := reader.time(cells)) >= limit:
        vars(clock).update(before)
        raise RecordError(f"the time {time:g} s is beyond {MAX_SECONDS:g}; check the clock and its unit")
    return time if time == time else None


def _checked(ref: object) -> Ref:
    return None if ref is None else as_record({"values": (), "ref": ref}).ref
