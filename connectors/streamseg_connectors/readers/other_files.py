"""What people bring in place of a recording, and what to tell them."""

import re
from contextlib import suppress
from pathlib import Path

MEDIA_ADVICE = (
    "streamseg needs a transcript, not audio or video; download the meeting's transcript (.vtt) from Zoom "
    "or Teams, or make one with `whisper FILE --output_format vtt`"
)
DOCUMENT_ADVICE = (
    "streamseg does not read PDF or other formatted documents; "
    "export the transcript as WebVTT (.vtt), Word (.docx) or plain text (.txt)"
)
WORKBOOK_ADVICE = 'streamseg does not read workbooks; export the sheet as "CSV UTF-8"'
PROGRAM_ADVICE = "this is a program, and no recording"

_SUFFIXES = {
    MEDIA_ADVICE: ".aac .aif .aiff .amr .avi .flac .m4a .m4v .mkv .mov .mp3 .mp4 .mpeg .mpg .oga .ogg .opus "
    ".wav .webm .wma .wmv .zoom",
    DOCUMENT_ADVICE: ".doc .gdoc .odt .pages .pdf .rtf",
    WORKBOOK_ADVICE: ".numbers .ods .xls .xlsx",
    "streamseg does not read this motion format; export it as C3D, BVH or CSV": ".fbx .mtb .mvn .mvnx .tak",
    "streamseg does not read QTM's own files; export the capture as TSV, MAT or C3D": ".qtm",
    "streamseg does not read ROS 1 bags; convert it with `rosbags-convert --src FILE --dst FOLDER`": ".bag",
    "streamseg does not read Arrow files; save the table as Parquet or CSV": ".arrow .feather",
    "streamseg opens no pickle, since one can run code; save the motion as .npz or CSV": ".pickle .pkl",
    PROGRAM_ADVICE: ".c .cpp .ino .js .m .py .r .sh",
    "an RTTM file says who speaks when, and has no words; give the recogniser's transcript": ".rttm",
    "this is a zip; unpack it, or give --join if it holds the sensors of one take": ".zip",
    "this file is compressed; unpack it first": ".bz2 .gz .xz",
    "this file is compressed; unpack it first, with `zstd -d`": ".zst .zstd",
    "this file is compressed; unpack it first, with `gzip -dc FILE > NAME.xdf`": ".xdfz",
}
# How our own events, traces and tables of segments begin. They would pass for tables of motion.
_OWN_OUTPUT = (b'{"v":1,"stream":', b"stream,index,time,probability", b"stream,recording,segment,start,")
_ADVICE = {suffix: advice for advice, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}


def advice_for(suffix: str) -> str | None:
    """Why files with this suffix are not read and what to do, if they are a known kind."""
    return _ADVICE.get(suffix.lower())


def advice_for_opening(line: str) -> str | None:
    """The same by one of its first lines."""
    if line.startswith("version https://git-lfs."):
        return "this is only Git LFS's pointer to the file; fetch that with `git lfs pull`"
    if line.startswith(";FFMETADATA"):
        return "this is FFmpeg's metadata, and holds no speech; give the transcript"
    return DOCUMENT_ADVICE if re.match(r"(?i)%PDF-|\{\\rtf|<\?xml|<!doctype|<html", line) else None


def is_own_output(path: Path) -> bool:
    from streamseg_connectors.exports.formats import is_export
    from streamseg_connectors.exports.markers import FFMPEG_HEAD, PODCAST_HEAD

    # These two hold no speech, whatever they are called.
    openings = (*_OWN_OUTPUT, FFMPEG_HEAD.encode(), PODCAST_HEAD.encode())
    with suppress(OSError), path.open("rb") as file:
        return file.read(max(map(len, openings))).startswith(openings) or is_export(path)
    return False
