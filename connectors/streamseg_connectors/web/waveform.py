"""Motion's channels in bounded memory: recent samples, and min/max bins of the whole recording."""

from collections.abc import Collection, Iterable

import numpy as np
from numpy.typing import NDArray

from streamseg import Frame
from streamseg.interface import Channels, coordinate
from streamseg_connectors.web.log import Log

# More are kept than are drawn at once, since a segment may name any.
MOST_DRAWN, MOST_KEPT = 24, 256
_SAMPLES_PER_BIN, _MAX_BINS = 8, 4_096


def even_sample(total: int, most: int) -> list[int]:
    return [round(each) for each in np.linspace(0, total - 1, min(total, most))]


class Waveform:
    """Rows are float32. A sample is a time and values, and a bin the lowest of those, then the highest."""

    def __init__(self, first: Frame, patterns: Collection[str], samples: int) -> None:
        self._channels, self._most_samples = Channels.of(first.values, patterns), samples
        self.samples, self.bins = Log[bytes](0), Log[bytes](0)
        self._due, self._per_bin, self._unbinned = 0.0, _SAMPLES_PER_BIN, 0
        self.kept = even_sample(self.total, MOST_KEPT)

    @property
    def all_names(self) -> list[str]:
        return self._channels.names

    @property
    def total(self) -> int:
        return len(self._channels.used)

    @property
    def kept(self) -> list[int]:
        """The places of our channels among the used ones. Setting them empties the logs."""
        return [*map(int, self._kept)]

    @kept.setter
    def kept(self, places: list[int]) -> None:
        self._kept, self.names = np.array(places), [self._channels.used[place] for place in places]
        # What a segment may call each: a coordinate goes by its marker.
        self.parts = [found.marker if (found := coordinate(name)) else name for name in self.names]
        # Wide rows are fewer, so that they take little more room.
        thinning = min(-(-len(places) // MOST_DRAWN), 4)
        ends, self._most_bins = (self.samples.end, self.bins.end), _MAX_BINS // thinning
        self.samples, self.bins = Log[bytes](self._most_samples // thinning), Log[bytes](_MAX_BINS)
        self.samples.first, self.bins.first = ends
        self._bin = np.full((2, 1 + len(places)), np.nan, np.float32)

    def extend(self, frames: Iterable[Frame], places: Iterable[float], step: float) -> None:
        """It keeps a frame every `step` seconds."""
        times, kept, due = list[float](), list[Frame](), self._due
        # Lists keep the width of the first, which a stored view does not tell from later names.
        may_widen = self.all_names[0] != "ch1"
        for frame, at in zip(frames, places, strict=True):
            if at < due:
                continue
            due = due + step if due + step > at else at
            if may_widen and (wider := self._channels.widened(frame.values)) is not self._channels:
                self._add_samples(times, kept)
                self._widen(wider)
                times, kept = [], []
            times.append(at)
            kept.append(frame)
        self._due = due
        self._add_samples(times, kept)

    def _add_samples(self, times: list[float], frames: list[Frame]) -> None:
        table = np.empty((len(times), self._bin.shape[1]), np.float32)
        values = np.frombuffer(self._channels.read_packed(frames)).reshape(len(times), self.total)
        with np.errstate(over="ignore"):
            table[:, 0], table[:, 1:] = times, values.take(self._kept, axis=1)
        self.samples.extend(_as_bytes(table))
        while len(table):
            # Bins are merged in pairs once there are enough.
            most = max(self._most_bins, len(self.bins.items) + 1)
            room = (most + most % 2 - len(self.bins.items)) * self._per_bin - self._unbinned
            self._add_to_bins(table[:room])
            if len(table) >= room:
                self._merge_bins()
            table = table[room:]

    def _add_to_bins(self, table: NDArray[np.float32]) -> None:
        begin, (full, self._unbinned) = self._unbinned, divmod(self._unbinned + len(table), self._per_bin)
        padded = np.full((full + 1, self._per_bin, table.shape[1]), np.nan, np.float32)
        padded.reshape(-1, table.shape[1])[begin : begin + len(table)] = table
        # With a bin's samples outermost, NumPy reduces long rows.
        samples, bins = padded.swapaxes(0, 1).copy(), np.empty((full + 1, *self._bin.shape), np.float32)
        for side, extreme in enumerate((np.fmin, np.fmax)):
            bins[:, side] = extreme.reduce(samples)
            extreme(bins[0, side], self._bin[side], out=bins[0, side])
        self.bins.extend(_as_bytes(bins[:full]))
        self._bin[:] = bins[full]

    def _widen(self, channels: Channels) -> None:
        """Channels that come late were missing so far."""
        added = [*range(self.total, len(channels.used))][: MOST_KEPT - len(self.names)]
        self._channels, width = channels, self._bin.shape[1]
        if not added:
            return

        def padded(rows: bytes) -> bytes:
            table = np.frombuffer(rows, np.float32).reshape(-1, width)
            return np.hstack([table, np.full((len(table), len(added)), np.nan, np.float32)]).tobytes()

        samples, bins, open_bin = self.samples.items, self.bins.items, self._bin
        self.kept += added
        self.samples.replace(map(padded, samples))
        self.bins.replace(map(padded, bins))
        self._bin[:, :width] = open_bin

    def _merge_bins(self) -> None:
        pairs = np.frombuffer(b"".join(self.bins.items), np.float32).reshape(-1, 2, *self._bin.shape)
        lows, highs = np.fmin.reduce(pairs[:, :, 0], axis=1), np.fmax.reduce(pairs[:, :, 1], axis=1)
        self.bins.replace(_as_bytes(np.stack([lows, highs], axis=1)))
        self._per_bin *= 2


def _as_bytes(table: NDArray[np.float32]) -> list[bytes]:
    """Each row's."""
    return table.ravel().view(f"V{table[0].nbytes}").tolist() if len(table) else []
