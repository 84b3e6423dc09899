"""What all pictures share: style, colours, and rendering to bytes."""

import io
import logging
import warnings
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import matplotlib
import numpy as np
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from streamseg_connectors.writers.terminal import printable, width_of

CREATOR = "streamseg"
# Those of the page.
_COLOURS = (
    *("#b5d4f7", "#fbd59d", "#aee3c8", "#f2bfd8", "#d2c6f5", "#eee89a", "#a6e3ea", "#f7b9a6"),
    *("#cfdca0", "#dcc5ad"),
)
# The lightness and chroma, in Oklch, of each further ten.
_TONES = ((0.76, 0.12), (0.66, 0.11), (0.72, 0.05))
# The golden section of the gap between hues, so that each further thirty falls between those before.
_LAP_DEGREES = 22.25
_OKLAB_TO_CONES = np.array([[1, 0.39634, 0.21580], [1, -0.10556, -0.06385], [1, -0.08948, -1.29149]])
_CONES_TO_RGB = np.array(
    [[4.07674, -3.30771, 0.23097], [-1.26844, 2.60976, -0.34132], [-0.00420, -0.70342, 1.70761]]
)
_NO_COLOUR, INK, MUTED, RULE, ACCENT = "#e3e6eb", "#1b2230", "#5a6473", "#d8dce3", "#2459c4"
# Matplotlib's own font has no Chinese, Japanese or Korean. Those of Linux, macOS and Windows stand in.
_FALLBACK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
    *("Droid Sans Fallback", "Hiragino Sans GB", "Arial Unicode MS"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic"),
)
_STYLE: dict[Any, object] = {
    "font.size": 9,
    # Users' text stays text: a dollar sign begins no formula, and the viewer's fonts draw an SVG's.
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": CREATOR,
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


def colour_of(number: int | None) -> str:
    """As the page's `colourOf`."""
    if number is None or number < len(_COLOURS):
        return _NO_COLOUR if number is None else _COLOURS[number]
    lap, tone = divmod(number // len(_COLOURS) - 1, len(_TONES))
    (lightness, chroma), hue = _TONES[tone], np.radians(108 * number + 13 * tone + _LAP_DEGREES * lap)
    cones = (_OKLAB_TO_CONES @ [lightness, chroma * np.cos(hue), chroma * np.sin(hue)]) ** 3
    linear = (_CONES_TO_RGB @ cones).clip(0, 1)
    return to_hex(tuple(np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)))


@contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    """The size is in inches. Draw and render inside the block, where matplotlibrc is ignored."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        # It would warn of each fallback font that has no bold.
        logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
        installed = set(get_font_names())
        matplotlib.rcParams["font.family"] = ["sans-serif", *filter(installed.__contains__, _FALLBACK_FONTS)]
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield Figure((width, height), layout="constrained")


def as_bytes(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    metadata = {"Creator": CREATOR, "Date": None} if kind == "svg" else {"Software": CREATOR}
    figure.savefig(file, format=kind, dpi=150, metadata=metadata)
    return file.getvalue()


def shortened(text: str, limit: float) -> str:
    """A wide character counts as two.

    >>> shortened("budget", 5), shortened("预算很紧张", 5)
    ('budg…', '预算…')
    """
    text = printable(text)
    ends = list(accumulate(map(width_of, text), initial=0))
    return text if ends[-1] <= limit else text[: bisect_right(ends, max(limit - 1, 0)) - 1].rstrip() + "…"
