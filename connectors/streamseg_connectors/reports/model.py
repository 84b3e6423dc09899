"""A model's report: its topics, their order across the recordings, and where its controllers lead."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import FigureBase

from streamseg import Model
from streamseg.interface import Ints, Repertoire
from streamseg.interface.offline import Controller, trajectories
from streamseg_connectors.reports import drawing
from streamseg_connectors.reports.drawing import ACCENT, INK, RULE, colour_of, shortened
from streamseg_connectors.reports.sections import picture, section, table
from streamseg_connectors.web.page import page

_WIDTH, _COLUMNS, _WORDS, _MAX_DRAWN = 12, 5, 8, 30
_ORDER = (
    "Each row is one of the recordings that the model was fitted to, from its start to its end, "
    "with the number of the topic that leads there."
)
_FIRMNESS = " Firmness is how strongly a topic keeps ahead of those below it."
_KEY = "Where each controller moves the posture: from the rings to the dots, among all postures in grey"
_PATHS = (
    "Each controller, left to itself, moves the expected posture along these lines, from the postures that "
    "it knows best (rings) to where it ends (dots). The plane is that of the two principal components of all "
    "postures, which are grey."
)
_MOVEMENTS = (
    "Those that the model knows. Each has this number and colour in every take, and any other is new. "
    "The topics below have numbers and colours of their own."
)


def model_page(name: str, model: Model) -> str:
    is_text, count = model.kind == "text", len(model.shares)
    caption = f"A model of {model.kind} with {count} topic{'s' * (count > 1)}."
    drawn = f" The {_MAX_DRAWN} largest are drawn." * (count > _MAX_DRAWN)
    figure = picture(
        _picture(model, "svg", topics=True), "A panel for each topic; the table below has the same."
    )
    sections = [
        section(
            name,
            caption + drawn + (" Bars show a word's share of its topic." if is_text else f" {_PATHS}"),
            figure,
        ),
        section("Topics", "", _word_table(model) if is_text else _controller_table(model)),
    ]
    if model.movements:
        key = picture(
            _picture(model, "svg", movements=True), "Each movement's colour; the table below has the names."
        )
        rows = ([str(number), each] for number, each in enumerate(model.movements, 1))
        sections.insert(
            0, section("Movements", _MOVEMENTS, key, table(["number", "name"], rows, ends_in_words=True))
        )
    if model.layouts is not None or model.order:
        parts = [picture(_picture(model, "svg", order=True), _ORDER)] if model.layouts is not None else []
        caption = _ORDER * bool(parts) + _FIRMNESS * bool(model.order)
        sections.append(section("The order of topics", caption, *parts, _order_table(model)))
    return page(name, after="".join(sections), is_scripted=False)


def model_picture(model: Model, kind: str) -> bytes:
    return _picture(
        model, kind, topics=True, order=model.layouts is not None, movements=bool(model.movements)
    )


def _picture(
    model: Model, kind: str, topics: bool = False, order: bool = False, movements: bool = False
) -> bytes:
    drawn = np.sort(np.argsort(model.shares)[::-1][:_MAX_DRAWN]).tolist()
    heights = [0.1 + 0.32 * math.ceil(len(model.movements) / _COLUMNS)] * movements
    heights += [(1.9 if model.kind == "text" else 2.3) * math.ceil(len(drawn) / _COLUMNS)] * topics
    layouts = model.layouts if order else None
    heights += [] if layouts is None else [0.6 + len(layouts) * np.clip(5 / len(layouts), 0.1, 0.3)]
    with drawing.new_figure(_WIDTH, sum(heights)) as figure:
        parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
        if movements:
            _draw_movements(parts[0], model.movements)
        if topics:
            _draw_topics(parts[int(movements)], model, drawn)
        if layouts is not None:
            _draw_layouts(parts[-1], layouts)
        return drawing.as_bytes(figure, kind)


def _draw_movements(figure: FigureBase, names: Sequence[str]) -> None:
    axes = figure.subplots()
    axes.set(xlim=(0, _COLUMNS), ylim=(math.ceil(len(names) / _COLUMNS), 0))
    axes.set_axis_off()
    for number, name in enumerate(names):
        row, column = divmod(number, _COLUMNS)
        axes.broken_barh([(column, 0.97)], (row, 0.88), facecolors=colour_of(number))
        axes.text(column + 0.03, row + 0.46, f"{number + 1}  {shortened(name, 28)}", va="center")


def _draw_topics(figure: FigureBase, model: Model, drawn: list[int]) -> None:
    panels = figure.subplots(math.ceil(len(drawn) / _COLUMNS), _COLUMNS, squeeze=False).ravel()
    for axes in panels[len(drawn) :]:
        axes.set_axis_off()
    for axes, topic in zip(panels, drawn, strict=False):
        colour = {"facecolor": colour_of(topic), "lw": 0, "pad": 2}
        axes.set_title(
            f"{topic}  ·  {model.shares[topic]:.0%}", loc="left", weight="bold", size=9, bbox=colour
        )
        axes.set(xticks=[], yticks=[])
    if isinstance(model.symbols, Repertoire):
        figure.suptitle(_KEY, x=0.005, ha="left", size=9)
        postures, paths = trajectories(model.symbols, model.counts)
        for axes, topic in zip(panels, drawn, strict=False):
            axes.plot(*postures.T, ".", color=RULE, ms=3)
            axes.plot(*paths[topic].T, color=ACCENT, lw=0.8)
            axes.plot(*paths[topic][:, 0].T, "o", color=ACCENT, mfc="white", ms=3.5)
            axes.plot(*paths[topic][:, -1].T, "o", color=INK, ms=4)
        return
    for axes, topic, words in zip(panels, drawn, np.array(model.topics(_WORDS))[drawn], strict=False):
        axes.barh(range(len(words)), [*words.values()], color=colour_of(topic))
        axes.set(ylim=(_WORDS - 0.5, -0.5))
        axes.spines["bottom"].set_visible(False)
        for row, word in enumerate(words):
            axes.text(0.02, row, shortened(word, 24), va="center", transform=axes.get_yaxis_transform())


def _draw_layouts(figure: FigureBase, layouts: Ints) -> None:
    axes, (rows, columns) = figure.subplots(), layouts.shape
    pixels = to_rgba_array([*map(colour_of, range(layouts.max() + 1))])[layouts]
    axes.imshow(pixels, aspect="auto", interpolation="none", extent=(0, columns, rows, 0))
    axes.hlines(range(1, rows), 0, columns, "white", lw=0.6)
    for row, topics in enumerate(layouts):
        edges = np.flatnonzero(np.diff(topics, prepend=-1, append=-1))
        for begin, end in pairwise(edges):
            if end - begin > 1:
                size = 8 if rows < 30 else 6
                axes.text(
                    (begin + end) / 2, row + 0.55, str(topics[begin]), ha="center", va="center", size=size
                )
    axes.set(yticks=[], ylabel=f"{rows} recording{'s' * (rows > 1)}")
    axes.set_xticks([0, columns], ["start", "end"])


def _word_table(model: Model) -> str:
    pairs = enumerate(zip(model.shares, model.topics(12), strict=True))
    rows = ([str(number), f"{share:.0%}", ", ".join(words)] for number, (share, words) in pairs)
    return table(["topic", "share", "most indicative words"], rows, ends_in_words=True)


def _controller_table(model: Model) -> str:
    def row(number: int, each: Controller) -> list[str]:
        return [str(number), *(f"{share:.0%}" for share in (each.share, each.stays, each.focus)), each.goal()]

    headers = ["controller", "share", "stays", "focus", "drives towards, in standard deviations"]
    return table(
        headers, (row(*pair) for pair in enumerate(model.controllers().controllers)), ends_in_words=True
    )


def _order_table(model: Model) -> str:
    if not (order := model.order):
        return ""
    rows = (
        [
            str(topic),
            "–" if firmness is None else f"{firmness:.0%}",
            f"{present:.0%}",
            f"{length:.1f} L",
            title,
        ]
        for topic, (firmness, present, length, title) in enumerate(
            zip(order.firmness, order.presence, order.lengths, model.titles, strict=True)
        )
    )
    return table(["topic", "firmness", "present", "length", "title"], rows, ends_in_words=True)
