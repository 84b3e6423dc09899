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


# Not "[laughter]", "{cough}", "[00:01]" or "[02.03.26, 10:00]".
_JSON = (
    r"""\{\s*(?:["'}]|$)|\[(?!\[\d+:|\d+\.\d+\.\d)\s*(?:["{\[\]]|$|-?[\d.]+,[\s-]|-?\d+\.\d+,)"""
    r"|\[-?\d[-+\d.,eE]*\]$"
)
# With speech after it, a timing is the time stamp of a plain-text line.
_CUE = r"(?i:WEBVTT)|\d+:[\d:.,]+[ \t]*[-–—]+ ?>[ \t]*\S*(?:[ \t]+[^\s:]*:\S*)*$"
_AMC = r"#!OML|:(?:FULLY-SPECIFIED|DEGREES|RADIANS)\b|\d+\nroot(?: +\S+){6}$"
_NEXUS = r'"?(?:Trajectories|Devices|Model Outputs|Joints|Segments|Events)[\s",;]*\n"?\d[\d.,;"\s]*$'
_DEEPLABCUT = r'(?i)"?scorer"? *[,;\t|].*\n"?(?:bodyparts|individuals)\b'
_OPENSIM = (
    r'(?i)"?(?:(?:n(?:Rows|Columns) *= *|data(?:rows|columns) +)\d+|endheader|inDegrees=(?:yes|no)'
    r'|OpenSimVersion=\S+|DataType=(?:double|Quaternion|Vec3))[\s",;|]*$'
)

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
    Format("a NumPy archive", "motion.npz", "motion", ".npz", rb"(?s)PK\x03\x04.{26}[^\0]{1,256}\.npy"),
    Format("an AMC file", "motion.amc", "motion", ".amc", _AMC),
    Format("a BVH file", "motion.bvh", "motion", ".bvh", r"HIERARCHY\s*\nROOT\b"),
    Format("a C3D file", "motion.c3d_file", "motion", ".c3d", rb"[\x02-\x08]P"),
    Format("a DeepLabCut file", "motion.deeplabcut", "motion", "", _DEEPLABCUT),
    Format("an HDF5 file", "motion.hdf5", "motion", ".h5 .hdf5 .hdf", rb"\x89HDF\r\n", "hdf5"),
    Format("a MATLAB file", "motion.matlab", "motion", ".mat", rb"MATLAB \d\.\d MAT-file", "matlab"),
    Format("an MCAP file", "motion.mcap_file", "motion", ".mcap", rb"\x89MCAP", "ros"),
    Format("a Motive export", "motion.motive", "motion", "", r'"?Format Version"?[,;\t]'),
    Format("a Nexus export", "motion.nexus", "motion", "", _NEXUS),
    Format("a NumPy array", "motion.npy", "motion", ".npy", rb"\x93NUMPY"),
    Format("an OpenSim file", "motion.opensim", "motion", ".mot .sto", _OPENSIM),
    Format("a Parquet file", "motion.parquet", "motion", ".parquet .pq", rb"PAR1\x15", "parquet"),
    Format("a Qualisys export", "motion.qualisys", "motion", "", r'(?i)"?NO_OF_FRAMES"?[\s,;|]+"?\d'),
    Format("a ROS 2 bag", "motion.rosbag", "motion", ".db3", rb"SQLite format 3\0", "ros"),
    Format("an XDF file", "motion.xdf", "motion", ".xdf", rb"XDF:[\x01\x04\x08]", "xdf"),
    Format("a TRC file", "motion.trc", "motion", ".trc", r'"?PathFileType\b'),
    # Any other zip, since a pipe may not show its members' names in time.
    Format("a Word document", "word", "text", ".docx", rb"PK\x03\x04"),
]
BY_SUFFIX = {suffix: each for each in FORMATS for suffix in each.suffixes.split()}
# Every format gets saved as .txt, so that suffix says nothing about which one it is.
SUFFIXES = {".txt", *BY_SUFFIX}
