"""A finished recording's timeline as a picture: its segments, channels and boundary probability."""

import textwrap
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, MultipleLocator

from streamseg.rows import letters
from streamseg_connectors.reports import drawing
from streamseg_connectors.reports.drawing import ACCENT, INK, colour_of, shortened
from streamseg_connectors.web.chapters import Wire
from streamseg_connectors.writers.terminal import clock, printable

# The characters that fit across the picture, and the boundary lines beyond which none is drawn.
_CHARACTERS, _MAX_LINES = 165, 150
_STEPS = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600)


def timeline(view: Wire, kind: str) -> bytes:
    """`kind` is svg or png."""
    tracks = max(0.16 * len(view["channels"]), 1.5) if view["channels"] else 0.0
    chapters, *finer = (log["items"] for name, log in view["logs"].items() if name.endswith("chapters"))
    heights = [0.55, *[0.3] * len(finer), tracks, 1.0] if tracks else [0.85, *[0.6] * len(finer), 1.0]
    with drawing.new_figure(12, sum(heights) + 0.9) as figure:
        rows, end = figure.subplots(len(heights), sharex=True, height_ratios=heights), view["now"] or 1.0
        rows[0].set_title(shortened(view["name"], 100), loc="left", weight="bold", size=12, pad=14)
        for level, own in enumerate([chapters, *finer], 1):
            _band(rows[level - 1], own, chapters, level, bool(tracks), end)
        if tracks:
            _channels(rows[-2], view)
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


def _band(
    axes: Axes, own: Sequence[Wire], chapters: Sequence[Wire], level: int, is_motion: bool, end: float
) -> None:
    """`own` are those of this level. A part of talk has its chapter's colour, and no number."""
    spans, starts = (
        [(each["at"], each["until"] - each["at"]) for each in own],
        [each["start"] for each in chapters],
    )
    coloured = own if is_motion else [chapters[bisect_right(starts, each["start"]) - 1] for each in own]
    edges = "white" if level > 1 and len(own) < 2 * _MAX_LINES else "none"
    axes.broken_barh(spans, (0, 1), facecolors=[_colour(each) for each in coloured], edgecolors=edges)
    axes.set(ylim=(0, 1))
    axes.set_axis_off()
    for number, (chapter, (at, length)) in enumerate(zip(own, spans, strict=True), 1):
        mark = letters(chapter["kind"], level) if is_motion else str(number) * (level == 1)
        mark = str(chapter["topic"]) if is_motion and chapter["topic"] is not None else mark
        mark, is_named = chapter.get("badge", mark), not is_motion or chapter["label"] == chapter.get("title")
        if (width := int(_CHARACTERS * length / end)) >= len(mark) + (level == 1):
            label_words = [] if not is_named or width < 8 else printable(chapter["label"]).split()
            words = " ".join(shortened(word, width - 1) for word in label_words)
            lines = textwrap.wrap(words, max(width - 1, 2), max_lines=3 - is_motion, placeholder="…")
            text = "\n".join(filter(None, [mark, *lines]))
            axes.text(at + length / 2, 0.5, text, ha="center", va="center", size=8 if level == 1 else 7)


def _colour(chapter: Wire) -> str:
    if chapter["item"] is not None:
        return colour_of(chapter["item"] - 1 if chapter["item"] else None)
    return colour_of(chapter.get("shade", chapter["kind"] if chapter["topic"] is None else chapter["topic"]))


def _channels(axes: Axes, view: Wire) -> None:
    names, logs = view["channels"], view["logs"]
    if logs["samples"]["first"] or logs["samples"]["end"] > 6_000:
        bins = np.frombuffer(b"".join(logs["bins"]["items"]), np.float32).reshape(-1, 2, 1 + len(names))
    else:
        samples = np.frombuffer(b"".join(logs["samples"]["items"]), np.float32).reshape(-1, 1, 1 + len(names))
        bins = samples.repeat(2, axis=1)
    for track in range(len(names)):
        if (known := np.isfinite(bins[:, :, 1 + track]).all(axis=1)).any():
            values = bins[known, :, 1 + track].astype(np.float64)
            heights = 0.9 * (values - values.min()) / (np.ptp(values) or 1.0) - track - 0.45
            axes.fill_between(bins[known, :, 0].mean(axis=1), *heights.T, color=INK, lw=0.4, rasterized=True)
    axes.set_yticks(-np.arange(len(names)), [shortened(name, 22) for name in names], size=7)
    axes.set(ylim=(0.5 - len(names), 0.5))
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
    # A date would not fit, so such a recording counts from its start.
    origin = origin if 0 <= origin < 1e8 else 0.0
    step = next((each for each in _STEPS if each >= end / 12), 3_600 * np.ceil(end / 12 / 3_600))
    axes.xaxis.set_major_locator(MultipleLocator(step, -origin % step))
    axes.xaxis.set_major_formatter(lambda at, _: clock(max(round(at + origin), 0)))
