"""The list of formats. A new one is a module with `read`, and a line here."""

from importlib import import_module
from types import ModuleType
from typing import NamedTuple


class Format(NamedTuple):
    """`signature` is a pattern that shows the format whatever the file is called.

    As bytes, it matches the start of a binary file, and the module has `read(stream, select)`. As text, it
    matches a stripped line, or one with the next after it, and the module has `read(lines)`.
    `extra` is the one that installs the module's library.
    """

    name: str
    module: str
    kind: str
    suffixes: str = ""
    signature: str | bytes = ""
    extra: str = ""

    @property
    def reader(self) -> ModuleType:
        # Imported on first use: compiling every reader's patterns would double the time to start.
        return import_module(f"{__package__}.{self.module}")


# Not "[laughter]", "{cough}" or "[00:01]".
_JSON = r"""\{\s*(?:["'}]|$)|\[(?!\[\d+:)\s*(?:["{\[\]]|$|-?[\d.]+,[\s-]|-?\d+\.\d+,)|\[-?\d[-+\d.,eE]*\]$"""
# With speech after it, a timing is the time stamp of a plain-text line.
_CUE = r"(?i:WEBVTT)|\d+:[\d:.,]+[ \t]*[-–—]+ ?>[ \t]*\S*(?:[ \t]+[^\s:]*:\S*)*$"
_AMC = r"#!OML|:(?:FULLY-SPECIFIED|DEGREES|RADIANS)\b|\d+\nroot(?: +\S+){6}$"
_NEXUS = r'"?(?:Trajectories|Devices|Model Outputs|Joints|Segments|Events)[\s",;]*\n"?\d[\d.,;"\s]*$'

# Only their contents tell these apart.
JSON = Format("JSON", "json_lines", "text", ".jsonl .ndjson .json", _JSON)
JSON_FRAMES = Format("JSON", "motion.json_frames", "motion")
TABLE = Format("a table", "table", "text", ".csv .tsv")
TABLE_OF_FRAMES = Format("a table", "motion.table", "motion")
PLAIN = Format("plain text", "plain", "text")

# The first whose signature fits wins.
FORMATS = [
    JSON,
    TABLE,
    Format("captions", "captions", "text", ".vtt .srt", _CUE),
    Format("an AMC file", "motion.amc", "motion", ".amc", _AMC),
    Format("a BVH file", "motion.bvh", "motion", ".bvh", r"HIERARCHY\s*\nROOT\b"),
    Format("a C3D file", "motion.c3d_file", "motion", ".c3d", rb"[\x02-\x08]P"),
    Format("a Motive export", "motion.motive", "motion", "", r'"?Format Version"?[,;\t]'),
    Format("a Nexus export", "motion.nexus", "motion", "", _NEXUS),
    Format("a NumPy array", "motion.npy", "motion", ".npy", rb"\x93NUMPY"),
    Format("a TRC file", "motion.trc", "motion", ".trc", r'"?PathFileType\b'),
    # Any other zip, since a pipe may not show its members' names in time.
    Format("a Word document", "word", "text", ".docx", rb"PK\x03\x04"),
]
BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes.split()}
# Every format gets saved as .txt, so that suffix says nothing about which one it is.
SUFFIXES = {".txt", *BY_SUFFIX}
