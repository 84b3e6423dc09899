"""OpenSim's .mot and .sto: settings down to "endheader", then a table that begins with seconds."""

import re
from collections.abc import Iterator
from itertools import islice

from streamseg_connectors.intake.tables.cells import is_blank, positive, separator_in, stripped
from streamseg_connectors.intake.tables.sample import settle
from streamseg_connectors.readers.entries import Item, UnreadableError
from streamseg_connectors.readers.lines import Lines
from streamseg_connectors.readers.motion.cells import check_width
from streamseg_connectors.readers.motion.frames import Frames
from streamseg_connectors.readers.motion.rows import Rows

MAX_HEADER_ROWS = 500

_SETTING = re.compile(r"(\w+)[ \t]*[= \t][ \t]*([\w.]+)")
# A cell of these types holds several numbers, with commas between them.
_PARTS = {"quaternion": ["qw", "qx", "qy", "qz"], "vec3": ["x", "y", "z"], "spatialvec": list("123456")}


def read(lines: Lines) -> Iterator[Item]:
    filled = (line for line in lines if not is_blank(line[1]))
    settings: dict[str, str] = {}
    for _, line in islice(filled, MAX_HEADER_ROWS):
        if (line := line.strip('\t ,;|"').lower()) == "endheader":
            break
        if setting := _SETTING.fullmatch(line):
            settings[setting[1]] = setting[2]
    else:
        raise UnreadableError('found no line "endheader", as an OpenSim file has; export it again', 1)
    if not (header := next(filled, None)):
        return
    number, line = header
    separator = separator_in(line.strip())
    names = [name for name in stripped(line, separator) if name]
    check_width(len(names), number)
    # Tabs and spaces pad the numbers, in any mix.
    separator = None if separator == "\t" else separator
    body = filled
    if parts := _PARTS.get(settings.get("datatype", "")):
        names[1:] = [f"{name}.{part}" for name in names[1:] for part in parts]
        body, separator = ((at, re.sub(r'[,;"]', " ", text)) for at, text in filled), None
    names = [f"{name} (s)" if name.lower() == "time" else name for name in names]
    rows = Rows(body, separator, names)
    frames = Frames("an OpenSim file", number, *settle(names, rows.sample))
    yield frames.notice()
    yield from rows.read(frames, positive(settings.get("nrows", settings.get("datarows"))))
