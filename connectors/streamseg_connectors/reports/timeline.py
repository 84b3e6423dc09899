"""A finished recording's timeline as a picture: its segments, channels and boundary probability."""

import textwrap
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, MultipleLocator

from streamseg.units import UNIX_SECONDS
from streamseg_connectors.reports import drawing
from streamseg_connectors.reports.drawing import ACCENT, INK, shortened
from streamseg_connectors.reports.key import Key
from streamseg_connectors.reports.outline import Entry, levels_of
from streamseg_connectors.web.chapters import Wire
from streamseg_connectors.web.waveform import MOST_DRAWN, even_sample
from streamseg_connectors.writers.terminal import clock, printable

# The characters that fit across the picture, and the boundary lines beyond which none is drawn.
_CHARACTERS, _MAX_LINES = 165, 150
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600, 7_200, 21_600, 43_200)
_DAY = 86_400


def timeline(view: Wire, kind: str) -> bytes:
    """`kind` is svg or png."""
    levels, drawn = levels_of(view), _drawn(view) if view["channels"] else []
    chapters, finer, key = view["logs"]["chapters"]["items"], len(levels) - 1, Key(levels, bool(drawn))
    tracks = max(0.16 * len(drawn), 1.5)
    heights = [0.55, *[0.3] * finer, tracks, 1.0] if drawn else [0.85, *[0.6] * finer, 1.0]
    parts = [sum(heights) + 0.9, key.height]
    with drawing.new_figure(12, sum(parts)) as figure:
        above, below = figure.subfigures(2, height_ratios=parts, squeeze=False)[:, 0]
        key.draw(below.subplots())
        rows, end = above.subplots(len(heights), sharex=True, height_ratios=heights), view["now"] or 1.0
        rows[0].set_title(shortened(view["name"], 100), loc="left", weight="bold", size=12, pad=14)
        for axes, entries in zip(rows, levels, strict=False):
            _band(axes, entries, bool(drawn), end)
        if drawn:
            _channels(rows[-2], view, drawn)
        _probability(rows[-1], view, end)
        for axes in rows if len(chapters) < _MAX_LINES else ():
            axes.vlines(
                [each["at"] for each in chapters[1:]], 0, 1, INK, lw=0.8, transform=axes.get_xaxis_transform()
            )
        if reference := view.get("reference"):
            rows[0].plot(reference, [1.1] * len(reference), "D", color=INK, ms=4, clip_on=False)
            rows[0].set_title("◆ reference", loc="right", size=9, pad=14)
        _axis(rows[-1], view, end)
        return drawing.as_bytes(figure, kind)


def _band(axes: Axes, entries: Sequence[Entry], is_motion: bool, end: float) -> None:
    spans = [(each["at"], each["until"] - each["at"]) for each, *_ in entries]
    edges = "white" if len(entries) < 2 * _MAX_LINES else "none"
    axes.broken_barh(spans, (0, 1), facecolors=[each.colour for each in entries], edgecolors=edges)
    axes.set(ylim=(0, 1))
    axes.set_axis_off()
    for (chapter, level, mark, _), (at, length) in zip(entries, spans, strict=True):
        is_named = not is_motion or chapter["label"] == chapter.get("title")
        if mark and (width := int(_CHARACTERS * length / end)) >= len(mark):
            label_words = [] if not is_named or width < 8 else printable(chapter["label"]).split()
            words = " ".join(shortened(word, width - 1) for word in label_words)
            most = 3 if level == 1 and not is_motion else 2
            lines = textwrap.wrap(words, max(width - 1, 2), max_lines=most, placeholder="…")
            text = "\n".join([mark, *lines])
            axes.text(at + length / 2, 0.5, text, ha="center", va="center", size=8 if level == 1 else 7)


def _drawn(view: Wire) -> list[int]:
    """Those that segments name most, and then an even sample, as on the page."""
    names = view["channels"]
    named = Counter(name.lower() for each in view["logs"]["chapters"]["items"] for name in each["channels"])
    counts = [
        named[name.lower()] + named[part.lower()] for name, part in zip(names, view["parts"], strict=True)
    ]
    even = set(even_sample(len(names), MOST_DRAWN))
    return sorted(sorted(range(len(names)), key=lambda at: (-counts[at], at not in even))[:MOST_DRAWN])


def _channels(axes: Axes, view: Wire, drawn: Sequence[int]) -> None:
    names, logs = view["channels"], view["logs"]
    if logs["samples"]["first"] or logs["samples"]["end"] > 6_000:
        bins = np.frombuffer(b"".join(logs["bins"]["items"]), np.float32).reshape(-1, 2, 1 + len(names))
    else:
        samples = np.frombuffer(b"".join(logs["samples"]["items"]), np.float32).reshape(-1, 1, 1 + len(names))
        bins = samples.repeat(2, axis=1)
    for track, channel in enumerate(drawn):
        if (known := np.isfinite(bins[:, :, 1 + channel]).all(axis=1)).any():
            values = bins[known, :, 1 + channel].astype(np.float64)
            heights = 0.9 * (values - values.min()) / (np.ptp(values) or 1.0) - track - 0.45
            axes.fill_between(bins[known, :, 0].mean(axis=1), *heights.T, color=INK, lw=0.4, rasterized=True)
    axes.set_yticks(-np.arange(len(drawn)), [shortened(names[channel], 22) for channel in drawn], size=7)
    axes.set(ylim=(0.5 - len(drawn), 0.5))
    axes.tick_params(length=0)


def _probability(axes: Axes, view: Wire, end: float) -> None:
    times, probabilities = np.reshape(view["logs"]["points"]["items"], (-1, 2)).T
    at, sums = np.union1d(np.linspace(0, end, 1_500), times), np.append(0, probabilities.cumsum())
    changes, radii = np.transpose(view["radii"])
    radius = radii[changes[1:].searchsorted(at, "right")]
    near = sums[times.searchsorted(at + radius)] - sums[times.searchsorted(at - radius)]
    axes.fill_between(at, near.clip(max=1), facecolor=f"{ACCENT}2e", edgecolor=ACCENT, lw=0.7)
    axes.set(ylim=(0, 1), ylabel="boundary\nnearby")
    axes.set_yticks([0, 1], ["0", "100%"])


def _axis(axes: Axes, view: Wire, end: float) -> None:
    axes.set(xlim=(0, end))
    if (origin := view["origin"]) is None:
        counts = np.array(MaxNLocator(10, integer=True).tick_values(0, end * view["pace"]))
        counts = counts[(counts >= 0) & (counts <= end * view["pace"])]
        axes.set_xticks(counts / view["pace"], [f"{count:,.0f}" for count in counts])
        axes.set_xlabel("frames" if view["channels"] else "words")
        return
    step = next((each for each in _STEPS if each >= end / 12), _DAY * np.ceil(end / 12 / _DAY))
    axes.xaxis.set_major_locator(MultipleLocator(step, -origin % step))
    axes.xaxis.set_major_formatter(lambda at, _: _tick(round(at + origin)))


def _tick(time: int) -> str:
    if UNIX_SECONDS[0] <= time < UNIX_SECONDS[1] and time % _DAY == 0:
        return datetime.fromtimestamp(time, UTC).date().isoformat()
    return clock(time)
